"""Queues in front of the models."""

import asyncio
import queue
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from asrfix.errors import AsrfixError
from asrfix.server.refusals import Refused

Job = TypeVar("Job")
Answer = TypeVar("Answer")


def busy() -> Refused:
    return Refused(503, AsrfixError("The queue is full. Try again shortly.", "busy"), {"Retry-After": "1"})


class Lane(Generic[Job, Answer]):
    """One worker, which takes together whatever gathered while it was busy. So a lone request never waits."""

    def __init__(self, work: Callable[[Sequence[Job]], Sequence[Answer]], *, most_waiting: int, batch: int) -> None:
        self._work, self._batch = work, batch
        self._queue: queue.Queue[tuple[Job, Future[Answer]]] = queue.Queue(most_waiting)
        threading.Thread(target=self._run, daemon=True).start()

    def waiting(self) -> int:
        return self._queue.qsize()

    async def answer(self, job: Job) -> Answer:
        future: Future[Answer] = Future()
        try:
            self._queue.put_nowait((job, future))
        except queue.Full:
            raise busy() from None
        return await asyncio.wrap_future(future)

    def _run(self) -> None:
        while True:
            self._finish(self._take())  # in calls of their own, so that no job outlives its answer

    def _take(self) -> list[tuple[Job, Future[Answer]]]:
        taken = [self._queue.get()]
        while len(taken) < self._batch and not self._queue.empty():
            taken.append(self._queue.get())
        return [(job, future) for job, future in taken if future.set_running_or_notify_cancel()]

    def _finish(self, taken: list[tuple[Job, Future[Answer]]]) -> None:
        try:
            answers = self._work([job for job, _ in taken])
        except Exception as error:
            if len(taken) == 1:
                taken[0][1].set_exception(error)
            else:  # one job's fault must not reach the others
                for alone in taken:
                    self._finish([alone])
            return
        for (_, future), answer in zip(taken, answers, strict=True):
            future.set_result(answer)

"""Ray Data, for the commands that scale out. Nothing imports this unless --ray is given."""

import contextlib
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from asrfix.errors import AsrfixError, missing_extra

LOCAL = "local"

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")


class _Worker:
    def __init__(self, start: Callable[[], Callable[[Any], Any]]) -> None:
        self._start = start
        self._work: Callable[[Any], Any] | None = None

    def __call__(self, row: dict[str, Any]) -> dict[str, Any]:
        try:
            self._work = self._work or self._start()
        except AsrfixError as error:  # passed back as a value, since Ray would bury it in a traceback
            return {"index": -1, "outcome": pickle.dumps(error)}
        return {"index": row["index"], "outcome": pickle.dumps(self._work(pickle.loads(row["task"])))}


def map_on_cluster(
    start: Callable[[], Callable[[Task], Outcome]], tasks: Sequence[Task], address: str
) -> Iterator[tuple[int, Outcome]]:
    """Each task's index and outcome, in order. A worker calls `start` once, and then what it returns for each task."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    with contextlib.redirect_stdout(sys.stderr):  # Ray prints its notices where the results go
        yield from _mapped(start, tasks, address)


def _mapped(start: Callable[[], Callable[[Any], Any]], tasks: Sequence[Any], address: str) -> Iterator[tuple[int, Any]]:
    try:
        import ray
        import ray.data
    except ImportError as error:
        raise missing_extra("--ray", "ray") from error
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError, OSError) as error:
        raise AsrfixError(f"No Ray cluster answers at {address}. Check it, or give --ray no address.") from error
    try:
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        settings = ray.data.DataContext.get_current()
        settings.enable_progress_bars = settings.print_on_execution_start = False
        settings.execution_options.preserve_order = True
        resources = ray.cluster_resources()
        workers = min(len(tasks), int(resources.get("GPU") or resources["CPU"]))
        rows = [{"index": i, "task": pickle.dumps(task)} for i, task in enumerate(tasks)]
        outcomes = ray.data.from_items(rows, override_num_blocks=len(rows)).map(
            _Worker,
            fn_constructor_args=(start,),
            compute=ray.data.ActorPoolStrategy(size=workers),
            num_cpus=0.9,  # Ray Data hangs when its actors take every CPU
            num_gpus=1 if resources.get("GPU") else 0,
        )
        for block in outcomes.iter_batches(batch_size=None, prefetch_batches=0):
            for index, pickled in zip(block["index"], block["outcome"], strict=True):
                if index < 0:
                    raise pickle.loads(pickled)
                yield int(index), pickle.loads(pickled)
    finally:
        ray.shutdown()

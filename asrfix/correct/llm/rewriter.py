"""Asking the LLM about many lines: in batches, side by side, and within a time."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from asrfix.correct.llm.prompt import Question, answered_lines, matched, messages_for
from asrfix.correct.options import LlmOptions
from asrfix.models.chat import TOO_SLOW, Chat, ChatError

log = logging.getLogger(__name__)

LINES_PER_REQUEST, CHARS_PER_REQUEST = 16, 600
_TOKENS_PER_CHAR, _SPARE_TOKENS = 3, 64  # a tokeniser that lacks a kanji spells its three bytes
_FAILURES_BEFORE_REST, _LEAST_REST_S = 3, 10.0
_CUT_OFF, _LEFT_OUT = "the LLM's answer was cut off", "the LLM's answer did not hold this line"


class Answer(NamedTuple):
    text: str  # with a fault, whatever stood in its place, if anything
    fault: str = ""


@dataclass
class _Breaker:
    """A server that keeps failing is left alone for a while, so that each line does not wait for it."""

    failures: int = 0  # in a row
    resting_until: float = 0.0
    fault: str = ""

    def failed(self, fault: str, started: float) -> None:
        self.failures, self.fault, now = self.failures + 1, fault, time.monotonic()
        if self.failures >= _FAILURES_BEFORE_REST:
            self.resting_until = now + max(_LEAST_REST_S, now - started)


class Rewriter:
    """Share one between threads."""

    def __init__(self, options: LlmOptions) -> None:
        self.options, self._chat = options, Chat(options.url, options.model, timeout_s=options.timeout_s)
        self.model, self.host = self._chat.model, self._chat.address.host
        self.lines: Counter[str] = Counter(answered=0, unanswered=0)
        self.fault = ""  # of the latest request
        self.on_progress: Callable[[int], object] = lambda lines: None
        self.memory: dict[Question, Answer] | None = None  # set by `eval`, which corrects the same lines many times
        self._slots = asyncio.Semaphore(options.parallel)
        self._breakers = {is_live: _Breaker() for is_live in (False, True)}

    @property
    def source(self) -> str:
        return f"llm:{self.model}"

    @property
    def lines_at_once(self) -> int:
        return LINES_PER_REQUEST * self.options.parallel

    def answers(self, questions: Sequence[Question], calls: Sequence[Hashable], *, is_live: bool) -> list[Answer]:
        """One for each question, whatever the server does. `calls` says which questions are of one conversation."""
        if self.memory is not None and all(question in self.memory for question in questions):
            return [self.memory[question] for question in questions]
        answers = self._chat.run(self._answers(questions, list(_batches(questions, calls, is_live)), is_live))
        if self.memory is not None:
            self.memory |= zip(questions, answers, strict=True)
        return answers

    async def _answers(self, questions: Sequence[Question], batches: list[list[int]], is_live: bool) -> list[Answer]:
        answers, waiting = [Answer("", TOO_SLOW)] * len(questions), iter(batches)
        deadline = time.monotonic() + self.options.deadline_s if is_live else None

        async def work() -> None:
            for batch in waiting:
                for at, answer in zip(batch, await self._ask([questions[at] for at in batch], deadline), strict=True):
                    answers[at] = answer
                self.on_progress(len(batch))

        await asyncio.gather(*(work() for _ in range(min(len(batches), self.options.parallel))))
        self.lines.update("unanswered" if answer.fault else "answered" for answer in answers)
        return answers

    async def _ask(self, questions: Sequence[Question], deadline: float | None, *, again: bool = True) -> list[Answer]:
        """Lines that the answer lacks are asked for once more, in two halves."""
        most_tokens = _SPARE_TOKENS + _TOKENS_PER_CHAR * sum(len(question.text) + 1 for question in questions)
        try:
            text, is_cut_off = await self._reply(messages_for(questions), most_tokens, deadline)
        except ChatError as error:
            answers = [Answer("", str(error))] * len(questions)
            if error.status not in (400, 413) or not questions[1:]:  # those may mean too long for its context
                return answers
        else:
            lines = answered_lines(text, is_cut_off=is_cut_off)
            in_place = lines if len(lines) == len(questions) else [""] * len(questions)
            fault = _CUT_OFF if is_cut_off else _LEFT_OUT
            found = zip(matched(questions, lines), in_place, strict=True)
            answers = [Answer(other, fault) if own is None else Answer(own) for own, other in found]
            again = again and (is_cut_off or (len(lines) != len(questions) and len(questions) > 1))
        missing = [at for at, answer in enumerate(answers) if answer.fault and again]
        for half in filter(None, (missing[: len(missing) // 2], missing[len(missing) // 2 :])):
            for at, answer in zip(
                half, await self._ask([questions[i] for i in half], deadline, again=False), strict=True
            ):
                answers[at] = answer
        return answers

    async def _reply(
        self, messages: list[dict[str, str]], most_tokens: int, deadline: float | None
    ) -> tuple[str, bool]:
        breaker, started = self._breakers[deadline is not None], time.monotonic()
        if started < breaker.resting_until:
            raise ChatError(breaker.fault)
        try:
            async with asyncio.timeout(None if deadline is None else deadline - started), self._slots:
                reply = await self._chat.reply(messages, most_tokens)
        except (ChatError, TimeoutError) as error:
            failure = error if isinstance(error, ChatError) else ChatError(TOO_SLOW)
            if str(failure) != self.fault:
                log.warning("Some lines get only the ordinary correction: %s.", failure)
            self.fault = str(failure)
            if failure.status not in (400, 413):
                breaker.failed(self.fault, started)
            raise failure from None
        breaker.failures, self.fault = 0, ""
        return reply


def _batches(questions: Sequence[Question], calls: Sequence[Hashable], is_live: bool) -> Iterator[list[int]]:
    """The lines of one call go together. Lines that stand alone share a request, unless they are different callers'."""
    sizes, groups = Counter(calls), dict[Hashable, list[int]]()
    for at, (question, call) in enumerate(zip(questions, calls, strict=True)):
        is_alone = sizes[call] == 1 and not question.earlier and not is_live
        groups.setdefault((None if is_alone else call, question.vocabulary), []).append(at)
    for group in groups.values():
        batch, chars = list[int](), 0
        for at in group:
            if batch and (len(batch) == LINES_PER_REQUEST or chars + len(questions[at].text) > CHARS_PER_REQUEST):
                yield batch
                batch, chars = [], 0
            batch.append(at)
            chars += len(questions[at].text)
        yield batch

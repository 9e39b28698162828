"""What the routes share: the rules in force, the models and their queues."""

import functools
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from fastapi import Depends, Request

from asrfix.correct.transcript import correct_together
from asrfix.dictionary.call_words import checked, refuse_too_many
from asrfix.errors import AsrfixError
from asrfix.review.desk import Desk
from asrfix.server.lanes import Lane
from asrfix.server.metrics import Metrics
from asrfix.server.realtime.load import Load
from asrfix.server.refusals import Refused
from asrfix.server.rules import LiveRules
from asrfix.transcripts.parts import Corrected, Part

if TYPE_CHECKING:
    from asrfix.transcribe.transcriber import Transcriber

Document = Sequence[Part]

_SHORT_CHARS = 2000
_REQUESTS_PER_BATCH = 64
MOST_SPEECH_CHARS = 200_000


@dataclass(frozen=True)
class Settings:
    token: str
    is_loopback_open: bool = False  # a caller on this machine may correct without the token
    dictionary: Path | None = None  # the one that the page shows
    allow_edits: bool = False
    model: str | None = None
    engine: str = "faster-whisper"
    device: str = "auto"
    queue: int = 256
    most_text_bytes: int = 2_000_000
    most_audio_bytes: int = 25_000_000
    most_file_bytes: int = 20_000_000


def with_vocabulary(document: Document, words: Iterable[str]) -> Document:
    """Checked here, so that one request's fault does not fail those that share its batch."""
    added, of_calls = checked(words), dict[Hashable, set[str]]()
    for number, utterance in enumerate(utterance for part in document for utterance in part.utterances):
        if utterance.vocabulary:
            own = of_calls.setdefault(("row", number) if utterance.context is None else utterance.context, set(added))
            if not own.issuperset(utterance.vocabulary):
                own.update(utterance.vocabulary)
                refuse_too_many(own)

    def extended(part: Part) -> Part:
        return replace(part, utterances=[replace(u, vocabulary=(*added, *u.vocabulary)) for u in part.utterances])

    return [extended(part) for part in document] if added else document


def refuse_too_long(documents: Sequence[Document]) -> int:
    """Gives their characters of speech."""
    chars = sum(len(u.text) + 1 for document in documents for part in document for u in part.utterances)
    if chars > MOST_SPEECH_CHARS:
        message = f"A request holds at most {MOST_SPEECH_CHARS:,} characters of speech. Split it."
        raise Refused(413, AsrfixError(message, "too_large"))
    return chars


class Service:
    def __init__(self, rules: LiveRules, settings: Settings, desk: Desk | None = None) -> None:
        self.rules, self.settings, self.desk, self.metrics = rules, settings, desk, Metrics()
        self._transcriber: Transcriber | None = None
        self._loading = threading.Lock()
        # A long document or a recording has a lane of its own, so that a live call does not wait behind it.
        fewer = max(1, settings.queue // 16)
        self._short = Lane(
            functools.partial(self._correct, live=True), most_waiting=settings.queue, batch=_REQUESTS_PER_BATCH
        )
        self._long = Lane(self._correct, most_waiting=fewer, batch=1)
        self.reviews: Lane[Callable[[], Any], Any] = Lane(_each_in_turn, most_waiting=fewer, batch=1)
        self.recordings: Lane[Callable[[], Any], Any] = Lane(_each_in_turn, most_waiting=fewer, batch=1)
        self.live_calls: Lane[Callable[[], Any], Any] = Lane(_each_in_turn, most_waiting=0, batch=1)  # `load` bounds it
        self.load = Load(most_calls=fewer)
        lanes: dict[str, Lane[Any, Any]] = {
            "short": self._short,
            "long": self._long,
            "review": self.reviews,
            "audio": self.recordings,
            "live": self.live_calls,
        }
        self.metrics.watch(lanes, rules)

    async def corrected(self, documents: Sequence[Document], *, live: bool = False) -> list[list[Corrected]]:
        chars = refuse_too_long(documents)
        # With an LLM, the short lane has a deadline, which is not for files.
        is_short = chars <= _SHORT_CHARS and (live or not self.rules.corrector.rewriter)
        return await (self._short if is_short else self._long).answer(documents)

    def _correct(self, requests: Sequence[Sequence[Document]], *, live: bool = False) -> list[list[list[Corrected]]]:
        self.metrics.batch_requests.observe(len(requests))
        documents = [document for request in requests for document in request]
        done = iter(correct_together(documents, self.rules.corrector.flow(live=live)))
        return [[next(done) for _ in request] for request in requests]

    def transcriber(self, *, live: bool = False) -> "Transcriber":
        """Whisper is loaded at its first use, so a service for text alone does not pay for it."""
        try:
            return self.load_whisper(live=live).with_corrector(self.rules.corrector)
        except AsrfixError as error:
            raise Refused(503, AsrfixError(str(error), "whisper_unavailable")) from error

    def load_whisper(self, *, live: bool = False) -> "Transcriber":
        from asrfix.transcribe.transcriber import Transcriber

        with self._loading:
            settings = self.settings
            self._transcriber = self._transcriber or Transcriber(None, settings.model, settings.engine, settings.device)
        self._transcriber.engine(live=live)
        return self._transcriber


def _each_in_turn(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    return [job() for job in jobs]


async def _service_of(request: Request) -> Service:
    return request.app.state.service


TheService = Annotated[Service, Depends(_service_of)]

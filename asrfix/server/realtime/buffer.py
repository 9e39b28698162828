"""A call's incoming sound, cut into the protocol's items."""

import uuid
from dataclasses import dataclass, field
from typing import Any

from asrfix.errors import AsrfixError
from asrfix.server.realtime.settings import CallSettings
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio
from asrfix.speech.clips import Clip, Detector
from asrfix.speech.sources import PcmStream

Event = dict[str, Any]
_MOST_UNCOMMITTED_S = 600


def new_id(kind: str) -> str:
    return f"{kind}_{uuid.uuid4().hex}"


@dataclass(eq=False)
class Item:
    """A turn, or all the speech that a client committed at once."""

    id: str = field(default_factory=lambda: new_id("item"))
    clips: list[Clip] = field(default_factory=list)
    has_started: bool = False

    @property
    def seconds(self) -> float:
        return sum(clip.seconds for clip in self.clips)


class InputBuffer:
    """Each method gives the events that follow from it, with an item where that is ready to be heard."""

    def __init__(self) -> None:
        self._settings, self._item = CallSettings(), Item()
        self._previous_id: str | None = None
        self._stream, self._detector = PcmStream(self._settings.rate_hz), Detector()
        self._received_s, self._is_empty = 0.0, True

    def configure(self, settings: CallSettings) -> None:
        if (settings.codec, settings.rate_hz) != (self._settings.codec, self._settings.rate_hz):
            self._stream = PcmStream(settings.rate_hz, codec=settings.codec)
        self._settings, self._detector.pause_s = settings, settings.pause_s

    def append(self, data: bytes) -> list[Event | Item]:
        if self._item.seconds > _MOST_UNCOMMITTED_S:
            raise AsrfixError(
                f"The buffer holds over {_MOST_UNCOMMITTED_S // 60} minutes of speech. Commit it.", "too_large"
            )
        self._is_empty &= not data
        return self._take(self._fed(self._stream.feed(data)[0]))

    def commit(self) -> list[Event | Item]:
        if self._is_empty:
            raise AsrfixError("The buffer is empty, so there is nothing to commit.", "bad_request")
        ready = self._take([*self._fed(self._stream.flush()[0]), *self._detector.finish()])
        self._is_empty = True
        return ready if any(isinstance(each, Item) for each in ready) else [*ready, *self._committed()]

    def clear(self) -> list[Event | Item]:
        self._received_s += self._stream.flush().shape[1] / SAMPLE_RATE_HZ
        self._detector = Detector(0, self._settings.pause_s, self._received_s)
        self._item, self._is_empty = Item(), True
        return [{"type": "input_audio_buffer.cleared"}]

    def _fed(self, audio: Audio) -> list[Clip]:
        self._received_s += len(audio) / SAMPLE_RATE_HZ
        return self._detector.feed(audio)

    def _take(self, clips: list[Clip]) -> list[Event | Item]:
        if not self._settings.turn_detection:
            self._item.clips += clips
            return []
        ready: list[Event | Item] = []
        for clip in clips:
            self._item.clips.append(clip)
            ready += [
                *self._started(clip.start_s),
                self._event("speech_stopped", audio_end_ms=round(1000 * clip.end_s)),
            ]
            ready += self._committed()
        return [*ready, *(self._started(self._detector.held_from_s) if self._detector.is_in_turn else ())]

    def _started(self, start_s: float) -> list[Event]:
        was_said, self._item.has_started = self._item.has_started, True
        return [] if was_said else [self._event("speech_started", audio_start_ms=round(1000 * start_s))]

    def _committed(self) -> list[Event | Item]:
        item, previous = self._item, {"previous_item_id": self._previous_id}
        message = {"id": item.id, "type": "message", "role": "user", "status": "completed"}
        added = {"type": "conversation.item.added", "item": message | {"content": [{"type": "input_audio"}]}}
        ready: list[Event | Item] = [self._event("committed", **previous), added | previous, item]
        self._item, self._previous_id = Item(), item.id
        return ready

    def _event(self, kind: str, **fields: object) -> Event:
        return {"type": f"input_audio_buffer.{kind}", "item_id": self._item.id, **fields}

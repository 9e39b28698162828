"""One live call: events in, and corrected turns out."""

import asyncio
import base64
import contextlib
import json
import time
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.websockets import WebSocket, WebSocketDisconnect

from asrfix.errors import AsrfixError
from asrfix.server.realtime.buffer import Event, InputBuffer, Item, new_id
from asrfix.server.realtime.load import MOST_LAG_S
from asrfix.server.realtime.settings import CallSettings
from asrfix.server.refusals import refusal
from asrfix.server.service import Service
from asrfix.server.texts import marks_out
from asrfix.speech.clips import Clip
from asrfix.text.edits import Result, joined
from asrfix.transcribe.call import Call
from asrfix.transcribe.windows import windows_of

_TRANSCRIPTION = "conversation.item.input_audio_transcription"
_MOST_WAITING_ITEMS, _MOST_SECONDS_AT_ONCE = 32, 20
_TRY_AGAIN_LATER = 1013


async def realtime(socket: WebSocket) -> None:
    service: Service = socket.app.state.service
    if not service.load.has_room:
        message = "asrfix cannot keep up with another live call. Try again shortly, or on another server."
        await socket.send_denial_response(refusal(503, AsrfixError(message, "too_many_calls"), {"Retry-After": "10"}))
        return
    service.load.calls += 1
    try:
        await socket.accept()
        with contextlib.suppress(WebSocketDisconnect):
            await _Session(socket, service).run()
    finally:
        service.load.calls -= 1


class _Session:
    def __init__(self, socket: WebSocket, service: Service) -> None:
        self._socket, self._service, self._id = socket, service, new_id("sess")
        self._settings, self._buffer = CallSettings(), InputBuffer()
        # When it is full, the socket is not read, so a client that sends faster than it is heard is held back.
        self._waiting: asyncio.Queue[tuple[Item, Call]] = asyncio.Queue(_MOST_WAITING_ITEMS)
        self._alarms: dict[Item, asyncio.Task[None]] = {}
        self._late: set[Item] = set()

    async def run(self) -> None:
        try:
            self._call = await asyncio.to_thread(self._call_with, self._settings)
        except HTTPException as error:
            await self._say_error(error.detail, "whisper_unavailable", "server_error")
            await self._socket.close(_TRY_AGAIN_LATER)
            return
        is_beta = "realtime=v1" in self._socket.headers.get("openai-beta", "")
        await self._say_settings("transcription_session.created" if is_beta else "session.created")
        tasks = [asyncio.create_task(work) for work in (self._receive(), self._transcribe())]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            done.pop().result()
        finally:
            for item in list(self._alarms):
                self._settle(item)
            for task in tasks:
                task.cancel()

    def _call_with(self, settings: CallSettings) -> Call:
        transcriber = self._service.transcriber(live=True)
        return transcriber.call(transcriber.options(live=True, **settings.options), live=True)

    async def _receive(self) -> None:
        while (message := await self._socket.receive())["type"] != "websocket.disconnect":
            event: Any = None
            try:
                event = json.loads(message.get("text") or message.get("bytes") or "")
                await self._handle(event)
            except AsrfixError as error:
                await self._say_error(str(error), "invalid_value", about=event)
            except ValidationError as error:  # its own message would quote the input
                faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
                await self._say_error(" ".join(faults), "invalid_value", about=event)
            except (ValueError, RecursionError):
                await self._say_error(
                    "An event is one JSON object, with any audio in base64.", "invalid_json", about=event
                )

    async def _handle(self, event: Any) -> None:
        match event:
            case {"type": "input_audio_buffer.append", "audio": str(audio)}:
                ready = await asyncio.to_thread(self._buffer.append, base64.b64decode(audio, validate=True))
            case {"type": "input_audio_buffer.commit"}:
                ready = self._buffer.commit()
            case {"type": "input_audio_buffer.clear"}:
                ready = self._buffer.clear()
            case {"type": "session.update" | "transcription_session.update" as kind, "session": fields}:
                settings = self._settings.updated(fields)
                if settings.options != self._settings.options:
                    self._call = await asyncio.to_thread(self._call_with, settings)
                self._settings = settings
                self._buffer.configure(settings)
                return await self._say_settings(f"{kind}d")
            case _:
                raise AsrfixError(
                    "asrfix takes session.update, and input_audio_buffer.append, .commit and .clear.", "bad_request"
                )
        for each in ready:
            if isinstance(each, Item):
                self._alarms[each] = asyncio.create_task(self._say_if_late(each))
                await self._waiting.put((each, self._call))
            else:
                await self._say(each)
        return None

    async def _transcribe(self) -> None:
        """Turns that have gathered share a window, so a call that is behind costs less until it has caught up."""
        held = None
        while True:
            (first, call), held = held or await self._waiting.get(), None
            items = [first]
            while not (held or self._waiting.empty()) and sum(each.seconds for each in items) < _MOST_SECONDS_AT_ONCE:
                item, its_call = self._waiting.get_nowait()
                items, held = ([*items, item], None) if its_call is call else (items, (item, its_call))
            results, seconds = await self._service.live_calls.answer(lambda: _heard(items, call))  # noqa: B023
            self._service.load.worked(seconds)
            self._service.metrics.count_marks(results)
            for item, result in zip(items, results, strict=True):
                self._settle(item)
                await self._say_text(item, result)

    async def _say_if_late(self, item: Item) -> None:
        await asyncio.sleep(MOST_LAG_S)
        self._service.load.late_turns += 1
        self._late.add(item)
        if len(self._late) == 1:
            message = f"A turn has waited over {MOST_LAG_S:g} s. None is lost, and new calls are refused meanwhile."
            with contextlib.suppress(WebSocketDisconnect):
                await self._say_error(message, "falling_behind", "server_error")

    def _settle(self, item: Item) -> None:
        self._alarms.pop(item).cancel()
        if item in self._late:
            self._late.remove(item)
            self._service.load.caught_up()

    async def _say_text(self, item: Item, result: Result) -> None:
        place = {"item_id": item.id, "content_index": 0}
        if result.text:
            await self._say({"type": f"{_TRANSCRIPTION}.delta", **place, "delta": result.text})
        own = {"transcript": result.text, "raw_text": result.original, **marks_out(result)}
        usage = {"type": "duration", "seconds": round(item.seconds, 3)}
        await self._say({"type": f"{_TRANSCRIPTION}.completed", **place, **own, "usage": usage})

    async def _say_settings(self, kind: str) -> None:
        await self._say({"type": kind, "session": {"id": self._id, **self._settings.described()}})

    async def _say_error(self, message: str, code: str, kind: str = "invalid_request_error", about: Any = None) -> None:
        cause = about.get("event_id") if isinstance(about, dict) else None
        own = {"type": kind, "code": code, "message": message, "event_id": cause if isinstance(cause, str) else None}
        await self._say({"type": "error", "error": own})

    async def _say(self, event: Event) -> None:
        await self._socket.send_text(json.dumps({"event_id": new_id("event"), **event}))


def _heard(items: Sequence[Item], call: Call) -> tuple[list[Result], float]:
    """A result for each item, and the seconds that it all took."""
    started, clips = time.monotonic(), [clip for item in items for clip in item.clips]
    turns = [turn for window in windows_of(clips, call.options.language) for turn in call.hear(window)]
    heard = list(zip(turns, call.corrected(turns), strict=True))

    def is_of(item: Item, clip: Clip) -> bool:
        return any(own.start_s <= clip.start_s + clip.seconds / 2 < own.end_s for own in item.clips)

    results = [joined([result for turn, result in heard if is_of(item, turn.clip)]) for item in items]
    return results, time.monotonic() - started

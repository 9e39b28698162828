"""What a client may set for its call."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from asrfix.dictionary.call_words import words_in_prompt
from asrfix.speech.clips import PAUSE_S
from asrfix.speech.sources import Codec

_CODECS: dict[str, Codec] = {"audio/pcm": "s16le", "audio/pcmu": "mulaw", "audio/pcma": "alaw"}
_BETA_FORMATS = {"pcm16": "audio/pcm", "g711_ulaw": "audio/pcmu", "g711_alaw": "audio/pcma"}
_TELEPHONE_RATE_HZ = 8000


class _Format(BaseModel):
    type: Literal["audio/pcm", "audio/pcmu", "audio/pcma"] = "audio/pcm"
    rate: int = Field(default=24_000, ge=8000, le=48_000)


class _Transcription(BaseModel):
    model: str | None = None
    language: str | None = None
    languages: list[str] | None = None
    prompt: str | None = None
    keywords: list[str] | None = None


class _TurnDetection(BaseModel):
    type: Literal["server_vad", "semantic_vad"] = "server_vad"
    silence_duration_ms: int = Field(default=round(1000 * PAUSE_S), ge=100, le=10_000)


class _Input(BaseModel):
    format: _Format = _Format()
    transcription: _Transcription | None = None
    turn_detection: _TurnDetection | None = _TurnDetection()


class _Audio(BaseModel):
    input: _Input = _Input()


class _Session(BaseModel):
    """The last three are the beta protocol's. Fields that mean nothing here are ignored."""

    audio: _Audio = _Audio()
    vocabulary: list[str] | None = None
    input_audio_format: Literal["pcm16", "g711_ulaw", "g711_alaw"] | None = None
    input_audio_transcription: _Transcription | None = None
    turn_detection: _TurnDetection | None = None


class CallSettings(BaseModel, frozen=True):
    format: _Format = _Format()
    transcription: _Transcription = _Transcription()
    turn_detection: _TurnDetection | None = _TurnDetection()
    vocabulary: tuple[str, ...] = ()

    def updated(self, fields: object) -> "CallSettings":
        """What an update leaves out stays as it is. Raises ValidationError."""
        session = _Session.model_validate(fields)
        given, changes = session.audio.input, dict[str, Any]()
        if "format" in given.model_fields_set:
            changes["format"] = given.format
        elif session.input_audio_format:
            changes["format"] = _Format.model_validate({"type": _BETA_FORMATS[session.input_audio_format]})
        if transcription := given.transcription or session.input_audio_transcription:
            changes["transcription"] = self.transcription.model_copy(
                update=transcription.model_dump(exclude_unset=True)
            )
        for place in (session, given):
            if "turn_detection" in place.model_fields_set:
                changes["turn_detection"] = place.turn_detection
        if session.vocabulary is not None:
            changes["vocabulary"] = tuple(session.vocabulary)
        return self.model_copy(update=changes)

    @property
    def codec(self) -> Codec:
        return _CODECS[self.format.type]

    @property
    def rate_hz(self) -> int:
        return self.format.rate if self.codec == "s16le" else _TELEPHONE_RATE_HZ

    @property
    def pause_s(self) -> float:
        return self.turn_detection.silence_duration_ms / 1000 if self.turn_detection else PAUSE_S

    @property
    def options(self) -> dict[str, Any]:
        given = self.transcription
        words = [*self.vocabulary, *(given.keywords or ()), *words_in_prompt(given.prompt or "")]
        return {
            "language": given.language or "ja",
            "languages": given.languages or (),
            "vocabulary": words,
            "cues": False,
        }

    def described(self) -> dict[str, Any]:
        own = {
            "format": self.format.model_dump(exclude=None if self.codec == "s16le" else {"rate"}),
            "transcription": self.transcription.model_dump(exclude_none=True),
            "turn_detection": self.turn_detection and self.turn_detection.model_dump(),
        }
        return {"type": "transcription", "object": "realtime.transcription_session", "audio": {"input": own}}

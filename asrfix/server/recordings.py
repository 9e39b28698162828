"""OpenAI's transcription route."""

import io
import json
import zlib
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse
from starlette.exceptions import HTTPException

from asrfix.dictionary.call_words import checked, words_in_prompt
from asrfix.errors import AsrfixError
from asrfix.server.gate import AUDIO_PATH
from asrfix.server.service import Service, TheService
from asrfix.server.texts import edits_out, flags_out
from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.sources import file_blocks
from asrfix.transcribe.segments import Segment
from asrfix.transcribe.writers import main_language, segment_fields, whole_text, written

router = APIRouter(tags=["audio"])

_MOST_S = 2 * 3600
Granularities = Annotated[list[Literal["word", "segment"]] | None, Form(alias="timestamp_granularities[]")]


@router.post(AUDIO_PATH, responses={200: {"content": {"text/plain": {}, "text/event-stream": {}}}})
async def transcriptions(
    service: TheService,
    file: UploadFile,
    model: Annotated[str, Form(description="Ignored: the service has one Whisper.")] = "",
    language: Annotated[str, Form()] = "auto",
    response_format: Annotated[Literal["json", "text", "srt", "vtt", "verbose_json"], Form()] = "json",
    granularities: Granularities = None,
    stream: Annotated[bool, Form()] = False,
    keywords: Annotated[list[str] | None, Form(alias="keywords[]", description="The call's vocabulary.")] = None,
    prompt: Annotated[str, Form(description="Listed words and people's names join the vocabulary.")] = "",
    vocabulary: Annotated[list[str] | None, Form(description="The same as keywords[].")] = None,
) -> Response:
    """`verbose_json` also has `raw_text` and the `edits` and `flags` that point into it, also by segment."""
    is_verbose = response_format == "verbose_json"
    if stream and response_format not in ("json", "text"):
        raise AsrfixError("Only json and text can be streamed.")
    options = {
        "language": language.lower(),
        "word_times": is_verbose and "word" in (granularities or ()),
        "cues": response_format not in ("json", "text"),
        "vocabulary": checked([*(keywords or ()), *(vocabulary or ()), *words_in_prompt(prompt)]),
    }
    data = await file.read()
    seconds, segments = await service.recordings.answer(lambda: _transcribed(service, data, options))
    service.metrics.count_marks(segment.result for segment in segments)
    text = whole_text(segments)
    if stream:
        events = ({"type": "transcript.text.delta", "delta": text}, {"type": "transcript.text.done", "text": text})
        return Response("".join(f"data: {json.dumps(event)}\n\n" for event in events), media_type="text/event-stream")
    if response_format in ("srt", "vtt"):
        return PlainTextResponse(b"".join(part.data for _, part in written(segments, response_format)))
    if response_format == "text":
        return PlainTextResponse(text + "\n")
    return JSONResponse({"text": text} | (_verbose(segments, seconds) if is_verbose else {}))


def _transcribed(service: Service, data: bytes, options: dict[str, Any]) -> tuple[float, list[Segment]]:
    # Decoding takes a moment and Whisper takes minutes, so a bad or endless recording is found first.
    seconds = 0.0
    for block in file_blocks(io.BytesIO(data)):
        if (seconds := seconds + block.shape[1] / SAMPLE_RATE_HZ) > _MOST_S:
            raise HTTPException(413, f"A recording lasts at most {_MOST_S // 3600} hours. Split it.")
    return seconds, list(service.transcriber().transcribe(io.BytesIO(data), **options))


def _verbose(segments: Sequence[Segment], seconds: float) -> dict[str, Any]:
    from transformers.models.whisper.tokenization_whisper import LANGUAGES

    raw_text = whole_text([segment.uncorrected() for segment in segments])
    described, words, at = [], [], 0
    marks: dict[str, list[dict[str, Any]]] = {"edits": [], "flags": []}
    for number, segment in enumerate(segments):
        fields, encoded = segment_fields(number, segment), segment.raw.encode()
        words += fields.pop("words", [])
        at = raw_text.index(segment.raw.strip(), at)
        for kind, own in _marks(segment, at - segment.raw.index(segment.raw.strip())).items():
            marks[kind] += own
        at += len(segment.raw.strip())
        described.append(
            fields
            | {"seek": round(100 * segment.start), "tokens": [], "temperature": 0.0}
            | {"avg_logprob": segment.log_probability, "no_speech_prob": segment.no_speech_probability}
            | {"compression_ratio": len(encoded) / len(zlib.compress(encoded))}
            | {"raw_text": segment.raw, **_marks(segment, 0)}
        )
    whole = {"task": "transcribe", "language": LANGUAGES[main_language(segments)], "duration": round(seconds, 3)}
    return whole | {"raw_text": raw_text, **marks, "segments": described} | ({"words": words} if words else {})


def _marks(segment: Segment, shift: int) -> dict[str, list[dict[str, Any]]]:
    edits, flags = edits_out(segment.result, shift), flags_out(segment.result, shift)
    return {"edits": [edit.model_dump() for edit in edits], "flags": [flag.model_dump() for flag in flags]}

"""OpenAI's transcription route."""

import io
import json
import zlib
from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import JSONResponse, PlainTextResponse

from asrfix.dictionary.call_words import checked, words_in_prompt
from asrfix.errors import AsrfixError
from asrfix.server.gate import AUDIO_PATH
from asrfix.server.refusals import Refused
from asrfix.server.service import Service, TheService
from asrfix.server.texts import marks_out
from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.sources import file_blocks
from asrfix.transcribe.segments import Segment
from asrfix.transcribe.writers import main_language, segment_fields, whole_text, written

router = APIRouter(tags=["audio"])

_MOST_S = 2 * 3600
Format = Literal["json", "text", "srt", "vtt", "verbose_json", "diarized_json"]
Granularities = Annotated[list[Literal["word", "segment"]] | None, Form(alias="timestamp_granularities[]")]


@router.post(AUDIO_PATH, responses={200: {"content": {"text/plain": {}, "text/event-stream": {}}}})
async def transcriptions(
    service: TheService,
    file: UploadFile,
    model: Annotated[str, Form(description="Ignored: the service has one Whisper.")] = "",
    language: Annotated[str, Form(description="Such as ja or ja-JP, or auto.")] = "ja",
    languages: Annotated[list[str] | None, Form(alias="languages[]", description="Those to choose among.")] = None,
    response_format: Annotated[Format, Form(description="diarized_json takes a stereo call.")] = "json",
    speakers: Annotated[list[str] | None, Form(alias="known_speaker_names[]", description="Left, then right.")] = None,
    granularities: Granularities = None,
    stream: Annotated[bool, Form()] = False,
    keywords: Annotated[list[str] | None, Form(alias="keywords[]", description="The call's vocabulary.")] = None,
    prompt: Annotated[str, Form(description="Listed words and people's names join the vocabulary.")] = "",
    vocabulary: Annotated[list[str] | None, Form(description="The same as keywords[].")] = None,
) -> Response:
    """`verbose_json` also has `raw_text` and the `edits` and `flags` that point into it, also by segment."""
    is_verbose, is_diarized = response_format == "verbose_json", response_format == "diarized_json"
    has_cues = response_format in ("srt", "vtt", "verbose_json")
    if stream and has_cues:
        raise AsrfixError("Only json, text and diarized_json can be streamed.", "bad_request")
    options = {
        "language": language,
        "languages": languages or (),
        "split_channels": is_diarized,
        "word_times": is_verbose and "word" in (granularities or ()),
        "cues": has_cues,
        "vocabulary": checked([*(keywords or ()), *(vocabulary or ()), *words_in_prompt(prompt)]),
    }
    data = await file.read()
    seconds, segments = await service.recordings.answer(lambda: _transcribed(service, data, options))
    service.metrics.count_marks(segment.result for segment in segments)
    text, turns = whole_text(segments), _diarized(segments, speakers or ()) if is_diarized else []
    if stream:
        events = [
            *(turns or [{"type": "transcript.text.delta", "delta": text}]),
            {"type": "transcript.text.done", "text": text},
        ]
        return Response("".join(f"data: {json.dumps(event)}\n\n" for event in events), media_type="text/event-stream")
    if response_format in ("srt", "vtt"):
        return PlainTextResponse(b"".join(part.data for _, part in written(segments, response_format)))
    if is_diarized:
        return JSONResponse({"task": "transcribe", "duration": round(seconds, 3), "text": text, "segments": turns})
    if response_format == "text":
        return PlainTextResponse(text + "\n")
    return JSONResponse({"text": text} | (_verbose(segments, seconds) if is_verbose else {}))


def seconds_of(data: bytes, *, split: bool = False) -> float:
    """Decoding takes a moment and Whisper takes minutes, so a bad or endless recording is found first."""
    seconds = 0.0
    for block in file_blocks(io.BytesIO(data), split=split):
        if (seconds := seconds + block.shape[1] / SAMPLE_RATE_HZ) > _MOST_S:
            raise Refused(
                413, AsrfixError(f"A recording lasts at most {_MOST_S // 3600} hours. Split it.", "too_large")
            )
    return seconds


def _transcribed(service: Service, data: bytes, options: dict[str, Any]) -> tuple[float, list[Segment]]:
    seconds = seconds_of(data, split=options["split_channels"])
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
        for kind, own in marks_out(segment.result, at - segment.raw.index(segment.raw.strip())).items():
            marks[kind] += own
        at += len(segment.raw.strip())
        described.append(
            fields
            | {"seek": round(100 * segment.start), "tokens": [], "temperature": 0.0}
            | {"avg_logprob": segment.log_probability, "no_speech_prob": segment.no_speech_probability}
            | {"compression_ratio": len(encoded) / len(zlib.compress(encoded))}
            | {"raw_text": segment.raw, **marks_out(segment.result)}
        )
    whole = {"task": "transcribe", "language": LANGUAGES[main_language(segments)], "duration": round(seconds, 3)}
    return whole | {"raw_text": raw_text, **marks, "segments": described} | ({"words": words} if words else {})


def _diarized(segments: Sequence[Segment], names: Sequence[str]) -> list[dict[str, Any]]:
    """The speakers are A on the left and B on the right, unless they are named."""
    speakers = [*names, *"AB"[len(names) :]]
    return [
        {"type": "transcript.text.segment", "id": f"seg_{number}", "speaker": speakers[(segment.speaker or 1) - 1]}
        | {"start": round(segment.start, 3), "end": round(segment.end, 3), "text": segment.text}
        | {"raw_text": segment.raw, **marks_out(segment.result)}
        for number, segment in enumerate(segments)
    ]

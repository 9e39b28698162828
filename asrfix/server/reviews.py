"""The routes that review one file or recording, and store nothing."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Response, UploadFile
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from asrfix.correct.transcript import correct_parts
from asrfix.dictionary.call_words import checked
from asrfix.dictionary.drugs import Drugs
from asrfix.errors import AsrfixError
from asrfix.review.choices import Choice, with_choices
from asrfix.review.spots import Spot, line_of
from asrfix.server.fields import Body, form_of
from asrfix.server.gate import REVIEW_RECORDING_PATH
from asrfix.server.progress import Report, with_progress
from asrfix.server.recordings import seconds_of
from asrfix.server.service import TheService, refuse_too_long
from asrfix.server.texts import EditOut, FlagOut, edits_out, flags_out
from asrfix.server.uploads import A_FILE, UPLOAD_FIELDS, TheUpload, notices_of
from asrfix.speech.sources import file_blocks
from asrfix.text.edits import Result
from asrfix.transcribe.writers import written
from asrfix.transcripts.formats import read_parts
from asrfix.transcripts.parts import Corrected, Part, Selection, Utterance

router = APIRouter(tags=["review"])

_STREAMED: dict[int | str, dict[str, object]] = {200: {"content": {"application/x-ndjson": {}}}}
_WINDOWS_PER_REPORT = 2


class UtteranceOut(BaseModel):
    text: str
    speaker: str
    place: str
    start: float | None = Field(description="Seconds, where the file has times.")
    end: float | None
    edits: list[EditOut]
    flags: list[FlagOut]
    is_copy: bool = Field(description="A rolling caption's repeat of another utterance.")
    spots: list[Spot] = Field(description="The edits and flags as the page shows them, with rivals together.")


class ReviewOut(BaseModel):
    utterances: list[UtteranceOut]
    notices: list[str] = Field(description="What was passed over, or would be left stale.")


class RecordingOut(ReviewOut):
    transcript: str = Field(description="As Whisper heard it, in SRT.")


class ChoiceIn(Body):
    utterance: int = Field(ge=0)
    start: int = Field(ge=0)
    end: int
    term: str = Field(max_length=10_000)


def _utterances_out(pairs: Iterable[tuple[Utterance, Result]], part: Part, drugs: Drugs) -> list[UtteranceOut]:
    return [
        UtteranceOut(**vars(line_of(utterance, own, part.can_hold, drugs)), edits=edits_out(own), flags=flags_out(own))
        for utterance, own in pairs
    ]


def _review_out(parts: Sequence[Part], done: Sequence[Corrected], drugs: Drugs) -> ReviewOut:
    own = (zip(each.utterances, each.results, strict=True) for each in done)
    utterances = [out for part, pairs in zip(parts, own, strict=True) for out in _utterances_out(pairs, part, drugs)]
    return ReviewOut(utterances=utterances, notices=notices_of([each.rendered for each in done]))


@router.post(
    "/v1/review",
    response_model=ReviewOut,
    responses=_STREAMED,
    dependencies=[Depends(form_of(*UPLOAD_FIELDS, "stream"))],
)
async def review(
    upload: TheUpload,
    service: TheService,
    stream: Annotated[bool, Form(description="Answer with lines of `progress`, then `result` or `error`.")] = False,
) -> ReviewOut | Response:
    """The file's utterances as they were, each with its edits, suggestions and flags."""
    corrector = service.rules.corrector
    if not stream:
        [done] = await service.corrected([upload.parts])
        return _review_out(upload.parts, done, corrector.lexicon.drugs)
    refuse_too_long([upload.parts])
    total = sum(utterance.copy_of is None for part in upload.parts for utterance in part.utterances)

    def work(report: Report) -> ReviewOut:
        done = list(correct_parts(upload.parts, corrector.flow(), progress=lambda count: report(count / max(1, total))))
        return _review_out(upload.parts, done, corrector.lexicon.drugs)

    return with_progress(service.reviews, work)


@router.post(
    REVIEW_RECORDING_PATH,
    response_class=Response,
    responses=_STREAMED,
    dependencies=[Depends(form_of("file", "vocabulary"))],
)
async def review_recording(
    file: UploadFile, service: TheService, vocabulary: Annotated[list[str] | None, Form()] = None
) -> Response:
    """Lines of `progress`, then `error`, or a `result` as /v1/review gives it, with the `transcript` that it is of."""
    data, words = await file.read(), checked(vocabulary or ())

    def work(report: Report) -> RecordingOut:
        seconds, transcriber, segments = seconds_of(data), service.transcriber(), []
        options = transcriber.options(cues=True, vocabulary=words)
        for heard in transcriber.recordings([file_blocks(io.BytesIO(data))], options, batch=_WINDOWS_PER_REPORT):
            for segment in heard:
                segments += [segment] * bool(segment.raw.strip())
                report(min(1, segment.end / seconds))
        transcript = b"".join(part.original for _, part in written(segments, "srt"))
        [part] = filter(None, read_parts(io.BytesIO(transcript), "", "srt", Selection()))
        pairs = (
            (utterance, _onto(utterance.text, s.result)) for utterance, s in zip(part.utterances, segments, strict=True)
        )
        out = _utterances_out(pairs, part, service.rules.corrector.lexicon.drugs)
        return RecordingOut(utterances=out, notices=[], transcript=transcript.decode())

    return with_progress(service.recordings, work)


def _onto(text: str, result: Result) -> Result:
    """The cue's reader may take the start of a segment for a speaker's label."""
    skip = len(result.original.rstrip()) - len(text)
    return Result.of(
        text, (replace(e, start=e.start - skip, end=e.end - skip) for e in result.marks if e.start >= skip)
    )


@router.post(
    "/v1/review/file",
    response_class=Response,
    responses=A_FILE,
    dependencies=[Depends(form_of(*UPLOAD_FIELDS, "edits"))],
)
def reviewed_file(
    upload: TheUpload, edits: Annotated[str, Form(description="JSON: a list of {utterance, start, end, term}.")]
) -> Response:
    """The same file, with exactly these edits. An empty term deletes."""
    try:
        choices = [Choice(**vars(each)) for each in TypeAdapter(list[ChoiceIn]).validate_json(edits)]
    except ValidationError:
        raise AsrfixError("edits must be a JSON list of {utterance, start, end, term}.", "bad_request") from None
    return upload.as_response([part.rendered for part in with_choices(upload.parts, upload.form, choices)])

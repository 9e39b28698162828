"""The routes that take a transcript file: to correct it, to review it, and to write a reviewer's choices into it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import regex
from fastapi import APIRouter, Depends, Form, Response, UploadFile
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from asrfix.errors import AsrfixError
from asrfix.io.workbook_limits import UPLOAD_LIMITS
from asrfix.server.fields import Body, form_of
from asrfix.server.service import TheService, with_vocabulary
from asrfix.server.texts import EditOut, FlagOut, edits_out, flags_out
from asrfix.text.edits import Edit, Result
from asrfix.transcripts.formats import format_of, read_parts
from asrfix.transcripts.names import Format
from asrfix.transcripts.parts import Part, Rendered, Selection
from asrfix.transcripts.report import inert_cell

router = APIRouter(tags=["files"])

_A_FILE: dict[int | str, dict[str, object]] = {200: {"content": {"application/octet-stream": {}}}}
_UPLOAD_FIELDS = ("file", "format", "column", "copy", "group_by", "vocabulary", "vocabulary_column")
_MOST_NOTICE_CHARS = 400  # a proxy may refuse long headers


@dataclass(frozen=True)
class Upload:
    name: str
    form: str
    parts: Sequence[Part]

    def as_response(self, rendered: Sequence[Rendered]) -> Response:
        # Never a type that a browser would show, whatever the file is called.
        disposition = f"attachment; filename*=UTF-8''{quote(self.name, safe='', errors='replace')}"
        headers = {"Content-Disposition": disposition}
        if notices := _notices(rendered):
            headers["Asrfix-Notices"] = quote("\n".join(notices)[:_MOST_NOTICE_CHARS], safe=" ", errors="replace")
        return Response(b"".join(each.data for each in rendered), 200, headers, "application/octet-stream")


def _notices(rendered: Sequence[Rendered]) -> list[str]:
    return list(dict.fromkeys(_readable(notice) for each in rendered for notice in each.notices))


def _readable(text: str) -> str:
    """JSON can hold half of a character, which no answer can."""
    return regex.sub(r"\p{Cs}", "\ufffd", text)


def _upload(
    file: UploadFile,
    form: Annotated[Format | None, Form(alias="format", description="By default, from the extension.")] = None,
    column: Annotated[str, Form(description="A column, or a path into JSON. By default, it is found.")] = "",
    copies: Annotated[list[str] | None, Form(alias="copy", description="A JSON field that repeats it.")] = None,
    group_by: Annotated[str | None, Form()] = None,
    vocabulary: Annotated[list[str] | None, Form(description="Words that the call may hold. Repeatable.")] = None,
    vocabulary_column: Annotated[str | None, Form()] = None,
) -> Upload:
    name = regex.sub(r"(?s).*[/\\]", "", file.filename or "") or "transcript"
    chosen = form or format_of(Path(name))
    selection = Selection(column, group_by, vocabulary_column, tuple(copies or ()))
    parts = read_parts(io.BytesIO(file.file.read()), "The file", chosen, selection, limits=UPLOAD_LIMITS)
    return Upload(name, chosen, with_vocabulary([part for part in parts if part], vocabulary or ()))


TheUpload = Annotated[Upload, Depends(_upload)]


class UtteranceOut(BaseModel):
    text: str
    speaker: str
    place: str
    start: float | None = Field(description="Seconds, where the file has times.")
    end: float | None
    edits: list[EditOut]
    flags: list[FlagOut]


class ReviewOut(BaseModel):
    utterances: list[UtteranceOut]
    notices: list[str] = Field(description="What was passed over, or would be left stale.")


class Choice(Body):
    utterance: int = Field(ge=0)
    start: int = Field(ge=0)
    end: int
    term: str = Field(min_length=1, max_length=1000, pattern=r"^[^\p{Cc}\x{FFFE}\x{FFFF}]*$")


@router.post(
    "/v1/correct/file", response_class=Response, responses=_A_FILE, dependencies=[Depends(form_of(*_UPLOAD_FIELDS))]
)
async def correct_file(upload: TheUpload, service: TheService) -> Response:
    """The same file, corrected."""
    [parts] = await service.corrected([upload.parts])
    service.metrics.count_marks(result for part in parts for result in part.results)
    return upload.as_response([part.rendered for part in parts])


@router.post("/v1/review", dependencies=[Depends(form_of(*_UPLOAD_FIELDS))])
async def review(upload: TheUpload, service: TheService) -> ReviewOut:
    """The file's utterances as they were, each with its edits, suggestions and flags."""
    [parts] = await service.corrected([upload.parts])
    utterances = []
    for utterance, result in (pair for part in parts for pair in zip(part.utterances, part.results, strict=True)):
        start, end = utterance.seconds
        fields = {"text": utterance.text, "speaker": utterance.speaker, "place": utterance.place}
        readable = {key: _readable(value) for key, value in fields.items()}
        utterances.append(
            UtteranceOut(**readable, start=start, end=end, edits=edits_out(result), flags=flags_out(result))
        )
    return ReviewOut(utterances=utterances, notices=_notices([part.rendered for part in parts]))


def _fits(choice: Choice, part: Part, form: str) -> bool:
    is_formula = form in ("csv", "tsv") and not choice.start and inert_cell(choice.term) != choice.term
    return part.can_hold(choice.term) and not is_formula and not choice.term.isspace() and "-->" not in choice.term


@router.post(
    "/v1/review/file",
    response_class=Response,
    responses=_A_FILE,
    dependencies=[Depends(form_of(*_UPLOAD_FIELDS, "edits"))],
)
def reviewed_file(
    upload: TheUpload, edits: Annotated[str, Form(description="JSON: a list of {utterance, start, end, term}.")]
) -> Response:
    """The same file, with exactly these edits."""
    try:
        choices = TypeAdapter(list[Choice]).validate_json(edits)
    except ValidationError:
        raise AsrfixError("edits must be a JSON list of {utterance, start, end, term}, each term one line.") from None
    utterances = [(part, utterance) for part in upload.parts for utterance in part.utterances]
    chosen: list[list[Edit]] = [[] for _ in utterances]
    for choice in sorted(choices, key=lambda choice: choice.start):
        if choice.utterance >= len(utterances):
            raise AsrfixError("An edit lies outside the file.")
        part, utterance = utterances[choice.utterance]
        if not choice.start < choice.end <= len(utterance.text):
            raise AsrfixError(f"{utterance.place}: an edit lies outside the text.")
        if not _fits(choice, part, upload.form):
            raise AsrfixError(f"{utterance.place}: the file's encoding or format cannot hold “{choice.term}”.")
        heard = utterance.text[choice.start : choice.end]
        chosen[choice.utterance].append(Edit(choice.start, choice.end, heard, choice.term, "apply", 1.0, "", ""))
    if any(a.end > b.start for own in chosen for a, b in pairwise(own)):
        raise AsrfixError("Two edits overlap.")
    results = (Result(utterance.text, tuple(own)) for (_, utterance), own in zip(utterances, chosen, strict=True))
    rendered = [part.render(list(islice(results, len(part.utterances)))) for part in upload.parts]
    return upload.as_response(rendered)

"""A transcript file as an upload, and the route that corrects it."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

import regex
from fastapi import APIRouter, Depends, Form, Response, UploadFile

from asrfix.io.workbook_limits import UPLOAD_LIMITS
from asrfix.review.spots import readable
from asrfix.server.fields import form_of
from asrfix.server.service import TheService, with_vocabulary
from asrfix.transcripts.formats import format_of, read_parts
from asrfix.transcripts.names import Format
from asrfix.transcripts.parts import Part, Rendered, Selection

router = APIRouter(tags=["files"])

A_FILE: dict[int | str, dict[str, object]] = {200: {"content": {"application/octet-stream": {}}}}
UPLOAD_FIELDS = ("file", "format", "column", "copy", "group_by", "vocabulary", "vocabulary_column")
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
        if notices := notices_of(rendered):
            headers["Asrfix-Notices"] = quote("\n".join(notices)[:_MOST_NOTICE_CHARS], safe=" ", errors="replace")
        return Response(b"".join(each.data for each in rendered), 200, headers, "application/octet-stream")


def notices_of(rendered: Sequence[Rendered]) -> list[str]:
    return list(dict.fromkeys(readable(notice) for each in rendered for notice in each.notices))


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


@router.post(
    "/v1/correct/file", response_class=Response, responses=A_FILE, dependencies=[Depends(form_of(*UPLOAD_FIELDS))]
)
async def correct_file(upload: TheUpload, service: TheService) -> Response:
    """The same file, corrected."""
    [parts] = await service.corrected([upload.parts])
    service.metrics.count_marks(result for part in parts for result in part.results)
    return upload.as_response([part.rendered for part in parts])

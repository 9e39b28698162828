"""The routes that correct text."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from asrfix.correct.context import SENTENCES_BEFORE
from asrfix.io.files import TextFile
from asrfix.server.fields import Body
from asrfix.server.service import Document, TheService
from asrfix.text.edits import Edit
from asrfix.text.splices import line_spans
from asrfix.transcripts.lines import read_plain
from asrfix.transcripts.parts import Corrected

router = APIRouter(tags=["text"])

Text = Annotated[str, Field(min_length=0)]  # with any constraint, pydantic refuses half of a surrogate pair
_MOST_BATCH_ITEMS = 1000


class EditOut(BaseModel):
    """`start` and `end` are a half-open range of code points in the text as it was sent."""

    start: int
    end: int
    heard: str
    term: str
    action: Literal["apply", "suggest"]
    confidence: float
    reason: str
    source: str


class TextIn(Body):
    text: Text = Field(examples=["手足の経連があります。"])
    context: list[Text] | Text | None = Field(None, description="The call's earlier utterances, oldest first.")


class TextOut(BaseModel):
    text: str
    edits: list[EditOut]


class BatchIn(Body):
    items: list[TextIn] = Field(max_length=_MOST_BATCH_ITEMS)


class BatchOut(BaseModel):
    results: list[TextOut]


def edits_out(edits: Iterable[Edit], shift: int = 0, columns: Sequence[int] = ()) -> list[EditOut]:
    shown = []
    for edit in (edit for edit in edits if edit.action != "keep"):
        start, end = (columns[edit.start], columns[edit.end - 1] + 1) if columns else (edit.start, edit.end)
        shown.append(EditOut.model_validate(vars(edit) | {"start": start + shift, "end": end + shift}))
    return shown


@router.post("/v1/correct")
async def correct(item: TextIn, service: TheService) -> TextOut:
    """Gives what `asrfix correct` gives for the text as a file, with the context as the lines above it."""
    return (await correct_batch(BatchIn(items=[item]), service)).results[0]


@router.post("/v1/correct/batch")
async def correct_batch(batch: BatchIn, service: TheService) -> BatchOut:
    """Unrelated texts, each with its own context."""
    done = await service.corrected([_document(item) for item in batch.items])
    results = [_answer(item.text, parts[-1]) for item, parts in zip(batch.items, done, strict=True)]
    service.metrics.count_edits(edit.action for result in results for edit in result.edits)
    return BatchOut(results=results)


def _document(item: TextIn) -> Document:
    """Two parts: the context, and the text."""
    earlier = "\n".join([item.context] if isinstance(item.context, str) else item.context or [])
    lines = [earlier[a:b] for a, b in line_spans(earlier) if earlier[a:b].strip()][-2 * SENTENCES_BEFORE :]
    files = (TextFile("text", text.encode(), text, "utf_8") for text in ("\n".join(lines), item.text))
    return [part for file in files for part in read_plain([file]) if part]


def _answer(text: str, part: Corrected) -> TextOut:
    line_starts = [start for start, end in line_spans(text) if text[start:end].strip()]
    edits = [
        edit
        for start, utterance, result in zip(line_starts, part.utterances, part.results, strict=True)
        for edit in edits_out(result.edits, start, utterance.columns)
    ]
    return TextOut(text=part.rendered.data.decode(), edits=edits)

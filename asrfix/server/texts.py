"""The routes that correct text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from asrfix.correct.context import SENTENCES_BEFORE
from asrfix.correct.transcript import as_one
from asrfix.io.files import TextFile
from asrfix.server.fields import Body
from asrfix.server.service import Document, Service, TheService, with_vocabulary
from asrfix.text.edits import Edit, Result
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


class FlagOut(BaseModel):
    """A stretch that looks like a misheard drug or dose, with nothing to offer for it."""

    start: int
    end: int
    heard: str
    reason: str


class TextIn(Body):
    text: Text = Field(examples=["手足の経連があります。"])
    context: list[Text] | Text | None = Field(None, description="The call's earlier utterances, oldest first.")
    vocabulary: list[Text] = Field([], description="Words that this call may hold: a name, the caller's medication.")


class TextOut(BaseModel):
    text: str
    edits: list[EditOut]
    flags: list[FlagOut]


class BatchIn(Body):
    items: list[TextIn] = Field(max_length=_MOST_BATCH_ITEMS)


class BatchOut(BaseModel):
    results: list[TextOut]


def edits_out(result: Result, shift: int = 0) -> list[EditOut]:
    return [EditOut.model_validate(_placed(edit, shift)) for edit in result.edits if edit.action != "keep"]


def flags_out(result: Result, shift: int = 0) -> list[FlagOut]:
    return [FlagOut.model_validate(_placed(flag, shift)) for flag in result.flags]


def marks_out(result: Result, shift: int = 0) -> dict[str, list[dict[str, object]]]:
    edits, flags = edits_out(result, shift), flags_out(result, shift)
    return {"edits": [edit.model_dump() for edit in edits], "flags": [flag.model_dump() for flag in flags]}


def _placed(edit: Edit, shift: int) -> dict[str, object]:
    return vars(edit) | {"start": edit.start + shift, "end": edit.end + shift}


@router.post("/v1/correct")
async def correct(item: TextIn, service: TheService) -> TextOut:
    """Gives what `asrfix correct` gives for the text as a file, with the context as the lines above it."""
    return (await _answers([item], service, live=True))[0]


@router.post("/v1/correct/batch")
async def correct_batch(batch: BatchIn, service: TheService) -> BatchOut:
    """Unrelated texts, each with its own context."""
    return BatchOut(results=await _answers(batch.items, service, live=False))


async def _answers(items: Sequence[TextIn], service: Service, *, live: bool) -> list[TextOut]:
    done = await service.corrected([_document(item) for item in items], live=live)
    service.metrics.count_marks(result for parts in done for result in parts[-1].results)
    return [_answer(item.text, parts[-1]) for item, parts in zip(items, done, strict=True)]


def _document(item: TextIn) -> Document:
    """Two parts: the context, and the text."""
    earlier = "\n".join([item.context] if isinstance(item.context, str) else item.context or [])
    lines = [earlier[a:b] for a, b in line_spans(earlier) if earlier[a:b].strip()][-2 * SENTENCES_BEFORE :]
    files = (TextFile("text", text.encode(), text, "utf_8") for text in ("\n".join(lines), item.text))
    *context, own = filter(None, read_plain(files))
    return with_vocabulary([*(replace(part, is_context=True) for part in context), own], item.vocabulary)


def _answer(text: str, part: Corrected) -> TextOut:
    result = as_one(text, part)
    return TextOut(text=result.text, edits=edits_out(result), flags=flags_out(result))

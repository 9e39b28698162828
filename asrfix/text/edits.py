"""Edits are values that point into a text that never changes."""

from dataclasses import dataclass, field
from typing import Literal

from asrfix.text.splices import Splice, spliced

Action = Literal["apply", "suggest", "keep"]


@dataclass(frozen=True)
class Edit:
    """What became of one candidate. `start` and `end` are a half-open range of code points in the original."""

    start: int
    end: int
    heard: str
    term: str
    action: Action
    confidence: float
    reason: str
    source: str  # file:line of the entry or the term
    top_words: tuple[str, ...] = field(default=(), repr=False)  # what the language model would write there


@dataclass(frozen=True)
class Result:
    original: str
    edits: tuple[Edit, ...] = ()  # those applied or suggested from left to right, then those kept

    @property
    def text(self) -> str:
        return spliced(self.original, (Splice(edit.start, edit.end, edit.term) for edit in self.applied))

    @property
    def applied(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.action == "apply"]

    @property
    def suggested(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.action == "suggest"]


def in_order(edits: list[Edit]) -> tuple[Edit, ...]:
    return tuple(sorted(edits, key=lambda e: (e.action == "keep", e.start, e.action, -e.confidence)))

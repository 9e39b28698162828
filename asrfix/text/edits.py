"""Edits are values that point into a text that never changes."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise
from typing import Literal

from asrfix.text.splices import Splice, shares, spliced

Action = Literal["apply", "suggest", "keep", "flag"]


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
    whole: tuple[str, str] | None = field(default=None, repr=False)  # heard and term, where a cue's end cuts them


@dataclass(frozen=True)
class Result:
    original: str
    edits: tuple[Edit, ...] = ()  # those applied or suggested from left to right, then those kept
    flags: tuple[Edit, ...] = ()  # stretches that look like a misheard drug or dose. Their `term` is empty.
    llm_faults: tuple[str, ...] = ()  # a cause for each line that an LLM was asked about and did not answer

    @classmethod
    def of(cls, original: str, findings: Iterable[Edit], llm_faults: Iterable[str] = ()) -> "Result":
        ordered = sorted(findings, key=lambda e: (e.action == "keep", e.start, e.action, -e.confidence))
        flags = tuple(each for each in ordered if each.action == "flag")
        return cls(original, tuple(each for each in ordered if each.action != "flag"), flags, tuple(llm_faults))

    @property
    def findings(self) -> tuple[Edit, ...]:
        return self.edits + self.flags

    @property
    def marks(self) -> list[Edit]:
        """What a reviewer is shown, from left to right: all but the candidates that were kept."""
        return sorted((each for each in self.findings if each.action != "keep"), key=lambda each: each.start)

    @property
    def text(self) -> str:
        return spliced(self.original, (Splice(edit.start, edit.end, edit.term) for edit in self.applied))

    @property
    def applied(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.action == "apply"]

    @property
    def suggested(self) -> list[Edit]:
        return [edit for edit in self.edits if edit.action == "suggest"]


def divided(edit: Edit, cuts: Sequence[int]) -> list[Splice]:
    """The edit cut at places in the original, each piece with its share of the term."""
    terms = shares(edit.heard, edit.term, [cut - edit.start for cut in cuts])
    return [Splice(*span, term) for span, term in zip(pairwise([edit.start, *cuts, edit.end]), terms, strict=True)]


def _within(text: str, starts: Iterable[int], results: Sequence[Result]) -> Result:
    """The results for parts of a text, which start at those places, as one for the whole."""
    edits = [
        replace(edit, start=edit.start + start, end=edit.end + start)
        for start, result in zip(starts, results, strict=True)
        for edit in result.findings
    ]
    return Result.of(text, edits, (fault for result in results for fault in result.llm_faults))


def joined(results: Sequence[Result]) -> Result:
    starts = list(accumulate((len(result.original) for result in results), initial=0))
    return _within("".join(result.original for result in results), starts[:-1], results)


def rival_groups(edits: Iterable[Edit]) -> list[list[Edit]]:
    """Edits in the order of their starts, with those that overlap together."""
    groups: list[list[Edit]] = []
    for edit in edits:
        if groups and edit.start < max(other.end for other in groups[-1]):
            groups[-1].append(edit)
        else:
            groups.append([edit])
    return groups

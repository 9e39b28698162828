"""A corrected transcript as a reviewer meets it: lines, and in them the spots that want a decision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import regex

from asrfix.dictionary.drugs import Drugs
from asrfix.text.edits import Edit, Result, rival_groups
from asrfix.text.kana import fold
from asrfix.text.spacing import Spacing
from asrfix.transcripts.parts import Utterance


@dataclass(frozen=True)
class Option:
    text: str  # for the whole spot
    is_applied: bool
    fits: bool  # the file can hold it
    confidence: float
    reason: str
    source: str
    # As a dictionary entry would have them: whole where a cue's end cuts them, and without a recogniser's spaces.
    heard: str
    term: str


@dataclass(frozen=True)
class Spot:
    start: int
    end: int
    options: list[Option]  # the best first
    flag: str = ""  # its reason
    is_drug: bool = False
    is_cut: bool = False  # the rest of its term is in the next line or the one before


@dataclass(frozen=True)
class Line:
    text: str
    speaker: str
    place: str
    start: float | None
    end: float | None
    is_copy: bool  # a rolling caption's repeat, which follows its original
    spots: list[Spot]


def readable(text: str) -> str:
    """JSON can hold half of a character, which no answer and no database can."""
    return regex.sub(r"\p{Cs}", "\ufffd", text)


def line_of(utterance: Utterance, result: Result, can_hold: Callable[[str], bool], drugs: Drugs) -> Line:
    text, is_copy = readable(utterance.text), utterance.copy_of is not None
    spots = [] if is_copy else [_spot(rivals, text, can_hold, drugs) for rivals in _rivals(result)]
    return Line(text, readable(utterance.speaker), readable(utterance.place), *utterance.seconds, is_copy, spots)


def _rivals(result: Result) -> list[list[Edit]]:
    """An applied edit stands alone. Other marks that overlap are one choice."""
    applied = result.applied
    return rival_groups(
        mark
        for mark in result.marks
        if not any(other is not mark and other.start < mark.end and mark.start < other.end for other in applied)
    )


def _spot(marks: Sequence[Edit], text: str, can_hold: Callable[[str], bool], drugs: Drugs) -> Spot:
    start, end, spacing = marks[0].start, max(mark.end for mark in marks), Spacing(text)
    options: dict[str, Option] = {}
    for edit in sorted((mark for mark in marks if mark.action != "flag"), key=lambda edit: -edit.confidence):
        whole = text[start : edit.start] + edit.term + text[edit.end : end]
        heard, term = map(spacing.closed_up, edit.whole or (edit.heard, edit.term))
        about = (edit.confidence, edit.reason, edit.source, readable(heard), term)
        options.setdefault(whole, Option(whole, edit.action == "apply", can_hold(whole), *about))
    flag = next((mark.reason for mark in marks if mark.action == "flag"), "")
    is_drug = any(drugs.is_listed(fold(option.term)) for option in options.values())
    return Spot(start, end, list(options.values()), flag, is_drug, any(mark.whole for mark in marks))

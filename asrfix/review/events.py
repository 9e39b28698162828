"""A call's review is a list of events that only grows. What stands follows from it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from asrfix.errors import AsrfixError
from asrfix.review.choices import Choice

StoredLine = dict[str, Any]  # the fields of a `spots.Line`


class ConflictError(AsrfixError):
    """The call is no longer as the reviewer saw it."""


@dataclass(frozen=True)
class Decision:
    line: int
    start: int
    end: int
    text: str

    def meets(self, start: int, end: int) -> bool:
        return self.start < end and start < self.end


@dataclass(frozen=True)
class Event:
    id: str  # made by the page, so that sending it again does no harm
    kind: Literal["decide", "undo", "finish", "reopen"]
    reviewer: str
    decisions: list[Decision] = field(default_factory=list)
    # The events whose decisions the reviewer saw and is replacing, undoing or signing off.
    over: list[str] = field(default_factory=list)
    time: str = ""


class Standing(NamedTuple):
    decision: Decision
    event: Event


def standing(events: Sequence[Event]) -> dict[int, list[Standing]]:
    """The decisions in force, by line. A later one replaces all that it meets."""
    undone = {id_ for event in events if event.kind == "undo" for id_ in event.over}
    found: dict[int, list[Standing]] = defaultdict(list)
    for event in (event for event in events if event.id not in undone):
        for new in event.decisions:
            found[new.line] = [old for old in found[new.line] if not old.decision.meets(new.start, new.end)]
            found[new.line].append(Standing(new, event))
    return found


def refuse_conflict(event: Event, earlier: Sequence[Event], *, is_finished: bool) -> None:
    if is_finished != (event.kind == "reopen"):
        raise ConflictError("The call has been finished or reopened meanwhile.", "call_finished")
    in_force = standing(earlier)
    everything = [each for own in in_force.values() for each in own]
    if event.kind == "decide":
        met = (old for new in event.decisions for old in in_force[new.line] if old.decision.meets(new.start, new.end))
        is_as_seen = {old.event.id for old in met} == set(event.over)
    elif event.kind == "undo":
        own = [each for each in earlier if [each.id] == event.over and each.reviewer == event.reviewer]
        is_as_seen = bool(own) and 0 < len(own[0].decisions) == sum(each.event is own[0] for each in everything)
    else:
        is_as_seen = event.kind == "reopen" or {each.event.id for each in everything} == set(event.over)
    if not is_as_seen:
        raise ConflictError("Another reviewer has decided this meanwhile.", "decided_by_another")


def undecided(lines: Sequence[StoredLine], events: Sequence[Event]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each spot that no decision meets, with its line."""
    in_force = standing(events)
    for number, line in enumerate(lines):
        for spot in line["spots"]:
            if not any(each.decision.meets(spot["start"], spot["end"]) for each in in_force.get(number, ())):
                yield number, spot


def choices_of(lines: Sequence[StoredLine], events: Sequence[Event]) -> Iterator[Choice]:
    """By line of the call. An applied edit that nobody decided stays, and a suggestion does not."""
    for decision, event in (each for own in standing(events).values() for each in own):
        line, start, end, text = decision.line, decision.start, decision.end, decision.text
        if text != lines[line]["text"][start:end]:
            yield Choice(line, start, end, text, 1.0, f"decided at {event.time}", f"reviewer:{event.reviewer}")
    for line, spot in undecided(lines, events):
        for option in (option for option in spot["options"] if option["is_applied"]):
            about = (option["confidence"], f"{option['reason']}; not reviewed", option["source"])
            yield Choice(line, spot["start"], spot["end"], option["text"], *about)

"""A day's queue: its store, the intake that fills it, and who has which call open."""

import contextlib
import functools
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from asrfix.correct.corrector import Corrector
from asrfix.dictionary.store import lock_beside
from asrfix.errors import AsrfixError
from asrfix.review.choices import Choice, refuse_unfit
from asrfix.review.events import Event, undecided
from asrfix.review.intake import Intake
from asrfix.review.reading import read_stored
from asrfix.review.store import Store, as_json
from asrfix.transcripts.parts import Selection

_PRESENT_S = 10
_CONTEXT_CHARS, _MOST_ALIKE = 24, 200


class Desk:
    def __init__(self, store: Store, intake: Intake) -> None:
        self.store, self.intake = store, intake
        self._present: dict[str, tuple[int, float]] = {}  # each reviewer's call, and when they last looked
        self._document = functools.lru_cache(2)(functools.partial(read_stored, store))

    def look(self, call: int, reviewer: str) -> None:
        self._present[reviewer] = (call, time.monotonic())

    def summaries(self, condition: str = "1", *values: object) -> list[dict[str, Any]]:
        """In the order to take them: drugs and flags first."""
        present = [
            (call, name) for name, (call, at) in self._present.copy().items() if time.monotonic() - at < _PRESENT_S
        ]
        rows = self.store.summaries(condition, *values)
        for row in rows:
            row["has_recording"] = bool(self.intake.recording_of(row["name"], row["label"]))
            row["open_by"] = [name for call, name in present if call == row["id"]]

        def rank(row: dict[str, Any]) -> tuple[object, ...]:
            counts = row["counts"]
            urgency = (-counts["drugs"] - counts["flags"], -counts["suggestions"])
            return bool(row["finished_at"]), row["finished_at"] or "", urgency, row["name"], row["id"]

        return sorted(rows, key=rank)

    def faults(self) -> list[dict[str, Any]]:
        rows = self.store.rows("SELECT name, fault FROM files WHERE fault IS NOT NULL ORDER BY name")
        return [{"name": name, **json.loads(fault)} for name, fault in rows]

    def record(self, id_: int, event: Event, lines_seen: int) -> None:
        self.refuse_unfit(id_, event)
        self.store.add_event(id_, event, lines_seen)

    def refuse_unfit(self, id_: int, event: Event) -> None:
        """Now, so that no decision can block an export."""
        call = self.store.call(id_)
        if bool(event.decisions) != (event.kind == "decide"):
            raise AsrfixError("Decisions go with the kind “decide”, and with no other.", "bad_request")
        for each in event.decisions:
            if not (
                0 <= each.line < len(call.lines) and 0 <= each.start < each.end <= len(call.lines[each.line]["text"])
            ):
                raise AsrfixError("A decision lies outside the call.", "bad_request")
            if each.text != call.lines[each.line]["text"][each.start : each.end]:
                document = self._document(call.file)
                choice = Choice(each.line, each.start, each.end, each.text)
                refuse_unfit(choice, *document.utterances[call.places[each.line]], document.form)

    def alike(self, heard: str, text: str) -> list[dict[str, Any]]:
        """The undecided spots in waiting calls that offer the same edit, each with the words around it."""
        found = []
        for row in self.summaries("finished_at IS NULL AND instr(lines, ?)", as_json(heard)[1:-1]):
            call = self.store.call(row["id"])
            for number, spot in undecided(call.lines, call.events):
                line, start, end = call.lines[number]["text"], spot["start"], spot["end"]
                is_offered = any(option["text"] == text and option["fits"] for option in spot["options"])
                if line[start:end] == heard and is_offered and not spot["is_cut"]:
                    around = {"before": line[:start][-_CONTEXT_CHARS:], "after": line[end:][:_CONTEXT_CHARS]}
                    where = {"call": call.id, "name": row["label"] or row["name"], "line": number}
                    found.append(where | around | {"start": start, "end": end})
        return found[:_MOST_ALIKE]


@contextlib.contextmanager
def open_desk(folder: Path, selection: Selection, corrector: Callable[[], Corrector]) -> Iterator[Desk]:
    with (
        contextlib.closing(Store(folder)) as store,
        lock_beside(store.path, "lock", 0, f"Another asrfix already serves {folder}. Reviewers can share that one."),
        contextlib.closing(Intake(folder, store, selection, corrector)) as intake,
    ):
        yield Desk(store, intake)

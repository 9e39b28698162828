"""The queue's private SQLite file. It keeps each original too, so that no change to the folder costs a decision."""

import contextlib
import dataclasses
import json
import os
import sqlite3
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from asrfix.errors import AsrfixError
from asrfix.io.access import create
from asrfix.io.files import explained
from asrfix.review.events import ConflictError, Decision, Event, StoredLine, refuse_conflict, undecided

FORMAT_VERSION = 1
FOLDER_NAME, FILE_NAME = ".asrfix-review", "reviews.sqlite"
_SCHEMA = f"""
BEGIN;
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL,
    stamp TEXT,  -- size and time on disk, once it has been taken in whole. NULL for an earlier version.
    selection TEXT NOT NULL, fault TEXT, data BLOB NOT NULL
);
CREATE TABLE calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL REFERENCES files, label TEXT NOT NULL,
    counts TEXT NOT NULL, finished_by TEXT, finished_at TEXT, versions TEXT NOT NULL,
    places TEXT NOT NULL,  -- of its lines, among the file's utterances
    lines TEXT NOT NULL
);
CREATE TABLE events (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, call INTEGER NOT NULL REFERENCES calls,
    kind TEXT NOT NULL, reviewer TEXT NOT NULL, time TEXT NOT NULL, decisions TEXT NOT NULL, over TEXT NOT NULL
);
CREATE INDEX events_by_call ON events (call);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_SUMMARIES = """
SELECT calls.id, file, name, label, counts, finished_by, finished_at, stamp IS NULL AS is_outdated
FROM calls JOIN files ON files.id = file
"""


@dataclasses.dataclass(frozen=True)
class Call:
    id: int
    file: int
    label: str
    is_finished: bool
    versions: dict[str, str]
    places: list[int]
    lines: list[StoredLine]
    events: list[Event]


def gone() -> ConflictError:
    return ConflictError("That call is no longer in the queue.", "call_gone")


def as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=vars)


class Store:
    def __init__(self, folder: Path, *, may_create: bool = True) -> None:
        self.path = folder / FOLDER_NAME / FILE_NAME
        if not (folder.is_dir() if may_create else self.path.exists()):
            raise AsrfixError(f"{folder} {'is not a folder' if may_create else 'holds no reviews'}.", "store_failed")
        with explained(self.path, "write"), contextlib.suppress(FileExistsError):
            self.path.parent.mkdir(0o700, exist_ok=True)
            os.close(create(self.path, private=True))
        self._lock = threading.RLock()
        with self._explained():
            self._db = sqlite3.connect(self.path, timeout=30, isolation_level=None, check_same_thread=False)
            self._db.row_factory = sqlite3.Row
            self._db.executescript("PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON;")
            if not (version := self._db.execute("PRAGMA user_version").fetchone()[0]):
                self._db.executescript(_SCHEMA)
        if version > FORMAT_VERSION:
            raise AsrfixError(f"A newer asrfix wrote {self.path}. Upgrade asrfix.", "newer_format")

    def close(self) -> None:
        with self._lock:
            self._db.close()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except sqlite3.Error as error:
            raise AsrfixError(f"Cannot use {self.path}: {error}.", "store_failed") from error

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """All of it is on disk when this ends, or none."""
        with self._explained(), self._db:
            self._db.execute("BEGIN IMMEDIATE")
            yield

    def rows(self, query: str, *values: object) -> list[sqlite3.Row]:
        with self._explained():
            return self._db.execute(query, values).fetchall()

    def summaries(self, condition: str = "1", *values: object) -> list[dict[str, Any]]:
        rows = self.rows(f"{_SUMMARIES} WHERE {condition}", *values)
        return [{**row, "counts": json.loads(row["counts"]), "is_outdated": bool(row["is_outdated"])} for row in rows]

    def events(self, call: int) -> list[Event]:
        return [
            Event(id_, kind, reviewer, [Decision(**each) for each in json.loads(decisions)], json.loads(over), time)
            for id_, kind, reviewer, decisions, over, time in self.rows(
                "SELECT id, kind, reviewer, decisions, over, time FROM events WHERE call = ? ORDER BY number", call
            )
        ]

    def call(self, id_: int) -> Call:
        with self._lock:
            if not (rows := self.rows("SELECT * FROM calls WHERE id = ?", id_)):
                raise gone()
            [row] = rows
            stored = (json.loads(row[name]) for name in ("versions", "places", "lines"))
            versions, places, lines = stored
            return Call(
                id_, row["file"], row["label"], bool(row["finished_at"]), versions, places, lines, self.events(id_)
            )

    def add_event(self, id_: int, event: Event, lines_seen: int) -> None:
        with self.changing():
            call = self.call(id_)
            if any(each.id == event.id for each in call.events):
                return
            refuse_conflict(event, call.events, is_finished=call.is_finished)
            if event.kind == "finish" and lines_seen != len(call.lines):
                raise ConflictError("The call has grown since it was opened.", "call_grew")
            now = datetime.now(UTC).isoformat(timespec="seconds")
            self.rows(
                "INSERT INTO events (id, call, kind, reviewer, time, decisions, over) VALUES (?, ?, ?, ?, ?, ?, ?)",
                *(event.id, id_, event.kind, event.reviewer, now, as_json(event.decisions), as_json(event.over)),
            )
            finished = (event.reviewer, now) if event.kind == "finish" else (None, None)
            counts = as_json(counts_of(call.lines, [*call.events, event]))
            self.rows(
                "UPDATE calls SET counts = ?, finished_by = ?, finished_at = ? WHERE id = ?", counts, *finished, id_
            )


def counts_of(lines: Sequence[StoredLine], events: Sequence[Event]) -> Mapping[str, int]:
    """What is still to be looked at."""
    counts = Counter(lines=len(lines), events=len(events), drugs=0, flags=0, suggestions=0, edits=0)
    for _, spot in undecided(lines, events):
        is_applied = any(option["is_applied"] for option in spot["options"])
        counts[
            "drugs" if spot["is_drug"] else "flags" if spot["flag"] else "edits" if is_applied else "suggestions"
        ] += 1
    return counts

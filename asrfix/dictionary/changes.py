"""Changes to hand-written entries, each journalled beside the dictionary so that it can be undone."""

import dataclasses
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from asrfix.dictionary.dictfile import HEADER, format_entry, format_line, line_number, parse_dictionary
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.store import beside, cannot_hold, locked
from asrfix.errors import AsrfixError
from asrfix.io.files import TextFile, read_text
from asrfix.io.writing import write_atomically
from asrfix.text.splices import Splice, line_spans, lines_of

FORMAT_VERSION = 2  # only of a record with twins


@dataclass(frozen=True)
class Change:
    """One line of the file, before and after. An empty side is a line that was not there."""

    id: int
    time: str
    line: int
    before: str
    after: str
    undoes: int | None = None
    twins: int = 0  # lines with the same entry as `before`, which stayed


def changes_of(path: Path) -> list[Change]:
    """From the oldest."""
    journal = beside(path, "changes")
    try:
        records = [json.loads(line) for line in lines_of(read_text(journal).text) if line] if journal.exists() else []
        if any(record.pop("format") > FORMAT_VERSION for record in records):
            raise AsrfixError(f"A newer asrfix wrote {journal}. Upgrade asrfix.", "newer_format")
        return [Change(**record) for record in records]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise AsrfixError(
            f"{journal} is damaged. Move it away, and a new one is started.", "journal_damaged"
        ) from error


def removed_entries(path: Path) -> list[Entry]:
    """Those that the journal took out and has not put back."""
    removed: dict[str, Entry] = {}
    for change in changes_of(path):
        removed |= {format_entry(entry): entry for entry in entries_in(change.before)}
        for entry in entries_in(change.after):
            removed.pop(format_entry(entry), None)
    return list(removed.values())


def entries_in(line: str) -> list[Entry]:
    return parse_dictionary(TextFile("", b"", line, "utf_8")).entries


def lost_changes(path: Path, entries: Sequence[Entry]) -> list[Change]:
    """Those that the file no longer shows, as when an editor has saved an older copy over it."""
    present, last = Counter(format_entry(entry) for entry in entries if entry.by_hand), dict[str, Change]()
    for change in changes_of(path):
        last |= {format_entry(entry): change for entry in (*entries_in(change.before), *entries_in(change.after))}

    def is_lost(key: str, change: Change) -> bool:
        return not present[key] if key in map(format_entry, entries_in(change.after)) else present[key] > change.twins

    return sorted({change for key, change in last.items() if is_lost(key, change)}, key=lambda change: change.id)


def change_entry(path: Path, old: Entry | None, new: Entry | None, line: int | None = None) -> Change | None:
    """Add, replace or remove an entry. `line` tells twins apart. None if the file already is as asked."""
    with locked(path) as file:
        at = _line_of(old, file, line) if old else None
        if old and at is None:
            raise AsrfixError(f"{path} no longer has “{old.heard} {old.term}”. Load the entries again.", "entry_gone")
        lines = lines_of(file.text)
        if new and (present := _line_of(new, file, line)) is not None:
            if old and format_entry(old) != format_entry(new):
                raise AsrfixError(f"{path} already has “{new.heard} {new.term}”.", "entry_exists")
            if not new.is_forced or entries_in(lines[present])[0].is_forced:
                return None
            at = present
        before = "" if at is None else lines[at]
        after = format_line(new, before) if new else ""
        return _make(path, file, len(lines) if at is None else at, before, after)


def undo(path: Path, number: int) -> Change:
    """Whatever else has changed in the file since stays. Undoing a change that was lost only records that."""
    with locked(path) as file:
        change, lines = change_numbered(path, number), lines_of(file.text)
        at = min(change.line - 1, len(lines))
        if change in lost_changes(path, parse_dictionary(file).checked().entries):
            kept = (
                change.before if any(_line_of(entry, file) is not None for entry in entries_in(change.before)) else ""
            )
            twins = sum(len(_lines_with(entry, file)) for entry in entries_in(change.after))
            return _record(path, at, change.after, kept, number, twins)
        if change.after:
            if (found := _line_of(entries_in(change.after)[0], file, change.line)) is None:
                message = f"The line of change {number} has been edited since. Undo the later change first."
                raise AsrfixError(message, "change_outdated")
            at = found
        return _make(path, file, at, lines[at] if change.after else "", change.before, undoes=number)


def redo(path: Path, number: int) -> Change:
    """Make a change that was lost once more."""
    with locked(path) as file:
        change, lines = change_numbered(path, number), lines_of(file.text)
        if change not in lost_changes(path, parse_dictionary(file).checked().entries):
            raise AsrfixError(f"Change {number} is in force.", "change_gone")
        at = next((_line_of(entry, file, change.line) for entry in entries_in(change.before)), None)
        is_there = any(_line_of(entry, file) is not None for entry in entries_in(change.after))
        before, after = "" if at is None else lines[at], "" if is_there else change.after
        return _make(path, file, len(lines) if at is None else at, before, after)


def change_numbered(path: Path, number: int) -> Change:
    changes = changes_of(path)
    change = next((change for change in changes if change.id == number), None)
    if change is None or any(later.undoes == number for later in changes):
        raise AsrfixError(f"There is no change {number} left to undo.", "change_gone")
    return change


def _lines_with(entry: Entry, file: TextFile) -> list[int]:
    own = (e for e in parse_dictionary(file).checked().entries if e.by_hand and format_entry(e) == format_entry(entry))
    return [line_number(found.source) - 1 for found in own]


def _line_of(entry: Entry, file: TextFile, near: int | None = None) -> int | None:
    """From 0. Of twins, the one nearest to that line."""
    return min(_lines_with(entry, file), key=lambda at: abs(at + 1 - (near or 0)), default=None)


def _make(path: Path, file: TextFile, at: int, before: str, after: str, undoes: int | None = None) -> Change:
    if not file.can_hold(after):
        raise AsrfixError(cannot_hold(file, after), "dictionary_cannot_hold")
    starts = [*(start for start, _ in line_spans(file.text)), len(file.text)]
    is_unfinished = starts[at] > 0 and file.text[starts[at] - 1] not in "\r\n"
    text = file.newline * is_unfinished + after + file.newline if after else ""
    splice = Splice(starts[at], starts[at + 1] if before else starts[at], text)
    if not (text or file.text[: splice.start].strip() or file.text[splice.end :].strip()):
        splice = splice._replace(text=HEADER + file.newline)  # an empty file would look half-saved
    earlier, twins = changes_of(path), sum(len(_lines_with(entry, file)) - 1 for entry in entries_in(before))
    # The journal goes first, so that no change is ever made without its record.
    change = _record(path, at, before, after, undoes, twins)
    try:
        write_atomically(path, file.spliced([splice]))
    except AsrfixError:
        _write_journal(path, earlier)
        raise
    return change


def _record(path: Path, at: int, before: str, after: str, undoes: int | None = None, twins: int = 0) -> Change:
    earlier, now = changes_of(path), datetime.now(UTC).isoformat(timespec="seconds")
    change = Change(max((each.id for each in earlier), default=0) + 1, now, at + 1, before, after, undoes, twins)
    _write_journal(path, [*earlier, change])
    return change


def _fields(change: Change) -> dict[str, object]:
    fields = dataclasses.asdict(change)
    return {"format": FORMAT_VERSION} | fields if change.twins else {"format": 1} | dict(list(fields.items())[:-1])


def _write_journal(path: Path, changes: list[Change]) -> None:
    lines = "".join(json.dumps(_fields(change), ensure_ascii=False) + "\n" for change in changes)
    write_atomically(beside(path, "changes"), lines.encode(), private=True, heir_of=path if path.exists() else None)

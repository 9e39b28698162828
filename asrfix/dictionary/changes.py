"""Changes to hand-written entries, each journalled beside the dictionary so that it can be undone."""

import dataclasses
import json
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

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Change:
    """One line of the file, before and after. An empty side is a line that was not there."""

    id: int
    time: str
    line: int
    before: str
    after: str
    undoes: int | None = None


def changes_of(path: Path) -> list[Change]:
    """From the oldest."""
    journal = beside(path, "changes")
    try:
        records = [json.loads(line) for line in lines_of(read_text(journal).text) if line] if journal.exists() else []
        if any(record.pop("format") > FORMAT_VERSION for record in records):
            raise AsrfixError(f"A newer asrfix wrote {journal}. Upgrade asrfix.")
        return [Change(**record) for record in records]
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise AsrfixError(f"{journal} is damaged. Move it away, and a new one is started.") from error


def removed_entries(path: Path) -> list[Entry]:
    """Those that the journal took out and has not put back."""
    removed: dict[str, Entry] = {}
    for change in changes_of(path):
        removed |= {format_entry(entry): entry for entry in _entries_in(change.before)}
        for entry in _entries_in(change.after):
            removed.pop(format_entry(entry), None)
    return list(removed.values())


def _entries_in(line: str) -> list[Entry]:
    return parse_dictionary(TextFile("", b"", line, "utf_8")).entries


def change_entry(path: Path, old: Entry | None, new: Entry | None) -> Change | None:
    """Add, replace or remove an entry. None if the file already is as asked."""
    with locked(path) as file:
        at = _line_of(old, file) if old else None
        if old and at is None:
            raise AsrfixError(f"{path} no longer has “{old.heard} {old.term}”. Load the entries again.")
        lines = lines_of(file.text)
        if new and (present := _line_of(new, file)) is not None:
            if old and format_entry(old) != format_entry(new):
                raise AsrfixError(f"{path} already has “{new.heard} {new.term}”.")
            if not new.is_forced or _entries_in(lines[present])[0].is_forced:
                return None
            at = present
        before = "" if at is None else lines[at]
        after = format_line(new, before) if new else ""
        return _make(path, file, len(lines) if at is None else at, before, after)


def undo(path: Path, number: int) -> Change:
    """Whatever else has changed in the file since stays."""
    with locked(path) as file:
        changes, lines = changes_of(path), lines_of(file.text)
        change = next((change for change in changes if change.id == number), None)
        if change is None or any(later.undoes == number for later in changes):
            raise AsrfixError(f"There is no change {number} left to undo.")
        at = min(change.line - 1, len(lines))
        if change.after:
            [written] = _entries_in(change.after)
            if (found := _line_of(written, file)) is None:
                raise AsrfixError(f"The line of change {number} has been edited since. Undo the later change first.")
            at = found
        return _make(path, file, at, lines[at] if change.after else "", change.before, undoes=number)


def _line_of(entry: Entry, file: TextFile) -> int | None:
    """From 0."""
    own = (e for e in parse_dictionary(file).checked().entries if e.by_hand and format_entry(e) == format_entry(entry))
    return next((line_number(found.source) - 1 for found in own), None)


def _make(path: Path, file: TextFile, at: int, before: str, after: str, undoes: int | None = None) -> Change:
    if not file.can_hold(after):
        raise AsrfixError(cannot_hold(file, after))
    starts = [*(start for start, _ in line_spans(file.text)), len(file.text)]
    is_unfinished = starts[at] > 0 and file.text[starts[at] - 1] not in "\r\n"
    text = file.newline * is_unfinished + after + file.newline if after else ""
    splice = Splice(starts[at], starts[at + 1] if before else starts[at], text)
    if not (text or file.text[: splice.start].strip() or file.text[splice.end :].strip()):
        splice = splice._replace(text=HEADER + file.newline)  # an empty file would look half-saved
    earlier = changes_of(path)
    now = datetime.now(UTC).isoformat(timespec="seconds")
    change = Change(max((each.id for each in earlier), default=0) + 1, now, at + 1, before, after, undoes)
    # The journal goes first, so that no change is ever made without its record.
    _write_journal(path, [*earlier, change])
    try:
        write_atomically(path, file.spliced([splice]))
    except AsrfixError:
        _write_journal(path, earlier)
        raise
    return change


def _write_journal(path: Path, changes: list[Change]) -> None:
    records = ({"format": FORMAT_VERSION} | dataclasses.asdict(change) for change in changes)
    lines = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)
    write_atomically(beside(path, "changes"), lines.encode(), private=True, heir_of=path if path.exists() else None)

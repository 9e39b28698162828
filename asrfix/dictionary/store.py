"""Adding lines to a dictionary file, under a lock and atomically."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from filelock import FileLock, Timeout

from asrfix.dictionary.dictfile import (
    BLOCK_BEGIN,
    BLOCK_END,
    HEADER,
    format_entry,
    format_line,
    line_number,
    parse_dictionary,
)
from asrfix.dictionary.entries import Entry
from asrfix.errors import AsrfixError
from asrfix.io.access import hand_over
from asrfix.io.files import TextFile, decode, explained, read_text
from asrfix.io.paths import resolved
from asrfix.io.writing import write_atomically
from asrfix.text.splices import Splice, line_spans

_LOCK_WAIT_S = 60


def open_dictionary(path: Path) -> TextFile:
    """The file as it is, or as a new one starts."""
    return read_text(path) if os.path.lexists(resolved(path)) else decode(f"{HEADER}\n".encode(), str(path))


def beside(path: Path, suffix: str) -> Path:
    """A hidden file that goes with a dictionary, under whichever name the dictionary is reached."""
    target = resolved(path)
    return target.with_name(f".{target.name}.{suffix}")


@contextlib.contextmanager
def locked(path: Path) -> Iterator[TextFile]:
    # Excel and LibreOffice would overwrite the change when they next save, even where the system allows it.
    if any(path.with_name(name).exists() for name in (f"~${path.name}", f".~lock.{path.name}#")):
        raise AsrfixError(
            f"{path} is locked by Excel or another spreadsheet. Close it there and run this again.", "dictionary_locked"
        )
    busy = f"Another asrfix is still changing {path}. Try again."
    with lock_beside(path, "lock", _LOCK_WAIT_S, busy), explained(path, "write"):
        yield open_dictionary(path)


@contextlib.contextmanager
def lock_beside(path: Path, suffix: str, wait_s: float, busy: str) -> Iterator[None]:
    with explained(path, "write"):
        try:
            lock = FileLock(beside(path, suffix), timeout=wait_s).acquire()
        except Timeout as error:
            raise AsrfixError(busy, "dictionary_locked") from error
    with lock:
        if path.exists():  # the lock file stays, and one that root owns would shut the dictionary's owner out
            hand_over(beside(path, suffix), path)
        yield


def add_by_hand(path: Path, entry: Entry) -> bool:
    """Append the entry, or mark it as forced where it stands. False if the file already has it so."""
    with locked(path) as file:
        present = parse_dictionary(file).checked().entries
        if old := next((e for e in present if e.by_hand and (e.heard, e.term) == (entry.heard, entry.term)), None):
            if old.is_forced or not entry.is_forced:
                return False
            start, end = list(line_spans(file.text))[line_number(old.source) - 1]
            line = format_line(replace(old, is_forced=True), file.text[start:end])
            write_atomically(path, file.spliced([Splice(start, end, line)]))
            return True
        if not file.can_hold(format_entry(entry)):
            raise AsrfixError(cannot_hold(file, f"{entry.heard} {entry.term}"), "dictionary_cannot_hold")
        _insert(path, file, len(file.text), [format_line(entry)])
        return True


def merge_mined(path: Path, entries: Sequence[Entry]) -> None:
    """Add to the mined block what it lacks. Its old lines stay, so even one typed inside it is never lost."""
    with locked(path) as file:
        dictionary = parse_dictionary(file).checked()
        present = {format_entry(entry) for entry in dictionary.entries}
        lines = [line for line in dict.fromkeys(map(format_entry, entries)) if line not in present]
        if unfit := next((line for line in lines if not file.can_hold(line)), None):
            raise AsrfixError(cannot_hold(file, unfit.split("\t")[1]), "dictionary_cannot_hold")
        if dictionary.block_end is None:
            _insert(path, file, len(file.text), ["", BLOCK_BEGIN, *lines, BLOCK_END])
        elif lines:
            _insert(path, file, dictionary.block_end, lines)


def cannot_hold(file: TextFile, text: str) -> str:
    return f"{file.name} is saved as {file.encoding}, which cannot hold “{text}”. Save it as UTF-8."


def _insert(path: Path, file: TextFile, at: int, lines: list[str]) -> None:
    unfinished = at > 0 and file.text[at - 1] not in "\r\n"
    added = file.newline * unfinished + "".join(line + file.newline for line in lines)
    write_atomically(path, file.spliced([Splice(at, at, added)]))

"""What a run may replace. Every name is taken for the file that it leads to."""

import contextlib
import os
import stat
import sys
from collections.abc import Hashable, Iterable
from pathlib import Path

from asrfix.dictionary.dictfile import starts_as_dictionary
from asrfix.dictionary.store import beside
from asrfix.errors import AsrfixError
from asrfix.io.paths import identity, is_stream, resolved, writable
from asrfix.transcripts.report import starts_as_report

STANDARD = Path("-")
_REPORT, _DICTIONARY = "a report", "a dictionary or a term list"
_HEAD_BYTES = 65_536


def stored_kind(path: Path) -> str:
    """What a file is, if it is one of asrfix's own and so neither a transcript nor to be replaced."""
    with contextlib.suppress(OSError):
        if path.is_file():
            with path.open("rb") as stream:
                head = stream.read(_HEAD_BYTES)
            return _REPORT if starts_as_report(head) else _DICTIONARY if starts_as_dictionary(head) else ""
    return ""


class Claims:
    """Each method raises unless the run may write there. Nothing is written until all have been asked."""

    def __init__(self, inputs: Iterable[Path], lists: Iterable[Path], cure: str = "Name another file") -> None:
        """`lists` are the dictionaries and term lists in use."""
        self._lists = {identity(own) for path in lists for own in (path, beside(path, "changes"))}
        self._inputs = {standard_input_file() if path == STANDARD else identity(path) for path in inputs}
        self._outputs: set[Hashable] = set()
        self._cure = cure

    def output(self, path: Path) -> None:
        """It may replace an earlier output."""
        if self._is_taken(path) and (kind := stored_kind(resolved(path))):
            raise _refusal(path, kind)

    def in_place(self, path: Path) -> None:
        if kind := _DICTIONARY if identity(path) in self._lists else stored_kind(path):
            raise AsrfixError(f"{path} is {kind}, and --in-place would rewrite it. Leave it out.")
        if is_stream(path):
            raise AsrfixError(f"{path} is a pipe or a device, which --in-place cannot rewrite. Use -o.")

    def report(self, path: Path) -> None:
        """It may follow an earlier report, which is then kept."""
        if self._is_taken(path) and stored_kind(resolved(path)) != _REPORT:
            raise _refusal(path, "a file that is not a report")
        folder = next(folder for folder in resolved(path).parents if folder.exists())
        if not (is_stream(path) or (folder.is_dir() and os.access(folder, os.W_OK))):
            raise AsrfixError(f"Cannot write {path}: {folder} is not a folder that you may write in.")

    def new(self, path: Path, content: bytes | None = None) -> None:
        """It may replace nothing but its own content."""
        if self._is_taken(path) and not (content and resolved(path).read_bytes() == content):
            raise AsrfixError(f"{path} is already there, and may have been edited. Delete it, or name another file.")

    def dictionary(self, path: Path) -> None:
        """It is added to."""
        self._is_taken(path)

    def _is_taken(self, path: Path) -> bool:
        """Claims the file, and says whether it holds anything."""
        if is_stream(path):
            return False
        key, target = identity(path), resolved(path)
        if key in self._lists:
            raise _refusal(path, _DICTIONARY)
        if key in self._inputs:
            raise _refusal(path, "an input", self._cure)
        if key in self._outputs:
            raise _refusal(path, "another output of this run", "Give the inputs' common folder, or another name")
        if target.is_dir():
            raise AsrfixError(f"Cannot write {path}: it is a folder. Name a file.")
        writable(target)
        self._outputs.add(key)
        return target.is_file() and target.stat().st_size > 0


def _refusal(path: Path, what: str, cure: str = "Name another file") -> AsrfixError:
    return AsrfixError(f"Writing {path} would overwrite {what}. {cure}.")


def standard_input_file() -> Hashable:
    """The file that the shell has put there, if any."""
    with contextlib.suppress(OSError, ValueError):
        if stat.S_ISREG((status := os.fstat(sys.stdin.fileno())).st_mode):
            return status.st_dev, status.st_ino
    return None

"""The `medical` dictionary that ships with asrfix."""

import functools
from collections.abc import Iterator
from pathlib import Path

from asrfix.dictionary.entries import Entry, Term

NAME = "medical"
_PACKAGE = Path(__file__).parents[1]


def shipped(name: str) -> Path:
    """A wheel carries the folder inside the package. A checkout has it beside."""
    return next(folder for folder in (_PACKAGE / name, _PACKAGE.parent / name) if folder.is_dir())


FOLDER = shipped("dictionaries")


def files(kind: str) -> list[Path]:
    return sorted((FOLDER / kind).glob("*.t??"))


def _rows(kind: str) -> Iterator[tuple[str, list[str]]]:
    """Each line's source and cells. Checking them would double the time to start, so a test does that."""
    for path in files(kind):
        name = f"{NAME}/{kind}/{path.name}"
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            if line and not line.startswith("#"):
                yield f"{name}:{number}", line.split("\t")


@functools.cache
def bundled_terms() -> tuple[Term, ...]:
    return tuple(Term(text, "".join(reading), source) for source, (text, *reading) in _rows("terms"))


def bundled_rare_terms() -> list[str]:
    """Those that only protect."""
    return [text for _, (text,) in _rows("known")]


@functools.cache
def bundled_entries() -> tuple[Entry, ...]:
    return tuple(Entry(heard, term, reading, source, take) for source, (heard, term, reading, take) in _rows("mined"))


@functools.cache
def bundled_in(files_named: str) -> frozenset[str]:
    """The terms of the files whose names start so."""
    return frozenset(term.text for term in bundled_terms() if term.source.startswith(f"{NAME}/terms/{files_named}"))


def bundled_drugs() -> frozenset[str]:
    return bundled_in("drugs-")


@functools.cache
def bundled_readings() -> dict[str, str]:
    return {term.text: term.reading for term in reversed(bundled_terms())}

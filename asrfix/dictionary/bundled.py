"""The `medical` dictionary that ships with asrfix."""

import functools
from pathlib import Path

from asrfix.dictionary.dictfile import parse_dictionary
from asrfix.dictionary.entries import Entry, Term
from asrfix.io.files import TextFile

NAME = "medical"
_PACKAGE = Path(__file__).parents[1]
# A wheel carries the folder inside the package. A checkout has it beside.
FOLDER = next(folder for folder in (_PACKAGE / "dictionaries", _PACKAGE.parent / "dictionaries") if folder.is_dir())


def _files(kind: str) -> list[Path]:
    return sorted((FOLDER / kind).glob("*.t??"))


@functools.cache
def bundled_terms() -> tuple[Term, ...]:
    terms = []
    for path in _files("terms"):
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            if line and not line.startswith("#"):
                text, _, reading = line.partition("\t")
                terms.append(Term(text, reading, f"{NAME}/terms/{path.name}:{number}"))
    return tuple(terms)


@functools.cache
def bundled_entries() -> tuple[Entry, ...]:
    files = [TextFile(f"{NAME}/mined/{p.name}", b"", p.read_text("utf-8"), "utf_8") for p in _files("mined")]
    return tuple(entry for file in files for entry in parse_dictionary(file).checked().entries)


@functools.cache
def bundled_drugs() -> frozenset[str]:
    return frozenset(term.text for term in bundled_terms() if term.source.startswith(f"{NAME}/terms/drugs-"))


@functools.cache
def bundled_readings() -> dict[str, str]:
    return {term.text: term.reading for term in reversed(bundled_terms())}

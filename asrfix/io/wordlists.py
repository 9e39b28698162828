"""Several words in one cell or field, as people type them."""

import unicodedata

import regex

from asrfix.errors import AsrfixError

# The comma of 1,000 and the slash of mg/g part nothing.
_SEPARATOR = regex.compile(r"(?<!\d),|,(?!\d)|[、;|\t\r\n]|/(?![a-zA-Z])")
_AROUND_A_WORD = " \"'[]「」"


def words_in_cell(cell: str) -> tuple[str, ...]:
    """A spreadsheet may also hold a list as JSON or Python wrote it."""
    parts = _SEPARATOR.split(unicodedata.normalize("NFKC", cell))
    return tuple(word for part in parts if (word := part.strip(_AROUND_A_WORD)))


def words_in_field(value: object, place: str) -> tuple[str, ...]:
    cells = value if isinstance(value, list) else [value]
    if not all(cell is None or isinstance(cell, str) for cell in cells):
        raise AsrfixError(f"{place}: the vocabulary is not a list of strings.", "bad_vocabulary")
    return tuple(word for cell in cells for word in words_in_cell(str(cell or "")))

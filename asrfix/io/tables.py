"""Rows of a spreadsheet or of delimited text, as people save them."""

import csv
import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.io.files import COLOUR_CODE, decode, read_bytes
from asrfix.text.kana import fold
from asrfix.text.splices import lines_of

_SPLIT_KANA = regex.compile(r"[\uff61-\uff9f]+|\p{L}[\u3099\u309a]")
_WIDE_ASCII = regex.compile(r"[\uff01-\uff5e]+")
_INVISIBLE = regex.compile(rf"[\p{{Cf}}\x1a]|{COLOUR_CODE}")
_ZIP_MAGIC = b"PK\x03\x04"


class Row(NamedTuple):
    """Only the cells that hold something, so that one at a sheet's far edge costs no more than any other."""

    line: int
    cells: dict[int, str]  # by column from 0, in order
    width: int = sys.maxsize  # with the empty cells. A line of text ends somewhere, and a sheet's row does not.

    @classmethod
    def of(cls, line: int, cells: Sequence[str]) -> "Row":
        return cls(line, {column: cell for column, cell in enumerate(cells) if cell}, len(cells))

    def cell(self, column: int) -> str:
        return self.cells.get(column, "")


def tidy(cell: str) -> str:
    """A cell in ordinary widths, without padding and invisible characters."""
    return _WIDE_ASCII.sub(lambda match: fold(match[0]), whole_kana(visible(cell)))


def whole_kana(cell: str) -> str:
    """The cell with each kana full-width and joined to its voicing mark."""
    return _SPLIT_KANA.sub(lambda match: fold(match[0]), cell)


def visible(cell: str) -> str:
    return _INVISIBLE.sub("", cell).strip()


def delimiter_of(text: str) -> str:
    """The separator that most lines have, or the one that Excel's `sep=` line names."""
    if named := regex.match(r'"?sep=(.)', text):
        return named[1]
    lines = [regex.sub(r'"[^"]*"|(?<=^\d),(?=\d+-\p{L})', "", line) for line in lines_of(text)]
    lines = [line for line in lines if not line.startswith(("#", "!"))]
    shares = {mark: sum(mark in line for line in lines) / max(1, sum(map(bool, lines))) for mark in "\t,;|"}
    # A stray ; or | in a table of one column is text.
    return max("\t,;|", key=lambda mark: shares[mark] if mark in "\t," or shares[mark] > 0.5 else -1)


def read_sheets(path: Path) -> dict[str, list[Row]]:
    """The rows of each sheet that hold anything. A text file is one sheet with no name."""
    data = read_bytes(path)
    sheets = _workbook_rows(data, path) if data.startswith(_ZIP_MAGIC) else {"": _text_rows(data, path)}
    return {name: [row for row in rows if any(map(str.strip, row.cells.values()))] for name, rows in sheets.items()}


def _text_rows(data: bytes, path: Path) -> list[Row]:
    text = decode(data, str(path)).text
    # A quote in a comment opens nothing, and spaces after a closing quote are harmless. #N/A starts no comment.
    table = regex.sub(
        r'(?m)^(?!#(?:N/A|[A-Z/0]+[!?])[,;\t])[#＃!](?![,;\t]).*|(?<=") +(?=[,;\t\r\n])',
        "",
        text.replace("\r\n", "\n").replace("\r", "\n"),
    )
    reader = csv.reader(io.StringIO(table), delimiter=delimiter_of(text), skipinitialspace=True, strict=True)
    try:
        rows = [Row.of(reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise AsrfixError(f"{path}:{reader.line_num}: {error}. Look for a quote that is not closed.") from error
    return rows[1:] if regex.match(r'"?sep=', text) else rows


def _workbook_rows(data: bytes, path: Path) -> dict[str, list[Row]]:
    from asrfix.io.workbook import Workbook

    try:
        book = Workbook(data, as_values=True)
        return {s.name: [Row(row.line, row.cells) for row in book.rows(s)] for s in book.sheets if s.is_visible}
    except AsrfixError as error:
        raise AsrfixError(f"{path}: {error}") from error

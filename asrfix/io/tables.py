"""Tables as people save them: the rows of a spreadsheet or of delimited text, and the header among them."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError, in_file
from asrfix.io.delimited import delimited_lines, delimiter_of
from asrfix.io.files import COLOUR_CODE, decode, read_bytes
from asrfix.text.kana import fold

HEADER_WITHIN_ROWS = 20
_SPLIT_KANA = regex.compile(r"[\uff61-\uff9f]+|\p{L}[\u3099\u309a]")
_WIDE_ASCII = regex.compile(r"[\uff01-\uff5e]+")
_INVISIBLE = regex.compile(rf"[\p{{Cf}}\x1a]|{COLOUR_CODE}")
_ZIP_MAGIC = b"PK\x03\x04"


class Row(NamedTuple):
    """Only the cells that hold something, so that one at a sheet's far edge costs no more than any other."""

    line: int
    cells: dict[int, str]  # by column from 0, in order
    width: int = sys.maxsize  # with the empty cells. A line of text ends somewhere, and a sheet's row does not.
    start: int = 0  # in delimited text

    @classmethod
    def of(cls, line: int, cells: Sequence[str], start: int = 0) -> "Row":
        return cls(line, {column: cell for column, cell in enumerate(cells) if cell}, len(cells), start)

    def cell(self, column: int) -> str:
        return self.cells.get(column, "")


@dataclass(frozen=True)
class Table:
    rows: Sequence[Row]
    header_at: int  # the rows above it are titles and notes

    @property
    def header(self) -> Row:
        return self.rows[self.header_at]

    def columns(self, *names: str) -> list[int]:
        """Those with any of these names, in whatever width and case."""
        wanted = {header_key(name) for name in names}
        return [column for column, cell in self.header.cells.items() if header_key(cell) in wanted]

    def body(self) -> Iterator[tuple[int, Row]]:
        """Each row below the header, with its index. Joined exports repeat the header."""
        below = enumerate(self.rows[self.header_at + 1 :], self.header_at + 1)
        return ((at, row) for at, row in below if row.cells != self.header.cells)

    def refuse_ragged(self, row: Row, place: str) -> None:
        width = self.header.width
        if row.width > width and any(cell.strip() for column, cell in row.cells.items() if column >= width):
            raise AsrfixError(
                f"{place} has more cells than the header. Put quotes around text with a separator.",
                "ragged_row",
                line=row.line,
            )


def find_table(rows: Sequence[Row], fits: Callable[[Table], object]) -> Table | None:
    """With the first row that fits as its header."""
    return next(filter(fits, (Table(rows, at) for at in range(min(len(rows), HEADER_WITHIN_ROWS)))), None)


def header_key(name: str) -> str:
    return tidy(name).casefold()


def tidy(cell: str) -> str:
    """A cell in ordinary widths, without padding and invisible characters."""
    return _WIDE_ASCII.sub(lambda match: fold(match[0]), whole_kana(visible(cell)))


def whole_kana(cell: str) -> str:
    """The cell with each kana full-width and joined to its voicing mark."""
    return _SPLIT_KANA.sub(lambda match: fold(match[0]), cell)


def visible(cell: str) -> str:
    return _INVISIBLE.sub("", cell).strip()


def read_sheets(path: Path) -> dict[str, list[Row]]:
    """The rows of each sheet that hold anything. A text file is one sheet with no name."""
    data = read_bytes(path)
    try:
        sheets = _workbook_rows(data) if data.startswith(_ZIP_MAGIC) else {"": _list_rows(decode(data, str(path)).text)}
    except AsrfixError as error:
        raise in_file(path, error) from error
    return {name: [row for row in rows if any(map(str.strip, row.cells.values()))] for name, rows in sheets.items()}


def text_rows(text: str, delimiter: str, *, has_comments: bool = False) -> list[Row]:
    lines = delimited_lines(text, delimiter, has_comments=has_comments)
    return [Row.of(line.number, line.cells, line.start) for line in lines]


def _list_rows(text: str) -> list[Row]:
    return text_rows(text, delimiter_of(text), has_comments=True)


def _workbook_rows(data: bytes) -> dict[str, list[Row]]:
    from asrfix.io.workbook import Workbook

    book = Workbook(data, as_values=True)
    return {s.name: [Row(row.line, row.cells) for row in book.rows(s)] for s in book.sheets if s.is_visible}

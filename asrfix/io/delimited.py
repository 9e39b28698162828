"""CSV and TSV. The csv module cannot say where a cell lies, which an edit that keeps every other byte needs."""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.text.splices import count_line_ends, lines_of

_LINE = regex.compile(r"([^\r\n]*)(?:\r{0,2}\n|\r|\Z)")
_NAMED_DELIMITER = regex.compile(r'"?sep=(.)')
# #N/A is a formula that failed, and a lone # heads a column of row numbers.
_COMMENT = regex.compile(r"(?!#(?:N/A|[A-Z/0]+[!?])[,;\t])[#＃!](?![,;\t])")
_LINES_SAMPLED = 2000


class Cell(NamedTuple):
    """Where its text lies, inside any quotes."""

    start: int
    end: int
    is_quoted: bool


class Line(NamedTuple):
    """A row, which a quoted cell may spread over several lines."""

    number: int
    start: int
    cells: list[str]


def delimiter_of(text: str) -> str:
    """The separator that most lines have, or the one that Excel's `sep=` line names."""
    if named := _NAMED_DELIMITER.match(text):
        return named[1]
    sample = lines_of(regex.sub(r'"[^"\t]*"', "", text[: 200 * _LINES_SAMPLED]))[:_LINES_SAMPLED]
    lines = [regex.sub(r"(?<=^\d),(?=\d+-\p{L})", "", line) for line in sample if not _COMMENT.match(line)]
    shares = {mark: sum(mark in line for line in lines) / max(1, sum(map(bool, lines))) for mark in "\t,;|"}
    # A stray ; or | in a table of one column is text.
    return max("\t,;|", key=lambda mark: shares[mark] if mark in "\t," or shares[mark] > 0.5 else -1)


def delimited_lines(text: str, delimiter: str, *, has_comments: bool = False) -> Iterator[Line]:
    at, number = 0, 1
    while at < len(text) and (line := _LINE.match(text, at)):
        if (has_comments and _COMMENT.match(line[1])) or (not at and _NAMED_DELIMITER.match(text)):
            end = line.end()
        elif '"' in line[1]:
            cells, end = cells_at(text, at, delimiter, number)
            yield Line(number, at, [_unquoted(text, cell) for cell in cells])
        else:
            yield Line(number, at, line[1].split(delimiter))
            end = line.end()
        number += count_line_ends(text[at:end].replace("\r\r\n", "\n"))
        at = end


def cells_in(line: str, delimiter: str) -> list[str]:
    """Of one line that was typed, where a quote that is not closed is text."""
    if '"' not in line:
        return line.split(delimiter)
    return [_unquoted(line, cell) for cell in _cells(line, 0, delimiter, may_start_with_quote=True)[0]]


def cells_at(text: str, at: int, delimiter: str, number: int = 1) -> tuple[list[Cell], int]:
    """The cells of the row that starts there, and where the next row starts."""
    # Many programs write TSV with no quoting, so a quote there may be text.
    cells, end = _cells(
        text, at, delimiter, may_start_with_quote=delimiter == "\t" and "\t" in _LINE.match(text, at)[1]
    )
    if not cells:
        raise AsrfixError(
            f"line {number}: a quote is not closed, or text follows it. Double any quote inside a cell.",
            "bad_quote",
            line=number,
        )
    return cells, end


def _cells(text: str, at: int, delimiter: str, *, may_start_with_quote: bool) -> tuple[list[Cell], int]:
    pattern, cells = _cell_pattern(delimiter, may_start_with_quote), []
    while match := pattern.match(text, at):
        is_quoted = match["quoted"] is not None
        start, end = match.span("quoted" if is_quoted else "bare")
        cells.append(Cell(start, end, is_quoted))
        at = match.end()
        if match["end"] != delimiter:
            return cells, at
    return [], at


def _unquoted(text: str, cell: Cell) -> str:
    return text[cell.start : cell.end].replace('""', '"') if cell.is_quoted else text[cell.start : cell.end]


@functools.cache
def _cell_pattern(delimiter: str, may_start_with_quote: bool) -> regex.Pattern[str]:
    mark = regex.escape(delimiter)
    # Two stray quotes in a TSV must not swallow the rows between them.
    quoted = r'(?:[^"\t]|"")*+|(?:[^"\r\n]|"")*+' if delimiter == "\t" else r'[^"]*+(?:""[^"]*+)*+'
    backslashed = r'(?:[^"\\\r\n]|\\.)*+'  # as whisper.cpp wrote it
    bare = ("" if may_start_with_quote else '(?! *")') + rf"[^{mark}\r\n]*"
    padding = "" if delimiter == " " else " *"
    return regex.compile(
        rf'(?:{padding}"(?<quoted>{quoted}|{backslashed})"{padding}|(?<bare>{bare}))(?<end>{mark}|\r{{0,2}}\n|\r|\Z)'
    )

"""Transcripts with one utterance a row: finding the columns, and CSV."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.io.files import TextFile
from asrfix.io.tables import Row, delimiter_of, tidy
from asrfix.io.wordlists import words_in_cell
from asrfix.transcripts.parts import Located, Part, Selection, Utterance, located_part, safe_names, speaker_prefix

_HEADER_WITHIN_ROWS = 20
_COLUMNS_SHOWN = 100
_SPEAKER_HEADERS = ("speaker", "話者", "発話者", "発言者")
_TIME_HEADERS = ("time", "start", "timestamp", "時刻", "時間", "開始")
_DOUBLED_QUOTE = regex.compile('""')
_NOTHING = regex.compile(r"(?!)")
_LINE_END = regex.compile(r"\r\n|\r|\n")


class Speech(NamedTuple):
    row: int  # its place among the rows given
    column: int
    utterance: Utterance


def _key(header: str) -> str:
    return tidy(header).casefold()


def table_speech(rows: Sequence[Row], selection: Selection, place: str) -> list[Speech] | None:
    """The text column's cells, group by group, or None if no header has it."""
    wanted = _key(selection.column)
    headers = ([_key(cell) for cell in row.cells.values()] for row in rows[:_HEADER_WITHIN_ROWS])
    at, names = next(((i, names) for i, names in enumerate(headers) if wanted in names), (0, []))
    if not names:
        return None
    if names.count(wanted) > 1:
        raise AsrfixError(f"{place}{rows[at].line}: two columns are named “{selection.column}”. Rename one.")
    columns = dict(zip(names, rows[at].cells, strict=True))

    def named_by(option: str, name: str | None) -> int | None:
        if name and _key(name) not in columns:
            raise AsrfixError(f"there is no column “{name}” for {option}. {columns_of(rows[at:])}")
        return columns[_key(name)] if name else None

    group_column = named_by("--group-by", selection.group_by)
    words_column = named_by("--vocabulary-column", selection.vocabulary)
    vocabularies = dict[str, dict[str, None]]()  # of each call, from any of its rows
    times, speakers = ([columns[n] for n in known if n in columns] for known in (_TIME_HEADERS, _SPEAKER_HEADERS))
    column, width, groups = columns[wanted], rows[at].width, dict[str, list[Speech]]()
    for i, row in enumerate(rows[at + 1 :], at + 1):
        if row.width > width and any(cell.strip() for own, cell in row.cells.items() if own >= width):
            raise AsrfixError(
                f"{place}{row.line} has more cells than the header. Put quotes around text with a separator."
            )
        group = "" if group_column is None else tidy(row.cell(group_column))
        words = vocabularies.setdefault(group, {}) if group else {}
        words |= dict.fromkeys(() if words_column is None else words_in_cell(row.cell(words_column)))
        if (text := row.cell(column)).strip():
            named, skip = speaker_prefix(text)
            utterance = Utterance(
                text[skip:],
                f"{place}{row.line}",
                ("group", group) if group else None,
                _first_filled(row, times),
                _first_filled(row, speakers) or named,
                columns=range(skip, len(text) + 1),
                vocabulary=words,
            )
            groups.setdefault(group, []).append(Speech(i, column, utterance))
    return [speech for group in groups.values() for speech in group]


def _first_filled(row: Row, columns: Sequence[int]) -> str:
    return next((cell for column in columns if (cell := row.cell(column).strip())), "")


def columns_of(rows: Sequence[Row]) -> str:
    widest = max((row.cells for row in rows[:_HEADER_WITHIN_ROWS]), key=len, default={})
    return f"The columns are: {safe_names(list(widest.values())[:_COLUMNS_SHOWN])}."


def missing_column(rows: Sequence[Row], selection: Selection) -> AsrfixError:
    return AsrfixError(f"there is no column “{selection.column}”. {columns_of(rows)} Choose one with --column.")


def read_csv(file: TextFile, selection: Selection) -> Part:
    delimiter = delimiter_of(file.text)
    spans = list(_cell_spans(file.text, delimiter))
    rows = [Row.of(line, [_cell(file.text, *span).text for span in cells]) for line, cells in spans]
    speech = table_speech(rows, selection, "line ")
    if speech is None:
        raise missing_column(rows, selection)
    located = [
        (s.utterance, _cell(file.text, *spans[s.row][1][s.column]).after(s.utterance.columns[0])) for s in speech
    ]
    return located_part(file, located, forbidden=f'{delimiter}"=@')


def _cell(text: str, start: int, end: int, is_quoted: bool) -> Located:
    return Located.read(text, start, end, _DOUBLED_QUOTE if is_quoted else _NOTHING, lambda _: '"')


def _cell_spans(text: str, delimiter: str) -> Iterator[tuple[int, list[tuple[int, int, bool]]]]:
    """Each row's first line, and where its cells lie. The csv module cannot say where, and rewrites the quoting."""
    mark = regex.escape(delimiter)
    bare_start = "" if delimiter == "\t" else '(?! *")'  # many programs write TSV with no quoting
    cell = regex.compile(
        rf'(?: *"(?<quoted>[^"]*+(?:""[^"]*+)*+)" *|(?<bare>{bare_start}[^{mark}\r\n]*))(?<end>{mark}|\r\n|\r|\n|\Z)'
    )
    at, line = 0, 1
    while at < len(text):
        cells, start = [], at
        while True:
            if not (match := cell.match(text, at)):
                raise AsrfixError(
                    f"line {line}: a quote is not closed, or text follows it. Double any quote inside a cell."
                )
            is_quoted = match["quoted"] is not None
            first, last = match.span("quoted" if is_quoted else "bare")
            cells.append((first, last, is_quoted))
            at = match.end()
            if match["end"] != delimiter:
                break
        yield line, cells
        line += len(_LINE_END.findall(text, start, at))

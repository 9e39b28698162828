"""Transcripts with one utterance a row: finding the columns, and CSV."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.io.files import TextFile
from asrfix.io.tables import Row, delimiter_of, tidy
from asrfix.transcripts.parts import Located, Part, Selection, Utterance, located_part, safe_names, speaker_prefix

_HEADER_WITHIN_ROWS = 20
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


def table_speech(
    rows: Sequence[Row], selection: Selection, place: str, *, is_delimited: bool = True
) -> list[Speech] | None:
    """The text column's cells, group by group, or None if no header has it."""
    headers = [[_key(cell) for cell in row.cells] for row in rows[:_HEADER_WITHIN_ROWS]]
    at = next((i for i, names in enumerate(headers) if _key(selection.column) in names), None)
    if at is None:
        return None
    names = headers[at]
    if names.count(_key(selection.column)) > 1:
        raise AsrfixError(f"{place}{rows[at].line}: two columns are named “{selection.column}”. Rename one.")
    if selection.group_by and _key(selection.group_by) not in names:
        raise AsrfixError(f"there is no column “{selection.group_by}” for --group-by. {columns_of(rows[at:])}")
    column, groups = names.index(_key(selection.column)), dict[str, list[Speech]]()
    for i, (line, cells) in enumerate(rows[at + 1 :], at + 1):
        if is_delimited and any(cell.strip() for cell in cells[len(names) :]):
            raise AsrfixError(f"{place}{line} has more cells than the header. Put quotes around text with a separator.")
        if column < len(cells) and cells[column].strip():
            fields = dict(zip(names, map(str.strip, cells), strict=False))
            group = tidy(fields.get(_key(selection.group_by), "")) if selection.group_by else ""
            named, skip = speaker_prefix(cells[column])
            utterance = Utterance(
                cells[column][skip:],
                f"{place}{line}",
                ("group", group) if group else None,
                next((fields[name] for name in _TIME_HEADERS if name in fields), ""),
                next((fields[name] for name in _SPEAKER_HEADERS if name in fields), named),
                columns=range(skip, len(cells[column]) + 1),
            )
            groups.setdefault(group, []).append(Speech(i, column, utterance))
    return [speech for group in groups.values() for speech in group]


def columns_of(rows: Sequence[Row]) -> str:
    widest = max(rows[:_HEADER_WITHIN_ROWS], key=lambda row: sum(map(bool, row.cells)), default=Row(0, []))
    return f"The columns are: {safe_names(widest.cells)}."


def missing_column(rows: Sequence[Row], selection: Selection) -> AsrfixError:
    return AsrfixError(f"there is no column “{selection.column}”. {columns_of(rows)} Choose one with --column.")


def read_csv(file: TextFile, selection: Selection) -> Part:
    delimiter = delimiter_of(file.text)
    spans = list(_cell_spans(file.text, delimiter))
    rows = [Row(line, [_cell(file.text, *span).text for span in cells]) for line, cells in spans]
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

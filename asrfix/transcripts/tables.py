"""Transcripts with one utterance a row: finding the columns, and CSV."""

import statistics
from collections.abc import Iterable, Sequence
from itertools import chain, pairwise, starmap
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.io.delimited import cells_at, delimiter_of
from asrfix.io.files import TextFile
from asrfix.io.tables import HEADER_WITHIN_ROWS, Row, Table, find_table, text_rows, tidy
from asrfix.io.wordlists import words_in_cell
from asrfix.text.edits import Edit, Result
from asrfix.text.kana import is_sentence, is_speech
from asrfix.text.splices import Splice
from asrfix.text.words import split_words
from asrfix.transcripts.parts import Located, Part, Rendered, Selection, Utterance, rendered
from asrfix.transcripts.speakers import speaker_prefix

_COLUMNS_SHOWN, _ROWS_SAMPLED, _MOST_HEADER_CHARS = 100, 500, 40
_SPEAKER_HEADERS = ("speaker", "話者", "発話者", "発言者")
_START_HEADERS = ("time", "start", "start_time", "timestamp", "時刻", "時間", "開始", "開始時刻", "開始時間")
_END_HEADERS = ("end", "end_time", "終了", "終了時刻", "終了時間")
_LEAST_MS_PER_CHAR = 10  # no speech takes ten seconds a character
_DOUBLED_QUOTE, _NOTHING = regex.compile('""'), regex.compile(r"(?!)")
_NUMBER_OR_DATE = regex.compile(r"[\d\s\p{P}+T年月日時分秒]*\d[\d\s\p{P}Z年月日時分秒]*")
_INTEGER = regex.compile(r"-?[0-9]{1,12}")


class Speech(NamedTuple):
    row: int  # its place among the rows given
    column: int
    utterance: Utterance


class SpeechColumn(NamedTuple):
    table: Table
    column: int

    @property
    def name(self) -> str:
        return tidy(self.table.header.cell(self.column))


def speech_columns(sheets: Sequence[Sequence[Row]], name: str) -> list[SpeechColumn | None]:
    """Each sheet's column of that name. With no name: `text`, or else the only one that holds speech."""
    found = [_named(rows, name or "text") for rows in sheets]
    if not name and not any(found):
        choices = [_holding_speech(rows) for rows in sheets]
        if several := next((own for own in choices if own[1:]), None):
            names = ", ".join(each.name for each in several)
            raise AsrfixError(
                f"several columns hold speech: {names}. Choose one with --column.", "no_column", columns=names
            )
        found = [own[0] if own else None for own in choices]
    if not any(found):
        table = _first_table(next(filter(None, sheets), []))
        message = f"there is no column “{name or 'text'}”. {_columns_of(table)} Choose one with --column."
        if not (names := _names_in(table)):
            raise AsrfixError(message, "no_header")
        raise AsrfixError(message, "no_column", columns=names)
    return found


def _named(rows: Sequence[Row], name: str) -> SpeechColumn | None:
    if not (table := find_table(rows, lambda table: table.columns(name))):
        return None
    column, *others = table.columns(name)
    if others:
        raise AsrfixError(
            f"two columns are named “{name}” in line {table.header.line}. Rename one.", "twin_columns", name=name
        )
    return SpeechColumn(table, column)


def _holding_speech(rows: Sequence[Row]) -> list[SpeechColumn]:
    if not (table := _first_table(rows)) or not _is_a_header(table):
        return []
    below, columns = table.rows[table.header_at + 1 :][:_ROWS_SAMPLED], list(table.header.cells)[:_COLUMNS_SHOWN]
    return [SpeechColumn(table, column) for column in columns if is_speech([row.cell(column) for row in below])]


def _first_table(rows: Sequence[Row]) -> Table | None:
    """Titles and notes fill fewer cells than the table below them."""
    most = max((len(row.cells) for row in rows[:HEADER_WITHIN_ROWS]), default=0)
    return find_table(rows, lambda table: 2 * len(table.header.cells) > most)


def _is_a_header(table: Table) -> bool:
    below = [row for row in table.rows[table.header_at + 1 :][:_ROWS_SAMPLED] if row.cells != table.header.cells]

    def is_a_value(column: int, cell: str) -> bool:
        if len(cell) > _MOST_HEADER_CHARS or is_sentence(cell) or _NUMBER_OR_DATE.fullmatch(cell):
            return True
        is_a_person = all(word.kind == "人名" or word.text in ("様", "さん") for word in split_words(cell))
        return (is_a_person and len(cell.strip()) > 1) or any(row.cell(column) == cell for row in below)

    return not any(is_a_value(*each) for each in list(table.header.cells.items())[:_COLUMNS_SHOWN] if each[1].strip())


def _names_in(table: Table | None) -> str:
    """A file with no header has a patient's words there, which go into no message."""
    cells = list(table.header.cells.values()) if table and _is_a_header(table) else []
    return ", ".join(map(tidy, cells[:_COLUMNS_SHOWN]))


def _columns_of(table: Table | None) -> str:
    return f"The columns are: {names}." if (names := _names_in(table)) else "No row looks like a header, so add one."


def chosen_notices(found: Iterable[SpeechColumn | None], selection: Selection) -> list[str]:
    names = dict.fromkeys(each.name for each in found if each and not each.table.columns(selection.column or "text"))
    return [f"The speech was taken from “{name}”." for name in names]


def table_speech(found: SpeechColumn, selection: Selection, place: str) -> list[Speech]:
    """The column's cells, group by group."""
    table, column = found
    group_column = _named_by(table, "--group-by", selection.group_by)
    words_column = _named_by(table, "--vocabulary-column", selection.vocabulary)
    starts, ends, speakers = (_in_order(table, names) for names in (_START_HEADERS, _END_HEADERS, _SPEAKER_HEADERS))
    # As whisper.cpp writes it: the cues of one recording.
    is_recording = bool(starts and ends) and len(table.header.cells) == len(
        table.columns("start", "end", "speaker", "text")
    )
    unit_s = _time_unit_s(found, starts, ends)
    vocabularies = dict[str, dict[str, None]]()  # of each call, from any of its rows
    groups = dict[str, list[Speech]]()
    for at, row in table.body():
        table.refuse_ragged(row, f"{place}{row.line}")
        group = "" if group_column is None else tidy(row.cell(group_column))
        words = vocabularies.setdefault(group, {}) if group else {}
        words |= dict.fromkeys(() if words_column is None else words_in_cell(row.cell(words_column)))
        if (text := row.cell(column)).strip():
            named, skip = speaker_prefix(text)
            start, end = _first_filled(row, starts), _first_filled(row, ends)
            utterance = Utterance(
                text[skip:],
                f"{place}{row.line}",
                ("group", group) if group else ("recording", place) if is_recording else None,
                f"{start} --> {end}" if start and end else start,
                _first_filled(row, speakers) or named,
                is_recording,
                range(skip, len(text) + 1),
                words,
                unit_s,
            )
            groups.setdefault(group, []).append(Speech(at, column, utterance))
    return [speech for group in groups.values() for speech in group]


def _named_by(table: Table, option: str, name: str | None) -> int | None:
    if name and not table.columns(name):
        raise AsrfixError(
            f"there is no column “{name}” for {option}. {_columns_of(table)}", "no_such_column", name=name
        )
    return table.columns(name)[0] if name else None


def _in_order(table: Table, names: Sequence[str]) -> list[int]:
    return [column for name in names for column in table.columns(name)]


def _first_filled(row: Row, columns: Sequence[int]) -> str:
    return next((cell for column in columns if (cell := row.cell(column).strip())), "")


def _time_unit_s(found: SpeechColumn, starts: Sequence[int], ends: Sequence[int]) -> float:
    """Whole numbers are seconds or milliseconds, and the pace of the speech shows which."""
    paces, rows = [], found.table.rows[found.table.header_at + 1 :][:_ROWS_SAMPLED]
    for row, following in pairwise([*rows, Row(0, {})]):
        start, end = _first_filled(row, starts), _first_filled(row, ends) or _first_filled(following, starts)
        if _INTEGER.fullmatch(start) and _INTEGER.fullmatch(end) and (text := row.cell(found.column)):
            paces.append((int(end) - int(start)) / len(text))
    return 0.001 if paces and statistics.median(paces) > _LEAST_MS_PER_CHAR else 1


def read_csv(file: TextFile, selection: Selection) -> Part:
    delimiter = delimiter_of(file.text)
    rows = text_rows(file.text, delimiter)
    [found] = filter(None, speech_columns([rows], selection.column))

    speech = table_speech(found, selection, "line ")

    def splices(each: Speech, edits: Sequence[Edit]) -> list[Splice]:
        start, end, is_quoted = cells_at(file.text, rows[each.row].start, delimiter)[0][each.column]
        cell = Located.read(file.text, start, end, _DOUBLED_QUOTE if is_quoted else _NOTHING, lambda _: '"')
        if is_quoted or not any(delimiter in edit.term for edit in edits):
            return list(cell.after(each.utterance.columns[0]).splices(edits))
        # As in 1,000mg, which needs quotes around its cell.
        text = cell.text[: each.utterance.columns[0]] + Result(each.utterance.text, tuple(edits)).text
        return [Splice(start, end, '"' + text.replace('"', '""') + '"')]

    def render(results: Sequence[Result]) -> Rendered:
        edited = ((each, result.applied) for each, result in zip(speech, results, strict=True) if result.applied)
        return rendered(file, chain.from_iterable(starmap(splices, edited)), chosen_notices([found], selection))

    def can_hold(term: str) -> bool:
        return file.can_hold(term) and '"' not in term and not term.startswith(("=", "@"))

    return Part([each.utterance for each in speech], render, can_hold, file.encoding)

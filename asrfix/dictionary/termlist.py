"""Term lists as users keep them: plain text, spreadsheets, and the exports of IMEs and AmiVoice."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import dropwhile
from pathlib import Path

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.dictionary.entries import Term, fault_in_term, parse_reading
from asrfix.dictionary.formulary import has_strength, spoken_names
from asrfix.errors import AsrfixError, some_of
from asrfix.io.tables import Row, Table, find_table, read_sheets, tidy
from asrfix.text.kana import is_katakana
from asrfix.text.readings import nearest_sounds
from asrfix.text.sounds import sounds

log = logging.getLogger(__name__)

_DRUG_HEADER = regex.compile("品名|成分名|一般名|販売名|商品名|製品名|医?薬品名称?|薬剤名称?")
_TERM_HEADER = regex.compile("(?:医[療学])?用語名?|単語|語句|表記|名称|傷?病名|疾患名|正解|terms?|words?", regex.I)
_READING_HEADER = regex.compile(".*(?:読み|よみ|ヨミ|ふりがな|フリガナ|かな|カナ).{0,5}|readings?|yomi|kana", regex.I)
_NOT_WORDS = "短縮よみ|短縮読み|顔文字|抑制単語|サジェストのみ"  # an IME's shortcuts: the reading is not how it is said
_SHORTCUT = regex.compile(_NOT_WORDS)
_PART_OF_SPEECH = regex.compile(f".*(?:名詞|動詞|形容詞|副詞|人名|地名|固有|記号|{_NOT_WORDS}).*|姓|名|組織")
# In a list typed by hand, each line may have its own separator before the reading.
_TYPED_READING = regex.compile(r"(.+?)(?:\s*[,、]\s*|\s+)([ぁ-ゖァ-ヺー・]+)|(.+?)\s*\(([ぁ-ゖー]+)\)")
_TITLE = regex.compile(
    r"一覧|リスト$|用語集|単語集|辞書|年度|[年月日]\)?(?:版|現在|更新)|\b(?:list|glossary)\b", regex.I
)
_NO_COMMENT = regex.compile(r"#(?:N/A|[A-Z/0]+[!?])?")
_CHOOSE = "Choose with --column, which beside --terms is --terms-column."
_BIASING_LEVEL = regex.compile(r"[01]|[01]?\.\d+")


@dataclass(frozen=True)
class _Layout:
    terms: list[int]
    reading: int | None
    formulary: bool = False
    is_ime: bool = False  # it holds whatever its user types often, so an odd row is no fault
    has_alternatives: bool = False  # in place of readings, as AmiVoice's End-to-End lists have

    @cached_property
    def _ranks(self) -> dict[int, int]:
        return {column: rank for rank, column in enumerate(self.terms)}

    def term_cells(self, row: Row) -> list[str]:
        """By way of the row's own cells, as a header may name thousands of columns."""
        return [cell for _, cell in sorted((self._ranks[i], cell) for i, cell in row.cells.items() if i in self._ranks)]


def read_terms(path: Path, columns: Sequence[str] = (), *, are_drugs: bool = False) -> list[Term]:
    """The list's terms in order, once each. `columns` names those to take, by header or by number from 1."""
    sheets = {name: rows for name, raw in read_sheets(path).items() if (rows := _content(raw))}
    headed = {name: table for name, rows in sheets.items() if (table := _by_header(rows, columns, path))}
    for name in sheets.keys() - headed.keys() if headed else ():
        log.warning("%s: skipped the sheet %s, which has no header for terms.", path, name)
    untitled = (list(dropwhile(_is_title, rows)) for rows in sheets.values())
    tables = list(headed.values()) or [(rows, _by_content(rows, columns, path)) for rows in untitled if rows]
    terms, skipped = dict[tuple[str, str], Term](), list[int]()
    for rows, found in tables:
        layout = replace(found, formulary=True) if are_drugs else found
        for row in rows:
            if layout.is_ime and not _is_a_term(row):
                skipped.append(row.line)
                continue
            for term in _terms_in(row, layout, f"{path}:{row.line}"):
                terms.setdefault((term.text, term.reading), term)
    if skipped:
        log.warning("%s: skipped a shortcut, a symbol or an odd reading in line %s.", path, some_of(skipped))
    if not terms:
        raise AsrfixError(f"{path} holds no terms. Write one a line, with its reading after a tab if you like.")
    return list(terms.values())


def _content(rows: list[Row]) -> list[Row]:
    """The rows without comments, and without the empty columns that spreadsheets leave at either side."""
    tidied = ((row.line, {i: text for i, cell in row.cells.items() if (text := tidy(cell))}) for row in rows)
    kept = [(line, cells) for line, cells in tidied if cells and not _is_comment(cells)]
    used = {column: at for at, column in enumerate(sorted({i for _, cells in kept for i in cells}))}
    return [Row(line, {used[i]: cell for i, cell in cells.items()}, len(used)) for line, cells in kept]


def _is_title(row: Row) -> bool:
    return len(row.cells) == 1 and any(map(_TITLE.search, row.cells.values()))


def _is_comment(cells: dict[int, str]) -> bool:
    first = cells.get(0, "")
    # A lone # heads a column of row numbers, and #N/A is a formula that failed.
    return first.startswith(("#", "!")) and not (_NO_COMMENT.fullmatch(first) and len(cells) > 1)


def _by_header(rows: list[Row], columns: Sequence[str], path: Path) -> tuple[list[Row], _Layout] | None:
    if not (table := find_table(rows, lambda table: _term_columns(table, columns))):
        return None
    terms, readings = _term_columns(table, columns), _headed(table, _READING_HEADER)
    drugs = _headed(table, _DRUG_HEADER)
    if not columns and len(terms) > 1 and terms != drugs:
        names = " or ".join(map(table.header.cell, terms))
        raise AsrfixError(f"{path}:{table.header.line}: the terms may be in {names}. {_CHOOSE}")
    # One column of readings cannot speak for two columns of terms.
    reading = readings[0] if len(readings) == len(terms) == 1 and readings != terms else None
    return [row for _, row in table.body()], _Layout(terms, reading, formulary=set(terms) <= set(drugs))


def _headed(table: Table, name: regex.Pattern[str]) -> list[int]:
    return [column for column, cell in table.header.cells.items() if name.fullmatch(cell)]


def _term_columns(table: Table, columns: Sequence[str]) -> list[int]:
    if columns and all(map(table.columns, columns)):
        return table.columns(*columns)
    known = sorted(_headed(table, _TERM_HEADER) + _headed(table, _DRUG_HEADER))
    if not known or not _may_be_header(table.rows, table.header_at, _headed(table, _READING_HEADER)):
        return []
    return _numbered(columns, table.header.width) if columns else known


def _may_be_header(rows: Sequence[Row], at: int, readings: list[int]) -> bool:
    """病名 is also a term. It heads a table only if it has no reading beside it and no terms lie above."""
    if len(rows[at].cells) == 1:
        return all(_is_title(row) or row.line + 1 < rows[at].line for row in rows[:at]) and at <= 3
    cells = (rows[at].cell(i) for i in (0, 1))
    return bool(readings) or not any(parse_reading(cell) for cell in cells if not cell.endswith("コード"))


def _numbered(columns: Sequence[str], width: int) -> list[int]:
    if all(name.isdecimal() and 1 <= int(name) <= width for name in columns):
        return [int(name) - 1 for name in columns]
    return []


def _by_content(rows: list[Row], columns: Sequence[str], path: Path) -> _Layout:
    width, by_column = rows[0].width, defaultdict(list)
    for row in rows:
        for i, cell in row.cells.items():
            by_column[i].append(cell)

    def mostly(column: int, test: regex.Pattern[str] | None = None) -> bool:
        cells = by_column[column]
        return 2 * sum(bool(test.fullmatch(cell) if test else parse_reading(cell)) for cell in cells) > len(cells)

    if columns:
        if not (terms := _numbered(columns, width)):
            raise AsrfixError(f"{path} has no column {' or '.join(columns)}. Give --column a header or a number.")
        readings = [i for i in range(width) if i not in terms and mostly(i)]
        return _Layout(terms, readings[0] if len(readings) == len(terms) == 1 else None)
    if width == 1:
        return _Layout([0], None)
    hiragana_first = mostly(0, regex.compile("[ぁ-ゖーヴ]+"))
    if mostly(width - 1, _BIASING_LEVEL) and width <= 3 and not hiragana_first:
        return _Layout([0], 1 if width == 3 else None, has_alternatives=True)
    if mostly(2, _PART_OF_SPEECH) and (hiragana_first or not mostly(1)):
        return _Layout([1], 0, is_ime=True)
    if hiragana_first and (not mostly(1) or mostly(1, regex.compile("[ァ-ヺー]{5,}"))):
        return _Layout([1], 0, is_ime=True)
    if mostly(1):
        return _Layout([0], 1)
    raise AsrfixError(
        f"{path}:{rows[0].line}: cannot tell which column holds the terms, as the second is not readings in kana. "
        f"{_CHOOSE} If this is a dictionary, give it with --dict."
    )


def _is_a_term(row: Row) -> bool:
    """Of an IME's export. A reading in Latin letters, as ct, is what its user types."""
    reading, text = row.cell(0), row.cell(1)
    is_word = 2 * len(regex.findall(r"[\p{L}\p{N}]", text)) >= len(text) and not fault_in_term(text)
    return is_word and not _SHORTCUT.match(row.cell(2)) and bool(reading.isascii() or parse_reading(reading))


def _terms_in(row: Row, layout: _Layout, source: str) -> Iterator[Term]:
    for cell in layout.term_cells(row):
        text, given = (
            cell.replace("_", " "),
            "" if layout.reading is None else row.cell(layout.reading),
        )  # as in AmiVoice
        if layout.has_alternatives and (is_katakana(text) or not parse_reading(given)):
            given = ""  # a mishearing, and no reading
        if layout.formulary or has_strength(text):
            names = spoken_names(text)
            if names != [text]:
                yield from (Term(name, "", source) for name in names)
                continue
        if not given:
            text, given = _typed_apart(text)
        if fault := fault_in_term(text):
            raise AsrfixError(f"{source}: {fault}.")
        # AmiVoice puts // between the readings of one word.
        for each in given.split("//"):
            reading = parse_reading(each) if each.strip("-") else ""
            if reading is None and layout.reading == 0 and each.isascii():
                reading = ""
            if reading is None:
                raise AsrfixError(f"{source}: the reading “{each}” is not kana. Fix it, or leave it out.")
            yield Term(text, reading, source)


def _typed_apart(cell: str) -> tuple[str, str]:
    """A term and the reading typed after it. In PET センター, the kana are part of the term."""
    if not (typed := _TYPED_READING.fullmatch(cell)):
        return cell, ""
    text, reading = filter(None, typed.groups())
    said = sounds(parse_reading(reading) or "")
    is_reading = "," in cell or Levenshtein.normalized_distance(nearest_sounds(text, said), said) <= 0.5
    return (text, reading) if is_reading else (cell, "")


def format_terms(terms: Sequence[Term]) -> str:
    return "".join(f"{term.text}\t{term.reading}\n" if term.reading else f"{term.text}\n" for term in terms)

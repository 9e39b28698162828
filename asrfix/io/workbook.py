"""The one reader of XLSX. It keeps only the cells that hold something, wherever in the sheet they lie."""

import posixpath
from array import array
from collections.abc import Sequence
from typing import NamedTuple

from openpyxl.packaging.relationship import get_rels_path
from openpyxl.utils import column_index_from_string
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_WORKBOOK, SHARED_STRINGS, XLSM, XLSX, XLTM, XLTX

from asrfix.errors import AsrfixError
from asrfix.io.workbook_archive import Archive, broken_explained
from asrfix.io.workbook_limits import FILE_LIMITS, Limits
from asrfix.io.workbook_values import Values
from asrfix.io.workbook_xml import MOST_ELEMENT_BYTES, Attributes, Scanner, too_long

_MOST_NAME_CHARS = 100  # Excel allows 31. The name is repeated in the place of every row.
_COLUMNS = 16_384  # A to XFD
_ROW = "worksheet/sheetData/row"


class Sheet(NamedTuple):
    name: str
    member: str
    is_visible: bool


class SheetRow(NamedTuple):
    line: int
    cells: dict[int, str]  # by column from 0, in order
    offsets: Sequence[int]  # for each of the cells, as `offset_of` gives it

    def offset_of(self, column: int) -> int:
        """Where the cell starts in the sheet's XML if it holds a string, and 0 for a number or a formula."""
        return self.offsets[list(self.cells).index(column)]


class SharedStrings(NamedTuple):
    member: str
    texts: list[str]
    offsets: Sequence[int]  # where each starts in the XML


class Workbook:
    """Cells come as the text that is stored, or with `as_values` as the numbers and dates that it stands for."""

    def __init__(self, data: bytes, limits: Limits = FILE_LIMITS, *, as_values: bool = False) -> None:
        with broken_explained():
            self._archive = Archive(data, limits)
            main, strings = _main_members(self._archive)
            self.sheets, is_1904 = _sheets(self._archive, main)
            for sheet in self.sheets:
                self._archive.count_elements(sheet.member)
            self.strings = _shared_strings(self._archive, strings)
            self._values = Values(self._archive, MAC_EPOCH if is_1904 else WINDOWS_EPOCH) if as_values else None

    def rows(self, sheet: Sheet) -> list[SheetRow]:
        """The rows that hold something. A formula gives the result that was saved with it."""
        with broken_explained():
            return _SheetReader(self._archive, self.strings.texts, self._values).read(sheet)


def _main_members(archive: Archive) -> tuple[str, str]:
    """The member that lists the sheets, and the one with the shared strings if there is one."""
    found = {"main": ARC_WORKBOOK, "strings": ""}
    roles = dict.fromkeys((XLSX, XLSM, XLTX, XLTM), "main") | {SHARED_STRINGS: "strings"}

    def add(override: Attributes) -> None:
        if role := roles.get(override["ContentType"]):
            found[role] = override["PartName"].lstrip("/")

    archive.each(ARC_CONTENT_TYPES, {"Types/Override": add})
    return found["main"], found["strings"]


def _sheets(archive: Archive, main: str) -> tuple[list[Sheet], bool]:
    """The sheets in order, and whether dates count from 1904."""
    ids: dict[str, str] = {}
    sheets: dict[str, Sheet] = {}
    is_1904 = False

    def add_link(link: Attributes) -> None:
        member = posixpath.normpath(posixpath.join(posixpath.dirname(main), link["Target"])).lstrip("/")
        if member in archive:
            ids[member] = link["Id"]

    def add_sheet(sheet: Attributes) -> None:
        name = sheet["name"]
        if len(name) > _MOST_NAME_CHARS:
            raise AsrfixError(
                f"a sheet's name is over the limit of {_MOST_NAME_CHARS} characters. Shorten it.", "bad_workbook"
            )
        if name in sheets:
            raise AsrfixError("two sheets have the same name. Rename one.", "bad_workbook")
        # Old macro workbooks list their modules as sheets with no link.
        if link := next((value for key, value in sheet.items() if key.endswith(":id")), ""):
            # A member serves one sheet, or a small file could have it read without end.
            sheets[name] = Sheet(name, members.pop(link), sheet.get("state", "visible") == "visible")

    def set_epoch(properties: Attributes) -> None:
        nonlocal is_1904
        is_1904 = properties.get("date1904") in ("1", "true")

    archive.each(get_rels_path(main), {"Relationships/Relationship": add_link})
    members = {link: member for member, link in ids.items()}
    archive.each(main, {"workbook/sheets/sheet": add_sheet, "workbook/workbookPr": set_epoch})
    return list(sheets.values()), is_1904


def _shared_strings(archive: Archive, member: str) -> SharedStrings:
    texts, offsets, runs = list[str](), array("I"), list[str]()

    def end(_: str) -> None:
        texts.append(_joined(runs))
        runs.clear()

    scanner: Scanner = Scanner(
        {"sst/si": lambda _: offsets.append(scanner.offset)},
        {"sst/si": end, "sst/si/t": runs.append, "sst/si/r/t": runs.append},  # not the furigana, which lie in rPh
    )
    if member:
        archive.scan(member, scanner)
    return SharedStrings(member, texts, offsets)


def _joined(runs: list[str]) -> str:
    if len(runs) > 1 and sum(map(len, runs)) > MOST_ELEMENT_BYTES:
        raise too_long()
    return "".join(runs)


class _SheetReader:
    """Dimensions, merged ranges and links are never looked at, so their extent costs nothing."""

    def __init__(self, archive: Archive, strings: list[str], values: Values | None) -> None:
        self._archive, self._strings, self._values = archive, strings, values
        self._rows: list[SheetRow] = []
        self._line = self._column = self._offset = 0
        self._cells: dict[int, tuple[str, int]] = {}
        self._cell: Attributes = {}
        self._value, self._runs = "", list[str]()

    def read(self, sheet: Sheet) -> list[SheetRow]:
        cell, add_run = f"{_ROW}/c", self._runs.append
        starts = {_ROW: self._start_row, cell: self._start_cell, f"{cell}/f": self._start_formula}
        ends = {_ROW: self._end_row, cell: self._end_cell, f"{cell}/v": self._end_value}
        self._scanner = Scanner(starts, {**ends, f"{cell}/is/t": add_run, f"{cell}/is/r/t": add_run})
        self._archive.scan(sheet.member, self._scanner)
        return self._rows

    def _start_row(self, row: Attributes) -> None:
        self._line = int(float(row["r"])) if "r" in row else self._line + 1
        self._column = 0

    def _start_cell(self, cell: Attributes) -> None:
        name = cell.get("r")
        self._column = column_index_from_string(name.rstrip("0123456789")) if name else self._column + 1
        self._cell, self._offset, self._value = cell, self._scanner.offset, ""

    def _start_formula(self, _: Attributes) -> None:
        self._offset = 0

    def _end_value(self, text: str) -> None:
        self._value = text

    def _end_cell(self, _: str) -> None:
        if self._value and self._cell.get("t") == "s":
            if (index := int(self._value)) < 0:
                raise IndexError("no such shared string")
            text, offset = self._strings[index], self._offset
        elif self._runs:
            text, offset = _joined(self._runs), self._offset
        else:
            text, offset = self._value, 0
        self._runs.clear()
        if text:
            if self._column > _COLUMNS:
                raise IndexError("no such column")
            self._archive.budget.spend("chars", len(text))
            self._cells[self._column - 1] = (self._values.text(text, self._cell) if self._values else text, offset)

    def _end_row(self, _: str) -> None:
        if self._cells:
            self._archive.budget.spend("rows", 1)
            cells = sorted(self._cells.items())
            texts = {column: text for column, (text, _) in cells}
            self._rows.append(SheetRow(self._line, texts, array("I", [offset for _, (_, offset) in cells])))
            self._cells.clear()

"""XLSX. Only the edited cells are rewritten, since a spreadsheet library drops what it does not know on saving."""

import copy
import hashlib
import io
import logging
import zipfile
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS, XML_NS

from asrfix.errors import AsrfixError
from asrfix.io.files import MAX_FILE_BYTES
from asrfix.io.tables import BROKEN_WORKBOOK, Row
from asrfix.text.edits import Result
from asrfix.text.splices import Splice, spliced
from asrfix.transcripts.parts import Part, Rendered, Selection, Utterance, divided
from asrfix.transcripts.tables import missing_column, table_speech

log = logging.getLogger(__name__)

Element = Any
_NS = {"x": SHEET_MAIN_NS}
_RUNS = etree.XPath("x:t | x:r/x:t", namespaces=_NS)  # not the furigana, which lie in rPh


def _tag(name: str) -> str:
    return f"{{{SHEET_MAIN_NS}}}{name}"


class _Workbook:
    def __init__(self, data: bytes) -> None:
        self.archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in self.archive.infolist()) > 2 * MAX_FILE_BYTES:
            raise AsrfixError(f"unpacked, it is over the limit of {2 * MAX_FILE_BYTES // 10**6} MB. Split it.")
        reader = ExcelReader(io.BytesIO(data), read_only=True)
        reader.read_manifest()
        reader.read_workbook()
        strings = reader.package.find(SHARED_STRINGS)
        self.strings = list(self._xml(strings.PartName[1:])) if strings else []
        self.sheets = {sheet.name: (link.target, self._xml(link.target)) for sheet, link in reader.parser.find_sheets()}

    def _xml(self, member: str) -> Element:
        return etree.fromstring(self.archive.read(member), etree.XMLParser(resolve_entities=False))

    def string_of(self, cell: Element) -> Element | None:
        if cell.get("t") == "s":
            return self.strings[int(cell.findtext(_tag("v")))]
        return cell.find(_tag("is"))

    def text_of(self, cell: Element | None) -> str:
        if cell is None:
            return ""
        string = self.string_of(cell)
        return cell.findtext(_tag("v"), "") if string is None else "".join(run.text or "" for run in _RUNS(string))

    def rows(self, sheet: Element) -> list[tuple[int, list[Element | None]]]:
        rows: list[tuple[int, list[Element | None]]] = []
        for row in sheet.iterfind("x:sheetData/x:row", _NS):
            cells: list[Element | None] = []
            for cell in row.iterfind(_tag("c")):
                column = column_index_from_string(cell.get("r").rstrip("0123456789")) if cell.get("r") else 0
                cells += [*[None] * (column - 1 - len(cells)), cell]
            rows.append((int(row.get("r", len(rows) + 1)), cells))
        return rows

    def edit(self, cell: Element, skip: int, result: Result) -> None:
        """Give the cell a string of its own, since a shared one may be another cell's too."""
        string: Element = copy.deepcopy(self.string_of(cell))
        string.tag, string.tail = _tag("is"), None
        etree.strip_elements(string, _tag("rPh"))  # furigana point into the old text
        runs = _RUNS(string)
        ends = [end - skip for end in accumulate(len(run.text or "") for run in runs)]
        pieces = [p for e in result.applied for p in divided(e, sorted({end for end in ends if e.start < end < e.end}))]
        for run, end in zip(runs, ends, strict=True):
            start = end - len(run.text or "")
            run.text = spliced(
                run.text or "", (Splice(a - start, b - start, t) for a, b, t in pieces if start <= a < end)
            )
            run.set(f"{{{XML_NS}}}space", "preserve")
        cell[:] = [string]
        cell.set("t", "inlineStr")

    def saved(self, changed: set[str]) -> bytes:
        new = {
            path: etree.tostring(xml, encoding="UTF-8", standalone=True)
            for name, (path, xml) in self.sheets.items()
            if name in changed
        }
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as archive:
            for member in self.archive.infolist():
                archive.writestr(copy.copy(member), new.get(member.filename) or self.archive.read(member))
        return output.getvalue()


def read_workbook(data: bytes, selection: Selection) -> Part:
    found: list[tuple[str, Element, Utterance]] = []
    tables, skipped, has_column = [], [], False
    try:
        book = _Workbook(data)
        for name, (_, sheet) in book.sheets.items():
            rows = book.rows(sheet)
            tables.append([Row(number, [book.text_of(cell) for cell in cells]) for number, cells in rows])
            speech = table_speech(tables[-1], selection, f"{name} row ", is_delimited=False)
            has_column |= speech is not None
            skipped += [name] if speech is None and rows else []
            cells = ((rows[row][1][column], utterance) for row, column, utterance in speech or ())
            found += [(name, cell, utterance) for cell, utterance in cells if book.string_of(cell) is not None]
    except BROKEN_WORKBOOK as error:
        raise AsrfixError("it is not a whole XLSX workbook, or it has a password. Save it again from Excel.") from error
    if not has_column:
        raise missing_column(tables[0] if tables else [], selection)
    for name in skipped:
        log.warning("The sheet %s has no column “%s”, and is left as it is.", name, selection.column)

    def render(results: Sequence[Result]) -> Rendered:
        changed = set()
        for (name, cell, utterance), result in zip(found, results, strict=True):
            if result.applied:
                book.edit(cell, utterance.columns[0], result)
                changed.add(name)
        return Rendered(book.saved(changed) if changed else data)

    return Part([utterance for _, _, utterance in found], render)


def cells_digest(data: bytes) -> str:
    """A SHA-256 of the sheets' names and of each cell's position and text, however the strings are stored."""
    digest = hashlib.sha256()
    try:
        book = _Workbook(data)
        for name, (_, sheet) in book.sheets.items():
            digest.update(ascii(name).encode())
            for number, cells in book.rows(sheet):
                for column, cell in enumerate(cells):
                    if text := book.text_of(cell):
                        digest.update(ascii((number, column, text)).encode())
    except BROKEN_WORKBOOK as error:
        raise AsrfixError("it is not a whole XLSX workbook, or it has a password. Save it again from Excel.") from error
    return digest.hexdigest()

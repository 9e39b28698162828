"""The XLSX reader: the right values, at a cost that follows the cells that hold something."""

import dataclasses
import datetime
import io
import struct
import subprocess
import sys
import zipfile
from pathlib import Path

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.utils import get_column_letter
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH
from openpyxl.xml.constants import PKG_REL_NS, REL_NS, SHARED_STRINGS, SHEET_MAIN_NS, XLSX

from asrfix import AsrfixError
from asrfix.dictionary.termlist import read_terms
from asrfix.io.tables import read_sheets
from asrfix.io.workbook_limits import FILE_LIMITS, UPLOAD_LIMITS
from asrfix.metrics.pairs import read_pairs
from asrfix.text.edits import Edit, Result
from asrfix.transcripts.formats import read_parts
from asrfix.transcripts.parts import Selection
from asrfix.transcripts.workbook import cells_digest, read_workbook

HEARD, RIGHT = "手足の経連があります。", "手足の痙攣があります。"
SHEET, STRINGS = "xl/worksheets/sheet1.xml", "xl/sharedStrings.xml"
SHARED = '<c t="s"><v>0</v></c>'


def cell(text, at=""):
    return f'<c{at and f" r={at!r}"} t="inlineStr"><is><t>{text}</t></is></c>'


def row(*cells):
    return f"<row>{''.join(text if text.startswith('<') else cell(text) for text in cells)}</row>"


def members(rows, strings=f"<si><t>{HEARD}</t></si>", before="", after="", names=("Sheet",)):
    """A workbook's members as Excel would write them. Every sheet has the same rows."""
    sheet = f'<worksheet xmlns="{SHEET_MAIN_NS}">{before}<sheetData>{rows}</sheetData>{after}</worksheet>'
    numbers = range(1, len(names) + 1)
    sheets = "".join(f'<sheet name="{names[n - 1]}" sheetId="{n}" r:id="r{n}"/>' for n in numbers)
    links = "".join(
        f'<Relationship Id="r{n}" Type="{REL_NS}/worksheet" Target="worksheets/sheet{n}.xml"/>' for n in numbers
    )
    return {
        "[Content_Types].xml": f'<Types><Override PartName="/xl/workbook.xml" ContentType="{XLSX}"/>'
        f'<Override PartName="/{STRINGS}" ContentType="{SHARED_STRINGS}"/></Types>',
        "xl/workbook.xml": f'<workbook xmlns="{SHEET_MAIN_NS}" xmlns:r="{REL_NS}"><workbookPr/>'
        f"<sheets>{sheets}</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": f'<Relationships xmlns="{PKG_REL_NS}">{links}</Relationships>',
        STRINGS: f'<sst xmlns="{SHEET_MAIN_NS}">{strings}</sst>',
        **{f"xl/worksheets/sheet{n}.xml": sheet for n in numbers},
    }


def packed(parts, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, xml in parts.items():
            archive.writestr(name, xml)
    return data.getvalue()


def workbook(*args, **options):
    return packed(members(*args, **options))


def saved(data):
    Path("a.xlsx").write_bytes(data)
    return Path("a.xlsx")


def speech(data):
    return [(utterance.place, utterance.text) for utterance in read_workbook(data, Selection()).utterances]


def replaced(data, heard="経連", term="痙攣", limits=FILE_LIMITS):
    [part] = read_parts(io.BytesIO(data), "a.xlsx", "xlsx", Selection(), limits=limits)
    starts = [(utterance.text, utterance.text.find(heard)) for utterance in part.utterances]
    results = [
        Result(text, (Edit(at, at + len(heard), heard, term, "apply", 1.0, "", ""),) if at >= 0 else ())
        for text, at in starts
    ]
    return part.render(results).data


HEAD = row("text", "reference", "用語") + row(HEARD, RIGHT, "痙攣")
ROOMY = {
    "empty cells at the right edge": lambda: members(HEAD + row('<c r="XFD3" s="0"/>') * 20_000),
    "an empty cell in the last row": lambda: members(HEAD + '<row r="1048576"><c r="XFD1048576" s="0"/></row>'),
    "text at the right edge": lambda: members(HEAD + row(cell("済", "XFD3")) * 20_000),
    "text in every column": lambda: members(
        HEAD + "".join(row(cell("済", f"{get_column_letter(n)}{n}")) for n in range(4, 16_385))
    ),
    "huge ranges": lambda: members(
        HEAD,
        before='<dimension ref="A1:XFD1048576"/>',
        after='<mergeCells><mergeCell ref="D1:XFD1048576"/></mergeCells>'
        '<hyperlinks><hyperlink ref="D1:XFD1048576" location="A1"/></hyperlinks>',
    ),
    "a dimension that is too small": lambda: members(HEAD, before='<dimension ref="A1"/>'),
    "empty cells and rows": lambda: members(HEAD + (row('<c s="0"/>') + "<row/>") * 300_000),
    "unused strings": lambda: members(HEAD, "<si><t>済</t></si>" * 400_000),
    "unused styles": lambda: (
        members(HEAD)
        | {"xl/styles.xml": f"<styleSheet><cellXfs>{'<xf><alignment/></xf>' * 400_000}</cellXfs></styleSheet>"}
    ),
}
IN_LITTLE_MEMORY = f"""
import resource
from pathlib import Path
from asrfix.dictionary.termlist import read_terms
from asrfix.metrics.pairs import read_pairs
from asrfix.transcripts.formats import utterances_in
from asrfix.transcripts.parts import Selection
import asrfix.transcripts.workbook

read_terms(Path("warm.csv")), read_pairs(Path("warm.csv"))  # libraries reserve memory on first use
size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (size + 100_000_000,) * 2)
assert [each.text for each in utterances_in(Path("a.xlsx"), Selection())] == [{HEARD!r}]
assert [term.text for term in read_terms(Path("a.xlsx"))] == ["痙攣"]
assert [pair for pair in read_pairs(Path("a.xlsx")) if pair.text] == [({HEARD!r}, {RIGHT!r})]
"""


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limit on memory")
@pytest.mark.parametrize("kind", ROOMY)
def test_what_holds_nothing_takes_no_memory(kind):
    saved(packed(ROOMY[kind]()))
    Path("warm.csv").write_text("text,reference,用語\na,b,痙攣", "utf-8")
    result = subprocess.run([sys.executable, "-c", IN_LITTLE_MEMORY], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[-500:]


@pytest.mark.parametrize(
    ("limit", "message"),
    [
        ({"unpacked_bytes": 1000}, "limit of 1,000 bytes"),
        ({"members": 5}, "limit of 5 sheets"),
        ({"elements": 100}, "limit of 100 XML elements"),
        ({"rows": 30}, "limit of 30 rows"),
        ({"chars": 400}, "limit of 400 characters"),
        ({"edited_elements": 100}, "cells to correct are over the limit of 100"),
    ],
)
def test_a_limit_covers_all_sheets_and_is_named(limit, message):
    data = workbook(row("text") + row(SHARED) * 20, names=["a", "b"])
    assert [text for _, text in speech(replaced(data, limits=UPLOAD_LIMITS))] == [RIGHT] * 40
    with pytest.raises(AsrfixError, match=message):
        replaced(data, limits=dataclasses.replace(FILE_LIMITS, **limit))


def with_doctype():
    parts = members(HEAD + row("&a;"))
    return packed(parts | {SHEET: '<!DOCTYPE worksheet [<!ENTITY a "済">]>' + parts[SHEET]})


def with_false_size():
    data = bytearray(workbook(HEAD + "<row/>" * 100_000))
    struct.pack_into("<I", data, data.rindex(b"PK\x01\x02") + 24, 500)
    return bytes(data)


def with_one_member_for_two_sheets():
    parts = members(HEAD, names=["a", "b"])
    return packed(parts | {"xl/workbook.xml": parts["xl/workbook.xml"].replace('"r2"', '"r1"')})


REFUSED = {
    "a long string in many cells": (
        lambda: workbook(HEAD + row(SHARED) * 4000, f"<si><t>{'あ' * 30_000}</t></si>"),
        "100,000,000 characters",
    ),
    "millions of empty cells": (lambda: workbook(HEAD + row("<c/>" * 12_000_000)), "12,000,000 XML elements"),
    "a long cell": (lambda: workbook(HEAD + row("a" * 1_200_000)), "1,000,000 bytes"),
    "a long cell in runs": (lambda: workbook(HEAD, f"<si>{f'<r><t>{HEARD * 999}</t></r>' * 99}</si>"), "1,000,000 b"),
    "a long tag": (lambda: workbook(HEAD + f'<row a="{"a" * 1_200_000}"/>'), "1,000,000 bytes"),
    "a long sheet name": (lambda: workbook(HEAD, names=["a" * 101]), "100 characters"),
    "many sheets": (lambda: workbook("", names=range(10_001)), "10,000 sheets"),
    "two sheets of one name": (lambda: workbook(HEAD, names=["a", "a"]), "same name"),
    "entities": (with_doctype, "DOCTYPE"),
    "a false size": (with_false_size, "not a whole XLSX"),
    "one member for two sheets": (with_one_member_for_two_sheets, "not a whole XLSX"),
    "bzip2": (lambda: packed(members(HEAD), zipfile.ZIP_BZIP2), "not a whole XLSX"),
    "deep nesting": (lambda: workbook(HEAD, after="<a>" * 50_000 + "</a>" * 50_000), "not a whole XLSX"),
    "endless names": (lambda: workbook(HEAD, after="".join(f"<a{n}/>" for n in range(20_000))), "not a whole XLSX"),
    "no such string": (lambda: workbook(HEAD + row(SHARED), ""), "not a whole XLSX"),
    "no such column": (lambda: workbook(HEAD + row(cell("済", "XFE3"))), "not a whole XLSX"),
    "half a sheet": (lambda: packed(members(HEAD) | {SHEET: "<worksheet><sheetData>"}), "not a whole XLSX"),
}


@pytest.mark.parametrize("kind", REFUSED)
def test_refused_alike_as_a_list_and_as_a_transcript(kind):
    build, message = REFUSED[kind]
    path = saved(build())
    with pytest.raises(AsrfixError, match=f"a.xlsx.*{message}"):
        read_sheets(path)
    with pytest.raises(AsrfixError, match=message):
        speech(path.read_bytes())


def test_copies_of_a_shared_string_count_towards_the_size():
    string = f'<si><r><rPr><rFont val="{"a" * 500_000}"/></rPr><t>{HEARD}</t></r></si>'
    with pytest.raises(AsrfixError, match="30,000,000 bytes"):
        replaced(workbook(row("text") + row(SHARED) * 100, string), limits=UPLOAD_LIMITS)


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_a_list_gets_values_and_skips_hidden_sheets(epoch):
    values = [
        (7, "7"),
        (1.5, "1.5"),
        (1e22, "1e+22"),
        (False, "False"),
        ("007", "007"),
        (datetime.date(2024, 2, 1), "2024-02-01 00:00:00"),
        (datetime.time(9, 30), "09:30:00"),
        (datetime.timedelta(hours=26), "1 day, 2:00:00"),
        (CellRichText("痙", TextBlock(InlineFont(b=True), "攣")), "痙攣"),
    ]
    book = openpyxl.Workbook()
    book.epoch = epoch
    book.active.append([value for value, _ in values])
    book.create_sheet("old").sheet_state = "hidden"
    book["old"].append(["動悸"])
    book.save("a.xlsx")
    sheets = read_sheets(Path("a.xlsx"))
    assert list(sheets) == ["Sheet"]
    assert list(sheets["Sheet"][0].cells.values()) == [text for _, text in values]


def test_a_list_gets_saved_results_and_no_furigana_or_escapes():
    formula = '<c t="str"><f>A1</f><v>動悸</v></c>'
    string = '<si><t>痙攣_x000D_</t><rPh sb="0" eb="2"><t>ケイレン</t></rPh></si>'
    path = saved(workbook(row(SHARED, formula, "<c><f>A1</f></c>", "_x005F_x000D_"), string))
    assert read_sheets(path)["Sheet"][0].cells == {0: "痙攣\r", 1: "動悸", 3: "_x000D_"}


def test_a_column_number_does_not_count_empty_columns():
    path = saved(workbook(row(cell("内科", "C1"), cell("痙攣", "XFD1"))))
    assert [term.text for term in read_terms(path, ["2"])] == ["痙攣"]


def test_a_note_beside_the_pairs_is_not_a_ragged_row():
    assert read_pairs(saved(workbook(row("text", "reference") + row(HEARD, RIGHT, "済")))) == [(HEARD, RIGHT)]


def test_only_the_edited_cells_change():
    others = row(f'<c t="str"><f>B2</f><v>{HEARD}</v></c>') + row("<c><v>1</v></c>") + "<!-- a -->"
    rows = row("text") + f'<row r="7"><c r="A7" s="3" t="s"><v>0</v></c>{SHARED}</row>' + others
    data = workbook(rows)
    assert speech(data) == [("Sheet row 7", HEARD)]
    assert replaced(data, "動機") == data
    with zipfile.ZipFile(io.BytesIO(replaced(data))) as archive:
        after = {name: archive.read(name).decode() for name in archive.namelist()}
    text = RIGHT.encode("ascii", "xmlcharrefreplace").decode()
    new = f't="inlineStr"><is><t xml:space="preserve">{text}</t></is>'
    assert after == members(rows.replace('t="s"><v>0</v>', new, 1))


RICH = (
    "<si><r><t>患者: A&amp;B&#13;\n手足の経</t></r><r><t/></r><r><rPr><b/></rPr><t>連です</t></r>"
    '<rPh sb="0" eb="2"><t>カンジャ</t></rPh><phoneticPr fontId="1"/></si>'
)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("prefixed", [SHEET, STRINGS])
def test_an_edit_keeps_fonts_and_can_be_undone(encoding, prefixed):
    parts = members(row("text") + row(SHARED), RICH)
    parts[prefixed] = parts[prefixed].replace("<", "<x:").replace("<x:/", "</x:").replace("xmlns", "xmlns:x")
    data = packed({name: xml.encode(encoding) for name, xml in parts.items()})
    edited = replaced(data)
    runs = openpyxl.load_workbook(io.BytesIO(edited), rich_text=True).active["A2"].value
    assert str(runs) == "患者: A&B\r\n手足の痙攣です"
    assert runs[-1].text == "攣です" and runs[-1].font.b
    assert cells_digest(edited) != cells_digest(data) == cells_digest(replaced(edited, "痙攣", "経連"))


def test_a_control_character_is_not_written():
    with pytest.raises(AsrfixError, match="control character"):
        replaced(workbook(HEAD), term="痙\x01")


def test_the_digest_covers_names_positions_and_texts():
    same = [workbook(row(SHARED)), workbook(row(HEARD, '<c s="1"/>') + "<row/>")]
    others = [
        workbook(row(RIGHT)),
        workbook(row(HEARD), names=["other"]),
        workbook(row("<c/>", HEARD)),
        workbook("<row/>" + row(HEARD)),
        workbook(row(HEARD, "<c><v>1</v></c>")),
    ]
    assert cells_digest(same[0]) == cells_digest(same[1])
    assert len({cells_digest(data) for data in same + others}) == 1 + len(others)

"""The record of every edit that was applied or suggested, and the way back to the original."""

import csv
import io
import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import regex

from asrfix.errors import AsrfixError
from asrfix.io.files import read_text
from asrfix.text.edits import Edit, Result
from asrfix.text.splices import lines_of
from asrfix.transcripts.parts import Patch, Rendered, Selection, Utterance

FORMAT_VERSION = 1
Record = dict[str, Any]
FIELDS = (
    *("file", "place", "time", "speaker", "start", "end", "heard", "term", "action", "confidence", "reason", "source"),
    *("asrfix", "model", "dictionaries", "format", "undo", "check"),
)
# What a spreadsheet would run. An apostrophe is escaped too, so that reading the report back is exact.
_FORMULA = regex.compile(r"\s*[=+\-@＝＋－＠]|[\t\r']")


def records_of(
    name: str, utterances: Sequence[Utterance], results: Sequence[Result], rendered: Rendered, offset: int
) -> list[Record]:
    """`offset` is where the part starts in the output."""
    records, patches = [], rendered.patches
    check = f"{offset}/{len(rendered.data)}/{zlib.crc32(rendered.data):08x}"
    for utterance, result in zip(utterances, results, strict=True):
        for edit in (edit for edit in result.edits if edit.action != "keep"):
            columns = utterance.columns or range(len(utterance.text) + 1)
            where = {"file": name, "place": utterance.place, "time": utterance.time, "speaker": utterance.speaker}
            span = {"start": columns[edit.start], "end": columns[edit.end - 1] + 1}
            what = {key: getattr(edit, key) for key in ("heard", "term", "action", "confidence", "reason", "source")}
            records.append(where | span | what | {"undo": "", "check": check})
    # JSON repeats its text, so an edit may have several patches. They are shared out in order.
    applied = [record for record in records if record["action"] == "apply"]
    for i, record in enumerate(applied):
        own = patches[i * len(patches) // len(applied) : (i + 1) * len(patches) // len(applied)]
        record["undo"] = " ".join(f"{offset + at}/{new.hex()}/{old.hex()}" for at, new, old in own)
    return records


def is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def report_header(path: Path) -> bytes:
    # Without the BOM, Excel reads a CSV as CP932.
    return _csv_line(FIELDS).encode("utf-8-sig") if is_csv(path) else b""


def report_lines(path: Path, records: Sequence[Record], versions: Mapping[str, str]) -> bytes:
    full = [record | dict(versions) | {"format": FORMAT_VERSION} for record in records]
    rows = [{field: record[field] for field in FIELDS} for record in full]
    lines = (
        _csv_line(list(row.values())) if is_csv(path) else json.dumps(row, ensure_ascii=False) + "\n" for row in rows
    )
    return "".join(lines).encode("utf-8", "backslashreplace")


def inert_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _csv_line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(inert_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def read_report(path: Path) -> list[Record]:
    text = read_text(path).text
    try:
        if is_csv(path):
            rows = csv.DictReader(io.StringIO(text, newline=""))
            records = [{key: cell.removeprefix("'") for key, cell in row.items()} for row in rows]
        else:
            records = [json.loads(line) for line in lines_of(text) if line.strip()]
        is_report = all(set(FIELDS) <= set(record) and int(record["format"]) <= FORMAT_VERSION for record in records)
    except (ValueError, TypeError, AttributeError, csv.Error):
        is_report = False
    if not is_report:
        raise AsrfixError(f"{path} is not a report as this asrfix writes them.")
    return records


def restored(output: bytes, records: Sequence[Record], selection: Selection) -> bytes:
    """The original of a corrected file: byte for byte, or for XLSX cell for cell."""
    applied = [record for record in records if record["action"] == "apply"]
    if applied and not any(record["undo"] for record in applied):
        return _restored_workbook(output, applied, selection)
    for check in {record["check"] for record in applied}:
        match = regex.fullmatch(r"(\d+)/(\d+)/([0-9a-f]+)", check)
        if not match or zlib.crc32(memoryview(output)[int(match[1]) :][: int(match[2])]) != int(match[3], 16):
            raise _mismatch()
    parts, at = [], 0
    for offset, new, old in sorted(patch for record in applied for patch in _patches(record["undo"])):
        parts += [output[at:offset], old]
        at = offset + len(new)
    return b"".join([*parts, output[at:]])


def _patches(undo: str) -> Iterator[Patch]:
    for patch in undo.split():
        if not (match := regex.fullmatch(r"(\d+)/((?:[0-9a-f]{2})*)/((?:[0-9a-f]{2})*)", patch)):
            raise _mismatch()
        yield Patch(int(match[1]), bytes.fromhex(match[2]), bytes.fromhex(match[3]))


def _restored_workbook(output: bytes, applied: Sequence[Record], selection: Selection) -> bytes:
    from asrfix.transcripts.workbook import read_workbook

    part = read_workbook(output, selection)
    by_place: dict[str, list[Record]] = {}
    for record in applied:
        by_place.setdefault(record["place"], []).append(record)
    results = []
    for utterance in part.utterances:
        edits, shift = [], -utterance.columns[0]
        for record in by_place.pop(utterance.place, []):
            start, heard, term = int(record["start"]) + shift, record["heard"], record["term"]
            if not utterance.text.startswith(term, start):
                raise _mismatch()
            edits.append(Edit(start, start + len(term), term, heard, "apply", 1.0, "", ""))
            shift += len(term) - len(heard)
        results.append(Result(utterance.text, tuple(edits)))
    if by_place:
        raise _mismatch()
    return part.render(results).data


def _mismatch() -> AsrfixError:
    return AsrfixError("The report does not match this file. Give the output as asrfix wrote it, with its own report.")

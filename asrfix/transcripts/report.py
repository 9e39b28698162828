"""The record of every edit that was applied or suggested, of every flag, and of every line that an LLM failed on."""

import codecs
import csv
import functools
import hashlib
import io
import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import regex

from asrfix.errors import AsrfixError
from asrfix.io.delimited import delimited_lines, delimiter_of
from asrfix.io.files import read_text
from asrfix.text.splices import lines_of
from asrfix.transcripts.parts import Corrected

FORMAT_VERSION = 2
Record = dict[str, Any]
_EDIT_FIELDS = ("heard", "term", "action", "confidence", "reason", "source")
FIELDS = (
    *("file", "place", "time", "speaker", "start", "end", *_EDIT_FIELDS),
    *("asrfix", "model", "dictionaries", "format", "undo", "check", "original"),
)
_FORMAT_1_FIELDS = FIELDS[:-1]
_UNANSWERED: Record = dict.fromkeys(_EDIT_FIELDS, "") | {"start": 0, "end": 0, "action": "unanswered", "confidence": 0}
UNSEALED = "unfinished".ljust(64, ".")  # holds the place of a SHA-256 until its file ends
# What a spreadsheet would run. An apostrophe is escaped too, so that reading the report back is exact.
_FORMULA = regex.compile(r"\s*[=+\-@＝＋－＠]|[\t\r']")


class Account:
    """The records of one file, part by part, and the digest that proves its original."""

    def __init__(self, name: str, form: str, versions: Mapping[str, str]) -> None:
        self._common = {"file": name, **versions, "format": FORMAT_VERSION, "undo": "", "original": UNSEALED}
        self._workbook: bytes | None = b"" if form == "xlsx" else None
        self._digest, self._offset = hashlib.sha256(), 0

    @functools.cached_property
    def original(self) -> str:
        """Of all the parts that there are."""
        return digest_of(self._workbook, "xlsx") if self._workbook else self._digest.hexdigest()

    def records(self, part: Corrected) -> list[Record]:
        records, (data, original, patches, _), offset = [], part.rendered, self._offset
        self._digest.update(original)
        self._offset += len(data)
        if self._workbook is not None:
            self._workbook = original
        check = f"{offset}/{len(data)}/{zlib.crc32(data):08x}"
        for utterance, result in zip(part.utterances, part.results, strict=True):
            where = {"place": utterance.place, "time": utterance.time, "speaker": utterance.speaker}
            for fault in result.llm_faults:
                records.append(self._common | where | _UNANSWERED | {"reason": fault, "check": check})
            for edit in result.marks:
                columns = utterance.columns or range(len(utterance.text) + 1)
                span = {"start": columns[edit.start], "end": columns[edit.end - 1] + 1}
                what = {name: getattr(edit, name) for name in _EDIT_FIELDS}
                records.append(self._common | where | span | what | {"check": check})
        # JSON repeats its text, so an edit may have several patches. They are shared out in order.
        applied = [record for record in records if record["action"] == "apply"]
        for i, record in enumerate(applied):
            own = patches[i * len(patches) // len(applied) : (i + 1) * len(patches) // len(applied)]
            record["undo"] = " ".join(f"{offset + at}/{new.hex()}/{old.hex()}" for at, new, old in own)
        return records


def digest_of(original: bytes, form: str) -> str:
    """A workbook comes back cell for cell, and not byte for byte."""
    if form != "xlsx":
        return hashlib.sha256(original).hexdigest()
    from asrfix.transcripts.workbook import cells_digest

    return cells_digest(original)


def _is_csv(path: Path) -> bool:
    return path.suffix.lower() == ".csv"


def report_header(path: Path) -> bytes:
    # Without the BOM, Excel reads a CSV as CP932.
    return _csv_line(FIELDS).encode("utf-8-sig") if _is_csv(path) else b""


def report_line(path: Path, record: Record) -> bytes:
    row = {field: record[field] for field in FIELDS}
    line = _csv_line(list(row.values())) if _is_csv(path) else json.dumps(row, ensure_ascii=False) + "\n"
    return line.encode("utf-8", "backslashreplace")


def inert_cell(text: str) -> str:
    return f"'{text}" if _FORMULA.match(text) else text


def _csv_line(cells: Sequence[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(inert_cell(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def starts_as_report(head: bytes) -> bool:
    """Whether the first line names a report's fields, as a CSV header or as JSON keys."""
    line = head.removeprefix(codecs.BOM_UTF8).partition(b"\n")[0].decode("latin-1")
    names = regex.findall(r'"(\w+)":' if line.startswith("{") else r"\w+", line)
    return set(_FORMAT_1_FIELDS) - {"check"} <= set(names)  # a long `undo` may push the rest out of the head


def read_report(path: Path) -> list[Record]:
    """Of any format so far. JSONL and CSV are told apart by content, since a backup has another extension."""
    file = read_text(path)
    try:
        if file.text.lstrip().startswith("{"):
            return [_record(json.loads(line)) for line in lines_of(file.text) if line.strip()]
        names, *rows = [line.cells for line in delimited_lines(file.text, delimiter_of(file.text[:200]))] or [[*FIELDS]]
        if set(_FORMAT_1_FIELDS) <= set(names):
            cells = ((cell.removeprefix("'") for cell in row) for row in rows if any(row))
            return [_record(dict(zip(names, row, strict=True))) for row in cells]
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise AsrfixError(f"{path} is not a whole report: a row is cut off or changed.") from error
    raise AsrfixError(f"{path} is not a report as asrfix writes them.")


def _record(row: Record) -> Record:
    if (version := int(row["format"])) > FORMAT_VERSION:
        raise AsrfixError("A newer asrfix wrote this report. Upgrade asrfix.")
    texts = {field: str(row[field]) for field in (FIELDS if version > 1 else _FORMAT_1_FIELDS)}
    numbers = {"start": int(row["start"]), "end": int(row["end"]), "confidence": float(row["confidence"])}
    return {"original": ""} | texts | numbers | {"format": version}


def by_file(records: Iterable[Record]) -> dict[str, list[Record]]:
    files: dict[str, list[Record]] = {}
    for record in records:
        files.setdefault(record["file"], []).append(record)
    return files

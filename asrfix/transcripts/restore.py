"""The way back from a corrected file to its original."""

import contextlib
import io
import logging
import zlib
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from pathlib import Path

import regex

from asrfix.errors import AsrfixError
from asrfix.text.edits import Edit, Result
from asrfix.text.splices import Splice, spliced
from asrfix.transcripts.formats import EXTENSIONS, read_parts
from asrfix.transcripts.parts import Patch, Selection, Utterance
from asrfix.transcripts.report import UNSEALED, Record, by_file, digest_of

log = logging.getLogger(__name__)

_CHECK = regex.compile(r"(\d+)/(\d+)/([0-9a-f]+)")
_PATCH = regex.compile(r"(\d+)/((?:[0-9a-f]{2})*)/((?:[0-9a-f]{2})*)")


def records_for(corrected: Path, records: Sequence[Record], name: str | None) -> list[Record]:
    """Those of the named input, or else of the one with this file's name, or of the only one."""
    files = by_file(records)
    namesakes = [each for each in files if regex.split(r"[/\\]", each)[-1] == corrected.name]
    chosen = [each for each in files if each == name] if name else namesakes or list(files)
    if not files:
        raise AsrfixError("The report holds no edit. Either nothing was changed, or its rows were lost.")
    if len(chosen) != 1:
        raise AsrfixError(f"The report covers {', '.join(sorted(files)[:5])}. Choose one with --file.")
    return files[chosen[0]]


def restored(output: bytes, records: Sequence[Record], selection: Selection) -> bytes:
    """The original of a corrected file, from its records: byte for byte, or for XLSX cell for cell."""
    seals = {record["original"] for record in records}
    if UNSEALED in seals:
        raise AsrfixError("The report was cut short before this file ended, so the original cannot be proved.")
    applied = [record for record in records if record["action"] == "apply"]
    form = "xlsx" if output.startswith(b"PK\x03\x04") else "txt"
    original = _edits_undone(output, applied, selection) if form == "xlsx" else _patches_undone(output, records)
    if any(record["format"] > 1 for record in records):
        if seals != {digest_of(original, form)}:
            raise _mismatch()
        return original
    # Format 1 has no digest. A lost row shows only where it moved or held a part of another.
    if not _edits_explain(original, output, applied, selection):
        raise _mismatch()
    log.warning("The report is of format 1, which cannot prove that no row was taken out of it.")
    return original


def _patches_undone(output: bytes, records: Sequence[Record]) -> bytes:
    for check in {record["check"] for record in records}:
        match = _CHECK.fullmatch(check)
        if not match or zlib.crc32(memoryview(output)[int(match[1]) :][: int(match[2])]) != int(match[3], 16):
            raise _mismatch()
    parts, at = [], 0
    for offset, new, old in sorted(patch for record in records for patch in _patches(record["undo"])):
        if offset < at or not output.startswith(new, offset):
            raise _mismatch()
        parts += [output[at:offset], old]
        at = offset + len(new)
    return b"".join([*parts, output[at:]])


def _patches(undo: str) -> Iterator[Patch]:
    for patch in undo.split():
        if not (match := _PATCH.fullmatch(patch)):
            raise _mismatch()
        yield Patch(int(match[1]), bytes.fromhex(match[2]), bytes.fromhex(match[3]))


def _edits_undone(workbook: bytes, applied: Sequence[Record], selection: Selection) -> bytes:
    from asrfix.transcripts.workbook import read_workbook

    part = read_workbook(workbook, selection)
    by_place, results = _by_place(applied), []
    for utterance in part.utterances:
        edits, shift = [], -utterance.columns[0]
        for record in by_place.pop(utterance.place, []):
            start, heard, term = record["start"] + shift, record["heard"], record["term"]
            if not utterance.text.startswith(term, start):
                raise _mismatch()
            edits.append(Edit(start, start + len(term), term, heard, "apply", 1.0, "", ""))
            shift += len(term) - len(heard)
        results.append(Result(utterance.text, tuple(edits)))
    if by_place:
        raise _mismatch()
    return part.render(results).data


def _edits_explain(original: bytes, output: bytes, applied: Sequence[Record], selection: Selection) -> bool:
    """Whether the edits, made where they say, give the output's speech. A report does not name its file's format."""
    if any(" whisper:" in record["model"] for record in applied):  # its places are in the sound
        return True
    by_place = _by_place(applied)
    for form in dict.fromkeys(EXTENSIONS.values()):
        with contextlib.suppress(AsrfixError):
            before, after = (_utterances(data, form, selection) for data in (original, output))
            edited = {place: _edited(utterance, by_place.get(place, ())) for place, utterance in before.items()}
            if by_place.keys() <= before.keys() and edited == {place: u.text for place, u in after.items()}:
                return True
    return False


def _utterances(data: bytes, form: str, selection: Selection) -> dict[str, Utterance]:
    parts = read_parts(io.BytesIO(data), "", form, selection)
    return {utterance.place: utterance for part in parts if part for utterance in part.utterances}


def _edited(utterance: Utterance, records: Sequence[Record]) -> str:
    def index(column: int) -> int:
        return bisect_left(utterance.columns, column)

    return spliced(utterance.text, (Splice(index(r["start"]), index(r["end"]), r["term"]) for r in records))


def _by_place(records: Sequence[Record]) -> dict[str, list[Record]]:
    places: dict[str, list[Record]] = {}
    for record in sorted(records, key=lambda record: record["start"]):
        places.setdefault(record["place"], []).append(record)
    return places


def _mismatch() -> AsrfixError:
    return AsrfixError(
        "The report does not match this file, or lacks a row. "
        "Give the output and its report as asrfix wrote them, and the same --column."
    )

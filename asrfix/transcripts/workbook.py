"""Transcripts in XLSX. Only the edited cells are rewritten."""

import functools
import hashlib
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate

from asrfix.io.tables import Row
from asrfix.io.workbook import Sheet, Workbook
from asrfix.io.workbook_edits import Change, with_changes
from asrfix.io.workbook_limits import FILE_LIMITS, Limits
from asrfix.text.edits import Edit, Result, divided
from asrfix.text.splices import Splice, spliced
from asrfix.transcripts.parts import Part, Rendered, Selection, Utterance
from asrfix.transcripts.tables import chosen_notices, speech_columns, table_speech


def read_workbook(data: bytes, selection: Selection, limits: Limits = FILE_LIMITS) -> Part:
    book = Workbook(data, limits)
    found, notices = _speech_cells(book, selection)

    def render(results: Sequence[Result]) -> Rendered:
        changes: dict[Sheet, dict[int, Change]] = defaultdict(dict)
        for (sheet, offset, utterance), result in zip(found, results, strict=True):
            if result.applied:
                changes[sheet][offset] = functools.partial(_edited_runs, result.applied, utterance.columns[0])
        return Rendered(with_changes(data, limits, book.strings, changes) if changes else data, data, (), notices)

    return Part([utterance for _, _, utterance in found], render)


def _speech_cells(book: Workbook, selection: Selection) -> tuple[list[tuple[Sheet, int, Utterance]], list[str]]:
    """Each utterance, with its sheet and its cell's offset there, and any notices. Formulas are not speech."""
    stored = [book.rows(sheet) for sheet in book.sheets]
    columns = speech_columns([[Row(row.line, row.cells) for row in rows] for rows in stored], selection.column)
    found, notices = [], chosen_notices(columns, selection)
    for sheet, rows, column in zip(book.sheets, stored, columns, strict=True):
        if column:
            speech = table_speech(column, selection, f"{sheet.name} row ")
            found += [(sheet, at, s.utterance) for s in speech if (at := rows[s.row].offset_of(s.column))]
        elif rows:
            notices.append(
                f"The sheet {sheet.name} has no column “{selection.column or 'text'}”, and is left as it is."
            )
    return found, notices


def _edited_runs(edits: Sequence[Edit], skip: int, runs: list[str]) -> list[str]:
    """The runs of a cell whose speech starts `skip` characters in. An edit across runs is shared among them."""
    bounds = list(accumulate(map(len, runs), initial=-skip))
    cuts, splices = sorted(set(bounds)), defaultdict(list)
    for edit in edits:
        for start, end, text in divided(edit, cuts[bisect_right(cuts, edit.start) : bisect_left(cuts, edit.end)]):
            run = min(bisect_right(bounds, start), len(runs)) - 1
            splices[run].append(Splice(start - bounds[run], end - bounds[run], text))
    return [spliced(text, splices.get(run, ())) for run, text in enumerate(runs)]


def cells_digest(data: bytes) -> str:
    """A SHA-256 of the sheets' names and of each cell's position and text, however the strings are stored."""
    book, digest = Workbook(data), hashlib.sha256()
    for sheet in book.sheets:
        digest.update(ascii(sheet.name).encode())
        for row in book.rows(sheet):
            for column, text in row.cells.items():
                digest.update(ascii((row.line, column, text)).encode())
    return digest.hexdigest()

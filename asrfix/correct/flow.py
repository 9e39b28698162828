"""Lines passing through a corrector in order, each with its neighbours as context."""

import dataclasses
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import groupby, islice

from asrfix.correct.context import SENTENCES_AFTER, SENTENCES_BEFORE, Setting, settings_of
from asrfix.correct.scan import Scan
from asrfix.errors import AsrfixError
from asrfix.text.edits import Edit, Result, in_order
from asrfix.text.files import MAX_LINE_CHARS
from asrfix.text.pieces import Piece, pieces_of


@dataclass(frozen=True)
class _Line:
    text: str
    pieces: list[Piece]
    scans: list[Scan]
    context: int  # lines with the same number are neighbours


class Flow:
    """Holds only the lines that are waiting and a few before them, so its memory does not grow."""

    def __init__(self, scan: Callable[[str], Scan], judge: Callable[[Sequence[Setting]], list[list[Edit]]]) -> None:
        self._scan, self._judge = scan, judge
        self._waiting: list[_Line] = []
        self._earlier: deque[tuple[int, Scan]] = deque(maxlen=SENTENCES_BEFORE)
        self._context = 0

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, text: str) -> None:
        if len(text) > MAX_LINE_CHARS:
            raise AsrfixError(f"A line has {len(text):,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it.")
        pieces = list(pieces_of(text)) if text.strip() else []
        self._waiting.append(_Line(text, pieces, [self._scan(piece.text) for piece in pieces], self._context))

    def end_context(self) -> None:
        self._context += 1

    def take(self, *, hold_back: bool = False) -> list[Result]:
        """The results of the waiting lines. With `hold_back`, the last ones wait on for the lines that follow."""
        ready, following = len(self._waiting), 0
        while hold_back and ready and following < SENTENCES_AFTER and self._waiting[ready - 1].context == self._context:
            ready -= 1
            following += len(self._waiting[ready].scans)
        scans = [*self._earlier, *((line.context, scan) for line in self._waiting for scan in line.scans)]
        groups = ([scan for _, scan in group] for _, group in groupby(scans, key=lambda pair: pair[0]))
        settings = [setting for group in groups for setting in settings_of(group)][len(self._earlier) :]
        lines, self._waiting = self._waiting[:ready], self._waiting[ready:]
        edits = iter(self._judge(settings[: sum(len(line.scans) for line in lines)]))
        self._earlier.extend((line.context, scan) for line in lines for scan in line.scans)
        return [_result(line, list(islice(edits, len(line.pieces)))) for line in lines]


def _result(line: _Line, edits_of_pieces: list[list[Edit]]) -> Result:
    """The edits, moved from the folded pieces onto the line as it was written."""
    edits = []
    for piece, own in zip(line.pieces, edits_of_pieces, strict=True):
        for edit in own:
            start, end = piece.origins[edit.start], piece.origins[edit.end]
            if start is not None and end is not None and line.text[start:end] != edit.term:
                edits.append(dataclasses.replace(edit, start=start, end=end, heard=line.text[start:end]))
    return Result(line.text, in_order(edits))

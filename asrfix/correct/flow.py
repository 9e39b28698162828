"""Lines passing through a corrector in order, each with its neighbours as context."""

import dataclasses
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import islice

from asrfix.correct.context import SENTENCES_AFTER, SENTENCES_BEFORE, Setting, settings_of
from asrfix.correct.scan import Scan
from asrfix.errors import AsrfixError
from asrfix.io.files import MAX_LINE_CHARS
from asrfix.text.edits import Edit, Result, in_order
from asrfix.text.pieces import Piece, pieces_of

LINES_PER_BATCH = 64
_LOOKAHEAD_LINES = 16  # how far on a line's following neighbours may lie, where calls are interleaved
_CONTEXTS_KEPT = 200

Scanner = Callable[[str], Scan]
Judge = Callable[[Sequence[Setting]], list[list[Edit]]]


@dataclass(frozen=True)
class _Line:
    text: str
    pieces: list[Piece]
    scans: list[Scan]
    context: Hashable


class Flow:
    """Holds only the lines that are waiting and a few before them, so its memory does not grow."""

    def __init__(self, scan: Scanner, judge: Judge) -> None:
        self._scan, self._judge = scan, judge
        self._waiting: list[_Line] = []
        self._earlier: OrderedDict[Hashable, list[Scan]] = OrderedDict()

    def continued(self, scan: Scanner, judge: Judge) -> "Flow":
        """A flow that shares this one's earlier lines, and treats its own lines otherwise."""
        other = Flow(scan, judge)
        other._earlier = self._earlier
        return other

    def add(self, text: str, context: Hashable) -> None:
        """Lines with the same context are neighbours. With None, a line has none."""
        if len(text) > MAX_LINE_CHARS:
            raise AsrfixError(f"A line has {len(text):,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it.")
        pieces = list(pieces_of(text)) if text.strip() else []
        scans = {text: self._scan(text) for text in {piece.text for piece in pieces}}  # a loop repeats its pieces
        self._waiting.append(_Line(text, pieces, [dataclasses.replace(scans[piece.text]) for piece in pieces], context))

    def take_batch(self) -> list[Result]:
        """Nothing until a batch has gathered. Then the results of the lines whose neighbours have all come."""
        ready = len(self._waiting) - _LOOKAHEAD_LINES
        return self._take(ready) if ready >= LINES_PER_BATCH else []

    def take_all(self) -> list[Result]:
        return self._take(len(self._waiting))

    def _take(self, count: int) -> list[Result]:
        settings = [setting for at in range(count) for setting in self._settings(at)]
        lines, self._waiting = self._waiting[:count], self._waiting[count:]
        edits = iter(self._judge(settings))
        return [_result(line, list(islice(edits, len(line.pieces)))) for line in lines]

    def _settings(self, at: int) -> list[Setting]:
        line = self._waiting[at]
        if line.context is None:
            return settings_of(line.scans)
        earlier = self._earlier.pop(line.context, [])
        self._earlier[line.context] = [*earlier, *line.scans][-SENTENCES_BEFORE:]
        if len(self._earlier) > _CONTEXTS_KEPT:
            self._earlier.popitem(last=False)
        following = (
            other for other in self._waiting[at + 1 : at + 1 + _LOOKAHEAD_LINES] if other.context == line.context
        )
        later = list(islice((scan for other in following for scan in other.scans), SENTENCES_AFTER))
        return settings_of([*earlier, *line.scans, *later])[len(earlier) : len(earlier) + len(line.scans)]


def _result(line: _Line, edits_of_pieces: list[list[Edit]]) -> Result:
    """The edits, moved from the folded pieces onto the line as it was written."""
    edits = []
    for piece, own in zip(line.pieces, edits_of_pieces, strict=True):
        for edit in own:
            start, end = piece.origins[edit.start], piece.origins[edit.end]
            if start is not None and end is not None and line.text[start:end] != edit.term:
                edits.append(dataclasses.replace(edit, start=start, end=end, heard=line.text[start:end]))
    return Result(line.text, in_order(edits))

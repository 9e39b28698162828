"""Ranges of a text: its lines, and changes to it."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

_LINE = regex.compile(r"([^\r\n]*)(?:\r\n|\r|\n)|([^\r\n]+)")


class Splice(NamedTuple):
    """New text for the half-open range [start, end) of code points."""

    start: int
    end: int
    text: str


def spliced(text: str, splices: Iterable[Splice]) -> str:
    """The text with the splices made. They must not overlap."""
    parts, at = [], 0
    for start, end, new in sorted(splices):
        parts += [text[at:start], new]
        at = end
    return "".join([*parts, text[at:]])


def shares(old: str, new: str, cuts: Sequence[int]) -> list[str]:
    """The new text, cut to match the old one's cuts: exactly where they agree, and in proportion between."""
    blocks = Levenshtein.editops(old, new).as_matching_blocks() if cuts else []
    anchors = [(0, 0), *((b.a + step, b.b + step) for b in blocks for step in (0, b.size)), (len(old), len(new))]
    in_old = [at for at, _ in anchors]

    def in_new(cut: int) -> int:
        at = min(bisect_right(in_old, cut), len(anchors) - 1)
        (old_start, new_start), (old_end, new_end) = anchors[at - 1 : at + 1]
        share = math.ceil((cut - old_start) * (new_end - new_start) / max(1, old_end - old_start))
        return new_start + min(share, max(0, new_end - new_start - 1)) if cut < len(old) else len(new)

    return [new[start:end] for start, end in pairwise([0, *map(in_new, cuts), len(new)])]


def line_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each line lies, without its ending. Only CR and LF end a line."""
    return (match.span(match.lastindex or 0) for match in _LINE.finditer(text))


def lines_of(text: str) -> list[str]:
    return [text[start:end] for start, end in line_spans(text)]


def count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")

"""Ranges of a text: its lines, and changes to it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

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


def line_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each line lies, without its ending. Only CR and LF end a line."""
    return (match.span(match.lastindex or 0) for match in _LINE.finditer(text))


def lines_of(text: str) -> list[str]:
    return [text[start:end] for start, end in line_spans(text)]

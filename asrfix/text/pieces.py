"""Text cut into pieces of bounded length and folded for matching, with the way back to the original."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from asrfix.text.kana import fold

MAX_PIECE_CHARS = 160
# Where to cut, best first: after a sentence, after a pause, or where kana gives way to kanji.
_CUTS = [
    regex.compile(pattern, regex.REVERSE)
    for pattern in (r"[。？！?!]", r"[、,\s]", r"[ぁ-ゖ](?=[\p{Han}ァ-ヺ])", r"(?s).(?![\p{M}ﾞﾟ])")
]
_CHARACTER = regex.compile(r".[\p{M}ﾞﾟ]*", regex.DOTALL)
_VARIATION = regex.compile(r"\p{Variation_Selector}")
_UNPRINTABLE = regex.compile(r"[\x00\p{Cs}]")


@dataclass(frozen=True)
class Piece:
    text: str  # folded
    origins: list[int | None]  # for each position, where it lies in the line; None inside one character (㈱)


def pieces_of(line: str) -> Iterator[Piece]:
    """At least one piece, even of an empty line."""
    start = 0
    while len(line) - start > MAX_PIECE_CHARS:
        window = (start + MAX_PIECE_CHARS // 4, start + MAX_PIECE_CHARS)
        end = next((cut.end() for pattern in _CUTS if (cut := pattern.search(line, *window))), window[1])
        yield _folded(line, start, end)
        start = end
    yield _folded(line, start, len(line))


def _folded(line: str, start: int, end: int) -> Piece:
    parts: list[str] = []
    origins: list[int | None] = []
    for character in _CHARACTER.finditer(line, start, end):
        parts.append(_UNPRINTABLE.sub(" ", fold(_VARIATION.sub("", character[0]))) or " ")
        origins += [character.start(), *[None] * (len(parts[-1]) - 1)]
    return Piece("".join(parts), [*origins, end])

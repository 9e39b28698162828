"""Japanese with a space between its words or its characters, as WhisperX, Azure and others write it."""

from collections.abc import Iterable
from itertools import accumulate

import regex

from asrfix.text.splices import shares

_JAPANESE = r"[\p{Han}\p{Hiragana}\p{Katakana}ーｰ〆、。]"
_GAP = regex.compile(rf"(?<={_JAPANESE})[ \u3000]++(?=\S)|(?<=\S)[ \u3000]++(?={_JAPANESE})")
_SPACES = regex.compile(r"[ \u3000]+")
_PARTICLES = frozenset(["の", "が", "を", "に", "は", "と", "も", "へ"])
_MOST_CHARS_PER_GAP = 6  # a longer stretch is a clause, and its space a pause


def is_spaced(text: str) -> bool:
    if not (gaps := len(_GAP.findall(text))):
        return False
    words = text.split()
    return sum(map(len, words)) <= _MOST_CHARS_PER_GAP * gaps or not _PARTICLES.isdisjoint(words[1:-1])


class Spacing:
    """How one line is spaced."""

    def __init__(self, text: str) -> None:
        self.text, self.is_spaced = text, is_spaced(text)
        words = text.split() if self.is_spaced else []
        japanese = [word for word in words if regex.search(_JAPANESE, word)]
        self._by_character = len(words) > 2 and all(len(word.rstrip("、。？！?!")) <= 1 for word in japanese)
        self._gap = _SPACES if self._by_character and max(map(len, words)) == 1 else _GAP

    def places(self, phrases: Iterable[tuple[int, int]] = ()) -> list[int]:
        """Of the characters that ordinary writing would have. The spaces inside the `phrases` belong to those."""
        gaps = {at for gap in self._gap.finditer(self.text) for at in range(*gap.span())}
        gaps.difference_update(at for start, end in phrases for at in range(start, end))
        return [at for at in range(len(self.text)) if at not in gaps]

    def closed_up(self, term: str) -> str:
        return self._gap.sub("", term) if self.is_spaced else term

    def spread(self, heard: str, term: str) -> str:
        """The term, spaced as this line would have it in place of `heard`."""
        if not self.is_spaced or not (space := _SPACES.search(heard) or _SPACES.search(self.text)):
            return term
        if self._by_character:
            return space[0].join(regex.findall(r"(?!\s)\X", term))
        if _SPACES.search(term) or not heard.strip():
            return term
        words = heard.split()
        cuts = list(accumulate(map(len, words)))[:-1]
        return space[0].join(filter(None, shares("".join(words), term, cuts)))

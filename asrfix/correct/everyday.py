"""Everyday words as rivals. 路骨 sounds like 肋骨, but it is more likely a mistake for 露骨."""

import functools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from asrfix.correct.costs import learnt_costs
from asrfix.correct.soundindex import SoundIndex
from asrfix.text.readings import Arc
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import commonest_words, zipf
from asrfix.text.words import split_words

_WORDS = 30_000
_MOST_COST = 0.7
ZIPF_PER_COST = 3.0
_CONTENT_WORD = regex.compile(r"\p{Han}[\p{Han}ぁ-ゖ]+|[ァ-ヺー]{3,}")


class EverydayWords:
    def __init__(self) -> None:
        words = [word for word in commonest_words(_WORDS) if _CONTENT_WORD.fullmatch(word)]
        homophones = defaultdict(list)
        for word in split_words("、".join(words)):
            if len(word.text) > 1 and word.reading and zipf(word.text):
                homophones[sounds(word.reading)].append((zipf(word.text), word.text))
        self._homophones = [sorted(set(group), reverse=True)[:3] for group in homophones.values()]
        self._index = SoundIndex(list(homophones), learnt_costs(), most_cost=_MOST_COST)

    def rivals(
        self, text: str, arcs: Sequence[Arc], is_edge: NDArray[np.bool_]
    ) -> dict[tuple[int, int], list[tuple[float, str]]]:
        """For each span, the other words that it sounds like, each with its frequency less its distance."""
        found: dict[tuple[int, int], list[tuple[float, str]]] = defaultdict(list)
        for start, end, key, cost in zip(
            *(column.tolist() for column in self._index.search(arcs, is_edge)), strict=True
        ):
            heard = text[start:end]
            found[start, end] += [
                (z - ZIPF_PER_COST * cost, word) for z, word in self._homophones[key] if word != heard
            ]
        return found


@functools.cache
def everyday_words() -> EverydayWords:
    return EverydayWords()

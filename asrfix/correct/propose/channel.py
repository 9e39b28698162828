"""The channel model: what it costs for one phoneme to be heard as another, learnt from mined errors."""

import functools
import json
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from asrfix.dictionary.entries import Entry
from asrfix.text.readings import nearest_sounds
from asrfix.text.sounds import PHONEMES, VOWELS, sounds

COUNTS_FILE = Path(__file__).parents[1] / "data/confusions.json"
NOTHING = "-"  # the phoneme before a term, and the other side of a lost or an added one
SYMBOLS = PHONEMES + NOTHING
NATS_PER_UNIT = 6.0  # so that a confusion of unrelated phonemes costs about 1
# Mining hears few voices. The prior keeps room for the confusions of all the others.
_PRIOR_SHARE = 0.35
_CONTEXT_SMOOTHING = 200
_ALIKE = "kg sz SJ td CJ Tz hb bp hp bv hf fp sS zJ CS CT Ts tC tk dr nm nr dz bm gr gd gn Nn Nm kh hS yJ wb wr"
_ALIKE += " ie ou iu ao ae Nu yi"


class Costs(NamedTuple):
    """Indexed by the term's previous phoneme first, since length and assimilation depend on it."""

    replace: NDArray[np.float32]  # [previous, said, heard]
    lose: NDArray[np.float32]  # [previous, said]
    add: NDArray[np.float32]  # [previous, heard]


def count_confusions(entries: Iterable[Entry]) -> Counter[str]:
    """Counts keyed by three symbols: the previous phoneme, the one said and the one heard."""
    counts: Counter[str] = Counter()
    for entry in entries:
        if entry.heard == entry.term:
            continue
        said = sounds(entry.reading)
        heard, padded = nearest_sounds(entry.heard, said), NOTHING + said
        for op in Levenshtein.opcodes(said, heard):
            tag, i, j = op.tag, op.src_start, op.dest_start
            for step in range(max(op.src_end - i, op.dest_end - j)):
                # Of a doubled vowel it is the second that is lost or added, wherever the alignment put it.
                if tag == "insert":
                    added = heard[j + step]
                    counts[(added if said[i : i + 1] == added else padded[i]) + NOTHING + added] += 1
                elif tag == "delete":
                    lost = said[i + step]
                    doubled = said[i + step + 1 : i + step + 2] == lost
                    counts[(lost if doubled else padded[i + step]) + lost + NOTHING] += 1
                else:
                    counts[padded[i + step] + said[i + step] + heard[j + step]] += 1
    return counts


def _prior() -> NDArray[np.float64]:
    """The chance of each confusion beside that of hearing right, from phonetics alone."""
    at, nothing = SYMBOLS.index, len(PHONEMES)
    is_vowel = np.array([symbol in VOWELS for symbol in SYMBOLS])
    odds = np.where(is_vowel[:, None] == is_vowel[None, :], 0.004, 0.0002)
    odds[:, nothing], odds[nothing, :] = 0.008, 0.002
    for a, b in map(list, _ALIKE.split()):
        odds[at(a), at(b)] = odds[at(b), at(a)] = 0.03
    for weak in "NQyhwr":
        odds[at(weak), nothing], odds[nothing, at(weak)] = 0.05, 0.01
    in_context = np.repeat(odds[None], len(SYMBOLS), axis=0)
    for vowel in map(at, VOWELS):
        in_context[vowel, vowel, nothing], in_context[vowel, nothing, vowel] = 0.15, 0.06
    return in_context


def costs_from(counts: Mapping[str, int]) -> Costs:
    size, nothing = len(SYMBOLS), len(PHONEMES)
    seen = np.zeros((size, size, size))
    for key, count in counts.items():
        seen[tuple(map(SYMBOLS.index, key))] = count
    # The right outcome between two phonemes is that nothing is added.
    seen[:, nothing, nothing] = seen[:, :nothing].sum(axis=(1, 2))
    right = np.einsum("paa->pa", seen)[:, :, None]
    anywhere = seen.sum(axis=0) / (right.sum(axis=0) + 1)
    learnt = (seen + _CONTEXT_SMOOTHING * anywhere) / (right + _CONTEXT_SMOOTHING)
    odds = _PRIOR_SHARE * _prior() + (1 - _PRIOR_SHARE) * learnt if counts else _prior()
    cost = (-np.log(odds) / NATS_PER_UNIT).clip(0.1).astype(np.float32)
    cost[:, range(size), range(size)] = 0
    # A long vowel that spans two characters reaches the search as ou or ei.
    for vowel, spelling in (("o", "u"), ("e", "i")):
        cost[SYMBOLS.index(vowel), SYMBOLS.index(vowel), SYMBOLS.index(spelling)] = 0
    return Costs(cost, cost[:, :, nothing].copy(), cost[:, nothing, :].copy())


@functools.cache
def learnt_costs() -> Costs:
    return costs_with({})


def costs_with(own: Mapping[str, int]) -> Costs:
    """With the confusions of a site's own recogniser."""
    return costs_from(Counter(json.loads(COUNTS_FILE.read_bytes())) + Counter(own))

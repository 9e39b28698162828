"""How the recogniser spells its mistakes: which character it writes for which, as 副 for 腹."""

from collections.abc import Iterable

import numba
import numpy as np
from rapidfuzz.distance import Levenshtein

from asrfix.correct.propose.sound_index import Floats, Ints
from asrfix.models import ngram

_SLOTS = 1 << 21  # pairs are few, so hardly any share one


@numba.njit(cache=True, nogil=True, inline="always")
def _slot(said: int, heard: int) -> int:
    return (said * 40_503 + heard * 2_654_435_761) % _SLOTS


def substitution_counts(pairs: Iterable[tuple[str, str]]) -> np.ndarray:
    """From pairs of heard and right text. Each count stops at 255."""
    counts = np.zeros(_SLOTS, np.uint8)
    for heard, said in ((ngram.encode(a).tolist(), ngram.encode(b).tolist()) for a, b in pairs):
        heard, said = ([code for code in codes if code != ngram.SILENT] for codes in (heard, said))
        for step in Levenshtein.opcodes(said, heard):
            was, now = said[step.src_start : step.src_end], heard[step.dest_start : step.dest_end]
            for slot in map(_slot, was, now) if step.tag == "replace" else ():
                counts[slot] = min(254, counts[slot]) + 1
    return counts


@numba.njit(cache=True, nogil=True)
def substitutions_seen(counts: np.ndarray, text: ngram.Codes, removed: Ints, codes: ngram.Codes, added: Ints) -> Floats:
    """For each edit, the least and the mean over its new characters of the log of how often each was misheard as
    one that it replaces. `removed` and `added` hold the edits' ranges in `text` and in `codes`."""
    seen = np.zeros((2, removed.shape[1]), np.float32)
    for i in range(removed.shape[1]):
        least, total = 9.0, 0.0
        for new in range(added[0, i], added[1, i]):
            most = 0
            for old in range(removed[0, i], removed[1, i]):
                most = max(most, 20 if text[old] == codes[new] else counts[_slot(codes[new], text[old])])
            least, total = min(least, np.log1p(most)), total + np.log1p(most)
        if added[1, i] > added[0, i]:
            seen[0, i], seen[1, i] = least, total / (added[1, i] - added[0, i])
    return seen

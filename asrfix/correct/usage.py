"""How clinical and everyday Japanese is written: a character n-gram model.

A general language model barely knows 腫瘤 or 主訴. This one does, and costs microseconds a candidate.
"""

from collections.abc import Iterable, Sequence

import numba
import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint32]

ORDER = 5
_UNSEEN_CHARACTER = 1 / 20_000
_DISCOUNT = 0.8
_PAUSES = str.maketrans(dict.fromkeys("、。,?! ", "\n") | dict.fromkeys("123456789", "0"))
_COUNT, _FOLLOWERS = 0, 1


def codes(text: str) -> Codes:
    """Code points, with all pauses alike and all digits alike."""
    return np.frombuffer(text.translate(_PAUSES).encode("utf-32-le", "replace"), np.uint32).copy()


class Usage:
    def __init__(self, sentences: Iterable[str]) -> None:
        text = codes("\n" + "\n".join(sentences) + "\n")
        slots = 1 << max(10, (len(text) * ORDER).bit_length() - 1)
        # An open-addressing table from the hash of each n-gram to its count and its distinct followers.
        while True:
            self._keys, self._counts = np.zeros(slots, np.uint64), np.zeros((slots, 2), np.int32)
            if _count(text, self._keys, self._counts):
                break
            slots *= 2

    def counts(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """How often each text occurs. For a long one, how often its rarest n-gram does."""
        return _occurrences(self._keys, self._counts, *_packed(texts))

    def in_place(
        self, text: str, starts: NDArray[np.int32], ends: NDArray[np.int32], fillers: Sequence[str]
    ) -> NDArray[np.float32]:
        """For each filler put in its span: its log-probability alone, after what precedes, and that of what follows."""
        return _in_place(self._keys, self._counts, codes(f"\n{text}\n"), starts + 1, ends + 1, *_packed(fillers))


def _packed(texts: Sequence[str]) -> tuple[Codes, NDArray[np.int64]]:
    return codes("".join(texts)), np.cumsum([0, *map(len, texts)])


@numba.njit(cache=True, nogil=True, inline="always")
def _extended(key: np.uint64, code: np.uint32) -> np.uint64:
    """The hash of an n-gram with one more character at its left."""
    mixed = (key ^ np.uint64(code)) * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ (mixed >> np.uint64(29))) | np.uint64(1 << 63)


@numba.njit(cache=True, nogil=True, inline="always")
def _slot(keys: NDArray[np.uint64], key: np.uint64) -> int:
    at = np.int64(key & np.uint64(len(keys) - 1))
    while keys[at] and keys[at] != key:
        at = (at + 1) & (len(keys) - 1)
    return at  # type: ignore[return-value]


_EMPTY = np.uint64(0x8000000000000001)  # the hash of no characters


@numba.njit(cache=True, nogil=True)
def _count(text: Codes, keys: NDArray[np.uint64], counts: NDArray[np.int32]) -> bool:
    """False if the table is too small."""
    root, used = _slot(keys, _EMPTY), 0
    keys[root], counts[root, _COUNT] = _EMPTY, len(text)
    for at in range(len(text)):
        gram = history = _EMPTY
        for back in range(min(ORDER, at + 1)):
            gram = _extended(gram, text[at - back])
            if back:
                history = _extended(history, text[at - back])
            slot = _slot(keys, gram)
            if not keys[slot]:
                keys[slot] = gram
                counts[_slot(keys, history), _FOLLOWERS] += 1
                used += 1
            counts[slot, _COUNT] += 1
        if used > 0.8 * len(keys):
            return False
    return True


@numba.njit(cache=True, nogil=True)
def _log_probability(keys: NDArray[np.uint64], counts: NDArray[np.int32], text: Codes, start: int, end: int) -> float:
    """Of text[start:end] after what precedes it, with interpolated absolute discounting."""
    total = 0.0
    for at in range(start, end):
        chance, gram, history = _UNSEEN_CHARACTER, _EMPTY, _EMPTY
        for back in range(min(ORDER, at + 1)):
            gram = _extended(gram, text[at - back])
            if back:
                history = _extended(history, text[at - back])
            slot = _slot(keys, history)
            seen, followers = counts[slot, _COUNT], counts[slot, _FOLLOWERS]
            if not followers:
                break
            own = max(0.0, counts[_slot(keys, gram), _COUNT] - _DISCOUNT)
            chance = (own + _DISCOUNT * followers * chance) / seen
        total += np.log(chance)
    return total


@numba.njit(cache=True, nogil=True)
def _occurrences(
    keys: NDArray[np.uint64], counts: NDArray[np.int32], texts: Codes, offsets: NDArray[np.int64]
) -> NDArray[np.float32]:
    least = np.full(len(offsets) - 1, np.inf, np.float32)
    for i in range(len(least)):
        length = min(ORDER, offsets[i + 1] - offsets[i])
        for last in range(offsets[i] + length - 1, offsets[i + 1]):
            gram = _EMPTY
            for back in range(length):
                gram = _extended(gram, texts[last - back])
            least[i] = min(least[i], counts[_slot(keys, gram), _COUNT])
    return least


@numba.njit(cache=True, nogil=True)
def _in_place(
    keys: NDArray[np.uint64],
    counts: NDArray[np.int32],
    text: Codes,
    starts: NDArray[np.int32],
    ends: NDArray[np.int32],
    fillers: Codes,
    offsets: NDArray[np.int64],
) -> NDArray[np.float32]:
    scores = np.empty((len(starts), 3), np.float32)
    for i in range(len(starts)):
        filler = fillers[offsets[i] : offsets[i + 1]]
        left = text[max(0, starts[i] - ORDER + 1) : starts[i]]
        filled = np.concatenate((left, filler, text[ends[i] : ends[i] + ORDER - 2]))
        after = len(left) + len(filler)
        scores[i, 0] = _log_probability(keys, counts, filler, 0, len(filler))
        scores[i, 1] = _log_probability(keys, counts, filled, len(left), after)
        scores[i, 2] = _log_probability(keys, counts, filled, after, len(filled))
    return scores

"""A character n-gram model with modified Kneser-Ney smoothing, as arrays that compiled code can walk.

A general language model barely knows 腫瘤 or 主訴. This one does, and costs nanoseconds a character.
"""

import functools
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

Codes = NDArray[np.uint16]

ORDER = 5
ROOT = 0  # the state with no history
SILENT, _BREAK = 0, 1
_CODES = 1 << 16
_UNSEEN_LOGPROB = -14.0


class NgramModel(NamedTuple):
    """A trie with a node for each n-gram, in which the children of one node lie together, ordered by code."""

    unigram: NDArray[np.int32]  # the node of each code, or ROOT
    first_child: NDArray[np.int32]
    code: Codes
    logprob: NDArray[np.float32]
    backoff: NDArray[np.float32]
    suffix: NDArray[np.int32]  # the n-gram without its first character


@functools.cache
def _code_table() -> Codes:
    table = np.arange(_CODES, dtype=np.uint16)
    table[[unicodedata.category(chr(code))[0] in "PSZC" for code in range(_CODES)]] = SILENT
    table[ord("0") : ord("9") + 1], table[-1] = ord("0"), _CODES - 1
    return table


def encode(text: str) -> Codes:
    """A code for each character. All digits are alike, and punctuation is silent, as recognisers place it freely."""
    points = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    return _code_table()[np.minimum(points, _CODES - 1)]


def estimate(texts: Iterable[str]) -> NgramModel:
    """No n-gram runs from one text into the next."""
    text = np.concatenate([part for each in texts for part in ([_BREAK], encode(each))]).astype(np.int64)
    text = text[text != SILENT]
    parents, codes, suffixes, counts, offsets = [np.array([-1])], [np.array([0])], [np.array([ROOT])], [], [0, 1]
    ending_at = np.full(len(text), ROOT)
    for _ in range(ORDER):
        keys, first, which, count = np.unique(np.roll(ending_at, 1) * _CODES + text, True, True, True)
        parents.append(keys // _CODES), codes.append(keys % _CODES), suffixes.append(ending_at[first])  # type: ignore[func-returns-value]
        counts.append(count)
        ending_at = offsets[-1] + which
        offsets.append(offsets[-1] + len(keys))
    parent, code, suffix = map(np.concatenate, (parents, codes, suffixes))
    # Below the top order, what counts is how many different characters came before.
    weight = np.bincount(suffix, minlength=len(code))
    weight[offsets[-2] :], weight[code == _BREAK] = counts[-1], 0
    probability, left_over = np.full(len(code), np.exp(_UNSEEN_LOGPROB + 4)), np.ones(len(code))
    for level in map(slice, offsets[1:], offsets[2:]):
        discount = _discounts(weight[level])[np.minimum(weight[level], 3)]
        total, freed = (np.bincount(parent[level], values, len(code)) for values in (weight[level], discount))
        left_over[total > 0] = freed[total > 0] / total[total > 0]
        own = (weight[level] - discount) / np.maximum(1, total[parent[level]])
        probability[level] = own + left_over[parent[level]] * probability[suffix[level]]
    unigram = np.full(_CODES, ROOT, np.int32)
    unigram[codes[1]] = np.arange(offsets[1], offsets[2])
    return NgramModel(
        unigram,
        np.searchsorted(parent, np.arange(len(code) + 1)).astype(np.int32),
        code.astype(np.uint16),
        np.log(probability).astype(np.float32),
        np.log(left_over).astype(np.float32),
        suffix.astype(np.int32),
    )


def _discounts(counts: NDArray[np.int64]) -> NDArray[np.float64]:
    """For counts of 0, 1, 2 and more, by Chen and Goodman's estimate."""
    n1, n2, n3, n4 = np.bincount(np.minimum(counts, 5), minlength=5)[1:5] + 1
    y = n1 / (n1 + 2 * n2)
    return np.array([0, y, np.clip(2 - 3 * y * n3 / n2, 0.1, 1.9), np.clip(3 - 4 * y * n4 / n3, 0.1, 2.9)])


@numba.njit(cache=True, nogil=True, inline="always")
def step(model: NgramModel, state: int, code: int) -> tuple[float, int]:
    """The log-probability of one more character, and the state after it."""
    if code == SILENT:
        return 0.0, state
    total, node = 0.0, ROOT
    while state != ROOT:
        low, end = model.first_child[state], model.first_child[state + 1]
        high = end
        while low < high:
            middle = (low + high) >> 1
            if model.code[middle] < code:
                low = middle + 1
            else:
                high = middle
        if low < end and model.code[low] == code:
            node = low
            break
        total, state = total + model.backoff[state], model.suffix[state]
    if node == ROOT:
        node = model.unigram[code]
        if node == ROOT:
            return total + _UNSEEN_LOGPROB, ROOT
    is_leaf = model.first_child[node] == model.first_child[node + 1]
    return total + model.logprob[node], model.suffix[node] if is_leaf else node

"""A site's phrasing: the character n-grams that several of its records share, laid over the shipped model."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from asrfix.models import ngram
from asrfix.models.ngram import ORDER, ROOT, SILENT, Codes, NgramModel
from asrfix.models.phrases import Phrases

BREAK = "\uffff"  # no n-gram runs across it
_CODES = 1 << 16
# The records have at most this say, since speech is not written as they are.
_SHARE = 0.5
_DISCOUNT = 0.5
_PRIOR_COUNTS = (math.inf, 60.0, 10.0, 4.0, 2.0)  # that the shipped model is worth, after 0, 1, 2… characters
_STATE_BITS = 32


class Mixture(NamedTuple):
    shipped: NgramModel
    own: NgramModel  # its probabilities add up to less than 1
    shipped_share: NDArray[np.float32]  # the rest, at each of its states. Empty where there are no records.


def _levels(phrases: Phrases) -> list[slice]:
    levels = [slice(0, 1)]
    for _ in range(ORDER):
        levels.append(slice(levels[-1].stop, int(np.searchsorted(phrases.parent, levels[-1].stop))))
    return levels[1:]


def with_records(phrases: Phrases, records: Sequence[str], least_records: int) -> Phrases:
    """With the n-grams that it has, or that enough of these records have."""
    text = ngram.encode("".join(f"{record}{BREAK}" for record in records))
    owner = np.repeat(np.arange(len(records), dtype=np.int32), [len(record) + 1 for record in records])
    text, owner = text[text != SILENT], owner[text != SILENT]
    # Each place where an n-gram that is kept ends, and its node.
    ends, nodes = np.arange(-1, len(text) - 1, dtype=np.int32), np.zeros(len(text), np.int64)
    columns, moved, size = [Phrases()], np.zeros(len(phrases.code), np.int64), 1
    for level in _levels(phrases):
        goes_on = text[ends + 1] != ord(BREAK)
        ends = ends[goes_on] + 1
        keys, earlier = (
            nodes[goes_on] * _CODES + text[ends],
            moved[phrases.parent[level]] * _CODES + phrases.code[level],
        )
        order = np.argsort(keys, kind="stable")
        keys, ends = keys[order], ends[order]
        is_first = np.diff(keys, prepend=-1) != 0
        in_records = np.bincount(np.cumsum(is_first) - 1, is_first | (np.diff(owner[ends], prepend=-1) != 0))
        kept = np.union1d(keys[is_first][in_records >= least_records], earlier)
        nodes = np.searchsorted(kept, keys)
        is_kept = np.append(kept, -1)[nodes] == keys
        uses = np.bincount(nodes[is_kept], minlength=len(kept))
        moved[level] = size + np.searchsorted(kept, earlier)
        uses[moved[level] - size] += phrases.uses[level]
        columns.append(Phrases((kept // _CODES).astype(np.int32), kept.astype(np.uint16), uses.astype(np.int32)))
        ends, nodes, size = ends[is_kept], size + nodes[is_kept], size + len(kept)
    return Phrases(*map(np.concatenate, zip(*columns, strict=True)))


def mixture(shipped: NgramModel, phrases: Phrases) -> Mixture:
    """Where the records have nothing to say, the shipped model's probability stands as it is."""
    parent, code, uses = phrases
    keys, size = parent.astype(np.int64) * _CODES + code, len(code)
    suffix, mass, left, all_left = np.zeros(size, np.int64), np.zeros(size), np.ones(size), np.ones(size)
    levels = _levels(phrases)
    for before, level, prior in zip(levels, levels[1:], _PRIOR_COUNTS[1:], strict=False):
        suffix[level] = np.searchsorted(keys, suffix[parent[level]] * _CODES + code[level])
        own = (uses[level] - _DISCOUNT) / (uses[parent[level]] + prior)
        left[before] = 1 - np.bincount(parent[level] - before.start, own, before.stop - before.start)
        all_left[before] = left[before] * all_left[suffix[before]]
        mass[level] = own + left[parent[level]] * mass[suffix[level]]
    unigram = np.zeros(_CODES, np.int32)
    unigram[code[levels[0]]] = np.arange(levels[0].start, levels[0].stop)
    first_child = np.searchsorted(parent, np.arange(size + 1)).astype(np.int32)
    logprob, backoff = (np.log(np.maximum(each, 1e-30)).astype(np.float32) for each in (_SHARE * mass, left))
    shares = np.log(1 - _SHARE * (1 - all_left)).astype(np.float32)
    own_model = NgramModel(unigram, first_child, code, logprob, backoff, suffix.astype(np.int32))
    return Mixture(shipped, own_model, shares if size > 1 else shares[:0])


@numba.njit(cache=True, nogil=True, inline="always")
def step(model: Mixture, state: int, code: int) -> tuple[float, Any]:
    """The log-probability of one more character, and the state after it, which holds the states of both models."""
    logprob, after = ngram.step(model.shipped, state & ((1 << _STATE_BITS) - 1), code)
    if not len(model.shipped_share):
        return logprob, np.int64(after)
    if code == SILENT:
        return 0.0, state
    logprob += model.shipped_share[state >> _STATE_BITS]
    if model.own.unigram[code] == ROOT:
        return logprob, np.int64(after)
    own, own_after = ngram.step(model.own, state >> _STATE_BITS, code)
    return np.logaddexp(logprob, own) if own > logprob - 10 else logprob, np.int64(own_after) << _STATE_BITS | after


@numba.njit(cache=True, nogil=True)
def _logprobs(model: Mixture, codes: Codes) -> NDArray[np.float32]:
    logprobs, state = np.empty(len(codes), np.float32), np.int64(ROOT)
    for at in range(len(codes)):
        logprobs[at], state = step(model, state, codes[at])
    return logprobs


def logprobs(model: Mixture, text: str) -> NDArray[np.float32]:
    """Of each character, after those before it."""
    return _logprobs(model, ngram.encode(text))

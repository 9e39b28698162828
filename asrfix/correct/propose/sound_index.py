"""Words by their sound: a trie of phonemes, searched along every reading of a text at once."""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from asrfix.correct.propose.channel import SYMBOLS, Costs
from asrfix.text.readings import Arc

Ints = NDArray[np.int32]
Floats = NDArray[np.float32]

_CODES = bytes.maketrans(SYMBOLS.encode(), bytes(range(len(SYMBOLS))))
_LONGEST_SPAN_CHARS = 24
_MOST_STATES = 4096


class Reach(NamedTuple):
    """A match may cost a base plus so much a phoneme. On the way there it may run ahead by a little."""

    base: float = 0.35
    per_phoneme: float = 0.145
    head_start: float = 0.45


WIDE = Reach(head_start=0.85)  # also finds a word whose first sound was quite another, and is slower to search


class Pronunciation(NamedTuple):
    sounds: str
    word: int
    most_cost: float  # of a match, however long the word is


class SoundIndex(NamedTuple):
    """Nodes in breadth-first order, so that the children of one lie together, as do its words."""

    first_child: Ints
    symbol: Ints
    cost_limit: Floats  # for passing through the node
    match_limit: Floats  # for ending at it; negative where no word does
    first_word: Ints
    word: Ints
    word_limit: Floats


class Matches(NamedTuple):
    start: Ints
    end: Ints
    word: Ints
    cost: Floats


class _Readings(NamedTuple):
    first_arc: Ints  # by character
    end: Ints
    cost: Floats
    first_sound: Ints
    sounds: NDArray[np.uint8]


def _encoded(spoken: str) -> NDArray[np.uint8]:
    return np.frombuffer(spoken.encode().translate(_CODES), np.uint8)


def index_of(pronunciations: Sequence[Pronunciation], reach: Reach = Reach()) -> SoundIndex:
    base, per_phoneme, head_start = reach
    lengths = np.array([len(each.sounds) for each in pronunciations], np.int64)
    limits = np.minimum([each.most_cost for each in pronunciations], base + per_phoneme * lengths)
    codes, offsets = _encoded("".join(each.sounds for each in pronunciations)), np.cumsum(lengths) - lengths
    node_of, nodes = np.zeros(len(lengths), np.int64), 1
    parents, symbols, cost_limits = ([np.array([-1])], [np.array([len(SYMBOLS) - 1])], [np.array([base + head_start])])
    for depth in range(1, lengths.max(initial=0) + 1):
        alive = np.flatnonzero(lengths >= depth)
        edges, which = np.unique(node_of[alive] * len(SYMBOLS) + codes[offsets[alive] + depth - 1], False, True)
        node_of[alive], nodes = nodes + which, nodes + len(edges)
        parents.append(edges // len(SYMBOLS))
        symbols.append(edges % len(SYMBOLS))
        loosest = np.zeros(len(edges))
        np.maximum.at(loosest, which, limits[alive])
        cost_limits.append(np.minimum(loosest, base + per_phoneme * depth + head_start))
    match_limit, order = np.full(nodes, -1.0), np.argsort(node_of, kind="stable")
    np.maximum.at(match_limit, node_of, limits)
    return SoundIndex(
        np.searchsorted(np.concatenate(parents), np.arange(nodes + 1)).astype(np.int32),
        np.concatenate(symbols).astype(np.int32),
        np.concatenate(cost_limits).astype(np.float32),
        match_limit.astype(np.float32),
        np.searchsorted(node_of[order], np.arange(nodes + 1)).astype(np.int32),
        np.array([each.word for each in pronunciations], np.int32)[order],
        limits[order].astype(np.float32),
    )


def search(indexes: Sequence[SoundIndex], costs: Costs, arcs: Sequence[Arc], is_edge: NDArray[np.bool_]) -> Matches:
    """Every span between two edges that sounds like a word, with the least cost of hearing it so."""
    readings = _Readings(
        np.searchsorted([arc.start for arc in arcs], np.arange(len(is_edge) + 1)).astype(np.int32),
        np.array([arc.end for arc in arcs], np.int32),
        np.array([arc.cost for arc in arcs], np.float32),
        np.cumsum([0, *(len(arc.sounds) for arc in arcs)], dtype=np.int32),
        _encoded("".join(arc.sounds for arc in arcs)).copy(),
    )
    found = np.concatenate([_search(index, readings, costs, is_edge) for index in indexes]).T
    start, end, word = np.ascontiguousarray(found[:3], np.int32)
    return Matches(start, end, word, found[3].astype(np.float32))


@numba.njit(cache=True, nogil=True, inline="always")
def _push(nodes: Ints, totals: Floats, count: int, slot: Ints, node: int, total: float) -> int:
    """Add a state to a set that keeps the least cost of each node. Returns the set's new size."""
    at = slot[node]
    if at < count and nodes[at] == node:
        totals[at] = min(totals[at], total)
    elif count < _MOST_STATES:
        nodes[count], totals[count], slot[node] = node, total, count
        return count + 1
    return count


@numba.njit(cache=True, nogil=True)
def _skip_lost(trie: SoundIndex, costs: Costs, nodes: Ints, totals: Floats, count: int, slot: Ints) -> int:
    """Extend the set by the phonemes that were said and not heard."""
    first_child, symbol, cost_limit, lose = trie.first_child, trie.symbol, trie.cost_limit, costs.lose
    at = 0
    while at < count:
        node = nodes[at]
        for child in range(first_child[node], first_child[node + 1]):
            total = totals[at] + lose[symbol[node], symbol[child]]
            if total <= cost_limit[child]:
                count = _push(nodes, totals, count, slot, child, total)
        at += 1
    return count


@numba.njit(cache=True, nogil=True)
def _hear(
    trie: SoundIndex, costs: Costs, heard: int, states: tuple[Ints, Floats], nodes: Ints, totals: Floats, slot: Ints
) -> int:
    """Fill `nodes` and `totals` with the states that follow from hearing one phoneme."""
    first_child, symbol, cost_limit, replace = trie.first_child, trie.symbol, trie.cost_limit, costs.replace
    count = 0
    for node, so_far in zip(states[0], states[1]):  # noqa: B905 (numba has no strict zip)
        total = so_far + costs.add[symbol[node], heard]
        if total <= cost_limit[node]:
            count = _push(nodes, totals, count, slot, node, total)
        for child in range(first_child[node], first_child[node + 1]):
            total = so_far + replace[symbol[node], symbol[child], heard]
            if total <= cost_limit[child]:
                count = _push(nodes, totals, count, slot, child, total)
    return _skip_lost(trie, costs, nodes, totals, count, slot)


@numba.njit(cache=True, nogil=True)
def _search(trie: SoundIndex, readings: _Readings, costs: Costs, is_edge: NDArray[np.bool_]) -> NDArray[np.float64]:
    # One set of states for each character of the span, and two more to alternate within an arc.
    nodes = np.empty((_LONGEST_SPAN_CHARS + 3, _MOST_STATES), np.int32)
    totals = np.empty((_LONGEST_SPAN_CHARS + 3, _MOST_STATES), np.float32)
    counts = np.zeros(_LONGEST_SPAN_CHARS + 1, np.int64)
    slot = np.zeros(len(trie.symbol), np.int32)
    found = []
    for start in range(len(is_edge)):
        if not is_edge[start]:
            continue
        counts[:] = 0
        counts[0] = _skip_lost(trie, costs, nodes[0], totals[0], _push(nodes[0], totals[0], 0, slot, 0, 0), slot)
        for here in range(min(_LONGEST_SPAN_CHARS + 1, len(is_edge) - start)):
            if here and is_edge[start + here]:
                for i in range(counts[here]):
                    node, total = nodes[here, i], totals[here, i]
                    if total <= trie.match_limit[node]:
                        for at in range(trie.first_word[node], trie.first_word[node + 1]):
                            if total <= trie.word_limit[at]:
                                found.append((start, start + here, trie.word[at], total))
            for arc in range(readings.first_arc[start + here], readings.first_arc[start + here + 1]):
                there = readings.end[arc] - start
                if not counts[here] or there > _LONGEST_SPAN_CHARS:
                    continue
                row, count = _LONGEST_SPAN_CHARS + 1, counts[here]
                nodes[row, :count] = nodes[here, :count]
                totals[row, :count] = totals[here, :count] + readings.cost[arc]
                for heard in readings.sounds[readings.first_sound[arc] : readings.first_sound[arc + 1]]:
                    states, row = (nodes[row, :count], totals[row, :count]), 2 * _LONGEST_SPAN_CHARS + 3 - row
                    count = _hear(trie, costs, heard, states, nodes[row], totals[row], slot)
                for i in range(counts[there]):
                    slot[nodes[there, i]] = i
                for i in range(count):
                    counts[there] = _push(
                        nodes[there], totals[there], counts[there], slot, nodes[row, i], totals[row, i]
                    )
    table = np.empty((len(found), 4))
    for i, match in enumerate(found):
        table[i, 0], table[i, 1], table[i, 2], table[i, 3] = match
    return table

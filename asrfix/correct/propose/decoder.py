"""Forward-backward over a lattice: how likely each arc is, given the whole sentence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from asrfix.correct.propose.knowledge import Knowledge
from asrfix.correct.propose.lattice import Lattice
from asrfix.correct.propose.sound_index import Floats, Ints
from asrfix.models import ngram, phrasing

_BEAM = 10  # n-gram states at one place in the text
_BEAM_NATS = 11.0


@dataclass(frozen=True)
class Weights:
    """A path's score is its n-gram log-probability, weighted, plus what a small network gives each of its arcs."""

    names: Sequence[str]  # of the arcs' features
    hidden: Floats
    hidden_bias: Floats
    output: Floats
    linear: Floats
    ngram: float

    @classmethod
    def load(cls, path: Path) -> "Weights":
        with np.load(path) as arrays:
            return cls(**{**arrays, "names": arrays["names"].tolist(), "ngram": float(arrays["ngram"])})

    def save(self, path: Path) -> None:
        np.savez(path, **vars(self))

    def scores(self, features: Mapping[str, NDArray]) -> Floats:
        table = np.array([features[name] for name in self.names], np.float32).T
        return np.maximum(0, table @ self.hidden + self.hidden_bias) @ self.output + table @ self.linear


class Decoding(NamedTuple):
    posterior: NDArray[np.float64]  # of each arc
    best_path: NDArray[np.int64]  # its arcs, from left to right
    log_total: float  # over all paths
    mean_ngram_logprob: float


def decode(lattice: Lattice, scores: Floats, ngram_weight: float, text: str, knowledge: Knowledge) -> Decoding:
    words = knowledge.vocabulary
    spellings = (ngram.encode(text), words.codes, words.first_code)
    return Decoding(*_forward_backward(lattice, scores, ngram_weight, knowledge.ngram, *spellings))


@numba.njit(cache=True, nogil=True)
def _forward_backward(
    lattice: Lattice,
    scores: Floats,
    ngram_weight: float,
    model: phrasing.Mixture,
    text: ngram.Codes,
    codes: ngram.Codes,
    first_code: Ints,
) -> tuple[NDArray[np.float64], NDArray[np.int64], float, float]:
    # A node is a place in the text with an n-gram state, and a step is an arc taken from one node to another.
    most = _BEAM * len(scores) + 1
    state, forward, best = np.zeros(most, np.int64), np.zeros(most), np.zeros(most)
    best_step, sibling = np.full(most, -1), np.full(most, -1)
    steps, step_logprob = np.empty((most, 3), np.int32), np.empty(most)
    last_node, leader = np.full(len(text) + 1, -1), np.full(len(text) + 1, -np.inf)
    last_node[0], leader[0], nodes, taken = 0, 0.0, 1, 0
    beam = np.zeros(0, np.int64)
    for arc in range(len(scores)):
        start, end = lattice.start[arc], lattice.end[arc]
        if not arc or start != lattice.start[arc - 1]:
            beam = _nodes_at(last_node[start], sibling)
            beam = beam[np.argsort(-forward[beam])[:_BEAM]]
        source, a, b = text, start, end
        if lattice.is_edit[arc]:
            source, a, b = codes, first_code[lattice.word[arc]], first_code[lattice.word[arc] + 1]
        for node in beam:
            so_far = forward[node] + scores[arc]
            if forward[node] < leader[start] - _BEAM_NATS or so_far <= leader[end] - _BEAM_NATS:
                break
            logprob, after = 0.0, np.int64(state[node])
            for at in range(a, b):
                more, after = phrasing.step(model, after, source[at])
                logprob += more
            logprob = np.logaddexp(logprob, lattice.least_logprob[arc])
            total = so_far + ngram_weight * logprob
            if total < leader[end] - _BEAM_NATS:
                continue
            target = last_node[end]
            while target >= 0 and state[target] != after:
                target = sibling[target]
            if target < 0:
                target, nodes = nodes, nodes + 1
                state[target], forward[target], best[target] = after, -np.inf, -np.inf
                sibling[target], last_node[end] = last_node[end], target
            forward[target] = np.logaddexp(forward[target], total)
            leader[end] = max(leader[end], forward[target])
            through = best[node] + total - forward[node]
            if through > best[target]:
                best[target], best_step[target] = through, taken
            steps[taken, 0], steps[taken, 1], steps[taken, 2], step_logprob[taken] = node, target, arc, logprob
            taken += 1

    finals = _nodes_at(last_node[len(text)], sibling)
    log_total = leader[-1] + np.log(np.exp(forward[finals] - leader[-1]).sum())
    share, posterior, mean_logprob = np.zeros(nodes), np.zeros(len(scores)), 0.0
    share[finals] = np.exp(forward[finals] - log_total)
    for i in range(taken - 1, -1, -1):
        node, target, arc = steps[i]
        if share[target]:
            flow = share[target] * np.exp(
                forward[node] + scores[arc] + ngram_weight * step_logprob[i] - forward[target]
            )
            share[node] += flow
            posterior[arc] += flow
            mean_logprob += flow * step_logprob[i]
    path, node = [], finals[np.argmax(best[finals])]
    while best_step[node] >= 0:
        path.append(np.int64(steps[best_step[node], 2]))
        node = steps[best_step[node], 0]
    return posterior, np.array(path[::-1], np.int64), log_total, mean_logprob


@numba.njit(cache=True, nogil=True)
def _nodes_at(last: int, sibling: NDArray[np.int64]) -> NDArray[np.int64]:
    nodes = []
    while last >= 0:
        nodes.append(last)
        last = sibling[last]
    return np.array(nodes, np.int64)

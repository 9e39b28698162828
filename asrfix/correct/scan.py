"""The first look at a sentence: which of its many candidates deserve thought, and how it would read with them."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from asrfix.correct.candidates import SAME_SOUND, Candidate, Finder, Found, Sentence
from asrfix.correct.evidence import Table, specialist_share
from asrfix.correct.guards import Objection, names_in, objection
from asrfix.text.splices import Splice, spliced
from asrfix.text.vocabulary import is_ordinary

_LEAST_PROMISE = 0.02
_LEAST_HOMOPHONE_PROMISE = 0.003  # between two real words of one sound, the sentence alone says little
_DRAFT_PROMISE = 0.4
_HAND_WRITTEN_PROMISE = 0.95

T = TypeVar("T")


@dataclass(eq=False)
class Hopeful:
    """A candidate that got past the screen, or that a dictionary names."""

    candidate: Candidate
    evidence: Table
    promise: float  # the screen's probability that it is right
    objection: Objection | None
    offered: bool
    row: int  # among the raw candidates

    @property
    def is_barred(self) -> bool:
        return self.objection is not None and not self.objection.may_suggest


@dataclass(eq=False)
class Scan:
    sentence: Sentence
    hopefuls: list[Hopeful]
    picks: list[Hopeful]  # the likely ones, without overlaps
    settled: set[tuple[str, str]] = field(default_factory=set)  # heard and term of what was applied, once decided

    def drafted(self, start: int = 0, end: int | None = None) -> str:
        """A part of the sentence, with the picks that lie wholly inside it."""
        text = self.sentence.text[start:end]
        inside = (
            p.candidate for p in self.picks if start <= p.candidate.start and p.candidate.end <= start + len(text)
        )
        return spliced(text, (Splice(c.start - start, c.end - start, c.term) for c in inside))

    @functools.cached_property
    def open(self) -> list[Hopeful]:
        """The hopefuls that no guard bars."""
        return [hopeful for hopeful in self.hopefuls if not hopeful.is_barred]

    @functools.cached_property
    def draft(self) -> str:
        return self.drafted()

    @functools.cached_property
    def names(self) -> set[str]:
        return {self.sentence.text[start:end] for start, end in names_in(self.sentence.text)}

    @functools.cached_property
    def specialist_share(self) -> float:
        return specialist_share(self.sentence)


def screened(
    sentence: Sentence,
    found: Found,
    evidence: Table,
    promises: NDArray[np.floating],
    finder: Finder,
    wide: bool = False,
) -> Scan:
    """A `wide` net is for candidates that the audio will be asked about."""
    hopefuls = []
    for i, entry in enumerate(found.entries):
        if entry or promises[i] >= (
            _LEAST_HOMOPHONE_PROMISE if wide or found.cost[i] <= SAME_SOUND else _LEAST_PROMISE
        ):
            candidate, promise = finder.candidate(sentence, found, i), float(promises[i])
            if candidate.by_hand and not is_ordinary(candidate.heard):
                promise = max(promise, _HAND_WRITTEN_PROMISE)
            against = objection(candidate, sentence, finder.lexicon)
            hopefuls.append(
                Hopeful(candidate, evidence[i], promise, against, finder.lexicon.terms[candidate.term].offered, i)
            )
    likely = [hopeful for hopeful in hopefuls if hopeful.promise >= _DRAFT_PROMISE and not hopeful.objection]
    picks = without_overlaps(likely, lambda h: h.candidate, lambda h: worth(h.candidate, h.promise))
    return Scan(sentence, hopefuls, picks)


def worth(candidate: Candidate, probability: float) -> float:
    """Of two sure edits the longer is worth more, and an entry by hand outranks any other."""
    return (
        len(candidate.heard) ** 1.1 * probability**4
        + 1000 * candidate.by_hand * len(candidate.heard) ** 2 * probability
    )


def without_overlaps(items: Iterable[T], span: Callable[[T], Candidate], value: Callable[[T], float]) -> list[T]:
    """The items of the greatest total value that do not overlap, from left to right."""
    chains: list[tuple[float, list[T]]] = [(0.0, [])]
    for item in sorted(items, key=lambda item: span(item).end):
        open_chains = (chain for chain in chains if not chain[1] or span(chain[1][-1]).end <= span(item).start)
        total, members = max(open_chains, key=lambda chain: chain[0])
        chains.append((total + value(item), [*members, item]))
    return max(chains, key=lambda chain: chain[0])[1]

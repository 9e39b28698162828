"""A span of what was heard, and what may have been said there."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from asrfix.dictionary.entries import Entry
from asrfix.models.masked_lm import SpanScore
from asrfix.models.trees import Features
from asrfix.text.edits import Action
from asrfix.text.splices import Splice, spliced
from asrfix.text.vocabulary import standard_spelling


@dataclass(frozen=True)
class Objection:
    reason: str
    may_suggest: bool = False
    rival: str = ""  # a term to suggest beside it


@dataclass(frozen=True, eq=False)
class Candidate:
    """Each step returns a copy with its own findings added."""

    start: int
    end: int
    heard: str
    term: str  # folded
    entry: Entry | None = None
    is_offered: bool = True  # False for a rival that may not be written, as under --only
    rule: str = ""  # the name of the usual spelling that proposed it, where the decoder did not
    is_rewrite: bool = False  # an LLM proposed it
    features: Features = field(default_factory=dict, repr=False)
    confidence: float = 0.0
    objection: Objection | None = None
    as_heard: SpanScore | None = None  # by the masked language model
    as_term: SpanScore | None = None
    action: Action = "keep"
    reason: str = ""

    @property
    def by_hand(self) -> bool:
        return self.entry is not None and self.entry.by_hand

    @property
    def is_barred(self) -> bool:
        return self.objection is not None and not self.objection.may_suggest

    @functools.cached_property
    def shared(self) -> tuple[int, int]:
        """How many characters heard and term have in common at their start, and at their end."""
        prefix = Prefix.similarity(self.heard, self.term)
        return prefix, Postfix.similarity(self.heard[prefix:], self.term[prefix:])

    @property
    def changed(self) -> tuple[int, int]:
        return self.start + self.shared[0], self.end - self.shared[1]

    @functools.cached_property
    def changes(self) -> list[tuple[int, int]]:
        """The parts of `changed` that really differ. 細胞 in 規定細胞上皮種 does not."""
        first = self.changed[0]
        steps = Levenshtein.opcodes(self.removed, self.added)
        return [(first + step.src_start, first + step.src_end) for step in steps if step.tag != "equal"]

    @property
    def removed(self) -> str:
        return self.heard[self.shared[0] : len(self.heard) - self.shared[1]]

    @property
    def added(self) -> str:
        return self.term[self.shared[0] : len(self.term) - self.shared[1]]

    def overlaps(self, other: "Candidate") -> bool:
        return self.start < other.end and other.start < self.end

    def agrees_with(self, other: "Candidate") -> bool:
        """Whether two overlapping candidates could both be right, as 気管 and 気管支 can."""
        a, b = sorted((self.term, other.term), key=len)
        first, second = (self, other) if self.start <= other.start else (other, self)
        joined = range(1, min(len(a), first.end - second.start + 1) + 1) if first.start < second.start else ()
        if a in b or set(self.added) <= set(other.term) or set(other.added) <= set(self.term):
            return True
        if any(first.term.endswith(second.term[:n]) for n in joined):
            return True
        return standard_spelling(a) in standard_spelling(b) or standard_spelling(b) in standard_spelling(a)


def written(text: str, candidates: Iterable[Candidate], start: int = 0, end: int | None = None) -> str:
    """A part of the text, with the candidates that lie wholly inside it."""
    part = text[start:end]
    inside = (c for c in candidates if start <= c.start and c.end <= start + len(part))
    return spliced(part, (Splice(c.start - start, c.end - start, c.term) for c in inside))


def surest(candidates: Iterable[Candidate]) -> float:
    return max((candidate.confidence for candidate in candidates), default=0.0)


def worth(candidate: Candidate) -> float:
    """Of two sure edits the longer is worth more, and an entry by hand outranks any other."""
    chars, confidence = len(candidate.heard), candidate.confidence
    return chars**1.1 * confidence**4 + 1000 * candidate.by_hand * chars**2 * confidence


def without_overlaps(candidates: Iterable[Candidate], value: Callable[[Candidate], float]) -> list[Candidate]:
    """Those of the greatest total value that do not overlap, from left to right."""
    chains: list[tuple[float, list[Candidate]]] = [(0.0, [])]
    for candidate in sorted(candidates, key=lambda candidate: candidate.end):
        open_chains = (chain for chain in chains if not chain[1] or chain[1][-1].end <= candidate.start)
        total, members = max(open_chains, key=lambda chain: chain[0])
        chains.append((total + value(candidate), [*members, candidate]))
    return max(chains, key=lambda chain: chain[0])[1]

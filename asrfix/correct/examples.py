"""Pairs of heard and right text, from which the decision is fitted."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from asrfix.correct.candidates import Candidate
from asrfix.text.kana import fold, spoken_part

EXAMPLES_FILE = Path(__file__).parent / "data/examples.jsonl"
_OWN_EXAMPLE_CHARS = 80


@dataclass(frozen=True)
class Example:
    """Neighbouring lines. Right text has no `heard`."""

    topic: str  # examples of one topic are held out together
    reference: Sequence[str]
    heard: Sequence[str] = ()

    @property
    def is_everyday(self) -> bool:
        return self.topic.startswith("everyday")

    @property
    def is_own(self) -> bool:
        return self.topic.startswith("own")


def shipped_examples() -> list[Example]:
    return [Example(**json.loads(line)) for line in EXAMPLES_FILE.read_bytes().splitlines()]


def own_examples(pairs: Iterable[tuple[str, str]]) -> list[Example]:
    """A user's pairs of heard and right text. A long one is cut where the two agree."""
    examples: list[Example] = []
    for text, reference in ((fold(text), fold(reference)) for text, reference in pairs):
        steps = Levenshtein.opcodes(text, reference)
        cuts = [(0, 0)]
        for step in (step for step in steps if step.tag == "equal"):
            for at in range(step.src_start + 1, step.src_end):
                if at - cuts[-1][0] >= _OWN_EXAMPLE_CHARS and text[at - 1] in "。、 はがをにで":
                    cuts.append((at, step.dest_start + at - step.src_start))
        for (a, b), (c, d) in pairwise([*cuts, (len(text), len(reference))]):
            if text[a:c].strip() and reference[b:d].strip() and max(c - a, d - b) <= 4 * _OWN_EXAMPLE_CHARS:
                examples.append(Example(f"own-{len(examples) // 10}", [reference[b:d]], [text[a:c]]))
    return examples


def right_text(examples: Iterable[Example]) -> list[str]:
    return [fold(line) for example in examples for line in example.reference]


def rightness(candidates: Sequence[Candidate], text: str, reference: str) -> list[bool | None]:
    """Whether each candidate writes what the reference has in that place. None for a tie that teaches nothing."""
    reference = spoken_part(reference)
    before = Levenshtein.distance(spoken_part(text), reference)
    gains = [_gain(candidate, text, reference, before) for candidate in candidates]
    labels: list[bool | None] = []
    for candidate, gain in zip(candidates, gains, strict=True):
        # Of several spans for one term, the right one repairs most and sounds nearest.
        others = (
            (other_gain, other.cost)
            for other, other_gain in zip(candidates, gains, strict=True)
            if other_gain > 0 and other.term == candidate.term and other.overlaps(candidate)
        )
        best_gain, best_cost = (
            min(others, key=lambda pair: pair[1] - 0.3 * pair[0], default=(0, 0.0)) if gain > 0 else (0, 0.0)
        )
        if gain <= 0 or gain < best_gain:
            labels.append(False)
        else:
            labels.append(True if (gain, candidate.cost) == (best_gain, best_cost) else None)
    return labels


def _gain(candidate: Candidate, text: str, reference: str, before: int) -> int:
    term = spoken_part(candidate.term)
    if term not in reference:
        return 0
    left = spoken_part(text[: candidate.start])
    right = spoken_part(text[candidate.end :])
    places = [at for at in range(len(reference)) if reference.startswith(term, at)]
    after = min(
        Levenshtein.distance(left, reference[:at]) + Levenshtein.distance(right, reference[at + len(term) :])
        for at in places
    )
    return before - after

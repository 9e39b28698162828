"""Pairs of heard and right text to fit on."""

import random
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Literal

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.correct.candidate import Candidate
from asrfix.dictionary.corpus import Passage
from asrfix.dictionary.lexicon import Matcher
from asrfix.text.kana import fold
from asrfix.text.pieces import MAX_PIECE_CHARS
from asrfix.training.planting import with_planted_errors

Pair = tuple[str, str]  # heard, reference
# Right text; right text with rare terms that no list has; heard; heard with one error left; with errors planted.
Kind = Literal["right", "rare", "heard", "lone", "planted"]

_OWN_EXAMPLE_CHARS = 80
_LINES_PER_EXAMPLE = 6
_HELD_OUT_SHARE = 0.15
_WEIGHTS = {"right": 1.0, "rare": 0.5, "heard": 1.0, "lone": 1.5, "planted": 0.4}
_REAL_WORD_WEIGHT = 5.0
_EASILY_HARMED = ("everyday", "homophone", "lookalikes")  # topics
_PLANTING_RATES = (0.1, 0.3, 0.8)
_PUNCTUATION = regex.compile(r"[、。?!]")


@dataclass(frozen=True)
class Example:
    """Neighbouring lines."""

    kind: Kind
    is_everyday: bool
    pairs: Sequence[Pair]
    is_held_out: bool = True  # from the fitting of the decoder and the trees, for choosing thresholds
    is_easily_harmed: bool = False

    def weight(self, candidate: Candidate, is_right: bool) -> float:
        """Real text is mostly right. Changing a real word is the worst harm, since no reader will doubt the result."""
        if self.kind != "right":
            return _WEIGHTS[self.kind] * (1 if not self.is_everyday else 0.5 if is_right else 3)
        return (
            _REAL_WORD_WEIGHT
            if candidate.features["heard_is_made_of_words"] and candidate.features["touched_least_zipf"] > 2
            else _WEIGHTS["right"]
        )

    def is_among(self, share: float) -> bool:
        """A fixed sample, which holds all of a smaller one."""
        return zlib.crc32(self.pairs[0][1].encode()) % 1000 < 1000 * share


class RareTerms:
    """Puts terms that the corrector does not know in the place of those that end alike."""

    def __init__(self, listed: Iterable[str], unlisted: Iterable[str]) -> None:
        self._listed, self._by_ending = Matcher(listed), defaultdict(list)
        for term in unlisted:
            self._by_ending[term[-1]].append(term)
        # The short ones are those that sound like something else.
        self._short = [term for own in self._by_ending.values() for term in own if len(term) < 5]

    def swapped_into(self, line: str, draw: random.Random) -> str:
        spans = list(self._listed.spans(line))
        spans = [(a, b) for a, b in spans if not any(c <= a and b <= d and d - c > b - a for c, d in spans)]
        if not spans:
            return line
        start, end = draw.choice(spans)
        alike = self._by_ending.get(line[end - 1]) if draw.random() < 0.6 else None
        return line[:start] + draw.choice(alike or self._short) + line[end:]


def examples_of(passage: Passage, heard: Iterable[Mapping[str, str]], rare: RareTerms) -> Iterator[Example]:
    """`heard` has what each Whisper wrote for some lines."""
    draw = random.Random(passage.lines[0])
    is_held_out = draw.random() < _HELD_OUT_SHARE

    def cut(kind: Kind, pairs: Sequence[Pair]) -> Iterator[Example]:
        for at in range(0, len(pairs), _LINES_PER_EXAMPLE):
            lines = pairs[at : at + _LINES_PER_EXAMPLE]
            if draw.random() < 0.15:
                lines = [(_PUNCTUATION.sub("", text), reference) for text, reference in lines]
            lines = [pair for pair in _regrouped(lines, draw) if pair[0]]
            for group in [lines] if draw.random() < 0.5 else [[line] for line in lines]:
                yield Example(kind, passage.is_everyday, group, is_held_out, passage.topic.startswith(_EASILY_HARMED))

    for written in heard:
        for is_heard, run in groupby(passage.lines, key=written.__contains__):
            if is_heard:
                pairs = [(written[line], line) for line in run]
                yield from cut("heard", pairs)
                yield from cut("lone", [(_with_one_error(*pair, draw), pair[1]) for pair in pairs])
    yield from cut("right", [(line, line) for line in passage.lines])
    if not passage.is_everyday and draw.random() < 0.4:
        yield from cut("rare", [(rare.swapped_into(line, draw),) * 2 for line in passage.lines])
    if draw.random() < (0.5 if passage.is_everyday else 0.25):
        rate = draw.choice(_PLANTING_RATES)
        yield from cut("planted", [(with_planted_errors(line, rate, draw), line) for line in passage.lines])


def _with_one_error(heard: str, reference: str, draw: random.Random) -> str:
    """What a better recogniser might have written: one of the same errors, with right text around it."""
    anchors = [(0, 0, 0)]
    for block in Levenshtein.editops(heard, reference).as_matching_blocks():
        if regex.search(r"[ぁ-ゖ、。]", heard[block.a : block.a + block.size]):
            anchors.append((block.a, block.b, block.size))
    anchors.append((len(heard), len(reference), 0))
    errors = [
        (b + size, next_b, heard[a + size : next_a])
        for (a, b, size), (next_a, next_b, _) in pairwise(anchors)
        if regex.search(r"[\p{Han}ァ-ヺ]", reference[b + size : next_b])
    ]
    if not errors:
        return reference
    start, end, wrong = draw.choice(errors)
    return reference[:start] + wrong + reference[end:]


def _regrouped(pairs: Iterable[Pair], draw: random.Random) -> Iterator[Pair]:
    """Some lines hold one sentence and some hold several."""
    text = reference = ""
    for next_text, next_reference in pairs:
        if text and (len(text + next_text) > MAX_PIECE_CHARS or draw.random() < 0.75):
            yield text, reference
            text = reference = ""
        text, reference = text + next_text, reference + next_reference
    yield text, reference


def own_examples(pairs: Iterable[Pair]) -> list[Example]:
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
                examples.append(Example("heard", False, [(text[a:c], reference[b:d])]))
    return examples

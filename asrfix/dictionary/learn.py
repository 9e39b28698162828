"""Entries and protections to propose, from transcripts and the versions that a person corrected."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from asrfix.dictionary.entries import Entry, fault_in_term
from asrfix.dictionary.lexicon import Lexicon, Matcher
from asrfix.text.kana import fold, is_hiragana, spoken_part
from asrfix.text.readings import guess_reading, nearest_sounds
from asrfix.text.sounds import sounds
from asrfix.text.words import split_words

_MOST_DISTANCE = 0.4  # of phonemes. Past it, the person reworded what was said.
_LONGEST_CHARS = 20


@dataclass(frozen=True)
class Proposal:
    entry: Entry
    corrected: int  # times that the person made this change
    left: int  # times that the person left the heard word as it was


def propose(pairs: Iterable[tuple[str, str]], lexicon: Lexicon) -> list[Proposal]:
    """The most frequent first. What the dictionaries already say by hand is left out."""
    folded = [(fold(raw), fold(corrected)) for raw, corrected in pairs]
    changes = Counter(change for pair in folded for change in _changes(*pair, lexicon))
    suspects = Matcher({*(heard for heard, _ in changes), *lexicon.entries})
    left = Counter(word for pair in folded for word in _left_alone(*pair, suspects))
    proposals = [
        Proposal(Entry(heard, term), count, left[heard])
        for (heard, term), count in changes.most_common()
        if not any(entry.by_hand and fold(entry.term) == term for entry in lexicon.entries.get(heard, ()))
    ]
    corrected = {heard for heard, _ in changes}
    return proposals + [
        Proposal(Entry(word, word), 0, count)
        for word, count in left.most_common()
        if word not in corrected and word not in lexicon.protections and word not in lexicon.terms
    ]


def _changes(raw: str, corrected: str, lexicon: Lexicon) -> Iterator[tuple[str, str]]:
    steps = [step for step in Levenshtein.opcodes(raw, corrected, score_hint=64) if step.tag != "equal"]
    words = [(word.start, word.end) for word in split_words(corrected)]
    units = sorted([*words, *lexicon.term_matcher.spans(corrected)])
    # Each change grows to the words and listed terms that it touches. Changes that then meet are one.
    regions: list[list[int]] = []
    for step in steps:
        if spoken_part(raw[step.src_start : step.src_end] + corrected[step.dest_start : step.dest_end]):
            first, last = (bisect_left(units, (at, 0)) for at in (step.dest_start - _LONGEST_CHARS, step.dest_end))
            met = [(a, b) for a, b in units[first:last] if step.dest_start < b]
            start, end = (min([step.dest_start, *(a for a, _ in met)]), max([step.dest_end, *(b for _, b in met)]))
            region = [start, end, step.src_start - (step.dest_start - start), step.src_end + (end - step.dest_end)]
            if regions and start <= regions[-1][1]:
                region[0], region[2] = regions[-1][0], regions.pop()[2]
            regions.append(region)
    for start, end, raw_start, raw_end in regions:
        heard, term = raw[max(0, raw_start) : raw_end], corrected[start:end]
        if _is_mishearing(heard, term, lexicon):
            yield heard, term


def _is_mishearing(heard: str, term: str, lexicon: Lexicon) -> bool:
    if not all(1 < len(side) <= _LONGEST_CHARS and side.split() == [side] for side in (heard, term)):
        return False
    if heard == term or fault_in_term(heard) or fault_in_term(term) or is_hiragana(term):
        return False
    readings = lexicon.terms[term].readings if term in lexicon.terms else []
    said = sounds(readings[0] if readings else guess_reading(term))
    return Levenshtein.normalized_distance(nearest_sounds(heard, said), said) <= _MOST_DISTANCE


def _left_alone(raw: str, corrected: str, suspects: Matcher) -> Iterator[str]:
    edges = {edge for word in split_words(raw) for edge in (word.start, word.end)}
    kept = {
        at
        for step in Levenshtein.opcodes(raw, corrected, score_hint=64)
        if step.tag == "equal"
        for at in range(step.src_start, step.src_end)
    }
    for start, end in suspects.spans(raw):
        if end - start > 1 and {start, end} <= edges and kept.issuperset(range(start, end)):
            yield raw[start:end]

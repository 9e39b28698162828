"""A rewritten text, aligned with the original word by word and by sound."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from asrfix.correct.propose.channel import Costs
from asrfix.correct.propose.sound_index import Pronunciation, Reach, index_of, search
from asrfix.correct.sentence import Sentence
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import KATAKANA, has_kanji, spoken_part
from asrfix.text.readings import Arc, guess_reading, nearest_sounds
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import long_words, readings_of
from asrfix.text.words import split_words

_UNBROKEN = regex.compile(f"[{KATAKANA}]+|[A-Za-z]+|[0-9]+(?:[.,][0-9]+)*")
_LEAST_ANCHOR_CHARS = 3  # fewer may agree by chance inside a garbled word
_LONGEST_GAP_CHARS = 60  # past this, the text was written anew
_REACH = Reach(base=0.6, per_phoneme=0.45, head_start=1.0)
# In the channel model's units, where an unrelated phoneme costs about 1.
_CHANGE_COST, _JOINING_COST, _PAUSE_COST = 0.05, 0.6, 0.3
_OTHER_READING_COST, _MISREADING_COST = 0.3, 0.8
_ADDED_CHARACTER_COST, _DROPPED_CHARACTER_COST = 1.2, 1.2


class Change(NamedTuple):
    """A word of the rewrite, and the span of the original that has its place and something of its sound."""

    start: int
    end: int
    word: str
    cost: float
    phonemes: int


class _Gap(NamedTuple):
    """A part of the original between two places where the texts agree, and the rewrite's words there."""

    start: int
    end: int
    words: list[str]

    @property
    def phrases(self) -> set[str]:
        """One kanji that was heard may hold the end of a word and the start of the next."""
        return {*self.words, *(a + b for a, b in pairwise(self.words))}


def changes_in(rewrite: str, sentence: Sentence, costs: Costs) -> list[Change]:
    """From left to right. What was added, dropped or said in other words yields none."""
    if spoken_part(rewrite) == spoken_part(sentence.text):
        return []
    gaps = list(_gaps(sentence.text, _words(rewrite, sentence.lexicon)))
    by_sound = _by_sound(gaps, sentence, costs) if gaps else {}
    return [change for gap in gaps for change in _cheapest(gap, sentence.text, by_sound)]


def _words(text: str, lexicon: Lexicon) -> list[str]:
    """Without punctuation. A term, a compound, a number and a run of katakana each stay whole."""
    edges = {0, len(text), *(edge for word in split_words(text) for edge in (word.start, word.end))}
    terms = [(a, b) for a, b in lexicon.real_terms_in(text) if b - a > 2 or {a, b} <= edges]
    runs = [run.span() for run in _UNBROKEN.finditer(text)]
    taken: set[int] = set()
    for spans in (terms, long_words(text), runs):
        for start, end in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
            inside = set(range(start + 1, end))
            cuts_a_run = spans is not runs and any(a < edge < b for a, b in runs for edge in (start, end))
            if not cuts_a_run and taken.isdisjoint({start, end}) and (spans is runs or taken.isdisjoint(inside)):
                edges, taken = (edges - inside) | {start, end}, taken | inside
    return [text[a:b] for a, b in pairwise(sorted(edges)) if spoken_part(text[a:b])]


def _gaps(text: str, words: Sequence[str]) -> Iterator[_Gap]:
    places = [at for at, character in enumerate(text) if spoken_part(character)]
    heard, said = "".join(text[at] for at in places), [spoken_part(word) for word in words]
    twin: dict[int, int] = {}  # for each character of the rewrite that agrees, its number in what was heard
    for a, b, size in Levenshtein.editops(heard, "".join(said)).as_matching_blocks():
        if size >= _LEAST_ANCHOR_CHARS or not (a or b):
            twin |= {b + i: a + i for i in range(size)}
    starts = np.cumsum([0, *map(len, said)]).tolist()

    def agrees(number: int) -> bool:
        first, last = starts[number], starts[number + 1] - 1
        is_whole = all(at in twin for at in range(first, last + 1))
        return is_whole and twin[last] - twin[first] == last - first

    for is_agreed, group in groupby(range(len(words)), agrees):
        first, *_, last = (numbers := list(group)) * 2
        start = places[twin[starts[first] - 1]] + 1 if first and not is_agreed else 0
        end = places[twin[starts[last + 1]]] if last + 1 < len(words) and not is_agreed else len(text)
        if not is_agreed and 0 < end - start <= _LONGEST_GAP_CHARS and len(numbers) <= _LONGEST_GAP_CHARS:
            yield _Gap(start, end, list(words[first : last + 1]))


def _by_sound(gaps: Sequence[_Gap], sentence: Sentence, costs: Costs) -> dict[tuple[int, str], list[Change]]:
    """Each span that a word may have been heard as, by its start and the word."""
    text, ways = sentence.text, dict[tuple[str, str], float]()
    for gap in gaps:
        for phrase in sorted(gap.phrases):
            ways |= {(phrase, spoken): cost for spoken, cost in _ways_to_say(phrase, gap, sentence).items() if spoken}
    said = list(ways)
    index = index_of([Pronunciation(spoken, at, np.inf) for at, (_, spoken) in enumerate(said)], _REACH)
    pauses = [Arc(at, at + 1, "", _PAUSE_COST) for at, character in enumerate(text) if character in "、, ・"]
    arcs = [
        a for a in sorted({*sentence.readings, *pauses}) if any(g.start <= a.start and a.end <= g.end for g in gaps)
    ]
    found: dict[tuple[int, str], list[Change]] = defaultdict(list)
    matches = search([index], costs, arcs, np.array([True] * (len(text) + 1)))
    is_spoken = [bool(spoken_part(character)) for character in text]
    for start, end, at, cost in zip(*(column.tolist() for column in matches), strict=True):
        if is_spoken[start] and is_spoken[end - 1]:
            word, spoken = said[at]
            found[start, word].append(Change(start, end, word, cost + ways[word, spoken], len(spoken)))
    return found


def _ways_to_say(word: str, gap: _Gap, sentence: Sentence) -> dict[str, float]:
    """Phonemes, each with its cost. The tokeniser may guess a reading wrong, and a speaker may misread a kanji."""
    listed = sentence.lexicon.terms.get(word)
    known = [*(listed.readings if listed else ()), *readings_of(word)]
    usual = dict.fromkeys(map(sounds, [*known, guess_reading(word)]), 0.0)
    if not has_kanji(word) or word not in gap.words:
        return usual
    heard = sounds(guess_reading(sentence.text[gap.start : gap.end]))
    return {nearest_sounds(word, heard): _MISREADING_COST if known else _OTHER_READING_COST} | usual


def _cheapest(gap: _Gap, text: str, by_sound: Mapping[tuple[int, str], Sequence[Change]]) -> list[Change]:
    """The changes of the best alignment, by dynamic programming over words used and characters covered."""
    best: dict[tuple[int, int], tuple[float, tuple[Change, ...]]] = {(0, gap.start): (0.0, ())}
    for used in range(len(gap.words) + 1):
        for at in range(gap.start, gap.end + 1):
            total, chosen = best[used, at]
            for words, end, cost, change in _steps(gap.words[used : used + 2], text[: gap.end], at, by_sound):
                if end <= gap.end and total + cost < best.get((used + words, end), (np.inf,))[0]:
                    best[used + words, end] = total + cost, (*chosen, change) if change else chosen
    return list(best[len(gap.words), gap.end][1])


def _steps(
    words: Sequence[str], text: str, at: int, by_sound: Mapping[tuple[int, str], Sequence[Change]]
) -> Iterator[tuple[int, int, float, Change | None]]:
    """How many words each uses, where it ends, its cost, and any change that it makes."""
    yield 0, at + 1, _DROPPED_CHARACTER_COST * text[at : at + 1].isalnum(), None
    if not words:
        return
    yield 1, at, _ADDED_CHARACTER_COST * len(words[0]), None
    if text.startswith(words[0], at):
        yield 1, at + len(words[0]), 0.0, None
    for count in range(1, len(words) + 1):
        for change in by_sound.get((at, "".join(words[:count])), ()):
            is_same = spoken_part(text[at : change.end]) == spoken_part(change.word)
            yield (
                count,
                change.end,
                change.cost + _CHANGE_COST + _JOINING_COST * (count - 1),
                None if is_same else change,
            )

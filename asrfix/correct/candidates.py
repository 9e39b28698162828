"""Candidates: spans that equal a dictionary entry, or that sound like a term."""

import functools
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import regex
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from asrfix.correct.costs import Costs, learnt_costs
from asrfix.correct.soundindex import SoundIndex
from asrfix.correct.usage import Usage
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import KANJI, KATAKANA, fold, is_katakana
from asrfix.text.readings import arcs, guess_reading
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import long_words, normal_form
from asrfix.text.words import Word, split_words

SAME_SOUND = 0.05  # the most that it costs
_TERMS_PER_SPAN = 4
_UNHEARD_COST = 3.0  # of an entry whose two sides do not sound alike
# The tokeniser also takes the し of する into a garbled noun, as in 五飲した.
_INSIDE_COMPOUND = regex.compile(f"(?<=[{KANJI}])(?=[{KANJI}{KATAKANA}しすさせ])|(?<=[{KATAKANA}])(?=[{KANJI}])")
# MeCab may cut a run of letters or digits, and may start a word with a mark.
_NEVER_AN_EDGE = regex.compile(r"(?<=[A-Za-z])(?=[A-Za-z])|(?<=\d)(?=\d)|(?=[ーャュョァィゥェォゃゅょ々])")


class Sentence:
    """A folded piece of text, with its words and the listed terms that it already has."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text = text
        self.words = split_words(text)
        self.is_boundary = np.zeros(len(text) + 1, np.bool_)
        self.is_boundary[[edge for word in self.words for edge in (word.start, word.end)]] = True
        self.is_boundary[[match.start() for match in _NEVER_AN_EDGE.finditer(text)]] = False
        # The tokeniser cuts a run of garbled terms in the wrong places, so any place inside one may be an edge.
        self.is_edge = self.is_boundary.copy()
        self.is_edge[[match.start() for match in _INSIDE_COMPOUND.finditer(text)]] = True
        self.long_words = long_words(text)
        self.arcs = arcs(text, self.words)
        # Inside another word, a very short term is there by chance, as ブラ is in オメブラゾール.
        self.terms = [
            (start, end)
            for start, end in lexicon.term_matcher.spans(text)
            if self.on_boundaries(start, end) or end - start > (3 if is_katakana(text[start:end]) else 1)
        ]

    def on_boundaries(self, start: int, end: int) -> bool:
        return bool(self.is_boundary[start] and self.is_boundary[end])

    def words_in(self, start: int, end: int) -> list[Word]:
        return [word for word in self.words if word.start < end and start < word.end]


@dataclass(frozen=True)
class Candidate:
    start: int
    end: int
    heard: str
    term: str  # folded
    cost: float
    entry: Entry | None = None

    @property
    def by_hand(self) -> bool:
        return self.entry is not None and self.entry.by_hand

    @functools.cached_property
    def shared(self) -> tuple[int, int]:
        """How many characters heard and term have in common at their start, and at their end."""
        return shared_ends(self.heard, self.term)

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
        if a in b or any(first.term.endswith(second.term[:n]) for n in joined):
            return True
        return standard_spelling(a) in standard_spelling(b) or standard_spelling(b) in standard_spelling(a)


@functools.lru_cache(maxsize=8192)
def standard_spelling(term: str) -> str:
    """Equal for 乳がん and 乳癌, which lists have side by side."""
    return normal_form(term).replace("がん", "癌")


def shared_ends(heard: str, term: str) -> tuple[int, int]:
    prefix = Prefix.similarity(heard, term)
    return prefix, Postfix.similarity(heard[prefix:], term[prefix:])


class Found(NamedTuple):
    """The many raw candidates of a sentence, as columns."""

    start: NDArray[np.int32]
    end: NDArray[np.int32]
    term: NDArray[np.int32]  # places in Finder.terms
    cost: NDArray[np.float32]
    entries: list[Entry | None]


class Finder:
    def __init__(self, lexicon: Lexicon, sentences: Iterable[str], costs: Costs | None = None) -> None:
        """`sentences` are right text, from which it learns how terms are used."""
        self.lexicon = lexicon
        self.terms = list(lexicon.terms)
        self.usage = Usage([*sentences, *self.terms])
        self.term_uses = self.usage.counts(self.terms)
        self.term_sounds = [""] * len(self.terms)
        self.terms_with_character = Counter(character for term in self.terms for character in set(term))
        self._place = {term: i for i, term in enumerate(self.terms)}
        homophones = defaultdict(list)
        for i, (text, listed) in enumerate(lexicon.terms.items()):
            for spoken in map(sounds, listed.readings or [guess_reading(text)]):
                self.term_sounds[i] = self.term_sounds[i] or spoken
                if len(spoken) > 1 and len(text) > 1:
                    homophones[spoken].append(i)
        self._index = SoundIndex(list(homophones), costs or learnt_costs())
        self._homophones = np.array([i for group in homophones.values() for i in group], np.int32)
        self._first_homophone = np.cumsum([0, *map(len, homophones.values())])

    def find(self, sentence: Sentence) -> Found:
        by_sound = self._by_sound(sentence)
        on_words: dict[tuple[int, int, int], Entry] = {}
        inside_words: dict[tuple[int, int, int], Entry] = {}  # a guard bars these, and so tells their author why
        for start, end in self.lexicon.entry_matcher.spans(sentence.text):
            entries = self.lexicon.entries[sentence.text[start:end]]
            for entry in [entry for entry in entries if entry.by_hand] or entries:
                key = (start, end, self._place[fold(entry.term)])
                if sentence.on_boundaries(start, end):
                    on_words.setdefault(key, entry)
                elif entry.by_hand:
                    inside_words.setdefault(key, entry)
        rows = [*((key, on_words.get(key)) for key in by_sound | on_words), *inside_words.items()]
        starts, ends, terms = np.array([key for key, _ in rows], np.int32).reshape(-1, 3).T
        cost = np.array([by_sound.get(key, _UNHEARD_COST) for key, _ in rows], np.float32)
        return Found(starts, ends, terms, cost, [entry for _, entry in rows])

    def candidate(self, sentence: Sentence, found: Found, i: int) -> Candidate:
        start, end = int(found.start[i]), int(found.end[i])
        term = self.terms[found.term[i]]
        return Candidate(start, end, sentence.text[start:end], term, float(found.cost[i]), found.entries[i])

    def _by_sound(self, sentence: Sentence) -> dict[tuple[int, int, int], float]:
        matches, width = self._index.search(sentence.arcs, sentence.is_edge), len(sentence.is_edge)
        sizes = self._first_homophone[matches.key + 1] - self._first_homophone[matches.key]
        start, end, key = (np.repeat(column, sizes) for column in matches[:3])
        cost = np.repeat(matches.cost, sizes)
        term = self._homophones[self._first_homophone[key] + _places_in_runs(sizes)]
        reach = np.zeros(width, np.int32)  # the furthest end of a listed term that covers each place
        for term_start, term_end in sentence.terms:
            reach[term_start:term_end] = np.maximum(reach[term_start:term_end], term_end)
        order = np.flatnonzero(reach[start] < end)
        promise = cost - 0.07 * np.log(self.term_uses[term])
        order = order[np.lexsort((promise[order], end[order], start[order]))]
        span_sizes = np.unique(start[order] * width + end[order], return_counts=True)[1]
        order = order[_places_in_runs(span_sizes) < _TERMS_PER_SPAN][::-1]  # of a term's readings, the best is last
        keys = zip(start[order].tolist(), end[order].tolist(), term[order].tolist(), strict=True)
        return dict(zip(keys, cost[order].tolist(), strict=True))


def _places_in_runs(sizes: NDArray[np.integer]) -> NDArray[np.integer]:
    """[2, 3] gives [0, 1, 0, 1, 2]."""
    return np.arange(sizes.sum()) - np.repeat(np.cumsum(sizes) - sizes, sizes)

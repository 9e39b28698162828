"""A piece of text as it was heard, analysed once for every later step."""

import functools
from bisect import bisect_left
from itertools import pairwise

import numpy as np
import regex

from asrfix.correct.slots import names_in, speaks_of_drugs, speaks_of_taking
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import KANJI, KATAKANA, has_kanji, is_katakana
from asrfix.text.readings import Arc, arcs
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import long_words, readings_of
from asrfix.text.words import Word, split_words

# The tokeniser cuts garbled text in the wrong places, so any place beside a kanji or in katakana may be an edge.
_MAY_BE_AN_EDGE = regex.compile(f"(?<=[{KANJI}{KATAKANA}])|(?=[{KANJI}{KATAKANA}])")
# MeCab may cut a run of letters or digits, and may start a word with a mark.
_NEVER_AN_EDGE = regex.compile(r"(?<=[A-Za-z])(?=[A-Za-z])|(?<=\d)(?=\d)|(?=[ーャュョァィゥェォゃゅょ々])")
_PAUSE_IN_RUN = regex.compile(f"(?<=[{KANJI}{KATAKANA}])(?:、 ?|[ ・])(?=[{KANJI}{KATAKANA}])")
_PAUSE_COST = 0.3
_MAY_BE_STRAY = regex.compile(
    f"(?![朝昼夕夜晩今昔前後毎各全両半一二三四五六七八九十何日回錠包滴枚散液注粉系等類量分他別同新旧私父母夫妻子方目鼻耳口胃咳痰熱飲貼塗])[{KANJI}ァ-ヺ]"
)
_AFFIXES = "性的部内外上下前後左右両型様状症炎化術剤薬科者用時間中非不無未再高低大小"


class Sentence:
    def __init__(self, text: str, lexicon: Lexicon) -> None:
        """`text` is folded."""
        self.text, self.lexicon = text, lexicon
        self.words = split_words(text)
        never = [match.start() for match in _NEVER_AN_EDGE.finditer(text)]
        self.is_boundary = np.zeros(len(text) + 1, np.bool_)
        self.is_boundary[[edge for word in self.words for edge in (word.start, word.end)]] = True
        self.is_edge = self.is_boundary.copy()
        self.is_edge[[match.start() for match in _MAY_BE_AN_EDGE.finditer(text)]] = True
        self.is_boundary[never] = self.is_edge[never] = False
        self.long_words = long_words(text)
        # A recogniser that does not know a word may put a comma into it.
        pauses = [Arc(pause.start(), pause.end(), "", _PAUSE_COST) for pause in _PAUSE_IN_RUN.finditer(text)]
        # Names are read in ways of their own, as 神野 is カンノ.
        names = names_in(text) if lexicon.vocabulary else ()
        as_names = [Arc(a, b, sounds(reading), 0.0) for a, b in names for reading in readings_of(text[a:b])]
        self.readings = sorted(arcs(text, self.words) + pauses + [arc for arc in as_names if arc.sounds])
        # Inside another word, a very short term is there by chance, as ブラ is in オメブラゾール.
        self.terms = [
            (start, end)
            for start, end in sorted(lexicon.real_terms_in(text))
            if self.on_boundaries(start, end) or end - start > _longest_by_chance(text[start:end], lexicon)
        ]

    @functools.cached_property
    def drugs(self) -> list[tuple[int, int]]:
        return [(start, end) for start, end in self.terms if self.lexicon.drugs.is_listed(self.text[start:end])]

    @property
    def may_name_drugs(self) -> bool:
        has_unknown_katakana = any(
            not word.known and len(word.text) > 3 and is_katakana(word.text) for word in self.words
        )
        return bool(has_unknown_katakana or self.drugs or speaks_of_drugs(self.text) or speaks_of_taking(self.text))

    def stray_characters(self, start: int, end: int) -> list[int]:
        """Where a kanji or a katakana belongs to no word, and does not stand alone in talk of drugs as 朝 does."""
        held = {at for first, last in self._real_words if first < end and start < last for at in range(first, last)}
        loose = (at for at in range(max(0, start), min(end, len(self.text))) if at not in held)
        return [at for at in loose if _MAY_BE_STRAY.match(self.text, at)]

    def on_boundaries(self, start: int, end: int) -> bool:
        return bool(self.is_boundary[start] and self.is_boundary[end])

    def is_made_of_words(self, start: int, end: int) -> bool:
        """Whether the span splits wholly into real words, with their affixes and particles."""
        reached = {start}
        for first, last in self._real_words[bisect_left(self._real_words, (start, 0)) :]:
            if first >= end:
                break
            if first in reached:
                reached.add(last)
        return end in reached

    @functools.cached_property
    def _real_words(self) -> list[tuple[int, int]]:
        words = [(word.start, word.end) for word in self.words if _is_real(word)]
        polite = [(a.start, b.end) for a, b in pairwise(self.words) if a.lemma == "御" and b.pos == "名詞" and b.known]
        return sorted({*words, *polite, *self.long_words, *self.terms})

    def words_in(self, start: int, end: int) -> list[Word]:
        return [word for word in self.words if word.start < end and start < word.end]


def _longest_by_chance(term: str, lexicon: Lexicon) -> int:
    return 3 if not has_kanji(term) else 1 if term in lexicon.terms else 2


def _is_real(word: Word) -> bool:
    """Almost any kanji is a word on its own, so that proves nothing."""
    if len(word.text) == 1 and has_kanji(word.text):
        return word.text in _AFFIXES
    return word.known and (len(word.text) > 1 or not is_katakana(word.text))

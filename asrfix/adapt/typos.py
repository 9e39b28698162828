"""Typing errors in the records: a wrong conversion, or a slip of one character, of a word that is trusted more."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from asrfix.correct.propose.channel import learnt_costs
from asrfix.correct.propose.knowledge import shipped_knowledge
from asrfix.correct.propose.sound_index import search
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import is_katakana, to_katakana
from asrfix.text.readings import arcs, guess_reading
from asrfix.text.sounds import sounds
from asrfix.text.spelling import is_same_word
from asrfix.text.vocabulary import Morpheme, morphemes, standing
from asrfix.text.words import split_words

_LONE_KANJI = "左右上下両肝腎肺胃腸脳心骨膵脾胆腹胸頸頚頭血癌炎症痛腫瘤影像葉野部側術科型性化的内外前後"
_TIMES_COMMONER, _SAME_SOUND_COST, _COMMON_ZIPF = 3, 0.6, 4.3
_MOST_WORDS, _LEAST_SLIP_CHARS = 5, 3


class Typos:
    def __init__(self, lexicon: Lexicon, in_records: Mapping[str, int]) -> None:
        """`in_records` has the site's commoner strings, each with how many records have it."""
        self._lexicon, self._in_records = lexicon, in_records
        self._alike: dict[str, list[str]] = defaultdict(list)
        for text in {*lexicon.terms, *in_records}:
            readings = lexicon.terms[text].readings if text in lexicon.terms else []
            for key in {*map(sounds, readings or [guess_reading(text)]), *_slips(text)}:
                self._alike[key].append(text)

    def __contains__(self, text: str) -> bool:
        if self._is_real(text):
            return False
        words, real = morphemes(text), self._lexicon.real_terms_in(text)
        for first, last in combinations(range(len(words) + 1), 2):
            start, end = words[first].start, words[last - 1].end
            if last - first > _MOST_WORDS or end - start < 2 or any(a <= start and end <= b for a, b in real):
                continue
            # Katakana that the tokeniser cuts up is one word, and its pieces mean nothing.
            is_piece = any(at and is_katakana(text[at - 1 : at + 1]) for at in (start, end) if at < len(text))
            if not is_piece and self._is_typo(text[start:end], words[first:last], self._in_records.get(text, 0)):
                return True
        return not all(map(_stands_alone, words)) and self._sounds_like_a_term(text, real)

    def _sounds_like_a_term(self, text: str, real: set[tuple[int, int]]) -> bool:
        """By any reading of its kanji, since the tokeniser misreads a wrong conversion."""
        vocabulary, is_edge = shipped_knowledge().vocabulary, np.ones(len(text) + 1, np.bool_)
        matches = search(vocabulary.indexes, learnt_costs(), arcs(text, split_words(text)), is_edge)
        near = zip(*(column[matches.cost <= _SAME_SOUND_COST].tolist() for column in matches[:3]), strict=True)
        for start, end, word in near:
            term, rest = vocabulary.words[word], list(filter(None, [text[:start], text[end:]]))
            is_inside_a_term = any(a <= start and end <= b for a, b in real)
            if term not in self._lexicon.terms or len(term) != end - start or is_inside_a_term:
                continue
            # Any two kanji sound like some term, so a short one has to be common, and to explain the whole.
            explains = vocabulary.clinical_zipf[word] >= _COMMON_ZIPF and not self._is_real(text[start:end])
            explains = explains and len(term) > 1 and all(len(part) > 1 and self._is_real(part) for part in rest)
            if (len(term) > _LEAST_SLIP_CHARS or explains) and not is_same_word(text[start:end], term):
                return True
        return False

    def _is_typo(self, text: str, words: Sequence[Morpheme], records: int) -> bool:
        keys = [sounds(to_katakana("".join(word.reading for word in words)))]
        if is_katakana(text) or not all(map(_stands_alone, words)):
            keys += [sounds(guess_reading(text)), *_slips(text)]
        least = _TIMES_COMMONER * max(records, self._in_records.get(text, 1))
        others = (other for key in keys for other in self._alike.get(key, ()) if other != text)
        trusted = [other for other in others if self._trust(other) >= least and other not in text]
        return bool(trusted) and not self._is_real(text) and not any(is_same_word(text, other) for other in trusted)

    def _trust(self, text: str) -> float:
        return math.inf if text in self._lexicon.terms else self._in_records[text]

    def _is_real(self, text: str) -> bool:
        """Sudachi also lists common misspellings of loanwords, under their normal form."""
        known = standing(text)
        return self._lexicon.is_real_term(text) or (text in known.normal_forms if is_katakana(text) else known.is_word)


def _stands_alone(word: Morpheme) -> bool:
    return word.is_known and (len(word.text) > 1 or word.text in _LONE_KANJI or word.pos[0] in ("接頭辞", "接尾辞"))


def _slips(text: str) -> Iterator[str]:
    """Keys that two words share if one has a character more, another one, or two in the other order."""
    least = _LEAST_SLIP_CHARS + is_katakana(text)
    if len(text) >= least:
        yield from (text, "↔" + "".join(sorted(text)))
    if len(text) > least:
        yield from (text[:at] + text[at + 1 :] for at in range(len(text)))

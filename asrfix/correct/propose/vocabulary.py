"""The words that the decoder may put in a sentence: the terms, the words of the example sentences, and common words."""

import functools
import math
from collections import ChainMap, Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import numpy as np
import regex
from numpy.typing import NDArray

from asrfix.correct.propose.sound_index import WIDE, Floats, Ints, Pronunciation, Reach, SoundIndex, index_of
from asrfix.dictionary.corpus import Passage
from asrfix.dictionary.lexicon import Lexicon
from asrfix.models import ngram
from asrfix.models.topics import word_vectors
from asrfix.text.kana import HIRAGANA, KANJI, KATAKANA, has_kanji, is_hiragana, is_katakana, to_katakana
from asrfix.text.readings import guess_reading, kanji_readings
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import commonest_words, spoken_words, zipf

_COMMON_WORDS = 25_000
_WORD = regex.compile(f"[{KANJI}{KATAKANA}{HIRAGANA}]+|[A-Z]{{2,5}}")
_KANJI = regex.compile(f"[{KANJI}]")
_LEAST_READING_PERCENT = 20
_LINES_PER_DOCUMENT = 3
CHARS_PER_WORD = 1.7
# How far off in sound a word may be heard. The rarer it is in clinical text, the less it is worth looking for.
_TERM_COST, _CLINICAL_COST, _COMMON_COST, _CHARACTER_COST = 2.8, 1.6, 0.6, 0.4
# A word that the n-gram model has hardly seen still has this log-probability, or this share of its general one.
_TERM_LOGPROB, _COMMON_SHARE = -14.5, 0.15
_OWN_TERMS_SHARE, _MOST_OWN_TERM_LOGPROB = 0.01, -10.0
CALL_WORD_LOGPROB = -8.0


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    id_of: Mapping[str, int]
    clinical_zipf: Floats  # in the clinical example sentences; 0 is unseen
    general_zipf: Floats
    phonemes: Floats
    term_logprob: Floats  # -inf for a word that is no term
    codes: ngram.Codes  # of all words, end to end
    first_code: Ints
    indexes: Sequence[SoundIndex]
    vectors: NDArray[np.float16]  # of the shipped words, by the company that they keep

    def topic_of(self, word: str) -> Floats:
        """Its kanji speak for a word that the sentences hardly use."""
        rows = [self.id_of.get(part, -1) for part in (word, word, *word)]
        return self.vectors[[row for row in rows if 0 <= row < len(self.vectors)]].sum(0, np.float32) / (
            2 + len(word) / 2
        )

    @functools.cached_property
    def clinical_lift(self) -> Floats:
        """How many powers of ten commoner each word is in clinical text than in general, from -1 to 2."""
        in_clinic = np.maximum(self.clinical_zipf, np.where(np.isfinite(self.term_logprob), 4.0, 2.5))
        return np.clip(in_clinic - np.maximum(2.8, self.general_zipf), -1, 2).astype(np.float32)


def least_logprob(term_logprob: Floats, general_zipf: Floats) -> Floats:
    general = np.where(general_zipf > 0, (general_zipf - 9) * math.log(10) + math.log(_COMMON_SHARE), -np.inf)
    return np.maximum(term_logprob, general).astype(np.float32)


def vocabulary_of(passages: Iterable[Passage], lexicon: Lexicon) -> Vocabulary:
    terms = {text: _term_sounds(text, listed.readings) for text, listed in lexicon.terms.items()}
    readings: dict[str, set[str]] = defaultdict(set)
    uses: Counter[str] = Counter()
    clinical_chars = 0
    documents: list[set[str]] = []
    for is_everyday, at, text in ((each.is_everyday, *line) for each in passages for line in enumerate(each.lines)):
        found = {word for word in spoken_words(text) if _WORD.fullmatch(word[1])}
        for _, word, reading in found:
            readings[word].add(reading)
        listed = [text[start:end] for start, end in lexicon.term_matcher.spans(text)]
        if at % _LINES_PER_DOCUMENT == 0:
            documents.append(set())
        documents[-1].update(listed, (word for _, word, _ in found if not is_hiragana(word)), _KANJI.findall(text))
        if not is_everyday:
            clinical_chars += len(text)
            uses.update(word for _, word, _ in found if word not in terms)
            uses.update(listed)
    for word in commonest_words(_COMMON_WORDS):
        if has_kanji(word) or is_katakana(word):
            readings[word].update(reading for _, part, reading in spoken_words(word) if part == word)
    for character in {character for term in terms for character in term}:
        shares = kanji_readings().get(character, ())
        readings[character].update(reading for reading, percent in shares if percent >= _LEAST_READING_PERCENT)
    said = {word: {sounds(to_katakana(reading)) for reading in own} - {""} for word, own in readings.items()} | terms
    words = sorted(word for word, own in said.items() if own)
    id_of = dict(zip(words, count()))
    words_in_all = max(1, clinical_chars) / CHARS_PER_WORD
    clinical_zipf = [math.log10(1e9 * uses[word] / words_in_all) if uses[word] else 0 for word in words]
    most_costs = [_most_cost(word, word in terms, uses[word]) for word in words]
    index = index_of(
        [
            Pronunciation(spoken, at, most_costs[at])
            for at, word in enumerate(words)
            for spoken in sorted(said[word])
            if most_costs[at]
        ]
    )
    return Vocabulary(
        words,
        id_of,
        np.array(clinical_zipf, np.float32),
        np.array([zipf(word) for word in words], np.float32),
        np.array([max(map(len, said[word])) for word in words], np.float32),
        np.array([_TERM_LOGPROB if word in terms else -np.inf for word in words], np.float32),
        ngram.encode("".join(words)),
        np.cumsum([0, *map(len, words)], dtype=np.int32),
        [index],
        word_vectors([[id_of[word] for word in document if word in id_of] for document in documents], len(words)),
    )


def with_own_terms(vocabulary: Vocabulary, terms: Mapping[str, Sequence[str]], *, of_call: bool = False) -> Vocabulary:
    """With a user's terms and their readings. The shorter the list, the likelier each of them is."""
    if not terms:
        return vocabulary
    said = {text: _term_sounds(text, readings) for text, readings in terms.items()}
    new = [text for text in terms if text not in vocabulary.id_of]
    new_ids = dict(zip(new, count(len(vocabulary.words))))
    # A copy is quicker to look in, and a chain is quicker to make.
    id_of = ChainMap(new_ids, vocabulary.id_of) if of_call else {**vocabulary.id_of, **new_ids}  # type: ignore[arg-type]

    def extended(column: NDArray, values: Iterable[float]) -> NDArray:
        return np.concatenate([column, np.fromiter(values, column.dtype)])

    term_logprob = extended(vocabulary.term_logprob, [0] * len(new))
    own_logprob = np.clip(math.log(_OWN_TERMS_SHARE / len(terms)), _TERM_LOGPROB, _MOST_OWN_TERM_LOGPROB)
    term_logprob[[id_of[text] for text in terms]] = CALL_WORD_LOGPROB if of_call else own_logprob
    pronunciations = [
        Pronunciation(spoken, id_of[text], _most_cost(text, True, 0)) for text in terms for spoken in sorted(said[text])
    ]
    return Vocabulary(
        vocabulary.words + new,
        id_of,
        extended(vocabulary.clinical_zipf, [0] * len(new)),
        extended(vocabulary.general_zipf, map(zipf, new)),
        extended(vocabulary.phonemes, (max(map(len, said[text]), default=0) for text in new)),
        term_logprob,
        np.concatenate([vocabulary.codes, ngram.encode("".join(new))]),
        extended(vocabulary.first_code, vocabulary.first_code[-1] + np.cumsum([len(text) for text in new])),
        [*vocabulary.indexes, index_of(pronunciations, WIDE if of_call else Reach())],
        vocabulary.vectors,
    )


def wide_index(vocabulary: Vocabulary, terms: Mapping[str, Sequence[str]], reach: Reach = WIDE) -> SoundIndex:
    pronunciations = [
        Pronunciation(spoken, vocabulary.id_of[text], _TERM_COST)
        for text, readings in terms.items()
        for spoken in sorted(_term_sounds(text, readings))
    ]
    return index_of(pronunciations, reach)


def _term_sounds(text: str, readings: Sequence[str]) -> set[str]:
    return {sounds(reading) for reading in readings or [guess_reading(text)]} - {""}


def _most_cost(word: str, is_term: bool, uses: int) -> float:
    """0 for a word that is never put in."""
    if len(word) == 1:
        return _CHARACTER_COST if has_kanji(word) or uses > 200 else 0
    if is_term:
        return _TERM_COST
    if is_hiragana(word):
        return _COMMON_COST if uses > 20 else 0
    return _CLINICAL_COST if uses > 1 else _COMMON_COST

"""What general Japanese dictionaries know of a string."""

import functools
import math
import threading
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import sudachipy
import wordfreq

from asrfix.text.kana import has_kanji, is_katakana, to_katakana
from asrfix.text.words import split_words

_SUDACHI_CHARS = 10_000  # it refuses more than 49,149 bytes
_COMMON_ZIPF = 4.0
_lock = threading.Lock()


@dataclass(frozen=True, slots=True)
class Standing:
    is_word: bool  # SudachiDict lists it as an ordinary word
    is_proper_noun: bool
    is_personal_name: bool
    normal_forms: frozenset[str]  # equal for spellings of one word, such as けいれん and 痙攣


class Morpheme(NamedTuple):
    start: int
    end: int
    text: str
    reading: str
    normal_form: str
    pos: tuple[str, ...]  # UniDic's levels, such as 名詞, 固有名詞, 人名
    is_known: bool

    @property
    def is_common_noun(self) -> bool:
        return self.is_known and self.pos[1] == "普通名詞"


@functools.cache
def sudachi() -> sudachipy.Dictionary:
    return sudachipy.Dictionary()


def standing(text: str) -> Standing:
    with _lock:
        entries = [(entry.part_of_speech(), entry.normalized_form()) for entry in sudachi().lookup(text)]
    return Standing(
        is_word=any(pos[1] != "固有名詞" for pos, _ in entries),
        is_proper_noun=any(pos[1] == "固有名詞" for pos, _ in entries),
        is_personal_name=any(pos[2] == "人名" for pos, _ in entries),
        normal_forms=frozenset(form for _, form in entries),
    )


def is_ordinary(text: str) -> bool:
    """Whether right text might hold this: a word or a name, or a phrase of common words such as 胃は or 感じて."""
    words = split_words(text)
    if standing(text).normal_forms or (len(words) == 1 and words[0].known):
        return True
    if len(words) == 2 and (words[0].sub_pos == "数詞" or words[0].lemma == "御"):  # 2畳, ご縁
        return words[1].known
    content = [word for word in words if word.pos not in ("助詞", "助動詞")]
    # Any string of kana falls apart into chance words, as あす, べ and りん do. A phrase has at most one, at its start.
    in_kana = [word for word in content if not has_kanji(word.text)]
    is_chance = any(word is not words[0] or zipf(word.text) < _COMMON_ZIPF for word in in_kana)
    return len(content) < len(words) < 4 and not is_chance


def readings_of(word: str) -> list[str]:
    with _lock:
        return sorted({entry.reading_form() for entry in sudachi().lookup(word)})


def long_words(text: str) -> list[tuple[int, int]]:
    """Where SudachiDict finds a word or a compound of two characters or more."""
    with _lock:
        words = _tokenizer().tokenize(text)
        return [(word.begin(), word.end()) for word in words if word.end() - word.begin() > 1 and not word.is_oov()]


def surfaces(text: str) -> list[str]:
    """The words of Sudachi's mode C."""
    chunks = (text[at : at + _SUDACHI_CHARS] for at in range(0, len(text), _SUDACHI_CHARS))
    with _lock:
        return [word.surface() for chunk in chunks for word in _tokenizer().tokenize(chunk)]


def morphemes(text: str, *, whole: bool = False) -> list[Morpheme]:
    """Sudachi's shortest words, or its `whole` ones."""
    mode = sudachipy.SplitMode.C if whole else sudachipy.SplitMode.A
    with _lock:
        return [
            Morpheme(
                at + word.begin(),
                at + word.end(),
                word.surface(),
                word.reading_form(),
                word.normalized_form(),
                word.part_of_speech(),
                not word.is_oov(),
            )
            for at in range(0, len(text), _SUDACHI_CHARS)
            for word in _tokenizer().tokenize(text[at : at + _SUDACHI_CHARS], mode)
        ]


def spoken_words(text: str) -> set[tuple[int, str, str]]:
    """Start, spelling and reading of each word but names and numbers, both whole and in its shortest parts."""
    with _lock:
        whole = _tokenizer().tokenize(text)
        words = [*whole, *(part for word in whole for part in word.split(sudachipy.SplitMode.A))]
        wanted = (word for word in words if word.part_of_speech()[1] not in ("固有名詞", "数詞"))
        return {(word.begin(), word.surface(), word.reading_form()) for word in wanted}


def normal_form(text: str) -> str:
    """The text with each word in its standard spelling."""
    with _lock:
        return "".join(word.normalized_form() for word in _tokenizer().tokenize(text))


def standard_spelling(text: str) -> str:
    """Equal for 乳がん and 乳癌, which lists have side by side."""
    return normal_form(text).replace("がん", "癌")


def is_respelling(word: str, other: str) -> bool:
    """Whether two terms are one in two styles. Sudachi would also equate a drug with its look-alike."""
    if to_katakana(word).lower() == to_katakana(other).lower():
        return True
    return not is_katakana(word + other) and standard_spelling(word) == standard_spelling(other)


@functools.cache
def _tokenizer() -> sudachipy.Tokenizer:
    return sudachi().tokenizer()


@functools.cache
def _frequencies() -> dict[str, float]:
    return wordfreq.get_frequency_dict("ja")


def commonest_words(count: int) -> list[str]:
    return list(islice(wordfreq.iter_wordlist("ja"), count))


def zipf(word: str) -> float:
    """log10 of a word's uses in a billion words of general text: 3 is once in a million, 0 is unseen."""
    frequency = _frequencies().get(word.lower())
    return math.log10(frequency) + 9 if frequency else 0.0

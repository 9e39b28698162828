"""Spellings of one word, among which a site has its own habit: けいれん or 痙攣, 癌 or がん."""

from collections.abc import Iterator, Mapping

import regex

from asrfix.text.kana import has_kanji
from asrfix.text.vocabulary import Morpheme, is_respelling, morphemes

# These are spelt alike in whatever word they stand. がん is one of them only at a word's edge, beside a kanji.
_IN_ANY_WORD = {
    "癌": regex.compile(r"癌|(?<=\p{Han})(?:がん|ガン)$|^(?:がん|ガン)(?=\p{Han}|$)"),
    **{
        pair[0]: regex.compile(f"[{pair}]") for pair in ("頸頚", "靭靱", "膣腟", "嚢囊", "剥剝", "掻搔", "弯彎", "頬頰")
    },
    "蛋白": regex.compile("蛋白|たんぱく|タンパク"),
}


def is_same_word(word: str, other: str) -> bool:
    """One may have kana for the other's kanji. Sudachi would also take a wrong kanji for a spelling, as in 硬塞."""
    for key, pattern in _IN_ANY_WORD.items():
        word, other = pattern.sub(key, word), pattern.sub(key, other)
    ours, theirs = (set(filter(has_kanji, each)) for each in (word, other))
    return (ours <= theirs or theirs <= ours) and is_respelling(word, other)


def _key(word: Morpheme) -> str:
    """Sudachi also gives one normal form to a misspelt loanword, and to words that are said otherwise."""
    is_spelling = word.is_common_noun and has_kanji(word.normal_form)
    has_other_kanji = any(has_kanji(character) and character not in word.normal_form for character in word.text)
    return f"{word.normal_form}/{word.reading}" if is_spelling and not has_other_kanji else ""


def spellings_in(text: str) -> Iterator[tuple[str, str]]:
    """A key that all spellings of a word share, and the spelling that the text has."""
    for word in morphemes(text):
        parts = [(key, match[0]) for key, pattern in _IN_ANY_WORD.items() if (match := pattern.search(word.text))]
        yield from parts or ([(key, word.text)] if len(word.text) > 1 and (key := _key(word)) else [])


def respelt(term: str, spellings: Mapping[str, str]) -> str:
    def own(word: Morpheme) -> str:
        text = word.text
        for key, pattern in _IN_ANY_WORD.items():
            text = pattern.sub(spellings[key], text) if key in spellings else text
        return spellings.get(_key(word), text) if text == word.text and len(text) > 1 else text

    return "".join(map(own, morphemes(term))) if spellings else term

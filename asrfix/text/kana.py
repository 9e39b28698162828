"""Scripts, and the folding under which two spellings count as one."""

import unicodedata

import jaconv
import regex

KANJI = r"\p{Han}々〆"
KATAKANA = "ァ-ヺー"
HIRAGANA = "ぁ-ゖ"

_KANJI = regex.compile(f"[{KANJI}]")
_KATAKANA = regex.compile(f"[{KATAKANA}]+")
_HIRAGANA = regex.compile(f"[{HIRAGANA}]+")
_NOT_SPOKEN = regex.compile(r"[^\p{L}\p{N}]")


def has_kanji(text: str) -> bool:
    return _KANJI.search(text) is not None


def is_katakana(text: str) -> bool:
    return _KATAKANA.fullmatch(text) is not None


def is_hiragana(text: str) -> bool:
    return _HIRAGANA.fullmatch(text) is not None


def fold(text: str) -> str:
    """One width and one composition for every character."""
    return unicodedata.normalize("NFKC", text)


def spoken_part(text: str) -> str:
    """The folded text without punctuation, symbols and spaces."""
    return _NOT_SPOKEN.sub("", fold(text))


def to_katakana(text: str) -> str:
    return jaconv.hira2kata(fold(text))

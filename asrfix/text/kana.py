"""Scripts, and the folding under which two spellings count as one."""

import unicodedata
from collections.abc import Sequence

import jaconv
import regex

KANJI = r"\p{Han}々〆"
KATAKANA = "ァ-ヺー"
HIRAGANA = "ぁ-ゖ"

_KANJI = regex.compile(f"[{KANJI}]")
_KATAKANA = regex.compile(f"[{KATAKANA}]+")
_HIRAGANA = regex.compile(f"[{HIRAGANA}]+")
_JAPANESE = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}]")
_SENTENCE = regex.compile(
    rf"[{KANJI}{KATAKANA}{HIRAGANA}][。？！?]|です|ま[すしせ]|[{KANJI}{KATAKANA}][はがをにで].{{1,20}}[{HIRAGANA}]"
)
_NOT_SPOKEN = regex.compile(r"[^\p{L}\p{N}]")


def has_kanji(text: str) -> bool:
    return _KANJI.search(text) is not None


def has_japanese(text: str) -> bool:
    return _JAPANESE.search(text) is not None


def is_sentence(text: str) -> bool:
    """And not a name, a heading or a list of words."""
    return _SENTENCE.search("".join(text.split())) is not None


def is_speech(cells: Sequence[str]) -> bool:
    """Much of a call is only はい."""
    filled = [cell for cell in cells if cell.strip()]
    return 4 * sum(map(is_sentence, filled)) > len(filled)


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

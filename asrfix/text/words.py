"""Words, with their places in the text, their readings and their parts of speech."""

import threading
from dataclasses import dataclass
from pathlib import Path

import fugashi
import regex
import unidic_lite

from asrfix.text.kana import is_katakana, to_katakana

# MeCab stops at NUL and cannot take a lone surrogate. It also slows down on long runs of one script.
_CHUNK = regex.compile(r"[^\x00\p{Cs}]{1,400}(?:[。、\s]|(?=[\x00\p{Cs}])|\Z)|[^\x00\p{Cs}]{1,400}")
_POS, _SUB_POS, _NAME_KIND, _LEMMA, _PRONUNCIATION, _KANA = 0, 1, 2, 7, 9, 17
_per_thread = threading.local()


@dataclass(frozen=True, slots=True)
class Word:
    start: int
    end: int
    text: str
    reading: str  # katakana, or empty where the tokeniser has none
    pos: str  # UniDic's first level, such as 名詞
    sub_pos: str  # its second level, such as 固有名詞
    kind: str  # its third level, such as 人名
    lemma: str
    known: bool


def _tagger() -> fugashi.GenericTagger:
    # A tagger reuses its lattice, so threads cannot share one. The dictionary is named because
    # fugashi would prefer any full UniDic that is installed, and results would differ.
    if not hasattr(_per_thread, "tagger"):
        folder = Path(unidic_lite.DICDIR)
        _per_thread.tagger = fugashi.GenericTagger(f'-r "{folder / "mecabrc"}" -d "{folder}"')
    return _per_thread.tagger


def split_words(text: str) -> list[Word]:
    """The words of the text in order. White space lies between words."""
    words = []
    for chunk in _CHUNK.finditer(text):
        at = chunk.start()
        for node in _tagger()(chunk.group()):
            start = text.index(node.surface, at)
            at = start + len(node.surface)
            words.append(_word(node, start, at))
    return words


def _word(node: fugashi.Node, start: int, end: int) -> Word:
    fields = node.feature_raw.split(",")
    known = len(fields) > _KANA
    column = _PRONUNCIATION if fields[_POS] == "助詞" else _KANA  # the particle は is said ワ
    reading = fields[column] if known else to_katakana(node.surface)
    return Word(
        start,
        end,
        node.surface,
        reading if is_katakana(reading) else "",
        fields[_POS],
        fields[_SUB_POS],
        fields[_NAME_KIND],
        fields[_LEMMA] if known else node.surface,
        known,
    )

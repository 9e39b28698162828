"""Every way that a text may have sounded. The tokeniser's reading of a garbled word is often wrong."""

import functools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.text.kana import fold, is_katakana, to_katakana
from asrfix.text.sounds import sounds
from asrfix.text.words import Word, split_words

_LETTER_NAMES = (
    "エー ビー シー ディー イー エフ ジー エイチ アイ ジェー ケー エル エム "
    "エヌ オー ピー キュー アール エス ティー ユー ブイ ダブリュー エックス ワイ ゼット"
)
_DIGIT_NAMES = "ゼロ/レイ イチ/イッ ニ サン ヨン/シ ゴ ロク/ロッ ナナ/シチ ハチ/ハッ キュウ/ク ジュウ/ジュッ"
_SPELT = {
    **{chr(ord("A") + i): [name] for i, name in enumerate(_LETTER_NAMES.split())},
    **{str(i): names.split("/") for i, names in enumerate(_DIGIT_NAMES.split())},
    "α": ["アルファ"],
    "β": ["ベータ"],
    "γ": ["ガンマ"],
    "は": ["ハ", "ワ"],
    "へ": ["ヘ", "エ"],
}
# A kana with what belongs to its syllable, the number 10, or any other character.
_UNIT = regex.compile(r"[ぁ-ゖァ-ヺ][ぁぃぅぇぉゃゅょァィゥェォャュョ]?ー*|(?<!\d)10(?!\d)|.", regex.DOTALL)


class Arc(NamedTuple):
    """One way to say text[start:end]. The cost is 0 for the usual way."""

    start: int
    end: int
    sounds: str
    cost: float


@functools.cache
def kanji_readings() -> dict[str, list[tuple[str, int]]]:
    """Each kanji's readings with their shares in percent, the most usual first."""
    rows = (Path(__file__).parent / "data/kanji-readings.tsv").read_text("utf-8").splitlines()[1:]
    return {
        kanji: [(reading, int(share)) for reading, share in (cell.split(":") for cell in cells)]
        for kanji, *cells in (row.split("\t") for row in rows)
    }


@functools.lru_cache(maxsize=16384)
def _unit_readings(unit: str) -> tuple[tuple[str, str, float], ...]:
    """Reading, phonemes and cost of each way to say one unit."""
    if shares := kanji_readings().get(unit):
        return tuple((reading, sounds(reading), 0.35 * math.log(shares[0][1] / n)) for reading, n in shares)
    names = _SPELT.get(unit) or _SPELT.get(unit.upper()) or [to_katakana(unit)]
    return tuple((name, sounds(name), 0.3 * i) for i, name in enumerate(names) if is_katakana(name))


def arcs(text: str, words: Sequence[Word]) -> list[Arc]:
    """The readings of the words and of each character, ordered by start."""
    costs = {(word.start, word.end, sounds(word.reading)): 0.0 for word in words if word.reading}
    for unit in _UNIT.finditer(text):
        for _, spoken, cost in _unit_readings(unit[0]):
            costs.setdefault((unit.start(), unit.end(), spoken), cost)
    return sorted(Arc(*key, cost) for key, cost in costs.items() if key[2])


def guess_reading(text: str) -> str:
    """The likeliest reading in katakana, leaving out what has no sound."""
    text = fold(text)
    if is_katakana(kana := to_katakana(text)):
        return kana
    return "".join(word.reading or "".join(o[0] for o in _options(word.text)) for word in split_words(text))


def _options(text: str) -> Iterator[list[str]]:
    for unit in _UNIT.findall(text):
        if readings := _unit_readings(unit):
            yield [reading for reading, _, _ in readings]


def nearest_sounds(text: str, target: str) -> str:
    """Of the ways to say the text, the phonemes nearest to the target's."""

    def distance(reading: Sequence[str]) -> int:
        return Levenshtein.distance(sounds("".join(reading)), target)

    options = list(_options(fold(text)))
    chosen = [readings[0] for readings in options]
    for i in [*range(len(options))] * 2:
        chosen = min(([*chosen[:i], other, *chosen[i + 1 :]] for other in options[i]), key=distance)
    return sounds("".join(min([guess_reading(text)], chosen, key=distance)))


def ways_to_say(character: str) -> list[str]:
    return [spoken for _, spoken, _ in _unit_readings(character)]

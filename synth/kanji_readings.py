"""Derive each kanji's readings, and how usual they are, from SudachiDict's words.

python synth/kanji_readings.py
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import regex
import sudachipy
import wordfreq

from asrfix.text.kana import is_katakana, to_katakana

TARGET = Path(__file__).parents[1] / "asrfix/text/data/kanji-readings.tsv"
WORD = regex.compile(r"(\p{Han}{1,2})([ぁ-ゖ]*)")
NEVER_FIRST = "ンッャュョァィゥェォー"
MOST_READINGS = 7
LEAST_SHARE = 0.008


def words() -> Counter[tuple[str, str]]:
    """The kanji of each word with their reading, weighted so that common words count for more."""
    frequency = wordfreq.get_frequency_dict("ja")
    weights: Counter[tuple[str, str]] = Counter()
    for entry in sudachipy.Dictionary().entries():
        match, reading = WORD.fullmatch(entry.surface()), entry.reading_form()
        if not match or "々" in match[1] or not is_katakana(reading):
            continue
        pos, ending = entry.part_of_speech(), to_katakana(match[2])
        inflected = pos[5] not in ("*", "終止形-一般", "連用形-一般")
        if reading.endswith(ending) and reading != ending and not inflected and pos[2] != "人名":
            weight = (frequency.get(entry.surface(), 0) * 1e8 + 1) ** 0.3
            key = (match[1], reading.removesuffix(ending))
            weights[key] = max(weights[key], weight * (0.2 if pos[1] == "固有名詞" else 1))
    return weights


def splits(kanji: str, reading: str) -> Iterator[list[tuple[str, str]]]:
    if len(kanji) == 1:
        if len(reading) <= 4:
            yield [(kanji, reading)]
        return
    for cut in range(max(1, len(reading) - 4), min(5, len(reading))):
        if reading[cut] not in NEVER_FIRST:
            yield [(kanji[0], reading[:cut]), (kanji[1], reading[cut:])]


def main() -> None:
    choices = [(list(splits(*word)), weight) for word, weight in words().items()]
    counts: dict[tuple[str, str], float] = defaultdict(lambda: 1.0)
    for _ in range(5):  # expectation maximisation over where each word's reading is cut
        previous, counts = counts, defaultdict(float)
        for options, weight in choices:
            odds = [math.prod(previous[pair] for pair in option) + 1e-9 for option in options]
            for option, chance in zip(options, odds, strict=True):
                for pair in option:
                    counts[pair] += weight * chance / sum(odds)
    by_kanji: dict[str, Counter[str]] = defaultdict(Counter)
    for (kanji, reading), count in counts.items():
        by_kanji[kanji][reading] = count
    rows = ["# A kanji, then each reading with its share in percent. Derived from SudachiDict (Apache-2.0)."]
    for kanji, readings in sorted(by_kanji.items()):
        shares = [(reading, n / readings.total()) for reading, n in readings.most_common(MOST_READINGS)]
        cells = [f"{reading}:{round(100 * share)}" for reading, share in shares if share >= LEAST_SHARE]
        rows.append("\t".join([kanji, *cells]))
    TARGET.write_text("\n".join(rows) + "\n", "utf-8")


if __name__ == "__main__":
    main()

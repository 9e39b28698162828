"""Errors made to order: a word's sounds go through the channel model, and are spelt with common words."""

import functools
import math
import random
from collections import Counter, defaultdict

import numpy as np
import regex

from asrfix.correct.propose.channel import NATS_PER_UNIT, SYMBOLS, learnt_costs
from asrfix.dictionary.bundled import bundled_readings
from asrfix.dictionary.lexicon import Matcher
from asrfix.text.kana import KANJI, KATAKANA
from asrfix.text.readings import kanji_readings
from asrfix.text.sounds import PHONEMES, sounds
from asrfix.text.vocabulary import commonest_words, spoken_words, zipf

_CONTENT_WORD = regex.compile(f"[{KANJI}{KATAKANA}]{{2,}}")
_SYLLABLES = [*map(chr, range(0x30A2, 0x30F4)), *(a + b for a in "キギシジチニヒビピミリ" for b in "ャュョ")]
_SYLLABLES += ["ティ", "ディ", "ファ", "フィ", "フェ", "フォ", "シェ", "ジェ", "チェ"]
_KANA_LOGPROB, _LOANWORD_KANA_LOGPROB = -9.5, -3.5
_LONGEST_SOUNDS = 12
_SPELLING_NOISE = 1.3


@functools.cache
def _spellings() -> dict[str, list[tuple[float, str]]]:
    """For some sounds, the common words and the kanji that have them, with their log-probabilities."""
    spellings: dict[str, list[tuple[float, str]]] = defaultdict(list)
    characters: Counter[str] = Counter()
    for word in commonest_words(30_000):
        for character in word:
            characters[character] += round(10 ** zipf(word))
        for _, part, reading in sorted(spoken_words(word)) if _CONTENT_WORD.fullmatch(word) else ():
            if part == word:
                spellings[sounds(reading)].append(((zipf(word) - 9) * math.log(10), word))
    for character, uses in characters.items():
        for reading, percent in kanji_readings().get(character, ()):
            spellings[sounds(reading)].append((math.log(uses * percent / 100e9) - 1, character))
    return {spoken: sorted(own, reverse=True)[:12] for spoken, own in spellings.items()}


@functools.cache
def _kana() -> dict[str, str]:
    return {sounds(kana): kana for kana in reversed(_SYLLABLES) if kana not in "ィゥェォャュョヮヰヱヲヂヅ"}


def _through_channel(spoken: str, draw: random.Random) -> str:
    costs, heard, previous = learnt_costs(), "", len(PHONEMES)
    for said in map(SYMBOLS.index, spoken):
        outcomes = np.exp(-1.1 * NATS_PER_UNIT * costs.replace[previous, said])
        if SYMBOLS[previous] + SYMBOLS[said] in ("oo", "ee"):
            outcomes[[SYMBOLS.index("u"), SYMBOLS.index("i")]] = 0  # they only spell the same sound
        heard += draw.choices([*PHONEMES, ""], outcomes.tolist())[0]
        added = np.exp(-1.2 * NATS_PER_UNIT * costs.add[said, :-1])
        heard += draw.choices([*PHONEMES, ""], [*added.tolist(), 1])[0]
        previous = said
    return heard


def misheard(word: str, reading: str, draw: random.Random) -> str:
    """The word itself, if the sounds that came through cannot be spelt."""
    heard = _through_channel(sounds(reading), draw)
    kana_logprob = _KANA_LOGPROB if regex.search(f"[{KANJI}]", word) else _LOANWORD_KANA_LOGPROB
    best = {0: (0.0, "")}
    for end in range(1, len(heard) + 1):
        options = []
        for start in (start for start in range(max(0, end - _LONGEST_SOUNDS), end) if start in best):
            part, (logprob, spelt) = heard[start:end], best[start]
            kana = "ー" if start and part == heard[start - 1] and "ァ" <= spelt[-1] <= "ヺ" else _kana().get(part, "")
            for more, spelling in [*_spellings().get(part, ()), *[(kana_logprob, kana)] * bool(kana)]:
                if spelt + spelling != word:
                    options.append((logprob + more + draw.gauss(0, _SPELLING_NOISE), spelt + spelling))
        if options:
            best[end] = max(options)
    return best.get(len(heard), (0, ""))[1] or word


@functools.cache
def _term_matcher() -> Matcher:
    return Matcher(bundled_readings())


def with_planted_errors(line: str, rate: float, draw: random.Random) -> str:
    """The rarer a word is in general, the likelier it is to be misheard. `rate` is the chance for the rarest."""
    words = {(start, start + len(word)): reading for start, word, reading in spoken_words(line)}
    edges = {edge for span in words for edge in span}
    for start, end in (span for span in _term_matcher().spans(line) if edges.issuperset(span)):
        words[start, end] = bundled_readings()[line[start:end]] or line[start:end]
    parts, at = [], 0
    for (start, end), reading in sorted(words.items(), key=lambda item: (item[0][0], -item[0][1])):
        word = line[start:end]
        if start >= at and _CONTENT_WORD.fullmatch(word) and draw.random() < rate / (1 + 10 ** (zipf(word) - 3.8)):
            parts += [line[at:start], misheard(word, reading, draw)]
            at = end
    return "".join([*parts, line[at:]])

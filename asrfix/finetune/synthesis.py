"""Speech made from text, varied so that a model learns the words and not the one voice."""

import functools
import math
import random
from collections.abc import Mapping

import numpy as np
import regex
import soxr

from asrfix.dictionary.bundled import bundled_readings
from asrfix.dictionary.lexicon import Matcher
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio, telephone
from asrfix.speech.voices import MAX_SPOKEN_CHARS, OpenJTalk, Voice
from asrfix.text.kana import has_kanji
from asrfix.text.words import split_words


@functools.cache
def _readings() -> tuple[Mapping[str, str], Matcher]:
    readings = {term: reading for term, reading in bundled_readings().items() if reading and has_kanji(term)}
    return readings, Matcher(readings)


def with_readings(sentence: str) -> str:
    """The sentence, with kana in place of each bundled term that OpenJTalk would misread."""
    readings, matcher = _readings()
    own_reading = OpenJTalk().reading(sentence)
    boundaries = {edge for word in split_words(sentence) for edge in (word.start, word.end)}
    parts, at = [], 0
    for start, end in sorted(matcher.spans(sentence), key=lambda span: (span[0], -span[1])):
        if start >= at and {start, end} <= boundaries:
            reading = readings[sentence[start:end]]
            parts += [sentence[at:start], sentence[start:end] if reading in own_reading else reading]
            at = end
    spelt_out = "".join([*parts, sentence[at:]])
    return spelt_out if len(spelt_out) <= MAX_SPOKEN_CHARS else sentence


def sentences_of(text: str) -> list[str]:
    """Those that have a sound, which ーー。 has not."""
    return list(filter(OpenJTalk().can_say, regex.split(r"(?<=[。？！?!])", text)))


def speak(text: str, voice: Voice, draw: random.Random) -> Audio:
    """One take, at a speed and a pitch that `draw` chooses."""
    speed, semitones = draw.uniform(0.85, 1.15), draw.uniform(-5, 2)
    takes = [
        voice.speak(spoken, speed, semitones) if isinstance(voice, OpenJTalk) else voice.speak(spoken, speed)
        for spoken in map(with_readings, sentences_of(text))
    ]
    return np.concatenate([np.pad(take, (0, round(draw.uniform(0.05, 0.3) * SAMPLE_RATE_HZ))) for take in takes])


def through_channel(audio: Audio, draw: random.Random) -> Audio:
    """As if from a larger or a smaller speaker, with some noise, and half of the time by telephone."""
    size = math.exp(draw.uniform(-0.14, 0.08))  # playing it slower lowers the formants too
    audio = soxr.resample(audio, SAMPLE_RATE_HZ * size, SAMPLE_RATE_HZ) * draw.uniform(0.3, 1)
    level = audio.std() * 10 ** (-draw.uniform(25, 60) / 20)
    audio = audio + np.random.default_rng(draw.getrandbits(32)).normal(0, level, len(audio)).astype(np.float32)
    return telephone(audio) if draw.random() < 0.5 else audio

"""One take of some terms: say each inside a sentence, listen, and cut out what came back."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex
from rapidfuzz.distance import Levenshtein

from asrfix.dictionary.entries import Term
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio, telephone
from asrfix.speech.recognisers import Recogniser
from asrfix.speech.voices import Voice
from asrfix.text.kana import fold, spoken_part
from asrfix.text.readings import guess_reading, nearest_sounds
from asrfix.text.sounds import sounds

# Words before and after the term. Whisper has one spelling for each, so they show where to cut.
_SENTENCES = (("次は", "です"), ("これは", "の話です"), ("今日は", "について"), ("それから", "ですね"))
_SPEEDS = (1.0, 0.9, 1.1)
_PACK_SAMPLES = 8 * SAMPLE_RATE_HZ
# The share of phonemes that may differ. Stock phrases such as ご視聴ありがとうございました lie far beyond it.
_MOST_DISTANCE = 0.4


@dataclass(frozen=True)
class Take:
    """A way to speak. Takes differ in sentence, speed and channel."""

    voice: Voice
    number: int  # from 1

    @property
    def sentence(self) -> tuple[str, str]:
        return _SENTENCES[(self.number - 1) % len(_SENTENCES)]

    def speak(self, term: Term) -> Audio:
        before, after = self.sentence
        audio = self.voice.speak(f"{before}{term.reading or term.text}{after}。", _SPEEDS[(self.number - 1) % 3])
        # The channel shifts after each round of sentences, so that every sentence meets both.
        by_telephone = (self.number + (self.number - 1) // len(_SENTENCES)) % 2 == 0
        return telephone(audio) if by_telephone else audio


def listen(terms: Sequence[Term], clips: Sequence[Audio], take: Take, recogniser: Recogniser) -> list[str | None]:
    """What was heard for each term, or None where nothing sounded like it."""
    packs: list[list[int]] = []
    for i in sorted(range(len(clips)), key=lambda i: -len(clips[i])):  # first fit, longest first
        room = _PACK_SAMPLES - len(clips[i])
        pack = next((pack for pack in packs if sum(len(clips[j]) for j in pack) <= room), None)
        if pack is None:
            packs.append(pack := [])
        pack.append(i)
    texts = recogniser.recognise([np.concatenate([clips[i] for i in pack]) for pack in packs]) if packs else []
    heard: dict[int, str | None] = {}
    for pack, text in zip(packs, texts, strict=True):
        heard.update(zip(pack, match_terms([terms[i] for i in pack], cut_out(text, take.sentence)), strict=True))
    return [heard[i] for i in range(len(terms))]


def cut_out(text: str, sentence: tuple[str, str]) -> list[str]:
    """What stands in the term's place, each time that the sentence occurs."""
    before, after = sentence
    bare = regex.sub(r"[\s、。,!?「」]|\.(?!\d)", "", fold(text))
    return [piece[: -len(after)] for piece in bare.split(before)[1:] if piece.endswith(after) and piece != after]


def match_terms(terms: Sequence[Term], pieces: Sequence[str]) -> list[str | None]:
    """Pair terms with pieces in order and by sound, since Whisper may skip or repeat a sentence."""
    targets = [sounds(term.reading or guess_reading(term.text)) for term in terms]
    heard: list[str | None] = [None] * len(terms)
    first_open = 0
    for piece in list(dict.fromkeys(pieces) if len(pieces) > len(terms) else pieces)[: 2 * len(terms)]:
        distances = [(_distance(piece, terms[i], targets[i]), i) for i in range(first_open, len(terms))]
        distance, i = min(distances, default=(1.0, 0))
        if distance <= _MOST_DISTANCE:
            heard[i], first_open = piece, i + 1
    return heard


def _distance(piece: str, term: Term, target: str) -> float:
    if spoken_part(piece) == spoken_part(term.text):
        return 0.0
    if len(piece) > 2 * len(target) or not regex.fullmatch(r"(?=.*\p{L})[\p{L}\p{N}・.-]+", piece):
        return 1.0
    return Levenshtein.normalized_distance(nearest_sounds(piece, target), target)

"""Turns packed end to end into Whisper's window, and what it heard there shared out among them again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from asrfix.speech.clips import Clip
from asrfix.speech.engines import Word
from asrfix.text.words import split_words

Window = Sequence[Clip]

_FULL_S = 29.5
# What a cut after each costs, in seconds by which the times may be off.
_SENTENCE_END, _PAUSE_MARK = regex.compile(r"[。?!？！.]\s*$"), regex.compile(r"[、,\s]$")
_AFTER_PAUSE_MARK_S, _UNMARKED_S, _WITHIN_A_PHRASE_S = 0.15, 0.3, 1.0
_SPOKEN = regex.compile(r"[\p{L}\p{N}]")
_STARTS_A_WORD = regex.compile(r"\s*(?![ーっッんンゃゅょャュョ])[\p{L}\p{N}\p{Ps}]|\s+$")


def windows_of(clips: Iterable[Clip], language: str) -> Iterator[Window]:
    """A window is heard in one language, so with `auto` each turn has its own."""
    window: list[Clip] = []
    for clip in clips:
        if window and (language == "auto" or seconds_of([*window, clip]) > _FULL_S):
            yield window
            window = []
        window.append(clip)
    if window:
        yield window


def seconds_of(window: Window) -> float:
    return sum(clip.seconds for clip in window)


def shared_out(words: Sequence[Word], window: Window) -> list[list[Word]]:
    """Each turn's words, with their times in the recording."""
    seams = list(accumulate((clip.seconds for clip in window), initial=0.0))
    places, cuts = _places_to_cut(words), [0]
    for seam in seams[1:-1]:
        costs = {at: max(0, since - seam, seam - until) + price for at, since, until, price in places if at >= cuts[-1]}
        cuts.append(min(costs, key=costs.__getitem__))

    def placed(word: Word, clip: Clip, seam: float) -> Word:
        start, end = (clip.start_s + min(clip.seconds, max(0, time - seam)) for time in (word.start, word.end))
        return word._replace(start=start, end=end)

    shares = zip(pairwise([*cuts, len(words)]), window, seams, strict=False)
    return [[placed(word, clip, seam) for word in words[a:b]] for (a, b), clip, seam in shares]


def _places_to_cut(words: Sequence[Word]) -> list[tuple[int, float, float, float]]:
    """Before which word; from when to when a pause there may lie; and a price for how little the text suggests one.

    Alignment knows no silence. It counts a pause to a punctuation mark, or else to the word that follows.
    """
    text = "".join(word.word for word in words)
    openings = {word.start for word in split_words(text) if word.pos not in ("助詞", "助動詞", "接尾辞")}
    places, spoken_until, offset = [], 0.0, 0
    for at, word in enumerate(words):
        if not at or _STARTS_A_WORD.match(word.word):
            before = text[:offset] + " " * word.word[0].isspace()
            price = _UNMARKED_S if offset in openings else _WITHIN_A_PHRASE_S
            price = _AFTER_PAUSE_MARK_S if _PAUSE_MARK.search(before) else price
            places.append((at, spoken_until, word.end, 0.0 if not at or _SENTENCE_END.search(before) else price))
        spoken_until, offset = word.end if _SPOKEN.search(word.word) else spoken_until, offset + len(word.word)
    return [*places, (len(words), spoken_until, float("inf"), 0.0)]

"""Turns packed end to end into Whisper's window, and what it heard there shared out among them again."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise

import regex

from asrfix.speech.clips import Clip
from asrfix.speech.engines import Word

Window = Sequence[Clip]

_FULL_S = 29.5
# What a cut after each costs, in seconds by which the times may be off.
_SENTENCE_END, _PAUSE_MARK = regex.compile(r"[。?!？！.]\s*$"), regex.compile(r"[、,\s]$")
_AFTER_PAUSE_MARK_S, _UNMARKED_S = 0.2, 0.6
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
    """Before which word; from when to when a pause there may lie; and the price of having no mark there."""
    places, spoken_until = [(0, 0.0, words[0].start if words else 0.0, 0.0)], 0.0
    for at, (before, word) in enumerate(pairwise(words), 1):
        spoken_until = before.end if _SPOKEN.search(before.word) else spoken_until
        if _STARTS_A_WORD.match(word.word):
            is_paused = _PAUSE_MARK.search(before.word) or word.word[0].isspace()
            price = 0.0 if _SENTENCE_END.search(before.word) else _AFTER_PAUSE_MARK_S if is_paused else _UNMARKED_S
            places.append((at, spoken_until, word.start, price))
    last_spoken = max((word.end for word in words if _SPOKEN.search(word.word)), default=0.0)
    return [*places, (len(words), last_spoken, float("inf"), 0.0)]

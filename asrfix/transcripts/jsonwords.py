"""Whisper's lists of words and tokens, where those that an edit joins become one."""

from collections.abc import Sequence
from itertools import accumulate, groupby
from typing import Any

import regex

from asrfix.text.splices import shares

_SCORES = ("probability", "score", "p", "confidence")
_BROKEN = regex.compile(r"[\ufffd\p{Cs}]")


def whole_words(words: Sequence[str], text: str) -> list[tuple[range, str]]:
    """Each with its places in the list. whisper.cpp can end a token inside a character, which the text has whole."""
    found = []
    for is_broken, run in groupby(range(len(words)), lambda at: _BROKEN.search(words[at]) is not None):
        places = list(run)
        found += [range(places[0], places[-1] + 1)] if is_broken else [range(at, at + 1) for at in places]
    spellings = ["".join(words[own.start : own.stop]) for own in found]
    if any(map(_BROKEN.search, spellings)):
        mended = shares("".join(spellings), text, list(accumulate(map(len, spellings)))[:-1])
        spellings = [new if _BROKEN.search(old) else old for old, new in zip(spellings, mended, strict=True)]
    return list(zip(found, spellings, strict=True))


def spanning(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """One word with the fields and the times of several. WhisperX leaves some without times."""
    word: dict[str, Any] = {}
    for part in parts:
        word |= {key: value for key, value in part.items() if word.get(key) is None}
    if ends := [part["end"] for part in parts if part.get("end") is not None]:
        word["end"] = ends[-1]
    for key in ("timestamps", "offsets"):
        if spans := [part[key] for part in parts if isinstance(part.get(key), dict)]:
            word[key] = spans[0] | {"to": spans[-1].get("to")}
    for key in _SCORES:
        if scores := [part[key] for part in parts if isinstance(part.get(key), int | float)]:
            word[key] = min(scores)
    if "id" in word and "p" in word:  # whisper.cpp's token id
        word["id"] = None
    return word

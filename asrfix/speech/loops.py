"""Whisper sometimes repeats one phrase until its window is full."""

import regex

# People repeat themselves too (はいはいはい), but not five times and for thirty characters.
_REPEATS = regex.compile(r"(.{1,40}?)\1{4,}")
_LEAST_LOOP_CHARS = 30


def without_loops(text: str) -> str:
    return _REPEATS.sub(lambda match: match[1] if len(match[0]) >= _LEAST_LOOP_CHARS else match[0], text)

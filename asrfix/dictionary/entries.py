"""What term lists and dictionaries hold."""

from dataclasses import dataclass

import regex

from asrfix.text.kana import is_katakana, to_katakana

MAX_TERM_CHARS = 80


@dataclass(frozen=True, slots=True)
class Term:
    """A right spelling."""

    text: str
    reading: str = ""  # katakana, or empty where none was given
    source: str = ""  # file:line


@dataclass(frozen=True, slots=True)
class Entry:
    """What a recogniser wrote for a term."""

    heard: str
    term: str
    reading: str = ""
    source: str = ""
    take: str = ""  # voice/engine/model/number of the take that heard it so
    is_forced: bool = False  # its keeper has confirmed that the heard side is no other drug

    @property
    def by_hand(self) -> bool:
        return not self.take

    @property
    def protects(self) -> bool:
        return self.by_hand and self.heard == self.term


def parse_reading(cell: str) -> str | None:
    """The cell in katakana, or None if it is not a reading. AmiVoice puts dots between syllables."""
    reading = regex.sub(r"[\s・.]", "", to_katakana(cell)).replace("-", "ー")
    return reading if is_katakana(reading) else None


def fault_in_term(text: str) -> str | None:
    if len(text) > MAX_TERM_CHARS:
        return f"a term has at most {MAX_TERM_CHARS} characters"
    if regex.search(r"[\r\n\t]", text):
        return "a term cannot hold a tab or a line break. Look for a quote that is not closed"
    if regex.search(r"[\ufffd\p{Co}]|\?\p{Han}|\p{Han}\?", text):
        return f"a character of “{text}” was lost when the file was saved. Retype it and save as UTF-8"
    if not regex.search(r"\p{L}", text):
        return f"“{text}” is not a word"
    return None

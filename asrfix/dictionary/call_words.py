"""A call's vocabulary: the words that it is likely to hold, such as the caller's name, medication and clinic."""

from collections.abc import Iterable, Iterator, Sized

import regex

from asrfix.dictionary.entries import Term, fault_in_term, parse_reading
from asrfix.dictionary.formulary import is_product, spoken_names
from asrfix.errors import AsrfixError
from asrfix.io.wordlists import words_in_cell
from asrfix.text.kana import KANJI, KATAKANA, fold, has_kanji
from asrfix.text.readings import guess_reading
from asrfix.text.vocabulary import readings_of
from asrfix.text.words import split_words

SOURCE = "vocabulary"
MOST_WORDS = 1000
_MOST_PROMPT_CHARS = 1500  # Whisper too reads only the end of a prompt
_WITH_READING = regex.compile(r"(.+?) ?\(([ぁ-ゖァ-ヺー ]+)\)")
_COURTESY = regex.compile(" ?(?:様|さま|さん|殿|先生)$")
_RUN = regex.compile(f"[{KANJI}{KATAKANA}A-Za-z0-9]{{2,}}")


def checked(words: Iterable[str]) -> tuple[str, ...]:
    """Each word once."""
    if isinstance(words, str):
        raise TypeError("Give the vocabulary as a list of words.")
    found = tuple(dict.fromkeys(word for cell in words for word in words_in_cell(cell)))
    refuse_too_many(found)
    return found


def refuse_too_many(words: Sized) -> None:
    if len(words) > MOST_WORDS:
        raise AsrfixError(
            f"A call's vocabulary has at most {MOST_WORDS:,} words. Give a longer list with --terms.", "too_many_words"
        )


def terms_of(words: Iterable[str]) -> Iterator[Term]:
    """Each as it would be said: a drug without its strength, and a full name also as its two parts."""
    for word in words:
        typed = _WITH_READING.fullmatch(word)
        text, reading = (typed[1], typed[2]) if typed and has_kanji(typed[1]) else (word, "")
        text = _COURTESY.sub("", text)
        if is_product(text):
            parts = [(name, "") for name in spoken_names(text)]
        elif len(text.split()) == len(reading.split()):
            parts = list(zip(text.split(), reading.split(), strict=True))
        else:
            parts = [(text.replace(" ", ""), reading)] * bool(reading) + [(part, "") for part in _name_parts(text)]
        for part, given in parts:
            # A number or a whole note in the column is nothing to listen for.
            for said in () if fault_in_term(part) else [parse_reading(given)] if given else _ways_to_read(part):
                yield Term(part, said or "", SOURCE)


def _name_parts(text: str) -> list[str]:
    if " " in text:
        return [text] if text.isascii() else text.split()
    words = split_words(text) if has_kanji(text) and 2 < len(text) < 7 else []
    return [text, *(word.text for word in words if len(words) == 2 and all(each.kind == "人名" for each in words))]


def _ways_to_read(word: str) -> list[str]:
    """菅野 is カンノ or スガノ."""
    return (readings_of(word) if has_kanji(word) else []) or [guess_reading(word)]


def words_in_prompt(prompt: str) -> list[str]:
    """A prompt is a list of words, or sentences. Those may be an earlier transcript with its errors, so only
    people's names are taken from them."""
    found = []
    for item in (
        item
        for sentence in regex.split("[。:]", fold(prompt[-_MOST_PROMPT_CHARS:]))
        for item in words_in_cell(sentence)
    ):
        words = split_words(item)
        is_sentence = not _RUN.fullmatch(item) and any(word.pos in ("助詞", "助動詞") for word in words[-2:])
        if is_sentence or len(item) > 24:
            found += [word.text for word in words if word.kind == "人名" and len(word.text) > 1]
        else:
            found.append(item)
    return found

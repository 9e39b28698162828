"""Keeping a JSON transcript's other copies of the text in step: its words, its tokens and its whole text."""

import bisect
import json
from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import Any

from rapidfuzz.distance import Levenshtein

from asrfix.errors import AsrfixError
from asrfix.text.splices import Splice
from asrfix.transcripts.jsontree import Node

_LISTS = ("words", "word_segments", "chars", "tokens")
_TEXT_KEYS = ("word", "char", "text")
_SCORES = ("probability", "score", "p")


def moved_onto(copy: str, text: str, changes: Sequence[Splice]) -> list[Splice]:
    """The changes to `text`, as changes to a copy that may differ in spaces or in broken characters."""
    # The hint keeps the alignment of two long, nearly equal texts close to linear.
    blocks = Levenshtein.editops(text, copy, score_hint=64).as_matching_blocks()
    ends = [block.a + block.size for block in blocks]
    moved: list[Splice] = []
    for start, end, term in changes:
        first, last = (blocks[min(len(blocks) - 1, bisect.bisect_right(ends, at))] for at in (start, end - 1))
        if first.a <= start:
            new_start = first.b + start - first.a
        else:  # its start is broken in the copy, so it begins where the last whole part ends
            before = bisect.bisect_right(ends, start) - 1
            new_start = blocks[before].b + blocks[before].size if before >= 0 else 0
        new_end = last.b + max(0, end - last.a)
        is_there = set(copy[new_start:new_end]) - {"\ufffd", " "} <= set(text[start:end])
        if is_there and new_start < new_end and (not moved or moved[-1].end <= new_start):
            moved.append(Splice(new_start, new_end, term))
    return moved


def splices_for_words(holder: Node, text: str, changes: Sequence[Splice], *, ascii_only: bool) -> Iterator[Splice]:
    """What the changes to the holder's text mean for its lists of words and tokens."""
    for key in _LISTS if changes else ():
        array = holder.get(key, "array")
        if not array or not array.children:
            continue
        if key == "tokens" and array.children[0].kind == "other":
            yield Splice(array.start, array.end, "[]")  # ids of text that is no longer there
        else:
            yield from _merged(array.children, text, changes, ascii_only)


def _as_bytes(text: str) -> bytes:
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise AsrfixError("a word holds half of an escaped character. Write the file again.") from error


def _merged(nodes: Sequence[Node], text: str, changes: Sequence[Splice], ascii_only: bool) -> Iterator[Splice]:
    # In bytes, because whisper.cpp can end a token inside a character.
    words: list[dict[str, Any]] = [node.value if node.kind == "object" else {"word": node.value} for node in nodes]
    keys = [next((key for key in _TEXT_KEYS if isinstance(word.get(key), str)), "") for word in words]
    spellings = [word.get(key, "") for word, key in zip(words, keys, strict=True)]
    pieces = [b"" if spelling.startswith("[_") else _as_bytes(spelling) for spelling in spellings]  # as [_BEG_]
    joined, word_ends = b"".join(pieces), list(accumulate(map(len, pieces)))
    copy = joined.decode("utf-8", "surrogateescape")
    offsets = [0, *accumulate(len(_as_bytes(character)) for character in copy)]

    groups: list[tuple[int, int, list[Splice]]] = []
    for start, end, term in moved_onto(copy, text, changes):
        change = Splice(offsets[start], offsets[end], term)
        first, last = bisect.bisect_right(word_ends, change.start), bisect.bisect_left(word_ends, change.end)
        if groups and first <= groups[-1][1]:
            groups[-1] = (groups[-1][0], last, [*groups[-1][2], change])
        else:
            groups.append((first, last, [change]))
    for first, last, own in groups:
        spelling, at = b"", word_ends[first] - len(pieces[first])
        for start, end, term in own:
            spelling, at = spelling + joined[at:start] + _as_bytes(term), end
        spelling += joined[at : word_ends[last]]
        word = _spanning(words[first : last + 1]) | {keys[first]: spelling.decode("utf-8", "surrogateescape")}
        yield Splice(
            nodes[first].start,
            nodes[last].end,
            json.dumps(word if nodes[first].kind == "object" else word["word"], ensure_ascii=ascii_only),
        )


def _spanning(parts: Sequence[dict[str, Any]]) -> dict[str, Any]:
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

"""Carrying edits from the speech to a copy of it, which may differ in spaces, punctuation, numbers and order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from rapidfuzz.distance import Postfix, Prefix

from asrfix.text.splices import Splice

_PUNCTUATION = regex.compile(r"\p{P}")
_WINDOWS = ((20, 20), (4, 4), (4, 0), (0, 4), (0, 0))  # characters before and after, the surest first


class Carried(NamedTuple):
    changes: list[Splice]  # to the copy, in its order
    is_in_doubt: bool  # the copy has a replaced word in a place that matches nothing


class _Bare:
    """A text without some characters, in lower case."""

    def __init__(self, text: str, dropped: frozenset[str]) -> None:
        self.places = [at for at, character in enumerate(text) if not (character in dropped or character.isspace())]
        self.text = "".join(text[at].lower()[0] for at in self.places)

    def starts_of(self, word: str) -> list[int]:
        starts, at = [], -1
        while (at := self.text.find(word, at + 1)) >= 0:
            starts.append(at)
        return starts

    def by_window(self, starts: set[int], length: int, before: int, after: int) -> dict[tuple[str, str], list[int]]:
        found = defaultdict(list)
        for at in sorted(starts):
            found[self.text[max(0, at - before) : at], self.text[at + length : at + length + after]].append(at)
        return found


class EditedSpeech:
    def __init__(self, text: str, changes: Sequence[Splice]) -> None:
        self.text, self._changes = text, changes
        self._punctuation = frozenset(_PUNCTUATION.findall(text))
        self._replaced = {character for start, end, _ in changes for character in text[start:end].lower()}
        self._bare: dict[frozenset[str], _Bare] = {}

    def carried_to(self, copy: str, *, needs_context: bool = False) -> Carried:
        if self._replaced.isdisjoint(copy.lower()):
            return Carried([], False)
        dropped = self._punctuation ^ frozenset(_PUNCTUATION.findall(copy))
        speech = self._bare.get(dropped) or self._bare.setdefault(dropped, _Bare(self.text, dropped))
        other, found, is_in_doubt = _Bare(copy, dropped), [], False
        for heard, changes in self._by_heard(dropped, other.text).items():
            edited = {at: changes.get(speech.places[at]) for at in speech.starts_of(heard)}
            left = set(other.starts_of(heard))
            for at, change in _paired(
                speech, edited, other, left, len(heard), _WINDOWS[: -1 if needs_context else None]
            ):
                found.append(Splice(other.places[at], other.places[at + len(heard) - 1] + 1, change.text))
            is_in_doubt |= bool(left) and any(edited.values()) and not needs_context
        return Carried(list(_apart(sorted(found))), is_in_doubt)

    def _by_heard(self, dropped: frozenset[str], copy: str) -> dict[str, dict[int, Splice]]:
        """The changes whose heard word the copy has, each by where that starts in the speech."""
        found, is_there = defaultdict[str, dict[int, Splice]](dict), dict[str, bool]()
        for whole in self._changes:
            for change in (whole, self._core(whole)):
                heard = _Bare(self.text[change.start : change.end], dropped)
                if heard.text not in is_there:
                    is_there[heard.text] = bool(heard.text) and heard.text in copy
                if is_there[heard.text]:
                    found[heard.text][change.start + heard.places[0]] = change
                    break
        return dict(found)

    def _core(self, change: Splice) -> Splice:
        """Without the ends that stay, which a copy may spell otherwise: 2型糖尿秒 as 二 型 糖尿 秒."""
        heard, term = self.text[change.start : change.end], change.text
        head = min(Prefix.similarity(heard, term), len(heard) - 1, max(0, len(term) - 1))
        tail = Postfix.similarity(heard[head + 1 :], term[head + 1 :])
        return Splice(change.start + head, change.end - tail, term[head : len(term) - tail])


def _paired(
    speech: _Bare,
    edited: dict[int, Splice | None],
    copy: _Bare,
    left: set[int],
    length: int,
    windows: Sequence[tuple[int, int]],
) -> Iterator[tuple[int, Splice]]:
    """Places in the copy, each with the change at its counterpart. What is paired leaves `edited` and `left`."""
    for window in windows:
        in_copy = copy.by_window(left, length, *window)
        for around, starts in speech.by_window(set(edited), length, *window).items():
            others, changes = in_copy.get(around, []), [edited[at] for at in starts]
            if len({change and change.text for change in changes}) == 1:
                changes = changes[:1] * len(others)
            elif not any(window):  # the order alone proves nothing
                continue
            if others and len(changes) == len(others):
                yield from ((at, change) for at, change in zip(others, changes, strict=True) if change)
                left.difference_update(others)
                for at in starts if len(starts) <= len(others) else ():
                    del edited[at]


def _apart(changes: Sequence[Splice]) -> Iterator[Splice]:
    end = 0
    for change in changes:
        if change.start >= end:
            end = change.end
            yield change

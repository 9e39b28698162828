"""Finding a JSON record's speech, and its copies, by the record's shape or by a path."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from asrfix.text.kana import has_japanese, is_sentence, is_speech, spoken_part
from asrfix.transcripts.jsonshapes import SHAPES, SIGNS_OF_SILENCE, WHISPER, Shape
from asrfix.transcripts.jsontree import Field, Node, fields_of, plain_key, steps_of, value_at

_MOST_WORD_CHARS, _STRINGS_SAMPLED, _FIELDS_SHOWN, _MOST_KEY_CHARS = 4, 200, 30, 40
_TEXT = Field(("text",))


@dataclass(frozen=True)
class Reading:
    """What was found in a record."""

    shape: Shape
    field: Field
    speech: Sequence[Node]
    is_as_shaped: bool = True  # or else it is some other field of the user's


class Record:
    def __init__(self, root: Node) -> None:
        self.root, self.fields = root, fields_of(root)
        self._top = {plain_key(key) for key in root.value} if isinstance(root.value, dict) else set()
        self._by_last_key: dict[str, list[Field]] = {}
        for field in self.fields:
            self._by_last_key.setdefault(plain_key("".join(field.keys[-1:])), []).append(field)

    def ending_in(self, paths: str) -> list[Field]:
        """Path by path, and the outermost first."""
        return [
            field
            for keys in _keys_of(paths)
            for field in sorted(self._by_last_key.get(keys[-1], ()), key=lambda field: len(field.keys))
            if tuple(map(plain_key, field.keys[-len(keys) :])) == keys
        ]

    def at(self, path: str) -> dict[Field, list[Node]]:
        """The strings that a user's path leads to, from the top."""
        if (literal := Field((path,))) in self.fields:
            return {literal: self.fields[literal]}
        steps = steps_of(path)
        keys = tuple(step for step in steps if isinstance(step, str))
        plain = tuple(map(plain_key, keys))
        alike = [f for f in self._by_last_key.get("".join(plain[-1:]), ()) if tuple(map(plain_key, f.keys)) == plain]
        alike = [field for field in alike if field.keys == keys] or alike
        found = {f: [node for node in self.fields[f] if _follows(node.path(self.root), steps)] for f in alike}
        return {field: nodes for field, nodes in found.items() if nodes}

    def read(self, column: str) -> Reading | None:
        tries = (False,) if _TEXT in self.fields else (False, True)
        readings = (self._as_shape(shape, is_wrapped=is_wrapped) for is_wrapped in tries for shape in SHAPES)
        known = next(filter(None, readings), None)
        if known and column in ("", "text"):
            return known
        column = column or "text"
        paths = (f"segments.{column}", f"transcription.{column}", column)
        if not (found := next(filter(None, map(self.at, paths)), None)):
            return None
        field = min(found, key=lambda field: field.rank)
        if known and field in self.copies(known):
            return Reading(known.shape, field, found[field])
        return Reading(WHISPER, field, found[field], is_as_shaped=False)

    def copies(self, reading: Reading) -> set[Field]:
        """The same key in an object around the speech holds the whole text."""
        keys, shape = reading.field.keys, reading.shape
        found = {Field((*keys[:length], keys[-1])) for length in range(len(keys))} | {*self.ending_in(shape.copies)}
        return found | {_TEXT, *self.ending_in(shape.speech)} if reading.is_as_shaped else found

    def _as_shape(self, shape: Shape, *, is_wrapped: bool) -> Reading | None:
        if shape.sign and (is_wrapped or not self._has(shape.sign)):
            return None
        fields = [
            field
            for field in dict.fromkeys(self.ending_in(shape.speech))
            if not field.rank and (is_wrapped or tuple(map(plain_key, field.keys)) in _keys_of(shape.speech))
            if shape is WHISPER or self._is_part_of_the_text(field)
        ]
        if not fields:
            return None
        # Where a list has one word an item, the whole text gives the context.
        field = next((field for field in fields if not self._is_by_word(field)), fields[-1])
        # Google keeps each recording's results under its name.
        kin = [each for each in fields if each.keys[-3:] == field.keys[-3:] and len(each.keys) == len(field.keys)]
        return Reading(shape, field, [node for each in kin for node in self.fields[each]])

    def _has(self, keys: str) -> bool:
        return any(key in self._top for key, *_ in _keys_of(keys))

    def _is_by_word(self, field: Field) -> bool:
        nodes = self.fields[field][:_STRINGS_SAMPLED]
        return sum(len(node.value.strip()) for node in nodes) < _MOST_WORD_CHARS * len(nodes)

    def _is_part_of_the_text(self, field: Field) -> bool:
        """A user's own record may have a `text` of its own, beside a list of something else."""
        whole = spoken_part("".join(node.value[:10_000] for node in self.fields.get(_TEXT, ())))
        pieces = [piece for node in self.fields[field][:_STRINGS_SAMPLED] if (piece := spoken_part(node.value[:8]))]
        return not whole or any(piece in whole for piece in pieces)

    def is_silent(self, column: str) -> bool:
        """Whether it has a place for speech, and none in it."""
        holders = [self.root.value, *(value_at(self.root.value, f"{key}[0]") for key in ("segments", "transcription"))]
        if any(_is_empty_at(holder, column or "text") for holder in holders):
            return True
        return self._has(SIGNS_OF_SILENCE) and not any(
            is_sentence(node.value) or (column and has_japanese(node.value))
            for nodes in self.fields.values()
            for node in nodes
        )

    def field_names(self) -> str:
        """Those that hold Japanese, if any do. A key may be a patient's words, which go into no message."""
        fields = [f for f, nodes in self.fields.items() if any(has_japanese(n.value) for n in nodes[:_STRINGS_SAMPLED])]
        return ", ".join(list(dict.fromkeys(map(shown, fields or self.fields)))[:_FIELDS_SHOWN]) or "none"


def shown(field: Field) -> str:
    return ".".join(
        "…" if len(key) > _MOST_KEY_CHARS or is_sentence(key) or not key.isprintable() else key for key in field.keys
    )


def only_speech_field(records: Iterable[Record]) -> str:
    """The path of the one field that holds speech, if there is just one."""
    strings: dict[str, list[str]] = {}
    for record in records:
        for field, nodes in record.fields.items():
            strings.setdefault(field.name, []).extend(node.value for node in nodes[:_STRINGS_SAMPLED])
    names = [name for name, own in strings.items() if is_speech(own[:_STRINGS_SAMPLED])]
    return names[0] if len(names) == 1 else ""


def _is_empty_at(holder: Any, key: str) -> bool:
    return isinstance(holder, dict) and key in holder and not isinstance(holder[key], dict | list)


@functools.cache
def _keys_of(paths: str) -> list[tuple[str, ...]]:
    return [tuple(plain_key(path).split(".")) for path in paths.split()]


def _follows(path: list[str | int], steps: Sequence[str | int]) -> bool:
    """Whether it has each index that the steps name, after the same key."""
    return _indexes(steps).items() <= _indexes(path).items()


def _indexes(steps: Iterable[str | int]) -> dict[tuple[int, int], int]:
    found, keys, arrays = {}, 0, 0
    for step in steps:
        if isinstance(step, int):
            found[keys, arrays] = step
        keys, arrays = (keys, arrays + 1) if isinstance(step, int) else (keys + 1, 0)
    return found

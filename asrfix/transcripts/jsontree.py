"""JSON values that can say where they lie in their source, so that all the rest of it can stay as written."""

import functools
import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.transcripts.parts import Located

_DECODER = json.JSONDecoder(strict=False)
_CONTENT = regex.compile(r"[^\s,:]")
_ESCAPE = regex.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.")
_RANKED = ("alternatives", "nbest")  # lists of rival hypotheses, and not of stretches of speech
_MOST_DEPTH = 100

Key = str | int


class Node:
    """A value. Its place in the source is worked out only if it is asked for, which is when it is edited."""

    __slots__ = ("_spans", "key", "parent", "value")

    def __init__(self, value: Any, parent: "Node | None" = None, key: Key = "") -> None:
        self.value, self.parent, self.key = value, parent, key
        self._spans: dict[Key, tuple[int, int]] | None = None

    def span(self, source: str) -> tuple[int, int]:
        return self.parent.spans(source)[self.key] if self.parent else (_content_at(source, 0), len(source.rstrip()))

    def spans(self, source: str) -> dict[Key, tuple[int, int]]:
        """Of its members."""
        if self._spans is None:
            self._spans, (start, end) = {}, self.span(source)
            at = start + 1
            while (at := _content_at(source, at)) < end - 1:
                key: Key = len(self._spans)
                if isinstance(self.value, dict):
                    key, at = _DECODER.raw_decode(source, at)
                first = _content_at(source, at)
                at = _DECODER.raw_decode(source, first)[1]
                self._spans[key] = first, at
        return self._spans

    def located(self, source: str) -> Located:
        """A string's characters."""
        start, end = self.span(source)
        return Located.read(source, start + 1, end - 1, _ESCAPE, lambda escape: json.loads(f'"{escape}"'))

    def lineage(self, root: "Node") -> Iterator["Node"]:
        """This value and those around it, out to the root."""
        node: Node | None = self
        while node:
            yield node
            node = None if node is root else node.parent

    def path(self, root: "Node") -> list[Key]:
        return [node.key for node in self.lineage(root) if node is not root][::-1]


class Field(NamedTuple):
    """The strings that the same keys lead to, at whatever place in the arrays between."""

    keys: tuple[str, ...]
    rank: int = 0  # among rival hypotheses

    @property
    def name(self) -> str:
        return ".".join(self.keys)


def fields_of(root: Node) -> dict[Field, list[Node]]:
    """Every string, in the order of the source."""
    found: dict[tuple[tuple[str, ...], int], list[Node]] = defaultdict(list)

    def walk(node: Node, keys: tuple[str, ...], rank: int, depth: int) -> None:
        if depth > _MOST_DEPTH:
            raise AsrfixError("this JSON nests too deeply.", "json_too_deep")
        is_object = isinstance(node.value, dict)
        is_ranked = not is_object and bool(keys) and plain_key(keys[-1]) in _RANKED
        for key, value in node.value.items() if is_object else enumerate(node.value):
            if isinstance(value, str | dict | list):
                own = (*keys, str(key)) if is_object else keys, rank + key if is_ranked else rank
                if isinstance(value, str):
                    found[own].append(Node(value, node, key))
                else:
                    walk(Node(value, node, key), *own, depth + 1)

    if isinstance(root.value, dict | list):
        walk(root, (), 0, 0)
    return {Field(*key): nodes for key, nodes in found.items()}


def plain_key(key: str) -> str:
    """The SDKs write startTime, start_time and StartTime for one field."""
    return key.replace("_", "").lower()


@functools.lru_cache(1024)
def steps_of(path: str) -> tuple[Key, ...]:
    """results[0].text, results.0.text, results[].text and $.results[*].text are all paths."""
    return tuple(
        int(step) if regex.fullmatch("-?[0-9]{1,9}", step) else step for step in regex.findall(r"[^.\[\]*$/]+", path)
    )


def value_at(value: Any, path: str) -> Any:
    for step in steps_of(path):
        if isinstance(step, int):
            value = value[step] if isinstance(value, list) and -len(value) <= step < len(value) else None
        else:
            members = value.items() if isinstance(value, dict) else ()
            value = next((member for key, member in members if plain_key(key) == plain_key(step)), None)
    return value


def written(path: list[Key]) -> str:
    return "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in path).removeprefix(".")


def parse(source: str, first_line: int = 1) -> Node:
    try:
        return Node(_DECODER.decode(source))
    except json.JSONDecodeError as error:
        is_cut = error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip())
        cause = "it is truncated" if is_cut else error.msg.lower()
        if error.msg == "Extra data":
            cause = "more follows its end. For one record a line, use --format jsonl"
        raise AsrfixError(
            f"line {first_line + error.lineno - 1}: not valid JSON: {cause}.",
            "bad_json",
            line=first_line + error.lineno - 1,
        ) from error
    except (RecursionError, ValueError) as error:
        raise AsrfixError(
            f"line {first_line}: this JSON nests too deeply, or holds an endless number.", "json_too_deep"
        ) from error


def _content_at(source: str, at: int) -> int:
    return match.start() if (match := _CONTENT.search(source, at)) else len(source)

"""JSON values that know where they lie in their source, so that all the rest of it can stay as written."""

import json
from dataclasses import dataclass
from typing import Any

import regex

from asrfix.errors import AsrfixError
from asrfix.transcripts.parts import Located

_TOKEN = regex.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[\[\]{}]|[^\s,:"\[\]{}]+')
_ESCAPE = regex.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.")


@dataclass(slots=True)
class Node:
    source: str
    start: int
    end: int
    children: list["Node"]  # of an object, its keys and values by turns

    @property
    def kind(self) -> str:
        return {"{": "object", "[": "array", '"': "string"}.get(self.source[self.start], "other")

    @property
    def value(self) -> Any:
        return json.loads(self.source[self.start : self.end], strict=False)

    def get(self, key: str, kind: str = "") -> "Node | None":
        """An object's member, if it is there and of that kind."""
        members = self.children if self.kind == "object" else []
        for at in range(len(members) - 2, -1, -2):
            if members[at].value == key:
                return members[at + 1] if kind in ("", members[at + 1].kind) else None
        return None

    def items(self, key: str) -> list["Node"]:
        array = self.get(key, "array")
        return array.children if array else []

    def located(self) -> Located:
        """A string's characters."""
        return Located.read(
            self.source, self.start + 1, self.end - 1, _ESCAPE, lambda escape: json.loads(f'"{escape}"')
        )


def parse(source: str, start: int, end: int, first_line: int = 1) -> Node:
    try:
        json.loads(source[start:end], strict=False)
    except json.JSONDecodeError as error:
        is_cut = error.msg.startswith("Unterminated") or error.pos >= len(error.doc.rstrip())
        cause = "it is truncated" if is_cut else error.msg.lower()
        if error.msg == "Extra data":
            cause = "more follows its end. For one record a line, use --format jsonl"
        raise AsrfixError(f"line {first_line + error.lineno - 1}: not valid JSON: {cause}.") from error
    except (RecursionError, ValueError) as error:
        raise AsrfixError(f"line {first_line}: this JSON nests too deeply, or holds an endless number.") from error
    open_nodes = [Node(source, start, end, [])]
    for token in _TOKEN.finditer(source, start, end):
        if token[0] in ("]", "}"):
            open_nodes.pop().end = token.end()
        else:
            open_nodes[-1].children.append(node := Node(source, token.start(), token.end(), []))
            if token[0] in ("[", "{"):
                open_nodes.append(node)
    return open_nodes[0].children[0]

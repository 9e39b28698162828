"""A transcript in the queue, read into its calls."""

import io
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from asrfix.errors import AsrfixError
from asrfix.review.spots import readable
from asrfix.review.store import Store
from asrfix.transcripts.formats import format_of, read_parts
from asrfix.transcripts.names import WITHOUT_COLUMNS
from asrfix.transcripts.parts import Part, Selection, Utterance

_CALL_COLUMNS = ("call", "call_id", "通話ID", "通話番号")


class Document(NamedTuple):
    name: str
    selection: Selection
    parts: Sequence[Part]

    @property
    def form(self) -> str:
        return format_of(Path(self.name))

    @property
    def utterances(self) -> list[tuple[Utterance, Part]]:
        return [(utterance, part) for part in self.parts for utterance in part.utterances]

    def calls(self) -> dict[str, list[int]]:
        """The places of each call's utterances, by its value in the table. What is not grouped is one call."""
        found = defaultdict(list)
        for at, (utterance, _) in enumerate(self.utterances):
            context = utterance.context
            found[readable(context[1]) if isinstance(context, tuple) and context[0] == "group" else ""].append(at)
        return found


def _read(data: bytes, name: str, selection: Selection) -> Document:
    parts = read_parts(io.BytesIO(data), name, format_of(Path(name)), selection)
    return Document(name, selection, list(filter(None, parts)))


def read_new(data: bytes, name: str, wanted: Selection) -> Document:
    """A folder holds files of many kinds, so each takes only those options that it has columns for."""
    if format_of(Path(name)) in WITHOUT_COLUMNS:
        return _read(data, name, Selection())
    document = _first_that_reads(data, name, [Selection(wanted.column)]) or _read(data, name, Selection())
    groups = [wanted.group_by] if wanted.group_by else _CALL_COLUMNS
    document = _first_that_reads(data, name, [replace(document.selection, group_by=g) for g in groups]) or document
    with_words = [replace(document.selection, vocabulary=wanted.vocabulary)] * bool(wanted.vocabulary)
    return _first_that_reads(data, name, with_words) or document


def _first_that_reads(data: bytes, name: str, selections: Sequence[Selection]) -> Document | None:
    for selection in selections:
        try:
            return _read(data, name, selection)
        except AsrfixError as error:
            if error.code not in ("no_column", "no_such_column"):
                raise
    return None


def read_stored(store: Store, file: int) -> Document:
    [(name, selection, data)] = store.rows("SELECT name, selection, data FROM files WHERE id = ?", file)
    return _read(data, name, Selection(**json.loads(selection) | {"copies": ()}))

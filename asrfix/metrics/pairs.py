"""Pairs of what was heard and what was said, from JSONL, CSV or XLSX."""

import json
import sys
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from asrfix.errors import AsrfixError
from asrfix.io.files import read_text
from asrfix.io.tables import find_table, read_sheets
from asrfix.io.wordlists import words_in_field
from asrfix.text.splices import lines_of

COLUMNS = ("text", "reference")
CALL_COLUMN = "call"


class Pair(NamedTuple):
    text: str
    reference: str


class Call(NamedTuple):
    numbers: list[int]  # of its pairs in the file, from 1
    pairs: list[Pair]
    vocabulary: tuple[str, ...]


def read_pairs(path: Path) -> list[Pair]:
    return _pairs_in(_read(path, COLUMNS), path)


def read_calls(
    path: Path, group_by: Sequence[str], vocabulary: str | None = None, *, is_named: bool = False
) -> list[Call]:
    """Grouped by the first of those columns that is there. If the user named it, it has to be."""
    table = _read(path, list(dict.fromkeys([*COLUMNS, *group_by, *filter(None, [vocabulary])])))
    pairs, present = _pairs_in(table, path), table.dropna(axis="columns", how="all")
    for option, name in (("--group-by", is_named and group_by[0]), ("--vocabulary-column", vocabulary)):
        if name and name not in present:
            raise AsrfixError(f"{path} has no “{name}” for {option}.")
    groups = next((table[name].tolist() for name in group_by if name in present), [None] * len(pairs))
    words = [words_in_field(cell, f"{path}:{line}") for line, cell in table[vocabulary].items()] if vocabulary else []
    members: dict[int | str, list[int]] = defaultdict(list)
    for at, group in enumerate(groups):
        members[at if group is None else str(group).strip() or at].append(at)
    return [
        Call([at + 1 for at in own], [pairs[at] for at in own], tuple(w for at in own if words for w in words[at]))
        for own in members.values()
    ]


def _pairs_in(table: pd.DataFrame, path: Path) -> list[Pair]:
    if table.empty:
        raise AsrfixError(f"{path} holds no pairs.")
    for column in COLUMNS:
        is_text = table[column].map(lambda value: isinstance(value, str))
        if not is_text.all():
            raise AsrfixError(f"{path}:{is_text.idxmin()}: “{column}” is missing or is not text.")
    # An empty reference is more likely a row that nobody checked than silence, and would count as harm.
    unchecked = (table["reference"].str.strip() == "") & (table["text"].str.strip() != "")
    if unchecked.any():
        raise AsrfixError(f"{path}:{unchecked.idxmax()}: the reference is empty. Fill it in, or delete the row.")
    return [Pair(*row) for row in table[list(COLUMNS)].itertuples(index=False)]


def _read(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    return (_from_json_lines if path.suffix.lower() in (".jsonl", ".ndjson", ".json") else _from_table)(path, columns)


def _from_json_lines(path: Path, columns: Sequence[str]) -> pd.DataFrame:
    records = {}
    for number, line in enumerate(lines_of(read_text(path).text), 1):
        try:
            if line.strip():
                records[number] = [json.loads(line).get(column) for column in columns]
        except (ValueError, AttributeError, RecursionError) as error:
            raise AsrfixError(f"{path}:{number}: expected one JSON object a line, with text and reference.") from error
    return pd.DataFrame(list(records.values()), list(records), columns, dtype=object)


def _from_table(path: Path, wanted: Sequence[str]) -> pd.DataFrame:
    for rows in read_sheets(path).values():
        if table := find_table(rows, lambda table: all(map(table.columns, COLUMNS))):
            columns, body = (
                [min(table.columns(name), default=sys.maxsize) for name in wanted],
                [row for _, row in table.body()],
            )
            for row in body:
                table.refuse_ragged(row, f"{path}:{row.line}")
            cells = [[row.cell(column) if column < row.width else None for column in columns] for row in body]
            return pd.DataFrame(cells, [row.line for row in body], wanted, dtype=object)
    raise AsrfixError(f"{path} needs a header row with the columns {' and '.join(COLUMNS)}.")

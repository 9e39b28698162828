"""Mined entries on their way to a dictionary, kept so that a killed run can resume."""

import contextlib
import dataclasses
import json
from collections.abc import Iterable
from pathlib import Path

from asrfix.dictionary.entries import Entry
from asrfix.io.files import explained


class Journal:
    def __init__(self, path: Path) -> None:
        self.path = path

    def read(self) -> list[Entry]:
        entries = []
        for line in self.path.read_bytes().splitlines() if self.path.exists() else []:
            with contextlib.suppress(ValueError, TypeError):  # a line torn by a kill is mined again
                entries.append(Entry(**json.loads(line)))
        return entries

    def append(self, entries: Iterable[Entry]) -> None:
        # Each record opens its own line, so it never joins a torn one.
        records = "".join("\n" + json.dumps(dataclasses.asdict(entry), ensure_ascii=False) for entry in entries)
        with explained(self.path, "write"), self.path.open("ab") as stream:
            stream.write(records.encode())

"""What the benchmarks share: the data folder, its scorer, and Markdown tables."""

import importlib.util
from collections.abc import Iterable, Sequence
from pathlib import Path

Items = list[dict[str, str]]


class Bench:
    """A folder with the sets that docs/benchmarks.md describes, and their score.py."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        spec = importlib.util.spec_from_file_location("score", folder / "score.py")
        assert spec and spec.loader
        self.scorer = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(self.scorer)

    def items(self, name: str) -> Items:
        return self.scorer.load(self.folder / name)

    def texts(self, name: str) -> list[str]:
        return [item["text"] for item in self.items(name)]

    def readings(self) -> dict[str, str]:
        return dict(row.split("\t") for row in (self.folder / "terms.tsv").read_text("utf-8").splitlines())


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Each row as soon as it is measured."""
    print("\n| " + " | ".join(header) + " |\n|" + " --- |" * len(header), flush=True)
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)

"""The example sentences that ship with asrfix: right text, and what Whisper heard of some of it."""

from dataclasses import dataclass
from pathlib import Path

from asrfix.dictionary.bundled import shipped
from asrfix.text.kana import fold

FOLDER = shipped("synth")


@dataclass(frozen=True, slots=True)
class Passage:
    """The lines of one call, patient or report."""

    topic: str  # its file
    lines: tuple[str, ...]

    @property
    def is_everyday(self) -> bool:
        return self.topic.startswith("everyday")


def corpus_files() -> list[Path]:
    return sorted([*FOLDER.glob("sentences/*.txt"), *FOLDER.glob("heard/*.tsv")])


def shipped_passages() -> list[Passage]:
    return [
        Passage(path.stem, lines)
        for path in sorted(FOLDER.glob("sentences/*.txt"))
        for paragraph in fold(path.read_text("utf-8")).split("\n\n")
        if (lines := tuple(filter(None, paragraph.splitlines())))
    ]


def heard_lines() -> dict[str, dict[str, str]]:
    """For each Whisper, what it wrote for each line that it was played."""
    rows = {path.stem: fold(path.read_text("utf-8")).splitlines() for path in sorted(FOLDER.glob("heard/*.tsv"))}
    return {
        model: {said: heard for said, _, heard in (row.partition("\t") for row in own)} for model, own in rows.items()
    }

"""Join sentences/ and heard.jsonl into the examples that ship.

python synth/pack_examples.py
"""

import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from asrfix.correct.examples import EXAMPLES_FILE
from asrfix.text.kana import spoken_part

HERE = Path(__file__).parent
LINES_PER_EXAMPLE = 6
MOST_ERROR_RATE = 0.75


def split_like(heard: str, lines: list[str]) -> list[str]:
    """One clip's text, cut where its two sentences meet."""
    if len(lines) == 1:
        return [heard]
    first, second = map(spoken_part, lines)

    def misfit(at: int) -> int:
        return Levenshtein.distance(spoken_part(heard[:at]), first) + Levenshtein.distance(
            spoken_part(heard[at:]), second
        )

    cut = min(reversed(range(len(heard) + 1)), key=misfit)
    return [heard[:cut].strip(), heard[cut:].strip()]


def heard_lines() -> dict[str, str]:
    """What each sentence came back as, unless Whisper looped or left it out."""
    heard = {}
    for row in map(json.loads, (HERE / "heard.jsonl").read_bytes().splitlines()):
        for line, text in zip(row["lines"], split_like(row["heard"], row["lines"]), strict=True):
            if Levenshtein.distance(spoken_part(line), spoken_part(text)) <= MOST_ERROR_RATE * len(spoken_part(line)):
                heard[line] = text
    return heard


def examples() -> Iterator[dict[str, object]]:
    heard = heard_lines()
    for path in sorted((HERE / "sentences").glob("*.txt")):
        for paragraph in path.read_text("utf-8").split("\n\n"):
            for is_heard, group in groupby(paragraph.split(), key=heard.__contains__):
                lines = list(group)
                size = 2 if path.stem.startswith(("everyday", "drugs")) else LINES_PER_EXAMPLE
                for at in range(0, len(lines), size):
                    example: dict[str, object] = {"topic": path.stem, "reference": lines[at : at + size]}
                    yield example | ({"heard": [heard[line] for line in lines[at : at + size]]} if is_heard else {})


if __name__ == "__main__":
    EXAMPLES_FILE.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in examples()), "utf-8")

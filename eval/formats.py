"""The table of docs/benchmarks.md on reading and writing each format, beside the correction of the same speech.

python eval/formats.py DATA
"""

import argparse
import csv
import io
import json
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import openpyxl
from bench import Bench, print_table

from asrfix import Corrector
from asrfix.text.edits import Result, joined
from asrfix.text.words import split_words
from asrfix.transcripts.formats import read_parts
from asrfix.transcripts.parts import Selection

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from recognisers import SHAPES, timed


def whisperx(turns: list[dict]) -> dict:
    segments = [
        {
            "start": t["start"],
            "text": t["text"],
            "words": [{"word": c, "start": 1, "end": 2, "score": 1} for c in t["text"]],
        }
        for t in turns
    ]
    return {"segments": segments, "word_segments": [word for segment in segments for word in segment["words"]]}


def files(texts: list[str]) -> Iterator[tuple[str, str, bytes]]:
    clocks = [f"0:{at // 30:02}:{at % 30 * 2:02}.00" for at in range(len(texts))]
    cues = "".join(f"{clock} --> {clock}\n{text}\n\n" for clock, text in zip(clocks, texts, strict=True))
    events = (f"Dialogue: 0,{clock},{clock},A,,0,0,0,,{text}\n" for clock, text in zip(clocks, texts, strict=True))
    table, book, stream = io.StringIO(), openpyxl.Workbook(), io.BytesIO()
    for row in [("id", "text"), *enumerate(texts)]:
        csv.writer(table).writerow(row)
        book.active.append(row)
    book.save(stream)
    lines = "".join(json.dumps({"text": text}) + "\n" for text in texts)
    plain = {
        "txt": "\n".join(texts),
        "srt": cues,
        "vtt": cues,
        "ass": "".join(events),
        "csv": table.getvalue(),
        "jsonl": lines,
    }
    yield from ((form, form, text.encode()) for form, text in plain.items())
    yield "xlsx", "xlsx", stream.getvalue()
    turns = timed([[word.text for word in split_words(text)] for text in texts])
    yield from ((shape.__name__, "json", json.dumps(shape(turns)).encode()) for shape in (whisperx, *SHAPES))


def seconds(form: str, data: bytes, results: list[Result], as_whole: Result) -> float:
    start, remaining = time.perf_counter(), iter(results)
    for part in read_parts(io.BytesIO(data), "", form, Selection()):
        part.render(
            [as_whole] if form == "json" and len(part.utterances) == 1 else [next(remaining) for _ in part.utterances]
        )
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    texts = ["".join(item["text"].split()) for item in Bench(parser.parse_args().data).items("clinical.jsonl")]
    corrector = Corrector.load()
    corrector.correct(texts[0])
    start = time.perf_counter()
    results = list(corrector.correct_many(texts))
    correction_s = time.perf_counter() - start
    small, large = (
        {
            name: seconds(form, data, results * times, joined(results * times))
            for name, form, data in files(texts * times)
        }
        for times in (1, 10)
    )
    rows = (
        [
            name,
            f"{1000 * small[name]:.0f}",
            f"{large[name] / small[name]:.1f}",
            f"{10 * large[name] / correction_s:.1f}",
        ]
        for name in small
    )
    print_table(("Format", "ms for 200 passages", "Times as long for 2,000", "% of correction"), rows)


if __name__ == "__main__":
    main()

"""The speed tables of docs/benchmarks.md, side by side in one run. Use an idle machine.

python eval/speed.py DATA [--part correct|scaling|mining]... [--passages 20] [--terms 40]
"""

import argparse
import contextlib
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path

import baselines
import numpy as np
import psutil
from bench import Bench, print_table

from asrfix import Corrector
from asrfix.dictionary.entries import Entry, Term
from asrfix.dictionary.lexicon import Source, known_source, lexicon_of
from asrfix.mining.build import MiningOptions, build_dictionary
from asrfix.mining.takes import Take, listen
from asrfix.models.masked_lm import load_lm
from asrfix.speech.conversion import ctranslate2_folder
from asrfix.speech.faster_whisper import FasterWhisper
from asrfix.speech.recognisers import Recogniser
from asrfix.speech.voices import OpenJTalk

Rows = Iterator[tuple[str, str]]
PHONOFIX_PASSAGES = 3
PACKED_TERMS = 384
KNOWN_NAMES = 380_000


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    outcome = work(*arguments)
    if isinstance(outcome, Iterator):
        list(outcome)
    return time.perf_counter() - start


def spread(times: list[float]) -> str:
    return "median {:.0f} ms, 95th percentile {:.0f} ms".format(*1000 * np.percentile(times, [50, 95]))


def run_command(lines: list[str], *options: object) -> tuple[float, float]:
    """Seconds and peak resident GB of `asrfix correct` on a file."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in.txt").write_text("\n\n".join(lines), "utf-8")
        start, peak = time.perf_counter(), 0
        command = [sys.executable, "-m", "asrfix", "correct", "in.txt", "-o", "out.txt", *map(str, options)]
        process = psutil.Popen(command, cwd=folder, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
        assert Path(folder, "out.txt").exists()
        return time.perf_counter() - start, peak / 1e9


def correct(bench: Bench, options: argparse.Namespace) -> Rows:
    from faster_whisper import WhisperModel

    everything = bench.items("clinical.jsonl")
    items = everything[:: len(everything) // options.passages]
    texts = [item["text"] for item in items]
    whisper = WhisperModel(str(ctranslate2_folder("small")), compute_type="int8", cpu_threads=psutil.cpu_count())
    heard = [
        seconds(
            lambda path: iter(whisper.transcribe(path, language="ja", beam_size=1, temperature=0)[0]),
            str(bench.folder / item["audio"]),
        )
        for item in items
    ]
    audio_s = sum(float(item["seconds"]) for item in items)
    yield f"whisper-small on {len(items)} passages ({audio_s:.0f} s of audio)", f"{sum(heard):.1f} s; {spread(heard)}"
    corrector = Corrector.load()
    corrector.correct("手足の経連があります。")
    together = seconds(corrector.correct_many, texts)
    yield "`correct` on the same passages", f"{together:.2f} s, {together / sum(heard):.1%} of Whisper's time"
    yield (
        "Throughput on all 200 passages",
        f"{200 / seconds(corrector.correct_many, bench.texts('clinical.jsonl')):.1f} a second",
    )
    alone = [seconds(corrector.correct, text) for text in texts]
    yield "One passage at a time", f"{sum(alone) / sum(heard):.1%} of Whisper's time; {spread(alone)}"
    run_command(texts[:1])
    start_s = run_command(texts[:1])[0]
    yield "Start of the command to its first line", f"{start_s:.1f} s, {start_s / np.mean(heard):.1f} Whisper passages"
    yield ("Peak memory on all 200 passages", f"{run_command(bench.texts('clinical.jsonl'))[1]:.2f} GB")
    peer = baselines.phonofix(bench.readings())
    share = seconds(peer, texts[:PHONOFIX_PASSAGES]) / sum(heard[:PHONOFIX_PASSAGES])
    yield f"phonofix on the first {PHONOFIX_PASSAGES}", f"{share:.0%} of Whisper's time"


def scaling(bench: Bench, _: argparse.Namespace) -> Rows:
    lm, draw, real = load_lm(), random.Random(0), list(bench.readings().items())
    short = [pair for pair in real if len(pair[0]) <= 5]
    # Large lists grow by compounds, so the filler is two real terms joined.
    filler = ((a + b, x + y) for (a, x), (b, y) in (draw.sample(short, 2) for _ in range(100_000)))
    terms, texts = [Term(*pair) for pair in dict([*real, *filler]).items()], bench.texts("clinical.jsonl")[::4]
    for count in (10_000, 100_000):
        corrector = Corrector(lexicon_of([Source("terms", "", terms[:count])], only=False), lm)
        corrector.correct("手足の経連があります。")
        yield f"A passage with {count:,} terms", f"{1000 * seconds(corrector.correct_many, texts) / len(texts):.0f} ms"
    with tempfile.TemporaryDirectory() as folder:
        names = {"".join(text for text, _ in draw.sample(short, 3)) for _ in range(KNOWN_NAMES)}
        (known := Path(folder, "known.txt")).write_text("\n".join(names), "utf-8")
        first_s, cached_s = (seconds(known_source, known) for _ in range(2))
    yield f"Loading {len(names):,} known names", f"{first_s:.1f} s, then {cached_s:.2f} s"
    lines = [line for text in bench.texts("clean-clinical.txt") for line in [text] * 5]
    start_s = run_command(["はい"])[0]
    for name, few, many in (
        ("Lines of plain text", lines[:2500:5], lines),
        ("Repeats of a phrase in one line", ["手足の経連があります。" * 500], ["手足の経連があります。" * 5000]),
    ):
        runs = [run_command(each) for each in (few, many)]
        yield (
            f"{name}: 500, then 5,000",
            ", then ".join(f"{s - start_s:.1f} s after start-up in {gb:.2f} GB" for s, gb in runs),
        )


def mining(bench: Bench, options: argparse.Namespace) -> Rows:
    items, readings = bench.items("clinical.jsonl"), bench.readings()
    missed = Counter(t for item in items for t in bench.scorer.terms_in(item["reference"]) if t not in item["text"])
    terms = [Term(text, readings[text]) for text, _ in missed.most_common(PACKED_TERMS)]
    few, take, whisper = (
        terms[: options.terms],
        Take(OpenJTalk(), 1),
        Recogniser(FasterWhisper("small"), full_windows=True),
    )
    start = time.perf_counter()
    heard = [listen([term], [take.speak(term)], take, whisper)[0] for term in few]
    full_rate = len(few) / (time.perf_counter() - start)
    yield "One full window a term", f"{full_rate:.2f} terms a second"
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        packed = build_dictionary(terms, Path(folder, "dict.txt"), MiningOptions(voices=("openjtalk",))).entries
        rate = len(terms) / (time.perf_counter() - start)
    yield (
        f"`build-dict` on {len(terms)} terms, with loading",
        f"{rate:.2f} terms a second, {rate / full_rate:.1f} times as many",
    )
    full = [Entry(text or term.text, term.text, take="full") for term, text in zip(few, heard, strict=True)]
    for name, entries in (
        ("full", full),
        ("packed", [entry for entry in packed if entry.term in {t.text for t in few}]),
    ):
        figures = bench.scorer.score(items, baselines.exact_dictionary(entries)([item["text"] for item in items]))
        result = f"fixes {figures['term_errors_fixed']}% at {figures['term_precision']}% precision"
        yield f"The {len(few)} most missed terms from {name} windows, as an exact dictionary", result


def main() -> None:
    parts = {part.__name__: part for part in (correct, scaling, mining)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--part", action="append", choices=parts)
    parser.add_argument("--passages", type=int, default=20)
    parser.add_argument("--terms", type=int, default=40, help="how many to mine in full windows")
    options = parser.parse_args()
    for name in options.part or parts:
        print_table(("Measure", "Result"), parts[name](Bench(options.data), options))


if __name__ == "__main__":
    main()

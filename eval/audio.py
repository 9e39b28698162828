"""The tables of docs/benchmarks.md that need the recordings. It runs the real commands, and resumes in WORK.

python eval/audio.py DATA WORK [--table correction|tuning|call]... [--voice FILE]

Everyday speech is in the voice of that .htsvoice file, which should be one that `finetune` does not train on.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import time
import wave
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import psutil
import soxr
from bench import Bench, Items, print_table

from asrfix.finetune.synthesis import speak, through_channel
from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.sources import read_audio
from asrfix.speech.voices import OpenJTalk
from asrfix.transcripts.parts import Selection
from asrfix.transcripts.report import by_file, read_report
from asrfix.transcripts.restore import restored

SCORES = ("term_errors_fixed", "term_precision", "cer_after", "lines_worse")
TRAINING_CLIPS = 160
EVERYDAY_CLIPS, SENTENCES_PER_CLIP = 50, 4
CALL_S = 1800


def write_wav(path: Path, channels: np.ndarray, rate_hz: int = SAMPLE_RATE_HZ) -> None:
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, rate_hz, 0, "NONE", ""))
        file.writeframes((channels.T.clip(-1, 1) * 32767).astype("<i2").tobytes())


class Runs:
    def __init__(self, bench: Bench, work: Path) -> None:
        self.bench, self.work = bench, work
        work.mkdir(parents=True, exist_ok=True)

    def run(self, name: str, *arguments: object) -> dict:
        """Runs Python once, into WORK/name. Gives its seconds, and its memory over time."""
        record = self.work / f"{name}.run.json"
        if not record.exists():
            start, memory = time.perf_counter(), []
            process = psutil.Popen([sys.executable, *map(str, arguments), "-o", self.work / name])
            while process.poll() is None:
                memory.append(process.memory_info().rss / 1e9)
                time.sleep(0.2)
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, name)
            record.write_text(json.dumps({"seconds": time.perf_counter() - start, "memory": memory}))
        return json.loads(record.read_text())

    def asrfix(self, name: str, *arguments: object) -> dict:
        return self.run(name, "-m", "asrfix", *arguments)

    def first_pass(self, name: str, items: Items, report: Path) -> None:
        """Into WORK/name-raw, from the corrected files and their report."""
        (self.work / f"{name}-raw").mkdir(exist_ok=True)
        records = {Path(file).stem: own for file, own in by_file(read_report(report)).items()}
        for stem in (item["id"] for item in items):
            data = (self.work / name / f"{stem}.txt").read_bytes()
            raw = restored(data, records[stem], Selection()) if stem in records else data
            (self.work / f"{name}-raw/{stem}.txt").write_bytes(raw)

    def texts(self, name: str, items: Items) -> list[str]:
        return [(self.work / name / f"{i['id']}.txt").read_text("utf-8").replace("\n", "") for i in items]

    def score(self, items: Items, raw: list[str], texts: list[str]) -> dict[str, float]:
        return self.bench.scorer.score([item | {"text": text} for item, text in zip(items, raw, strict=True)], texts)


class Tables(Runs):
    def __init__(self, bench: Bench, work: Path, voice: Path | None) -> None:
        super().__init__(bench, work)
        self.items, self.voice = bench.items("clinical.jsonl"), voice

    def transcribed(self, name: str, items: Items, *options: object) -> tuple[list[str], float]:
        run = self.asrfix(name, "transcribe", *(self.bench.folder / item["audio"] for item in items), *options)
        return self.texts(name, items), run["seconds"]

    def everyday(self) -> Items:
        lines = [line for line in self.bench.texts("clean-everyday.txt") if 10 <= len(line) <= 32]
        random.Random(0).shuffle(lines)
        (folder := self.work.resolve() / "everyday").mkdir(exist_ok=True)
        items = []
        for i in range(EVERYDAY_CLIPS):
            text = "".join(line.rstrip("。") + "。" for line in lines[i * SENTENCES_PER_CLIP :][:SENTENCES_PER_CLIP])
            if not (path := folder / f"{i}.wav").exists():
                draw = random.Random(i)
                write_wav(path, through_channel(speak(text, OpenJTalk(self.voice), draw), draw)[None])
            items.append({"id": str(i), "audio": str(path), "reference": text})
        return items

    def correction(self) -> Iterator[list[object]]:
        report = self.work / "small.jsonl"
        heard, seconds = self.transcribed("small", self.items, "--model", "small", "--report", report)
        self.first_pass("small", self.items, report)
        self.asrfix("small-text", "correct", self.work / "small-raw")
        raw, by_text = self.texts("small-raw", self.items), self.texts("small-text", self.items)
        for name, texts in (("First pass", raw), ("Then correct", by_text), (f"transcribe, {seconds:.0f} s", heard)):
            figures = self.score(self.items, raw, texts)
            yield [name, *(figures[score] for score in SCORES)]
        report = self.work / "everyday.jsonl"
        self.transcribed("small-everyday", self.everyday(), "--model", "small", "--report", report)
        edits = [edit for edit in map(json.loads, report.read_bytes().splitlines()) if edit["action"] == "apply"]
        yield ["Everyday speech", f"{len(edits)} edits", *(f"{edit['heard']}→{edit['term']}" for edit in edits)]

    def tuning(self) -> Iterator[list[object]]:
        training, test, everyday = self.items[:TRAINING_CLIPS], self.items[TRAINING_CLIPS:], self.everyday()
        (folder := self.work / "training").joinpath("data").mkdir(parents=True, exist_ok=True)
        for item in training:
            shutil.copy(self.bench.folder / item["audio"], folder / "data")
        (folder / "metadata.csv").write_text("".join(f"{i['id']},{i['reference']}\n" for i in training), "utf-8")
        (folder / "text.txt").write_text("".join(f"{item['reference']}\n" for item in training), "utf-8")
        for name, data in (
            ("tiny", []),
            ("synthesized", ["--synthesize", folder / "text.txt"]),
            ("recorded", [folder]),
        ):
            seconds = self.asrfix(f"{name}-model", "finetune", *data, "--model", "tiny")["seconds"] if data else 0
            model = ["--model", self.work / f"{name}-model" if data else "tiny"]
            raw, _ = self.transcribed(name, test, *model, "--no-correct")
            corrected, _ = self.transcribed(f"{name}-corrected", test, *model)
            chat, _ = self.transcribed(f"{name}-everyday", everyday, *model, "--no-correct")
            figures, usual = self.score(test, raw, corrected), self.score(everyday, chat, chat)
            cers = (figures["cer_before"], figures["cer_after"], figures["term_precision"], usual["cer_after"])
            yield [name, *cers, f"{seconds / 60:.1f}"]
        if (self.work / "small.run.json").exists():
            figures = self.score(test, self.texts("small-raw", test), self.texts("small", test))
            yield ["small", figures["cer_before"], figures["cer_after"], figures["term_precision"], "", ""]

    def call(self) -> Iterator[list[object]]:
        """The passages, taking turns on the two sides of an 8 kHz call."""
        sound, turns, at = np.zeros((2, CALL_S * 8000), np.float32), [], 8000
        for i, item in enumerate(self.items):
            audio = soxr.resample(read_audio(self.bench.folder / item["audio"], 30), SAMPLE_RATE_HZ, 8000)
            if at + len(audio) <= sound.shape[1]:
                sound[i % 2, at : at + len(audio)] = audio
                turns.append((f"話者{i % 2 + 1}", at / 8000, (at + len(audio)) / 8000))
                at += len(audio) + 4000
        write_wav(self.work / "call.wav", sound, 8000)
        run = self.asrfix("call.json", "transcribe", self.work / "call.wav", "--split-channels", "--model", "tiny")
        segments = json.loads((self.work / "call.json").read_bytes())["segments"]
        errors = []
        for speaker, start, end in turns:
            own = [s for s in segments if s["speaker"] == speaker and s["start"] < end and start < s["end"]]
            errors += [max(abs(own[0]["start"] - start), abs(own[-1]["end"] - end))] if own else []
        starts, memory = [segment["start"] for segment in segments], run["memory"]
        yield ["Turns found", f"{len(errors)} of {len(turns)}, in order: {starts == sorted(starts)}"]
        yield ["Error of a turn's ends", f"median {np.median(errors):.2f} s, most {max(errors):.2f} s"]
        yield ["Peak GB by quarter", ", ".join(f"{max(part):.2f}" for part in np.array_split(memory, 4))]


def main() -> None:
    headers = {
        "correction": ("Method", "Fixed %", "Precision %", "CER", "Lines worse"),
        "tuning": ("Model", "CER", "CER, corrected", "Precision %", "Everyday CER", "Minutes to tune"),
        "call": ("Measure", "Result"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--table", action="append", choices=list(headers))
    parser.add_argument("--voice", type=Path)
    options = parser.parse_args()
    tables = Tables(Bench(options.data), options.work, options.voice)
    for name in options.table or headers:
        print_table(headers[name], getattr(tables, name)())


if __name__ == "__main__":
    main()

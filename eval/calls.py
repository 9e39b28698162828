"""The tables of docs/benchmarks.md on whole calls: beside faster-whisper alone, and live. It resumes in WORK.

python eval/calls.py DATA WORK [--table recorded|live]... [--model M]...
"""

import argparse
import base64
import json
import re
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import numpy as np
import soxr
from audio import Runs, write_wav
from bench import Bench, Items, print_table
from openai import OpenAI

from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.conversion import ctranslate2_folder
from asrfix.speech.sources import read_audio

PEER = """
import os, pathlib, sys, faster_whisper
model, calls, _, out = sys.argv[1:]
whisper = faster_whisper.WhisperModel(model, compute_type="int8", cpu_threads=os.cpu_count())
whisper.feature_extractor = type(whisper.feature_extractor)(whisper.model.n_mels)
pathlib.Path(out).mkdir(exist_ok=True)
for call in sorted(pathlib.Path(calls).iterdir()):
    segments, _ = whisper.transcribe(str(call), language="ja", beam_size=1)
    pathlib.Path(out, call.stem + ".txt").write_text("".join(segment.text for segment in segments), "utf-8")
"""
LIVE_S, LIVE_RATE_HZ, PACKET_S = 600, 24_000, 0.1
SILENT = 0.02  # of a turn's peak


class Tables(Runs):
    def __init__(self, bench: Bench, work: Path, models: list[str]) -> None:
        super().__init__(bench, work)
        self.models, self.calls, self.turns = models, [], []
        (work / "calls").mkdir(exist_ok=True)
        turns = (item for item in bench.items("spoken.jsonl") if item["call"].startswith("call-"))
        for call, own in ((call, list(own)) for call, own in groupby(turns, lambda item: item["call"])):
            sounds = [np.pad(read_audio(bench.folder / item["audio"], 30), (0, SAMPLE_RATE_HZ)) for item in own]
            write_wav(work / f"calls/{call}.wav", np.concatenate(sounds)[None])
            self.turns += zip(own, sounds, strict=True)
            reference, drugs = "".join(item["reference"] for item in own), {d for item in own for d in item["drugs"]}
            self.calls.append({"id": call, "reference": reference, "drugs": drugs})

    def recorded(self) -> Iterator[list[object]]:
        for model in self.models:
            name, folder = f"calls-{model}", self.work / "calls"
            peer_s = self.run(f"{name}-peer", "-c", PEER, ctranslate2_folder(model), folder)["seconds"]
            report = self.work / f"{name}.jsonl"
            own_s = self.asrfix(name, "transcribe", folder, "--model", model, "--report", report)["seconds"]
            self.first_pass(name, self.calls, report)
            self.asrfix(f"{name}-text", "correct", self.work / f"{name}-raw")
            raw, peer = self.texts(f"{name}-raw", self.calls), self.texts(f"{name}-peer", self.calls)
            yield [model, "faster-whisper alone", self.score(self.calls, peer, peer)["cer_after"], f"{peer_s:.0f} s"]
            yield [model, "First pass", self.score(self.calls, raw, raw)["cer_after"]]
            for label, own, took in (
                ("Then correct", f"{name}-text", ""),
                ("transcribe", name, f"{own_s / peer_s:.2f}x"),
            ):
                figures = self.score(self.calls, raw, self.texts(own, self.calls))
                terms = "{term_errors_fixed} of {term_errors_before}, at {term_precision}".format(**figures)
                drugs = "{drug_errors_fixed} of {drug_errors_before}".format(**figures)
                yield [model, label, figures["cer_after"], took, terms, drugs]

    def live(self) -> Iterator[list[object]]:
        """One call at its real pace. A turn ends where its sound does."""
        starts = np.cumsum([0, *(len(sound) for _, sound in self.turns)]) / SAMPLE_RATE_HZ
        turns = self.turns[: np.searchsorted(starts, LIVE_S)]
        ends = starts[: len(turns)] + [last_sound_s(s) for _, s in turns]
        sound = soxr.resample(np.concatenate([sound for _, sound in turns]), SAMPLE_RATE_HZ, LIVE_RATE_HZ)
        with subprocess.Popen(
            [sys.executable, *["-m", "asrfix", "serve", "--port", "0"]], stderr=subprocess.PIPE
        ) as server:
            try:
                address = next(m[0] for line in server.stderr if (m := re.search(r"http://[\d.:]+", line.decode())))
                items = list(streamed(address, (sound.clip(-1, 1) * 32767).astype("<i2").tobytes()))
            finally:
                server.terminate()
        (self.work / "live.json").write_text(json.dumps(items, ensure_ascii=False), "utf-8")
        waits = [next(item["at"] for item in items if item["end"] > end - 0.5) - end for end in ends]
        for label, own in (
            ("All", waits),
            *((f"Third {n}", part) for n, part in enumerate(np.array_split(waits, 3), 1)),
        ):
            yield [label, f"{len(own)} turns: median {np.median(own):.2f} s, 95th {np.percentile(own, 95):.2f} s"]
        said: Items = [{"reference": "".join(item["reference"] for item, _ in turns)}]
        figures = self.score(said, *(["".join(item[field] for item in items)] for field in ("raw", "text")))
        yield ["CER", "{cer_before} to {cer_after}".format(**figures)]


def last_sound_s(sound: np.ndarray) -> float:
    return np.flatnonzero(abs(sound) > SILENT * abs(sound).max())[-1] / SAMPLE_RATE_HZ


def streamed(address: str, data: bytes) -> Iterator[dict]:
    with OpenAI(base_url=f"{address}/v1", api_key="none").realtime.connect(model="asrfix") as connection:
        connection.recv()
        began, size, ends = time.monotonic(), int(2 * LIVE_RATE_HZ * PACKET_S), {}

        def send() -> None:
            for number, at in enumerate(range(0, len(data), size), 1):
                time.sleep(max(0, began + number * PACKET_S - time.monotonic()))
                connection.input_audio_buffer.append(audio=base64.b64encode(data[at : at + size]).decode())
            time.sleep(10)
            connection.close()

        threading.Thread(target=send).start()
        for event in connection:
            if event.type.endswith("speech_stopped"):
                ends[event.item_id] = event.audio_end_ms / 1000
            elif event.type.endswith("completed"):
                at = time.monotonic() - began
                yield {"at": at, "end": ends[event.item_id], "raw": event.raw_text, "text": event.transcript}


def main() -> None:
    headers = {
        "recorded": ("Model", "Method", "CER", "Time", "Terms fixed %", "Drugs fixed %"),
        "live": ("Part", "Wait"),
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--table", action="append", choices=list(headers))
    parser.add_argument("--model", action="append")
    options = parser.parse_args()
    tables = Tables(Bench(options.data), options.work, options.model or ["small", "large-v3-turbo"])
    for name in options.table or headers:
        print_table(headers[name], getattr(tables, name)())


if __name__ == "__main__":
    main()

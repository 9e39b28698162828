"""Speak a sample of sentences/, and add what a Whisper heard to heard/. Resumes where it stopped.

python synth/hear_sentences.py small|large-v3-turbo
"""

import functools
import random
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from tqdm import tqdm

from asrfix.finetune.synthesis import speak, through_channel
from asrfix.speech.recognisers import Recogniser, load_recogniser
from asrfix.speech.voices import OpenJTalk
from asrfix.text.kana import spoken_part

HERE = Path(__file__).parent
EVERYDAY_SHARE = 1.5  # beside that of clinical passages, of which there are far more
MOST_LINES = 6  # of one passage
MOST_ERROR_RATE = 0.75  # past it, Whisper looped or left the line out
CLIP_CHARS_AND_BATCH = {"small": (60, 16), "large-v3-turbo": (140, 2)}  # the larger one pays for a full window
WORKERS = 2

Clip = list[str]


def clips(name: str, clip_chars: int) -> list[Clip]:
    """Runs of neighbouring lines, in an order that makes any prefix a fair sample."""
    ranked = []
    for path in sorted((HERE / "sentences").glob("*.txt")):
        for passage in path.read_text("utf-8").split("\n\n"):
            rank = random.Random(name + passage).random() / (EVERYDAY_SHARE if path.stem.startswith("everyday") else 1)
            ranked += [(rank, line) for line in passage.splitlines()[:MOST_LINES] if line]
    runs: list[Clip] = []
    for _, line in sorted(ranked, key=lambda pair: pair[0]):
        if not runs or len("".join(runs[-1]) + line) > clip_chars:
            runs.append([])
        runs[-1].append(line)
    return runs


def split_like(heard: str, lines: Clip) -> Iterator[str]:
    """One clip's text, cut where its lines meet."""
    for at in range(1, len(lines)):
        first, rest = spoken_part(lines[at - 1]), spoken_part("".join(lines[at:]))
        misfits = [
            Levenshtein.distance(spoken_part(heard[:cut]), first) + Levenshtein.distance(spoken_part(heard[cut:]), rest)
            for cut in range(len(heard) + 1)
        ]
        cut = len(heard) - int(np.argmin(misfits[::-1]))
        yield heard[:cut].strip()
        heard = heard[cut:]
    yield heard.strip()


def hear(batch: list[Clip], voice: OpenJTalk, whisper: Recogniser) -> list[str]:
    """A row for each line: what was said, a tab, and what was heard."""
    audio = []
    for lines in batch:
        draw = random.Random(lines[0])
        audio.append(through_channel(speak("。".join(lines), voice, draw), draw))
    return [
        f"{line}\t{' '.join(heard.split())}\n"
        for lines, text in zip(batch, whisper.recognise(audio), strict=True)
        for line, heard in zip(lines, split_like(text, lines), strict=True)
        if Levenshtein.distance(spoken_part(line), spoken_part(heard)) <= MOST_ERROR_RATE * len(spoken_part(line))
    ]


def main(model: str) -> None:
    target = HERE / "heard" / f"{model}.tsv"
    done = {row.split("\t")[0] for row in target.read_text("utf-8").splitlines()} if target.exists() else set()
    clip_chars, size = CLIP_CHARS_AND_BATCH[model]
    todo = [clip for clip in clips(model, clip_chars) if done.isdisjoint(clip)]
    # Clips of one length share a window, so each stretch of the sample is sorted by length.
    stretches = (todo[at : at + 160] for at in range(0, len(todo), 160))
    todo = [clip for stretch in stretches for clip in sorted(stretch, key=lambda lines: len("".join(lines)))]
    batches = [todo[at : at + size] for at in range(0, len(todo), size)]
    work = functools.partial(hear, voice=OpenJTalk(), whisper=load_recogniser("faster-whisper", model, WORKERS))
    with ThreadPoolExecutor(WORKERS) as pool, target.open("a", encoding="utf-8") as file:
        for rows in tqdm(pool.map(work, batches), total=len(batches), mininterval=30):
            file.writelines(rows)
            file.flush()


if __name__ == "__main__":
    main(sys.argv[1])

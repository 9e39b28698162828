"""Speak passages/, and keep what a Whisper heard with its encoder's output. Resumes where it stopped.

python synth/hear_passages.py FOLDER MODEL WINDOWS
"""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from asrfix.finetune.synthesis import speak, through_channel
from asrfix.io.writing import replacing
from asrfix.models.memory import keep_freed_memory
from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.engines import FULL_WINDOW_S
from asrfix.speech.faster_whisper import FasterWhisper
from asrfix.speech.voices import OpenJTalk

WORKERS, PASSAGES_PER_WINDOW = 2, 2


def windows(seed: str) -> list[tuple[str, list[str]]]:
    """Names and passages, in an order that makes any prefix a fair sample."""
    draw, named = random.Random(seed), []
    for file in sorted((Path(__file__).parent / "passages").glob("*.txt")):
        lines = file.read_text("utf-8").split()
        named += [
            (f"{file.stem}-{at}", lines[at:][:PASSAGES_PER_WINDOW]) for at in range(0, len(lines), PASSAGES_PER_WINDOW)
        ]
    return draw.sample(named, len(named))


def main(folder: Path, model: str, count: int) -> None:
    keep_freed_memory()
    (folder := folder / model).mkdir(parents=True, exist_ok=True)
    todo = [(name, texts) for name, texts in windows(model)[:count] if not (folder / f"{name}.npz").exists()]
    voice, whisper = OpenJTalk(), FasterWhisper(model, workers=WORKERS)

    def hear(name: str, texts: list[str]) -> None:
        draw = random.Random(name)
        clips = [through_channel(speak(text, voice, draw), draw) for text in texts]
        while clips[1:] and sum(map(len, clips)) > FULL_WINDOW_S * SAMPLE_RATE_HZ:
            clips.pop()
        encoded = whisper.encode([np.concatenate(clips)])
        [decoded], reference = whisper.decode(encoded, "ja", 1), "".join(texts[: len(clips)])
        with replacing(folder / f"{name}.npz") as stream:
            np.savez(stream, reference=reference, heard=decoded.text.strip(), states=encoded.states.astype(np.float16))

    with ThreadPoolExecutor(WORKERS) as pool:
        list(tqdm(pool.map(lambda window: hear(*window), todo), total=len(todo), mininterval=30))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]))

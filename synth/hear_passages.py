"""Speak passages/, and keep what a Whisper heard with its encoder's output. Resumes where it stopped.

python synth/hear_passages.py FOLDER [MODEL]
"""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from tqdm import tqdm

from asrfix.finetune.synthesis import speak, through_channel
from asrfix.io.writing import replacing
from asrfix.speech.engines import FasterWhisper
from asrfix.speech.voices import OpenJTalk

CLIPS_PER_BATCH = 8
WORKERS = 2


def passages() -> list[tuple[str, str]]:
    """Names and texts, in an order that makes any prefix a fair sample."""
    files = sorted((Path(__file__).parent / "passages").glob("*.txt"))
    named = [(f"{f.stem}-{i}", line) for f in files for i, line in enumerate(f.read_text("utf-8").split())]
    random.Random(0).shuffle(named)
    return named


def main(folder: Path, model: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    todo = [(name, text) for name, text in passages() if not (folder / f"{name}.npz").exists()]
    voice, whisper = OpenJTalk(), FasterWhisper(model, workers=WORKERS)

    def hear(at: int) -> None:
        batch = todo[at : at + CLIPS_PER_BATCH]
        draws = [random.Random(name) for name, _ in batch]
        clips = [through_channel(speak(text, voice, d), d) for (_, text), d in zip(batch, draws, strict=True)]
        encoded = whisper.encode(clips)
        for (name, text), decoded, states in zip(
            batch, whisper.decode(encoded, "ja", 1), np.array(encoded.states), strict=True
        ):
            with replacing(folder / f"{name}.npz") as stream:
                np.savez(stream, reference=text, heard=decoded.text.strip(), states=states.astype(np.float16))

    starts = range(0, len(todo), CLIPS_PER_BATCH)
    with ThreadPoolExecutor(WORKERS) as pool:
        list(tqdm(pool.map(hear, starts), total=len(starts), mininterval=30))


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "small")

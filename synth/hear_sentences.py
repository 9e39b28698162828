"""Speak a sample of sentences/ and record what Whisper hears. Resumes where it stopped.

python synth/hear_sentences.py [WORKERS]
"""

import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
from tqdm import tqdm

from asrfix.finetune.synthesis import with_readings
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio, telephone
from asrfix.speech.recognisers import load_recogniser
from asrfix.speech.voices import OpenJTalk

HERE = Path(__file__).parent
HEARD = HERE / "heard.jsonl"
# The share of each kind of file that is spoken. The rest serves as right text only.
SPOKEN_SHARE = {
    "cases": 0.55,
    "reports": 0.7,
    "consultations": 0.6,
    "patients": 0.6,
    "nursing": 0.4,
    "drugs": 0.3,
    "calls": 0.45,
    "homophone-terms": 0.9,
    "everyday-chat": 0.15,
    "everyday-news": 0.4,
    "everyday-reference": 0.4,
    "everyday-essays": 0.3,
    "surgery": 0.08,
    "medicine": 0.08,
    "radiology": 0.1,
    "posts": 0.2,
    "general": 0.7,
}
LINES_PER_CLIP = 2
CLIPS_PER_BATCH = 8


def chosen_clips() -> list[list[str]]:
    """Runs of neighbouring lines, in an order that makes any prefix a fair sample."""
    ranked = []
    for path in sorted((HERE / "sentences").glob("*.txt")):
        share = SPOKEN_SHARE.get(path.stem.rstrip("-0123456789"), 0)
        lines = path.read_text("utf-8").split()
        for at in range(0, len(lines), LINES_PER_CLIP):
            draw = random.Random(f"{path.name}:{at // 4}").random()
            if draw < share:
                ranked.append((draw / share, lines[at : at + LINES_PER_CLIP]))
    return [clip for _, clip in sorted(ranked)]


def speak(lines: list[str], voice: OpenJTalk) -> tuple[Audio, str]:
    draw = random.Random(lines[0])
    speed, semitones = draw.uniform(0.85, 1.1), draw.uniform(-6, 2)
    spoken = [voice.speak(with_readings(line), speed, semitones) for line in lines]
    audio = np.concatenate([np.pad(part, (0, SAMPLE_RATE_HZ // 8)) for part in spoken])
    return (telephone(audio), "telephone") if draw.random() < 0.5 else (audio, "wide")


def main(workers: int) -> None:
    rows = HEARD.read_text("utf-8").splitlines() if HEARD.exists() else []
    done = {tuple(json.loads(row)["lines"]) for row in rows}
    clips = [clip for clip in chosen_clips() if tuple(clip) not in done]
    # Clips of one length share a window, so each stretch of the sample is sorted by length.
    stretches = [clips[a:b] for a, b in pairwise(range(0, len(clips) + 160, 160))]
    clips = [clip for stretch in stretches for clip in sorted(stretch, key=lambda c: len("".join(c)))]
    voice = OpenJTalk()
    whisper = load_recogniser("faster-whisper", "small", workers)

    def hear(at: int) -> list[dict[str, object]]:
        batch = clips[at : at + CLIPS_PER_BATCH]
        audio, channels = zip(*(speak(lines, voice) for lines in batch), strict=True)
        heard = zip(batch, channels, whisper.recognise(audio), strict=True)
        return [{"lines": lines, "channel": channel, "heard": text} for lines, channel, text in heard]

    starts = range(0, len(clips), CLIPS_PER_BATCH)
    with ThreadPoolExecutor(workers) as pool, HEARD.open("a", encoding="utf-8") as journal:
        for results in tqdm(pool.map(hear, starts), total=len(starts), mininterval=30):
            journal.writelines(json.dumps(result, ensure_ascii=False) + "\n" for result in results)
            journal.flush()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 2)

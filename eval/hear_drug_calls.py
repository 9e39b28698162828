"""Speak drug_calls/said.txt, in which braces mark the drugs, and write what whisper-small heard, line for line.

python eval/hear_drug_calls.py
"""

import random
from pathlib import Path

import regex
from tqdm import tqdm

from asrfix.finetune.synthesis import speak, through_channel
from asrfix.speech.recognisers import load_recogniser
from asrfix.speech.voices import OpenJTalk

FOLDER = Path(__file__).parent / "drug_calls"


def main() -> None:
    voice, whisper, calls = OpenJTalk(), load_recogniser("faster-whisper", "small"), []
    for call in tqdm(regex.sub("[{}]", "", (FOLDER / "said.txt").read_text("utf-8")).split("\n\n"), mininterval=30):
        draw = random.Random(call)
        clips = [through_channel(speak(turn, voice, draw), draw) for turn in call.split()]
        calls.append("".join(f"{' '.join(text.split()) or '…'}\n" for text in whisper.recognise(clips)))
    (FOLDER / "heard.txt").write_text("\n".join(calls), "utf-8")


if __name__ == "__main__":
    main()

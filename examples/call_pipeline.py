"""A recorded stereo call, from sound to corrected lines and a list of doubts for a person to settle.

python examples/call_pipeline.py CALL.wav [MODEL]
"""

import sys

from asrfix import Corrector, Transcriber

SIDES = {1: "オペレーター", 2: "相談者"}  # the left channel and the right


def main(recording: str, model: str | None = None) -> None:
    # Load once, and use for every call. Corrector.load(dictionaries=[...]) adds your own entries.
    transcriber = Transcriber.load(model, corrector=Corrector.load())
    for segment in transcriber.transcribe(recording, split_channels=True):
        print(f"{segment.start:6.1f} {SIDES[segment.speaker]}: {segment.text}")
        for edit in segment.result.suggested:
            print(f"       要確認: {edit.heard} → {edit.term}")


if __name__ == "__main__":
    main(*sys.argv[1:])

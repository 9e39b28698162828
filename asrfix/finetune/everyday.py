"""Keeping ordinary speech: general speech to train and to measure on, and pulling a model back toward its start."""

import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from asrfix.dictionary.corpus import shipped_passages
from asrfix.errors import AsrfixError
from asrfix.finetune.corpus import Sample

GENERAL_SHARE = 0.5  # beside each of the user's samples, in one epoch
# How much of the way from the start to the tuned weights is kept, in the order tried.
_SHARES = (0.6, 0.4, 0.2)
_SHARE_ON_REAL_SPEECH = 0.8  # tried first where recordings can vouch for it. The training voice hides the damage.
_MOST_RISE, _NOISE_POINTS = 0.1, 1.0  # of the everyday CER
_MEASURED_CLIPS, _MEASURED_S, _LONGEST_S = 12, 16.0, 16.0
_CHARS_PER_S, _LONGEST_LINE_CHARS = 5.5, 50
_HELD_OUT_SHARE, _LEAST_HELD_OUT, _MOST_HELD_OUT = 0.1, 10, 100


@dataclass(frozen=True)
class General:
    training: Sequence[Sample]
    held_out: Sequence[Sample]


def general_speech(recorded: Sequence[Sample], own: Sequence[Sample], epochs: int) -> General:
    """The user's recordings of it, or else everyday sentences to speak. Too few recordings would measure only noise."""
    lines = [line for passage in shipped_passages() if passage.is_everyday for line in passage.lines]
    lines = [line for line in dict.fromkeys(lines) if len(line) <= _LONGEST_LINE_CHARS]
    draw = random.Random(0)
    remaining = iter(draw.sample(lines, len(lines)))
    held_out = list(islice(_joined(remaining, _MEASURED_S), _MEASURED_CLIPS))
    if not recorded:
        seconds = min(_LONGEST_S, sum(sample.seconds for sample in own) / len(own))
        return General(list(islice(_joined(remaining, seconds), epochs * len(own))), held_out)
    shuffled, count = draw.sample(recorded, len(recorded)), min(_MOST_HELD_OUT, int(_HELD_OUT_SHARE * len(recorded)))
    return General(shuffled[count:], shuffled[:count]) if count >= _LEAST_HELD_OUT else General(shuffled, held_out)


def _joined(lines: Iterator[str], seconds: float) -> Iterator[Sample]:
    text = ""
    for line in lines:
        if len(text := text + line) >= 0.8 * seconds * _CHARS_PER_S:
            yield Sample(text, len(text) / _CHARS_PER_S)
            text = ""


def pull_back(
    model: Any, start: Mapping[str, Any], everyday_cer: Callable[[], float], *, is_real: bool
) -> dict[str, float]:
    """Leaves the model at the largest share of its tuning that does not damage everyday speech."""
    tuned = {name: weights.detach().cpu().clone() for name, weights in model.state_dict().items()}

    def cer_at(share: float) -> float:
        model.load_state_dict({name: start[name].lerp(weights, share) for name, weights in tuned.items()})
        return everyday_cer()

    before = cer_at(0.0)
    for share in (_SHARE_ON_REAL_SPEECH, *_SHARES) if is_real else _SHARES:
        if (after := cer_at(share)) <= (1 + _MOST_RISE) * before + _NOISE_POINTS:
            return {"kept_share": share, "everyday_cer_before": before, "everyday_cer": after}
    raise AsrfixError(
        f"The tuned model damages everyday speech: even at {share:.0%} of its tuning, CER goes from {before:.2f} to "
        f"{after:.2f}. No model was kept. Lower --learning-rate, or add general speech with --mix."
    )

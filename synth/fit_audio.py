"""Fit how far to trust any Whisper's decoder, on what hear_passages.py kept of several.

python synth/fit_audio.py FOLDER
"""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.special import expit
from tqdm import tqdm

from asrfix.correct.context import Context
from asrfix.correct.features.audio import TREES_FILE, AcousticScorer, audio_features
from asrfix.correct.options import Thresholds
from asrfix.correct.propose.proposer import Proposer
from asrfix.correct.scorer import scored, shipped_weights
from asrfix.models.trees import Features, Trees, table_of
from asrfix.speech.engines import Encoded, Engine
from asrfix.speech.faster_whisper import FasterWhisper
from asrfix.text.kana import fold, spoken_part
from asrfix.training.alignment import rightness
from asrfix.training.confidence import Shape, fit_trees
from asrfix.training.out_of_fold import out_of_fold

FOR = "gain word_gain following_gain term_logprob term_mean_logprob term_worst_logprob errors_here clinical_here"
AGAINST = "heard_logprob heard_worst_logprob rival same_term_elsewhere heard_is_made_of_words"
# Small trees, since one synthetic voice has to stand for all speakers.
SHAPE = Shape(300, 6, 0.06, dict.fromkeys(FOR.split(), 1) | dict.fromkeys(AGAINST.split(), -1))
EVERYDAY_HARM_WEIGHT = 10  # a term written into everyday speech is the worst of errors
MOST_ERROR_RATE = 0.6


class Row(NamedTuple):
    features: Features
    is_right: bool
    weight: float
    model: str
    window: int


def rows_of(path: Path, number: int, proposer: Proposer, engine: Engine) -> Iterator[Row]:
    kept = np.load(path)
    heard, reference = fold(str(kept["heard"])), fold(str(kept["reference"]))
    if Levenshtein.distance(spoken_part(heard), spoken_part(reference)) > MOST_ERROR_RATE * len(spoken_part(reference)):
        return
    context, audio = Context(proposer.propose(heard)), Encoded(None, kept["states"].astype(np.float32))
    field = scored(context, proposer.knowledge)
    labels = dict(zip(field, rightness(field, heard, reference), strict=True))
    for candidate, features in audio_features([(context, field)], AcousticScorer(engine, audio)).items():
        if (label := labels[candidate]) is not None:
            weight = EVERYDAY_HARM_WEIGHT if path.name.startswith("everyday") and not label else 1
            yield Row(features, label, weight, path.parent.name, number)


def all_rows(folder: Path) -> Iterator[Row]:
    # As in the fitting of the text's confidence, the decoder knows less than it will, since real speech is harder.
    fold = out_of_fold(1)
    proposer = Proposer(fold.lexicon, fold.knowledge, shipped_weights())
    for model in sorted(folder.iterdir()):
        engine = FasterWhisper(model.name)
        for number, path in enumerate(tqdm(sorted(model.glob("*.npz")), model.name, mininterval=30)):
            yield from rows_of(path, number, proposer, engine)


def fitted(rows: Sequence[Row]) -> Trees:
    features, labels, weights, *_ = zip(*rows, strict=True)
    names, start = list(features[0]), np.array([own["text_logit"] for own in features])
    return fit_trees(SHAPE, names, table_of(features, names), np.array(labels), np.array(weights), start)


def print_held_out(rows: Sequence[Row]) -> None:
    """Each half of the windows by trees of the other half, and each model by trees of the other models."""

    def tally(rows: Sequence[Row], trees: Trees | None) -> np.ndarray:
        features = [row.features for row in rows]
        logits = np.array([own["text_logit"] for own in features]) + (trees.logits(features) if trees else 0)
        sure = np.array([row.is_right for row in rows])[expit(logits) >= Thresholds.apply]
        return np.array([sure.sum(), (~sure).sum()])

    by_half = [fitted([row for row in rows if row.window % 2 != half]) for half in (0, 1)]
    for model in sorted({row.model for row in rows}):
        own, others = ([row for row in rows if (row.model == model) == is_own] for is_own in (True, False))
        halves = sum(tally([row for row in own if row.window % 2 == half], by_half[half]) for half in (0, 1))
        print(f"{model}, right and wrong candidates at the threshold: by the text {tally(own, None)},", end=" ")
        print(f"with the audio {halves}, and with trees of the other models alone {tally(own, fitted(others))}.")


if __name__ == "__main__":
    print_held_out(rows := list(all_rows(Path(sys.argv[1]))))
    fitted(rows).save(TREES_FILE)

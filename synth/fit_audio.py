"""Fit how far to trust a Whisper's decoder, on what hear_passages.py kept.

python synth/fit_audio.py FOLDER [MODEL]
"""

import random
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.special import expit
from tqdm import tqdm

from asrfix.correct.context import Context
from asrfix.correct.features.audio import FITS, audio_features
from asrfix.correct.propose.proposer import Proposer
from asrfix.correct.scorer import scored, shipped_weights
from asrfix.models.hub import weights_fingerprint
from asrfix.models.trees import Features, Trees, table_of
from asrfix.speech.checkpoints import whisper_folder
from asrfix.speech.decoder import Decoder
from asrfix.text.kana import fold, spoken_part
from asrfix.text.pieces import MAX_PIECE_CHARS
from asrfix.training.alignment import rightness
from asrfix.training.confidence import Shape, fit_trees
from asrfix.training.out_of_fold import FOLDS, out_of_fold

FOR = "gain word_gain following_gain term_logprob term_worst_logprob errors_here clinical_here"
AGAINST = "heard_logprob unprompted_logprob unprompted_worst_logprob rival same_term_elsewhere heard_is_made_of_words"
# Small trees, since one synthetic voice has to stand for all speakers.
SHAPE = Shape(150, 5, 0.06, dict.fromkeys(FOR.split(), 1) | dict.fromkeys(AGAINST.split(), -1))
EVERYDAY_HARM_WEIGHT = 10  # a term written into everyday speech is the worst of errors
MOST_ERROR_RATE = 0.75

Row = tuple[Features, bool, float]  # with its label and its weight


def rows_of(path: Path, proposer: Proposer, decoder: Decoder) -> Iterator[Row]:
    kept = np.load(path)
    heard, reference = fold(str(kept["heard"])), fold(str(kept["reference"]))
    errors = Levenshtein.distance(spoken_part(heard), spoken_part(reference))
    if len(heard) > MAX_PIECE_CHARS or errors > MOST_ERROR_RATE * len(spoken_part(reference)):
        return
    field = scored(Context(proposer.propose(heard)), proposer.knowledge)
    labels = dict(zip(field, rightness(field, heard, reference), strict=True))
    for candidate, features in audio_features([heard], [field], decoder, kept["states"].astype(np.float32)).items():
        if (label := labels[candidate]) is not None:
            yield features, label, EVERYDAY_HARM_WEIGHT if path.name.startswith("everyday") and not label else 1


def fitted(rows: list[Row]) -> Trees:
    features, labels, weights = zip(*rows, strict=True)
    names, start = list(features[0]), np.array([own["text_logit"] for own in features])
    return fit_trees(SHAPE, names, table_of(features, names), np.array(labels), np.array(weights), start)


def print_held_out(passages: list[list[Row]]) -> None:
    random.Random(0).shuffle(passages)
    fitting, held_out = ([row for rows in half for row in rows] for half in (passages[::2], passages[1::2]))
    features, labels, _ = zip(*held_out, strict=True)
    text = np.array([own["text_logit"] for own in features])
    for name, logits in (("text", text), ("audio", text + fitted(fitting).logits(features))):
        sure = np.array(labels)[expit(logits) >= 0.6]
        print(f"By the {name}, {sure.sum()} right and {(~sure).sum()} wrong candidates reach 0.6.")


def main(folder: Path, model: str) -> None:
    source = whisper_folder(model)
    decoder = Decoder(source)
    # As in the fitting of the text's confidence, the decoder knows less than it will, since real speech is harder.
    proposers = [Proposer(each.lexicon, each.knowledge, shipped_weights()) for each in map(out_of_fold, range(FOLDS))]
    paths = tqdm(sorted(folder.glob("*.npz")), "Scoring", mininterval=30)
    passages = [list(rows_of(path, proposers[i % FOLDS], decoder)) for i, path in enumerate(paths)]
    print_held_out(passages)
    fitted([row for rows in passages for row in rows]).save(FITS / f"{weights_fingerprint(source)}.npz")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "small")

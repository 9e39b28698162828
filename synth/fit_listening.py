"""Fit how far to trust a Whisper's decoder, on what hear_passages.py kept, and choose the threshold.

python synth/fit_listening.py FOLDER [MODEL]
"""

import copy
import random
import sys
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rapidfuzz.distance import Levenshtein
from tqdm import tqdm

from asrfix import Corrector
from asrfix.correct import listening
from asrfix.correct.candidates import standard_spelling
from asrfix.correct.context import Setting
from asrfix.correct.decision import Policy, decide
from asrfix.correct.evidence import Table
from asrfix.correct.examples import rightness
from asrfix.correct.lessons import FOLDS
from asrfix.correct.lm import FALLBACK_LM, MaskedLM
from asrfix.correct.textfit import cross_fit
from asrfix.correct.trees import Shape, Trees, chance, odds
from asrfix.correct.weighing import Contender, weigh, worth_weighing
from asrfix.dictionary.bundled import bundled_entries, bundled_terms
from asrfix.dictionary.lexicon import Lexicon, Source
from asrfix.models.hub import weights_fingerprint
from asrfix.speech.checkpoints import whisper_folder
from asrfix.speech.decoder import Decoder
from asrfix.text.kana import fold, spoken_part
from asrfix.text.pieces import MAX_PIECE_CHARS

FOR = "gain word_gain follow_gain term_likelihood term_worst errors_here sentence_terms"
AGAINST = "heard_likelihood unprompted unprompted_worst rival same_term cost is_word heard_zipf"
DIRECTIONS = dict.fromkeys(FOR.split(), 1) | dict.fromkeys(AGAINST.split(), -1)
# Small trees, since one synthetic voice has to stand for all speakers.
SHAPE = Shape(listening.NAMES, rounds=200, leaves=6, learning_rate=0.06, directions=DIRECTIONS)
EVERYDAY_WEIGHT = 10  # a term written into everyday speech is the worst of errors
HIDDEN_SHARE = 0.15
MOST_ERROR_RATE = 0.75
LEAST_PRECISION = 0.93
THRESHOLDS = [n / 100 for n in range(50, 100, 5)]


@dataclass
class Passage:
    is_everyday: bool
    setting: Setting
    field: list[Contender]
    labels: dict[Contender, bool | None]
    scored: list[Contender]
    evidence: Table


def correctors(lm: MaskedLM) -> list[Corrector]:
    """One as it ships, and one with no mined entries and some terms hidden, as under a user's own list."""
    draw = random.Random(0)
    fewer = [term for term in bundled_terms() if draw.random() > HIDDEN_SHARE]
    sources = (Source("all", "", bundled_terms(), bundled_entries()), Source("fewer", "", fewer))
    return [Corrector(Lexicon([source]), lm) for source in sources]


def passage_of(path: Path, corrector: Corrector, decoder: Decoder) -> Passage | None:
    kept = np.load(path)
    heard, reference = fold(str(kept["heard"])), fold(str(kept["reference"]))
    errors = Levenshtein.distance(spoken_part(heard), spoken_part(reference))
    if len(heard) > MAX_PIECE_CHARS or errors > MOST_ERROR_RATE * len(spoken_part(reference)):
        return None
    setting = Setting(corrector.scan(heard, wide=True))
    field = corrector.contenders(setting)
    labels = dict(zip(field, rightness([c.hopeful.candidate for c in field], heard, reference), strict=True))
    for contender in field:  # another spelling of the right term is neither right nor wrong
        term = contender.hopeful.candidate.term
        if term not in reference and standard_spelling(term) in standard_spelling(reference):
            labels[contender] = None
    scored, evidence = listening.audio_evidence([field], [heard], decoder, kept["states"].astype(np.float32))
    return Passage(path.name.startswith("everyday"), setting, field, labels, scored, evidence)


def fitted(passages: list[Passage]) -> tuple[Trees, dict[Contender, float]]:
    """The trees, and each contender's probability from trees that never saw its passage."""
    scored = [contender for passage in passages for contender in passage.scored]
    labels = np.array([passage.labels[c] for passage in passages for c in passage.scored], np.float32)
    sizes = [len(passage.scored) for passage in passages]
    folds = np.repeat(np.arange(len(passages)) % FOLDS, sizes)
    weights = np.repeat([EVERYDAY_WEIGHT if passage.is_everyday else 1.0 for passage in passages], sizes)
    start = odds(np.array([contender.probability for contender in scored])).astype(np.float32)
    rows = np.concatenate([passage.evidence for passage in passages])
    trees, shift = cross_fit(SHAPE, rows, labels, weights, folds, start)
    return trees, dict(zip(scored, chance(start + shift).tolist(), strict=True))


def tallies(
    passages: list[Passage], probabilities: dict[Contender, float], corrector: Corrector
) -> dict[float, Counter]:
    counts = {threshold: Counter() for threshold in THRESHOLDS}
    for passage in tqdm(passages, "Asking the language model", mininterval=30):
        field = [copy.copy(contender) for contender in passage.field]
        for own, original in zip(field, passage.field, strict=True):
            own.probability = probabilities.get(original, original.probability)
        labels = {contender.hopeful: label for contender, label in passage.labels.items()}
        weigh(worth_weighing(field), corrector.lm, corrector.policy.top_k)
        confidences = corrector.calibration.confidences(field, listening.LM_WEIGHT)
        for threshold, count in counts.items():
            verdicts = decide(passage.setting, field, confidences, Policy(threshold, corrector.policy.top_k))
            applied = [labels[verdict.hopeful] for verdict in verdicts if verdict.action == "apply"]
            count.update(edits=len(applied), wrong=applied.count(False))
            count.update(everyday_wrong=applied.count(False) * passage.is_everyday)
    return counts


def main(folder: Path, model: str) -> None:
    source = whisper_folder(model)
    decoder, both = Decoder(source), correctors(MaskedLM(FALLBACK_LM))
    paths = tqdm(sorted(folder.glob("*.npz")), "Scoring", mininterval=30)
    passages = [passage for i, path in enumerate(paths) if (passage := passage_of(path, both[i % 2], decoder))]
    trees, probabilities = fitted(passages)
    counts = tallies(passages, probabilities, both[0])
    for threshold, count in counts.items():
        print(threshold, dict(count))
    safe = (
        t for t, n in counts.items() if not n["everyday_wrong"] and n["wrong"] <= (1 - LEAST_PRECISION) * n["edits"]
    )
    if (threshold := next(safe, None)) is None:
        sys.exit("No threshold met the limits on harm.")
    listening.Fit(trees, threshold).save(target := listening.FITS / f"{weights_fingerprint(source)}.json")
    print(f"Saved {target.name} with threshold {threshold}.")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2] if sys.argv[2:] else "small")

"""Fit the decoder's weights, and then the trees that give each of its candidates a confidence.

python synth/fit_decoder.py
"""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from asrfix.correct.context import contexts_of
from asrfix.correct.features.text import text_features
from asrfix.correct.propose.decoder import Weights
from asrfix.correct.propose.proposer import Proposer
from asrfix.correct.scorer import TREES_FILE, WEIGHTS_FILE
from asrfix.models.trees import Features
from asrfix.training.alignment import rightness
from asrfix.training.confidence import Shape, fit_trees
from asrfix.training.decoder_weights import aligned_lattice, fit_weights
from asrfix.training.examples import Example
from asrfix.training.out_of_fold import FOLDS, OutOfFold, out_of_fold

# The share of each kind of example that is used. Text that is easily harmed counts three times.
DECODER_SHARES = {"heard": 1, "lone": 0.4, "right": 0.04, "rare": 0.03, "planted": 0.15}
TREE_SHARES = {"heard": 1, "lone": 1, "right": 0.15, "rare": 0.12, "planted": 0.25}
FOR = """
posterior arc_posterior support best_path_share arc_score is_entry phonemes word_clinical_zipf word_least_logprob
shared_chars least_substituted mean_substituted least_in_mistakes ngram_gain fit_gain term_logprob term_fits_left
term_fits_right longer_term edit_before edit_after errors_here sure_errors_here surest_error_here errors_nearby
sure_errors_nearby most_clinical_word clinical_kept clinical_here clinical_nearby term_written_nearby
term_repaired_nearby term_suits_line term_suits_topic topic_gain topic_lead
"""
AGAINST = """
cost cost_per_phoneme kept_posterior heard_is_word heard_is_made_of_words heard_is_proper_noun heard_is_term
heard_is_long_word heard_clinical_zipf heard_fits_left heard_fits_right heard_logprob_per_char heard_suits_topic rival
same_term_elsewhere other_subject_kept most_medical_kanji removed_never_mistaken cuts_long_word cuts_term
touched_long_word_chars is_plain_text
"""
SHAPE = Shape(700, 24, 0.03, dict.fromkeys(FOR.split(), 1) | dict.fromkeys(AGAINST.split(), -1))


def sample(fold: OutOfFold, shares: Mapping[str, float]) -> list[Example]:
    fitted_on = (example for example in fold.examples if not example.is_held_out)
    return [e for e in fitted_on if e.is_among(shares[e.kind] * (3 if e.is_easily_harmed else 1))]


def labelled(fold: OutOfFold, weights: Weights) -> Iterator[tuple[Features, bool, float]]:
    proposer = Proposer(fold.lexicon, fold.knowledge, weights)
    for example in sample(fold, TREE_SHARES):
        contexts = contexts_of([proposer.propose(text) for text, _ in example.pairs])
        for context, pair in zip(contexts, example.pairs, strict=True):
            candidates = context.proposal.candidates
            for candidate, label in zip(candidates, rightness(candidates, *pair), strict=True):
                if label is not None:
                    features = text_features(candidate, context, fold.knowledge)
                    yield features, label, example.weight(replace(candidate, features=features), label)


def main() -> None:
    logging.basicConfig(level="INFO", format="%(message)s")
    folds = [out_of_fold(fold) for fold in range(FOLDS)]
    weights = fit_weights(
        [aligned_lattice(*pair, fold) for fold in folds for e in sample(fold, DECODER_SHARES) for pair in e.pairs]
    )
    weights.save(WEIGHTS_FILE)
    rows = []
    for features, label, weight in (row for fold in folds for row in labelled(fold, weights)):
        rows.append(np.array([*features.values(), label, weight], np.float32))
    table = np.array(rows)
    fit_trees(SHAPE, list(features), table[:, :-2], table[:, -2], table[:, -1]).save(TREES_FILE)


if __name__ == "__main__":
    main()

"""Fit the trees that give a confidence to each change that an LLM makes.

python synth/fit_rewrites.py

No LLM takes part. A stand-in repairs every error of an example, and then meddles: it swaps one word for another that
sounds alike, that the decoder found plausible, or that is drawn at random.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from asrfix.correct.context import contexts_of
from asrfix.correct.llm.checking import TREES_FILE, described
from asrfix.correct.options import Thresholds
from asrfix.correct.propose.proposer import Proposer
from asrfix.correct.propose.sound_index import search
from asrfix.correct.scorer import scored, shipped_weights
from asrfix.models.trees import Features, table_of
from asrfix.text.kana import has_kanji, is_katakana
from asrfix.training.confidence import Shape, fit_trees
from asrfix.training.examples import Example
from asrfix.training.out_of_fold import FOLDS, out_of_fold

SHARES = {"heard": 0.4, "lone": 0.4, "right": 0.025, "rare": 0.015, "planted": 0}
# Beside a repair's 1. Most lines are right, and so count for more than their share of the examples.
WEIGHTS, RIGHT_LINE_WEIGHT = {"repair": 1.0, "plausible": 0.1, "alike": 0.15, "random": 0.3}, 4
FOR = """
phonemes word_is_term word_lift word_clinical_zipf ngram_gain fit_gain term_fits_left term_fits_right topic_gain
least_in_mistakes sure_errors_here sure_errors_nearby most_clinical_word clinical_here decoder_agrees decoder_suspects
decoder_errors_here
"""
AGAINST = """
cost cost_per_phoneme cost_per_changed_phoneme heard_is_word heard_is_made_of_words heard_is_proper_noun
heard_is_long_word heard_zipf heard_clinical_zipf heard_fits_left heard_fits_right heard_logprob_per_char
most_medical_kanji touched_least_zipf is_plain_text decoder_differs
"""
SHAPE = Shape(300, 12, 0.05, dict.fromkeys(FOR.split(), 1) | dict.fromkeys(AGAINST.split(), -1))


class Row(NamedTuple):
    features: Features
    way: str
    is_right_line: bool
    is_held_out: bool


def meddled(line: str, proposer: Proposer, draw: random.Random) -> Iterator[tuple[str, str]]:
    """The line with one word swapped, a few times over, each with the way."""
    proposal, vocabulary = proposer.propose(line), proposer.knowledge.vocabulary
    sentence = proposal.sentence
    words = {*sentence.long_words, *sentence.terms, *((word.start, word.end) for word in sentence.words)}
    spans = sorted((a, b) for a, b in words if has_kanji(line[a:b]) or is_katakana(line[a:b]))
    matches = search(vocabulary.indexes, proposer.costs, sentence.readings, sentence.is_boundary)
    swaps = [("plausible", c.start, c.end, c.term) for c in proposal.candidates if (c.start, c.end) in spans][:2]
    for start, end in draw.sample(spans, min(2, len(spans))):
        if len(alike := matches.word[(matches.start == start) & (matches.end == end)]):
            commonness = np.maximum(vocabulary.clinical_zipf[alike], vocabulary.general_zipf[alike])
            swaps.append(("alike", start, end, vocabulary.words[draw.choices(alike, 2**commonness)[0]]))
        word = min(draw.sample(vocabulary.words, 10), key=lambda word: abs(len(word) - (end - start)))
        swaps.append(("random", start, end, word))
    return ((way, line[:start] + word + line[end:]) for way, start, end, word in swaps if word != line[start:end])


def rows_of(example: Example, proposer: Proposer) -> Iterator[Row]:
    contexts = contexts_of([proposer.propose(text) for text, _ in example.pairs])
    for context, (text, reference) in zip(contexts, example.pairs, strict=True):
        field, seen = scored(context, proposer.knowledge), set()
        for way, rewrite in [("repair", reference), *meddled(reference, proposer, random.Random(text))]:
            for c in described(rewrite, field, context, proposer)[0]:
                if (c.start, c.end, c.term) not in seen and (way == "repair" or c.term not in reference):
                    seen.add((c.start, c.end, c.term))
                    yield Row(c.features, way, text == reference, example.is_held_out)


def rows_of_fold(number: int) -> list[Row]:
    fold = out_of_fold(number)
    proposer = Proposer(fold.lexicon, fold.knowledge, shipped_weights())
    examples = (e for e in fold.examples if e.is_among(SHARES[e.kind] * (3 if e.is_easily_harmed else 1)))
    return [row for example in examples for row in rows_of(example, proposer)]


def main() -> None:
    with ProcessPoolExecutor() as pool:
        rows = [row for own in pool.map(rows_of_fold, reversed(range(FOLDS))) for row in own]
    fitting, names = [row for row in rows if not row.is_held_out], list(SHAPE.directions)
    labels = np.array([row.way == "repair" for row in fitting])
    weights = np.array([WEIGHTS[row.way] * (RIGHT_LINE_WEIGHT if row.is_right_line else 1) for row in fitting])
    trees = fit_trees(SHAPE, names, table_of([row.features for row in fitting], names), labels, weights)
    trees.save(TREES_FILE)
    held_out = defaultdict(list)
    for row in (row for row in rows if row.is_held_out):
        held_out[row.way, "right" if row.is_right_line else "misheard"].append(row.features)
    for (way, kind), own in sorted(held_out.items()):
        share = np.mean(expit(trees.logits(own)) >= Thresholds.apply)
        print(f"{way}, in {kind} lines: {share:.1%} of {len(own)} reach the threshold, before the guards and the veto.")


if __name__ == "__main__":
    main()

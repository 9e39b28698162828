"""Fitting the decoder as a conditional random field: toward the paths that repair most, and away from all others."""

import logging
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray

from asrfix.correct.features.arcs import arc_features
from asrfix.correct.propose.channel import learnt_costs
from asrfix.correct.propose.decoder import Weights, decode
from asrfix.correct.propose.knowledge import Knowledge
from asrfix.correct.propose.lattice import Lattice, entries_in, lattice_of
from asrfix.correct.sentence import Sentence
from asrfix.training.alignment import right_arcs
from asrfix.training.out_of_fold import OutOfFold

log = logging.getLogger(__name__)

_HIDDEN_UNITS, _EPOCHS, _LINES_PER_STEP, _LEARNING_RATE = 48, 5, 16, 0.008
_FIRST_WEIGHTS = {"is_edit": -2.5, "cost": -5.0}


class AlignedLattice(NamedTuple):
    text: str
    knowledge: Knowledge
    lattice: Lattice
    names: tuple[str, ...]
    features: NDArray[np.float16]
    is_right: NDArray[np.bool_]


def aligned_lattice(text: str, reference: str, fold: OutOfFold) -> AlignedLattice:
    sentence, vocabulary = Sentence(text, fold.lexicon), fold.knowledge.vocabulary
    lattice = lattice_of(sentence, entries_in(sentence, fold.lexicon), vocabulary, learnt_costs())
    features = arc_features(lattice, sentence, fold.knowledge)
    table = np.array(list(features.values()), np.float32).T.astype(np.float16)
    is_right = right_arcs(lattice, text, reference, vocabulary)
    return AlignedLattice(text, fold.knowledge, lattice, tuple(features), table, is_right)


def fit_weights(lines: Sequence[AlignedLattice]) -> Weights:
    torch.manual_seed(0)
    names, sample = lines[0].names, np.concatenate([line.features for line in lines[::10]]).astype(np.float32)
    mean, spread = torch.tensor(sample.mean(0, np.float64)).float(), torch.tensor(sample.std(0) + 0.2)
    hidden, output = torch.nn.Linear(len(names), _HIDDEN_UNITS), torch.zeros(_HIDDEN_UNITS, requires_grad=True)
    linear = (torch.tensor([_FIRST_WEIGHTS.get(name, 0.0) for name in names]) * spread).requires_grad_()
    ngram_weight = torch.tensor(0.8, requires_grad=True)
    groups = [{"params": [*hidden.parameters(), output], "weight_decay": 0.05}, {"params": [linear, ngram_weight]}]
    optimiser, starts = torch.optim.AdamW(groups, weight_decay=0), range(0, len(lines), _LINES_PER_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _LEARNING_RATE, _EPOCHS * len(starts), pct_start=0.05)
    for epoch in range(_EPOCHS):
        shuffled, loss = random.Random(epoch).sample(lines, len(lines)), 0.0
        for batch in (shuffled[at : at + _LINES_PER_STEP] for at in starts):
            table = torch.from_numpy(np.concatenate([line.features for line in batch])).float() / spread
            scores = hidden(table - mean / spread).relu() @ output + table @ linear
            split = np.split(scores.detach().numpy(), np.cumsum([len(line.is_right) for line in batch])[:-1])
            losses, of_arcs, of_ngram = zip(
                *map(_gradient, batch, split, [ngram_weight.item()] * len(batch)), strict=True
            )
            optimiser.zero_grad()
            (scores @ torch.from_numpy(np.concatenate(of_arcs)).float() + ngram_weight * sum(of_ngram)).backward()
            optimiser.step()
            schedule.step()
            loss += sum(losses)
        log.info("Epoch %d: loss %.3f a line.", epoch + 1, loss / len(lines))
    with torch.no_grad():
        scaled = hidden.weight / spread
        arrays = (scaled.T, hidden.bias - scaled @ mean, output, linear / spread)
        return Weights(names, *(array.detach().numpy().copy() for array in arrays), ngram_weight.item())  # type: ignore[call-arg]


def _gradient(line: AlignedLattice, scores: NDArray, ngram_weight: float) -> tuple[float, NDArray, float]:
    """The loss, and its slope for each arc's score and for the n-gram model's weight."""
    every = decode(line.lattice, scores, ngram_weight, line.text, line.knowledge)
    only_right = Lattice._make(column[line.is_right] for column in line.lattice)
    right = decode(only_right, scores[line.is_right], ngram_weight, line.text, line.knowledge)
    slopes = every.posterior.copy()
    slopes[line.is_right] -= right.posterior
    return every.log_total - right.log_total, slopes, every.mean_ngram_logprob - right.mean_ngram_logprob

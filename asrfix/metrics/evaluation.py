"""Measuring a set-up on checked calls."""

import dataclasses
from collections.abc import Sequence
from itertools import chain
from typing import Any

from tqdm import tqdm

from asrfix.correct.calls import correct_calls
from asrfix.correct.corrector import Corrector
from asrfix.correct.llm.questions import unchecked
from asrfix.correct.llm.rewriter import Rewriter
from asrfix.dictionary.lexicon import Lexicon
from asrfix.metrics.pairs import Call
from asrfix.metrics.readiness import readiness
from asrfix.metrics.report import SetUp
from asrfix.metrics.score import Score, TermScore, above, as_results, score, score_terms
from asrfix.text.edits import Result

_PLOTTED_THRESHOLDS = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


class Evaluation:
    def __init__(self, calls: Sequence[Call], lexicon: Lexicon) -> None:
        """Every set-up is scored on the terms of this lexicon."""
        self._calls, self._lexicon = calls, lexicon
        pairs = sorted(pair for call in calls for pair in zip(call.numbers, call.pairs, strict=True))
        self._texts, self._references = [pair.text for _, pair in pairs], [pair.reference for _, pair in pairs]

    def results(self, corrector: Corrector) -> list[Result]:
        """In the file's order."""
        done = correct_calls((([pair.text for pair in call.pairs], call.vocabulary) for call in self._calls), corrector)
        results = tqdm(chain.from_iterable(done), "Correcting", len(self._texts), disable=None)
        by_number = dict(zip((number for call in self._calls for number in call.numbers), results, strict=True))
        return [by_number[number] for number in sorted(by_number)]

    def score(self, results: Sequence[Result]) -> Score:
        return score(self._references, results, self._lexicon.term_matcher)

    def setup(self, name: str, results: Sequence[Result]) -> SetUp:
        calls = [[(self._references[n - 1], results[n - 1]) for n in call.numbers] for call in self._calls]
        return SetUp(name, self.score(results), readiness(calls, self._lexicon))

    def unchecked(self, rewriter: Rewriter) -> Score:
        return self.score(as_results(self._texts, unchecked(self._texts, rewriter)))

    def curve(self, corrector: Corrector, in_use: Score) -> dict[float, TermScore]:
        """From one more run, at the lowest threshold."""
        results = self.results(corrector.with_threshold(_PLOTTED_THRESHOLDS[0]))
        outputs = {threshold: [above(result, threshold) for result in results] for threshold in _PLOTTED_THRESHOLDS}
        terms = self._lexicon.term_matcher
        curve = {
            threshold: score_terms(self._references, self._texts, own, terms) for threshold, own in outputs.items()
        }
        return curve | {corrector.threshold: in_use}


def as_fields(setup: SetUp) -> dict[str, Any]:
    found = setup.readiness
    return dataclasses.asdict(setup.score) | {
        "rates": {name: dataclasses.asdict(rate) for name, rate in found.rates.items()},
        "misses": [dataclasses.asdict(miss) for miss in found.misses],
        "limits": found.checks,
        "go_live": found.go_live,
    }

"""Candidates from closed sets that have one right spelling, and need no decoder."""

from collections import defaultdict

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.propose.doses import counters
from asrfix.correct.propose.lab_names import lab_names

_CONFIDENCE = 0.95


def usual_spellings(context: Context) -> list[Candidate]:
    text = context.text
    return [
        Candidate(start, end, text[start:end], term, rule=rule, features=defaultdict(float), confidence=_CONFIDENCE)
        for rule, found in (("doses", counters(context)), ("lab-names", lab_names(text)))
        for start, end, term in found
        if text[start:end] != term and context.lexicon.offers(term)
    ]

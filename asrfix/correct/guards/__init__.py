"""Fixed rules that no score overrides."""

import dataclasses
from collections.abc import Callable, Sequence

from asrfix.correct.candidate import Candidate, Objection
from asrfix.correct.context import Context
from asrfix.correct.guards import drugs, grammar, meaning, names, scope, style, terms
from asrfix.correct.guards.case import Case
from asrfix.correct.options import Thresholds
from asrfix.dictionary.lexicon import Lexicon

_GUARDS: tuple[Callable[[Case], Objection | None], ...] = (
    terms.protected,
    terms.real_term,
    terms.inside_word,
    terms.unlisted_term,
    terms.well_formed_term,
    scope.not_clinical,
    scope.other_subject,
    scope.chosen_word,
    names.name,
    grammar.grammar,
    meaning.meaning,
    style.other_spelling,
    drugs.other_drug,
    drugs.part_of_a_name,
    terms.two_terms,
)


def guarded(candidates: Sequence[Candidate], context: Context, lexicon: Lexicon) -> list[Candidate]:
    """Each with the strongest objection to writing it. Those with no chance are not worth the asking."""
    return [
        dataclasses.replace(c, objection=objection(Case(c, context, lexicon, candidates)))
        if c.entry or c.confidence >= Thresholds.homophone
        else c
        for c in candidates
    ]


def objection(case: Case) -> Objection | None:
    strongest = None
    for found in filter(None, (guard(case) for guard in _GUARDS)):
        if not found.may_suggest:
            return found
        strongest = strongest or found
    return strongest

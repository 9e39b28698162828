"""Fixed rules that no score overrides."""

import dataclasses
from collections.abc import Callable, Sequence

from asrfix.correct.candidate import Candidate, Objection
from asrfix.correct.context import Context
from asrfix.correct.guards import drugs, grammar, meaning, names, rewrites, scope, style, terms
from asrfix.correct.guards.case import Case
from asrfix.correct.options import Thresholds

Guards = tuple[Callable[[Case], Objection | None], ...]

_FOR_ALL: Guards = (terms.protected, terms.real_term, drugs.real_drug)
# A user's entry does what it says, and a counter or a lab name comes with conditions of its own.
_FOR_ENTRIES_BY_HAND: Guards = (*_FOR_ALL, terms.inside_word, names.term_for_name)
_FOR_USUAL_SPELLINGS: Guards = (terms.protected,)
_FOR_THE_REST: Guards = (
    *_FOR_ALL,
    terms.unlisted_term,
    terms.well_formed_term,
    scope.not_clinical,
    scope.other_subject,
    scope.chosen_word,
    names.name,
    names.facility,
    grammar.grammar,
    meaning.meaning,
    style.other_spelling,
    drugs.part_of_a_name,
    drugs.longer_name,
    drugs.stray_character,
    drugs.other_drug,
    terms.two_terms,
)
_FOR_REWRITES: Guards = (*_FOR_THE_REST, rewrites.rephrasing, rewrites.far_sound, rewrites.surer_repair)


def guarded(candidates: Sequence[Candidate], context: Context) -> list[Candidate]:
    """Each with the strongest objection to writing it. Those with no chance are not worth the asking."""
    return [
        dataclasses.replace(c, objection=objection(Case(c, context, candidates)))
        if c.entry or c.confidence >= Thresholds.homophone
        else c
        for c in candidates
    ]


def objection(case: Case) -> Objection | None:
    strongest = None
    for found in filter(None, (guard(case) for guard in _guards_for(case.candidate))):
        if not found.may_suggest:
            return found
        strongest = strongest or found
    return strongest


def _guards_for(candidate: Candidate) -> Guards:
    if candidate.is_rewrite:
        return _FOR_REWRITES
    return _FOR_USUAL_SPELLINGS if candidate.rule else _FOR_ENTRIES_BY_HAND if candidate.by_hand else _FOR_THE_REST

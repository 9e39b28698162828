"""A drug is never rewritten into another."""

import regex

from asrfix.correct.candidate import Objection
from asrfix.correct.guards.case import Case
from asrfix.dictionary.lexicon import drug_names_in
from asrfix.text.kana import KATAKANA
from asrfix.text.readings import nearest_sounds
from asrfix.text.sounds import loosely
from asrfix.text.vocabulary import normal_form, standing

_SURE = 0.7
_KATAKANA_RUN = regex.compile(f"[ァ-ヺ][{KATAKANA}]*")  # the ー of えー starts none


def part_of_a_name(case: Case) -> Objection | None:
    """Katakana that nothing explains may be a drug that no list has, and no term is to be picked out of it."""
    candidate, proposal = case.candidate, case.context.proposal
    first, last = candidate.changed
    repairs = [
        e
        for e in proposal.best_path
        if e.confidence > _SURE and e.features["word_lift"] > 0 and not e.overlaps(candidate)
    ]
    for run in () if candidate.by_hand else _KATAKANA_RUN.finditer(case.sentence.text):
        for start, end in ((run.start(), first), (last, run.end())) if case.touches(*run.span()) else ():
            is_repaired = any(edit.start < end and start < edit.end for edit in repairs)
            is_own = candidate.start <= start and end <= candidate.end
            is_word = end - start > 2 and (start, end) in (*case.sentence.long_words, *case.sentence.terms)
            if start < end and not (is_own or is_repaired or is_word):
                return Objection("it is part of a longer katakana word, which may be another drug")
    return None


def other_drug(case: Case) -> Objection | None:
    candidate, text = case.candidate, case.sentence.text
    runs = [run for run in _KATAKANA_RUN.finditer(text) if run.start() < candidate.end and candidate.start < run.end()]
    new_names = [name for name in drug_names_in(candidate.term) if name not in (run[0] for run in runs)]
    if not new_names:
        return None
    if any(run.start() < candidate.start or candidate.end < run.end() for run in runs):
        return Objection("it is part of a longer katakana word, which may be another drug")
    if candidate.by_hand:
        return None
    if not any(loosely(nearest_sounds(candidate.heard, said)) == loosely(said) for said in case.term_sounds):
        return Objection("it does not sound the same, so it may be another drug", may_suggest=True)
    for word in (candidate.heard, *(run[0] for run in runs if len(run[0]) > 2 and run[0] != candidate.heard)):
        forms = standing(word).normal_forms
        if forms and not forms & {*new_names, *map(normal_form, new_names)} and word not in candidate.term:
            return Objection(f"{word} is a real word, and may be another drug", may_suggest=True)
    return None

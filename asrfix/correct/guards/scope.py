"""asrfix repairs clinical language, and leaves all else as it was heard."""

import regex

from asrfix.correct.candidate import Objection
from asrfix.correct.guards.case import Case
from asrfix.text.kana import KANJI, KATAKANA, is_hiragana

_RUN = regex.compile(f"[{KANJI}{KATAKANA}A-Za-z]+")
_CLINICAL_CHARACTERS = "咳痰熱膿癌痔傷尿便血脈薬胃腸肺肝腎膵脾脳喉膝肘踵腱歯舌"
_CLINICAL_LIFT = 0.15
_TERM_LIFT = 1.1
_CALLED_FOR_NATS = 6.0  # how much likelier the words on either side make the term


def not_clinical(case: Case) -> Objection | None:
    """An ordinary word is written only if it is clinical itself, or lies in one run with a term."""
    candidate, features = case.candidate, case.candidate.features
    if candidate.term in case.lexicon.terms:
        return None
    if candidate.is_rewrite and not case.is_made_of_words:
        return None
    if len(candidate.term) > 1:
        is_clinical = features["word_lift"] >= _CLINICAL_LIFT and not is_hiragana(candidate.term)
    else:  # as 咳 for 席
        is_clinical = candidate.term in _CLINICAL_CHARACTERS and not features["run_before"] + features["run_after"]
    return None if is_clinical or _is_in_run_with_term(case) else Objection(f"{candidate.term} is not a clinical word")


def _is_in_run_with_term(case: Case) -> bool:
    candidate, proposal = case.candidate, case.context.proposal
    left = proposal.drafted(0, candidate.start)
    start, end = len(left), len(left) + len(candidate.term)
    for run in _RUN.finditer(left + candidate.term + proposal.drafted(candidate.end)):
        for a, b in case.lexicon.real_terms_in(run[0]) if run.start() < end and start < run.end() else ():
            # A single character has to touch the term.
            if b - a > 1 and (end - start > 1 or (run.start() + a <= end and start <= run.start() + b)):
                return True
    return False


def other_subject(case: Case) -> Objection | None:
    """Where nothing else is clinical, real words stay, and so does all that is not plainly a term."""
    candidate, features = case.candidate, case.candidate.features
    if case.is_in_vocabulary or features["most_clinical_word"] >= _TERM_LIFT:
        return None
    is_called_for = features["term_fits_left"] + features["term_fits_right"] >= _CALLED_FOR_NATS
    if candidate.term in case.lexicon.terms and (
        is_called_for or not case.is_made_of_words or len(candidate.heard) > 3
    ):
        return None
    return Objection("nothing else here is clinical", may_suggest=True)


def chosen_word(case: Case) -> Objection | None:
    """A recogniser that spells the term rightly nearby has chosen its homophone in a clean line on purpose."""
    candidate = case.candidate
    is_spelt = any(candidate.term in each.sentence.text for each in (case.context.proposal, *case.context.neighbours))
    if candidate.features["is_plain_text"] and is_spelt and not case.is_in_vocabulary:
        return Objection(f"{candidate.heard} may be right as it stands", may_suggest=True)
    return None

"""A drug is never rewritten into another."""

from collections.abc import Sequence

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.correct.candidate import Candidate, Objection
from asrfix.correct.guards.case import Case
from asrfix.correct.guards.meaning import misfit
from asrfix.correct.options import Thresholds
from asrfix.correct.slots import is_drug_slot, is_form, starts_a_form
from asrfix.dictionary.bundled import bundled_drugs
from asrfix.text.kana import KATAKANA, has_kanji, is_hiragana, is_katakana
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import normal_form, standing, zipf

_SURE, _COMMON_ZIPF, _MOST_KANJI_COST = 0.7, 3.0, 0.1
_NEAR_PHONEMES, _MOST_SHARE_MISHEARD = 2, 0.3
_KATAKANA_RUN = regex.compile(f"[ァ-ヺ][{KATAKANA}]*")  # the ー of えー starts none


def part_of_a_name(case: Case) -> Objection | None:
    """Katakana that nothing explains may be a drug that no list has, and no term is to be picked out of it."""
    candidate, proposal, text = case.candidate, case.context.proposal, case.sentence.text
    first, last = candidate.changed
    repairs = [
        e
        for e in proposal.best_path
        if e.confidence > _SURE and e.features["word_lift"] > 0 and not e.overlaps(candidate)
    ]
    words = (*case.sentence.long_words, *case.sentence.terms)
    for run in _KATAKANA_RUN.finditer(text):
        for start, end in ((run.start(), first), (last, run.end())) if case.touches(*run.span()) else ():
            is_repaired = any(edit.start < end and start < edit.end for edit in repairs)
            is_own = candidate.start <= start and end <= candidate.end
            is_word = end - start > 2 and any(a == start and end <= b for a, b in words)
            is_word = is_word or (candidate.is_rewrite and end - start > 2 and standing(text[start:end]).is_word)
            if case.drug_names:  # with any other word beside it, the whole may be a name: ネオファモチジン
                is_word = start == candidate.end and is_form(text[start:end])
            if start < end and not (is_own or is_repaired or is_word):
                return Objection("it is part of a longer katakana word, which may be another drug")
    return None


def stray_character(case: Case) -> Objection | None:
    """One that is left beside a drug's name shows that the name was longer."""
    candidate, sentence = case.candidate, case.sentence
    if not case.lexicon.drugs.is_listed(candidate.term):
        return None
    repairs = [edit for edit in case.context.proposal.best_path if edit.confidence > _SURE]
    for at in sentence.stray_characters(candidate.start - 1, candidate.end + 1):
        is_repaired = any(
            each.start <= at < each.end for each in (candidate, *(e for e in repairs if not e.overlaps(candidate)))
        )
        if not is_repaired and not starts_a_form(sentence.text, at):
            return Objection(f"it would leave {sentence.text[at]} astray")
    return None


def real_drug(case: Case) -> Objection | None:
    """Whoever forced one drug onto another by hand gets to see it, and no more."""
    candidate = case.candidate
    if case.lexicon.drugs.is_other(candidate.heard, candidate.term):
        return Objection(f"{candidate.heard} is a real drug", may_suggest=candidate.by_hand)
    return None


def longer_name(case: Case) -> Objection | None:
    """甘草湯 is a drug, but not the one that was said where 芍薬甘草湯 fits."""
    candidate = case.candidate
    for other in case.rivals:
        is_around = other.start <= candidate.start and candidate.end <= other.end and other.heard != candidate.heard
        is_surer = bool(case.drug_names) and other.confidence > candidate.confidence
        is_whole = is_around and other.term != candidate.term and (candidate.term in other.term or is_surer)
        if (
            is_whole
            and other.confidence >= (Thresholds.suggest if case.drug_names else _SURE)
            and case.lexicon.drugs.is_listed(other.term)
        ):
            return Objection(f"it is only a part of {other.term}")
    return None


def other_drug(case: Case) -> Objection | None:
    candidate, text = case.candidate, case.sentence.text
    runs = [run for run in _KATAKANA_RUN.finditer(text) if run.start() < candidate.end and candidate.start < run.end()]
    new_names = [name for name in case.drug_names if name not in (run[0] for run in runs)]
    is_placed_as_drug = any(case.touches(*run.span()) and is_drug_slot(text, *run.span()) for run in runs)
    if not (new_names or (is_placed_as_drug and is_katakana(candidate.heard))):
        return None
    if not (
        any(map(case.lexicon.drugs.is_listed, [candidate.term, *new_names])) or _KATAKANA_RUN.search(candidate.heard)
    ):
        return None  # no drug is written, and none that a list may lack is lost: 爆地 for ワクチン
    for word in (candidate.heard, *(run[0] for run in runs if len(run[0]) > 2 and run[0] != candidate.heard)):
        if _is_real_word(word, new_names, case):
            return Objection(f"{word} is a real word, and may be another drug", may_suggest=True)
    if candidate.entry or _is_spelt_otherwise(case) or _is_clearly_nearest(case):
        return None
    if case.lexicon.drugs.is_complete:
        return Objection("it is not clearly nearer by sound than every other drug", may_suggest=True)
    return Objection("it does not sound the same, so it may be another drug", may_suggest=True)


def _is_spelt_otherwise(case: Case) -> bool:
    """The same sound. Each exception is a way for two real names to meet."""
    candidate = case.candidate
    if has_kanji(candidate.heard):
        return case.is_same_sound and not _needs_rare_readings(candidate)
    if len(candidate.heard) > 3 and is_katakana(candidate.heard[1:]) and is_hiragana(candidate.heard[0]):
        return False  # a particle and a name, as はコウホン is
    if case.is_in_vocabulary and is_katakana(candidate.heard) and candidate.term not in bundled_drugs():
        return sounds(candidate.heard) in case.term_sounds  # マルトス is not マルトース
    return case.is_same_sound


def _needs_rare_readings(candidate: Candidate) -> bool:
    """Between them, kanji have a reading for almost anything."""
    return has_kanji(candidate.heard) and candidate.features["cost_per_phoneme"] > _MOST_KANJI_COST


def _is_real_word(word: str, names: Sequence[str], case: Case) -> bool:
    """SudachiDict has drugs that no list has, and also misspellings of those that one has."""
    candidate, forms = case.candidate, standing(word).normal_forms
    if not forms or word in candidate.term or len(word) < len(candidate.heard) - 1:
        return False
    if is_katakana(word) and (forms & {*names, *map(normal_form, names)} or sounds(word) in case.term_sounds):
        return False
    is_rare_or_part = zipf(word) < _COMMON_ZIPF or word != candidate.heard
    is_called_for = case.is_in_vocabulary or is_drug_slot(case.sentence.text, candidate.start, candidate.end)
    return not (is_rare_or_part and is_called_for and (case.lexicon.drugs.is_complete or has_kanji(word)))


def _is_clearly_nearest(case: Case) -> bool:
    """Only a complete list shows that what was heard is no drug. A caller's own list may hold a look-alike of the
    drug that was said, so it settles a tie only with a drug that is none."""
    drugs, heard = case.lexicon.drugs, case.candidate.heard
    if not drugs.is_complete or (_needs_rare_readings(case.candidate) and not case.is_in_vocabulary):
        return False
    own = {sounds(reading or text) for text, each in case.lexicon.vocabulary.items() for reading in each.readings}
    for said in case.term_sounds:
        distance = misfit(heard, said)

        def least_lead(rival: str, said: str = said, distance: int = distance) -> int:
            if case.is_in_vocabulary:
                return int(rival in own or Levenshtein.distance(rival, said) <= _NEAR_PHONEMES)
            return 1 if distance <= _NEAR_PHONEMES else 2

        is_near = distance <= _MOST_SHARE_MISHEARD * len(said)
        if is_near and all(far - distance >= least_lead(rival) for rival, far in drugs.rivals(heard, said).items()):
            return True
    return False

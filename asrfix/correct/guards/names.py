"""The names of people and of institutions stay."""

import regex

from asrfix.correct.candidate import Objection
from asrfix.correct.guards.case import Case
from asrfix.correct.slots import is_drug_slot, may_be_drug_slot, names_in
from asrfix.dictionary.bundled import bundled_readings
from asrfix.text.kana import KANJI, KATAKANA
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import readings_of, standing

_NAME = f"[{KANJI}{KATAKANA}]"
_FACILITY = regex.compile(
    f"({_NAME}{{2,12}}?|[ぁ-ゖ]{{2,5}}(?<![のはがをにでとも]))(?:病院|医院|クリニック|薬局|診療所|センター)"
)


def name(case: Case) -> Objection | None:
    candidate, text = case.candidate, case.sentence.text
    if case.is_in_vocabulary and candidate.term not in bundled_readings() and not case.drug_names:
        return _another_name(case)
    for start, end in names_in(text):
        if case.touches(start, end):
            # A term that has サン in it, as acids and powders do, is also heard as someone's name.
            is_heard_as_name = text[end : candidate.end].startswith("さん")
            if (
                (is_heard_as_name or end + 1 < candidate.end)
                and case.lexicon.drugs.is_listed(candidate.term)
                and _is_nobody(text[start:end], case)
            ):
                return None
            return Objection("it is a person's name", may_suggest=is_heard_as_name)
    for nearby in (each.sentence.text for each in (case.context.proposal, *case.context.neighbours)):
        if candidate.heard in nearby and any(nearby[a:b] == candidate.heard for a, b in names_in(nearby)):
            return Objection(f"{candidate.heard} is a person's name nearby")
    return None


def _is_nobody(word: str, case: Case) -> bool:
    """欲観さん is 抑肝散 where a drug is expected, and 陸氏穴 is リクシアナ."""
    text, candidate = case.sentence.text, case.candidate
    is_placed = case.context.is_about_drugs and may_be_drug_slot(text, candidate.end)
    is_expected = is_placed or case.is_in_vocabulary or is_drug_slot(text, candidate.start, candidate.end)
    return is_expected and (len(word) == 1 or not standing(word).is_personal_name)


def _another_name(case: Case) -> Objection | None:
    """A name from the call's vocabulary replaces only its own sound, and only a whole name. 加藤 is not 佐藤."""
    candidate = case.candidate
    named = [span for span in names_in(case.sentence.text) if case.touches(*span)]
    if any(not case.sentence.on_boundaries(candidate.start, candidate.end) or candidate.end > end for _, end in named):
        return Objection("it is a person's name")
    if standing(candidate.heard).is_personal_name:
        is_same = bool({*map(sounds, readings_of(candidate.heard))} & {*case.term_sounds})
        return None if is_same else Objection("it is another person's name")
    return Objection("it is a person's name", may_suggest=True) if named and not case.is_same_sound else None


def term_for_name(case: Case) -> Objection | None:
    """An entry may mend a name, or take in the さん that a term ends with. 花竹さん is still no 鼻茸."""
    candidate = case.candidate
    is_named = any(case.touches(start, end) and candidate.end <= end for start, end in names_in(case.sentence.text))
    return Objection("it is a person's name") if is_named and candidate.term in bundled_readings() else None


def facility(case: Case) -> Objection | None:
    """There are more hospitals than any list has, and 西区医療センター is not 成育医療センター."""
    candidate = case.candidate
    for match in _FACILITY.finditer(case.sentence.text):
        if not case.touches(*match.span(1)) or (case.is_in_vocabulary and case.is_same_sound):
            continue
        is_real = case.sentence.is_made_of_words(*candidate.changed) or standing(match[1]).is_proper_noun
        if _FACILITY.search(candidate.term):
            is_kind = candidate.term in bundled_readings()  # as 調剤薬局 is
            is_doubtful = is_real or not (is_kind or case.is_same_sound)
        else:
            is_doubtful = len(match[1]) <= 3 and candidate.end < match.end()
        if is_doubtful:
            return Objection(f"{match[0]} may be a name", may_suggest=True)
    return None

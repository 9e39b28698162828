"""A real term is never rewritten, whether a list has it or not."""

import functools

import regex

from asrfix.correct.candidate import Candidate, Objection
from asrfix.correct.guards.case import Case
from asrfix.correct.options import Thresholds
from asrfix.dictionary.bundled import bundled_in
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import KANJI, KATAKANA, is_katakana
from asrfix.text.vocabulary import is_respelling, standing, zipf

_MEDICAL_ENDING = regex.compile(".+[症炎癌腫病痛瘍疹疱瘤痺瘻瘡筋骨膜腺腔胞尿管脈臓肛窩剤薬]")
_RARE_ZIPF = 3.5
_UNMISTAKABLE_CHARS = 6
_RUN = regex.compile(f"[{KANJI}{KATAKANA}A-Za-z0-9]{{3,}}")
_LEVEL_OF_SUBSTANCE = regex.compile("[高低無](.{1,12}?)(?:血症|尿症)")
_SUBSTANCE_ENDING = regex.compile(".*[酸素糖脂鉛鉄銅塩質白]")
_OF_BODY_PART = regex.compile(
    "神経|動脈|静脈|靭帯|靱帯|関節|リンパ節|粘膜|骨折|脱臼|損傷|出血|狭窄|閉塞|破裂|穿孔|結石|膿瘍|嚢胞|嚢腫|腫瘍|憩室"
    "|切除|摘出|切開|縫合|形成術|[炎癌痛瘤瘻筋腱]"
)
_SMALLEST_BODY_PARTS = "胃腸肝腎膵脾肺心脳胆舌眼耳鼻歯唇顎頬肩肘膝腰胸腹頸頚趾指踵腟膣"
_LONGEST_BODY_PART = 8
_SAME_SOUND_COST = 0.02
_RAREST_RIVAL_ZIPF = 1.3  # below that of the term itself
_NATS_PER_COSINE, _NAMED_NATS = 10.0, 10.0


def protected(case: Case) -> Objection | None:
    candidate, text = case.candidate, case.sentence.text
    for start, end in case.lexicon.protection_matcher.spans(text):
        if case.touches(start, end) or (start, end) == (candidate.start, candidate.end):
            return Objection(f"protected by {case.lexicon.protections[text[start:end]].source}")
    if any(case.touches(*span) for span in case.lexicon.vocabulary_matcher.spans(text) if span in case.sentence.terms):
        return Objection("it is in the call's vocabulary")
    return None


def inside_word(case: Case) -> Objection | None:
    candidate = case.candidate
    if not case.sentence.on_boundaries(candidate.start, candidate.end):
        return Objection("it is not on word boundaries")
    return None


def real_term(case: Case) -> Objection | None:
    candidate, found = case.candidate, None
    for start, end in case.sentence.terms:
        written = case.sentence.text[start:end]
        if candidate.by_hand and _yields_to_an_entry(written, case):
            continue
        if start <= candidate.start and candidate.end <= end:
            # Whoever forced one drug onto another by hand gets to see it, and no more.
            forced = candidate.by_hand and written == candidate.heard and bool(case.lexicon.drugs.names_in(written))
            return Objection(f"{written} is a real term", may_suggest=forced)
        if end - start > 1 and case.touches(start, end) and not _is_there_by_chance(start, end, case):
            inside = candidate.start <= start and end <= candidate.end  # as 感染 in 尋常性感染
            found = Objection(f"{written} is a real term", may_suggest=inside and (not found or found.may_suggest))
    return found


def _yields_to_an_entry(term: str, case: Case) -> bool:
    """A real term may be restyled, or be part of what was misheard, as ヘモグロビン is of ヘモグロビンA1C."""
    heard, written = case.candidate.heard, case.candidate.term
    return term in heard and (
        term != heard or is_respelling(term, written) or case.lexicon.drugs.is_same(term, written)
    )


def _is_there_by_chance(start: int, end: int, case: Case) -> bool:
    """Two kanji may well spell a term inside a longer one that was garbled, as 腸音 does in 腸音波検査."""
    candidate, term = case.candidate, case.sentence.text[start:end]
    if candidate.is_rewrite and len(term) <= 3 and _is_recut(start, end, case):
        return True
    is_longer = min(len(candidate.heard), len(candidate.term)) > 2 and candidate.term in case.lexicon.terms
    is_short = len(term) == 2 or (term.isascii() and len(term) == 3)
    may_be_meant = term in case.lexicon.terms and case.is_made_of_words and len(candidate.term) < _UNMISTAKABLE_CHARS
    return is_short and is_longer and not may_be_meant


def _is_recut(start: int, end: int, case: Case) -> bool:
    """An LLM finds other words of the same sound across its edge: 肝機能障害 in 換気脳症外, 節 and 腫大 in 接種大."""
    candidate = case.candidate
    if case.lexicon.is_real_term(candidate.heard) or not case.lexicon.is_real_term(candidate.term):
        return False
    changes_more = any(first < start or end < last for first, last in candidate.changes)
    return changes_more and candidate.features["cost_per_phoneme"] <= _SAME_SOUND_COST


def unlisted_term(case: Case) -> Objection | None:
    """No list has every term, but a general dictionary has many of the rest."""
    candidate = case.candidate
    for start, end in [(candidate.start, candidate.end), *case.sentence.long_words]:
        word = case.sentence.text[start:end]
        is_rare = _MEDICAL_ENDING.fullmatch(word) and zipf(word) < _RARE_ZIPF
        is_part = end - start < len(candidate.heard) and candidate.start <= start and end <= candidate.end
        if is_rare and not is_part and case.touches(start, end) and standing(word).is_word:
            return Objection(f"{word} may be a real term", may_suggest=True)
    return None


def well_formed_term(case: Case) -> Objection | None:
    """Terms are coined by rule: 高 or 低 with a substance and 血症, or a body part with 神経 or 炎."""
    candidate, text = case.candidate, case.sentence.text
    for run in _RUN.finditer(text):
        if not case.touches(*run.span()):
            continue
        spans = [
            m.span()
            for m in _LEVEL_OF_SUBSTANCE.finditer(text, *run.span(), overlapped=True)
            if _is_substance(m[1], case)
        ]
        for ending in _OF_BODY_PART.finditer(text, *run.span()):
            starts = range(max(run.start(), ending.start() - _LONGEST_BODY_PART), ending.start())
            spans += [(at, ending.end()) for at in starts if text[at : ending.start()] in _body_parts()]
        for start, end in spans:
            if start <= candidate.changed[0] and candidate.changed[1] <= end:
                return Objection(f"{text[start:end]} may be a real term", may_suggest=True)
    return None


def two_terms(case: Case) -> Objection | None:
    """Between two terms of one sound, as 肝動脈 and 冠動脈, being the commoner is not enough."""
    candidate = case.candidate
    rest = case.sentence.text[: candidate.start] + case.sentence.text[candidate.end :]

    def is_named(ours: Candidate, other: Candidate) -> bool:
        return any(character in rest for character in set(ours.added) - set(other.term))

    def support(ours: Candidate) -> float:
        fit = ours.features["term_fits_left"] + ours.features["term_fits_right"]
        return fit + _NATS_PER_COSINE * ours.features["term_suits_topic"]

    for other in (other for other in case.rivals if _are_homophones(candidate, other, case.lexicon)):
        lead = (
            support(candidate)
            - support(other)
            + _NAMED_NATS * (is_named(candidate, other) - is_named(other, candidate))
        )
        is_in_use = other.features["word_clinical_zipf"] > max(
            0, candidate.features["word_clinical_zipf"] - _RAREST_RIVAL_ZIPF
        )
        if candidate.is_rewrite and other.confidence < Thresholds.suggest:  # the LLM has read more of the context
            continue
        if lead < 0 and (is_in_use or (is_named(other, candidate) and len(other.term) > 2)):
            return Objection(f"{other.term} is about as likely", may_suggest=True, rival=other.term)
    return None


def _are_homophones(ours: Candidate, other: Candidate, lexicon: Lexicon) -> bool:
    is_as_near = abs(ours.features["cost"] - other.features["cost"]) < _SAME_SOUND_COST
    are_terms = ours.term in lexicon.terms and other.term in lexicon.terms
    return ours.changed == other.changed and is_as_near and are_terms and not ours.agrees_with(other)


def _is_substance(word: str, case: Case) -> bool:
    is_word = standing(word).is_word
    return case.lexicon.is_real_term(word) or (is_word and bool(is_katakana(word) or _SUBSTANCE_ENDING.fullmatch(word)))


@functools.cache
def _body_parts() -> frozenset[str]:
    return bundled_in("anatomy").union(_SMALLEST_BODY_PARTS)

"""No edit swallows a negation, a particle, a conjunction or a filler."""

from asrfix.correct.candidate import Objection
from asrfix.correct.guards.case import Case
from asrfix.correct.guards.meaning import misfit
from asrfix.correct.slots import is_name_slot
from asrfix.text.kana import is_hiragana, is_katakana
from asrfix.text.vocabulary import standing
from asrfix.text.words import Word

_GRAMMAR = ("助詞", "助動詞", "感動詞", "連体詞")
_NEGATIONS = ("ない", "無い", "ず")


def grammar(case: Case) -> Objection | None:
    candidate, sentence = case.candidate, case.sentence
    words = [word for word in sentence.words_in(*candidate.changed) if word.text not in candidate.added]
    for word in words:
        if word.lemma in _NEGATIONS and (len(word.text) > 1 or word.end == candidate.end):
            return Objection(f"it would swallow the negation {word.text}")
    swallowed = [word for word in words if _is_grammar(word) and not _stands_for_its_sound(word, case)]
    return Objection(f"it would swallow {swallowed[0].text}") if swallowed else None


def _stands_for_its_sound(word: Word, case: Case) -> bool:
    """As が does in コツが細胞 and で in でパケン, and as の in 未破裂の動脈瘤 does not."""
    candidate, text = case.candidate, case.sentence.text
    if case.is_in_vocabulary and case.is_same_sound and is_name_slot(text, candidate.start, candidate.end):
        return candidate.start < word.start or not case.sentence.words_in(word.start - 1, word.start)  # 官の様
    is_inside = candidate.start < word.start and word.end < candidate.end
    if is_inside and word.pos != "感動詞" and candidate.removed != word.text:
        return True
    is_long_term = len(candidate.term) > 2 and candidate.term in case.lexicon.terms
    if not (is_long_term or candidate.is_rewrite) or word.pos == "接続詞":
        return False
    rest = text[candidate.start : max(candidate.start, word.start)] + text[word.end : candidate.end]
    is_said = any(misfit(candidate.heard, said) < misfit(rest, said) for said in case.term_sounds)
    if candidate.is_rewrite:  # its sentence is whole without the word, and what is left over must be no repair
        return is_said and bool(rest) and candidate.term != rest
    is_after_word = word.start > candidate.start and (standing(rest).normal_forms or case.lexicon.is_real_term(rest))
    is_before_word = word.start == candidate.start and standing(rest).normal_forms and not is_katakana(candidate.term)
    return is_said and len(rest) > 1 and not (is_after_word or is_before_word)


def _is_grammar(word: Word) -> bool:
    return word.pos == "接続詞" or (is_hiragana(word.text.replace("ー", "")) and word.pos in _GRAMMAR)

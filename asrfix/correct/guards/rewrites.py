"""What an LLM may do and the decoder never does: stray from the sound, rephrase, and overrule."""

import regex

from asrfix.correct.candidate import Objection
from asrfix.correct.guards.case import Case
from asrfix.correct.options import Thresholds
from asrfix.text.kana import HIRAGANA, is_katakana
from asrfix.text.vocabulary import is_ordinary, is_respelling

_ONLY_HIRAGANA = regex.compile(f"[{HIRAGANA}ー]*")
_DIGITS = regex.compile(r"\d+")
_SAME_SOUND_COST = 0.15
_LEAST_NOISE = 2  # plain errors in and around the line


def rephrasing(case: Case) -> Objection | None:
    """Kana for other kana is grammar, as in 飲みます and 飲めます. A word that only grows or shrinks is another."""
    candidate = case.candidate
    is_listed = candidate.term in case.lexicon.terms
    if _ONLY_HIRAGANA.fullmatch(candidate.removed + candidate.added) and not is_listed:
        return Objection("it would change the wording")
    if (
        not (candidate.removed and candidate.added)
        and not (is_listed and is_katakana(candidate.term))
        and not case.is_same_sound
    ):
        return Objection(f"it would {'drop' if candidate.removed else 'add'} {candidate.removed}{candidate.added}")
    if set(_DIGITS.findall(candidate.term)) - set(_DIGITS.findall(candidate.heard)) and not is_listed:
        return Objection("it would change a number")
    return None


def far_sound(case: Case) -> Objection | None:
    """Real words in well-heard text give way only to their own sound."""
    features = case.candidate.features
    is_noisy = features["sure_errors_here"] + features["sure_errors_nearby"] / 2 >= _LEAST_NOISE
    is_noisy |= case.candidate.confidence >= Thresholds.sure and features["decoder_surest_error"] >= Thresholds.apply
    is_real = features["heard_is_made_of_words"] and (
        features["heard_is_long_word"] or is_ordinary(case.candidate.heard)
    )
    is_doubted = is_noisy or not is_real or features["decoder_agrees"] >= Thresholds.suggest
    if features["is_near"] if is_doubted else features["cost"] <= _SAME_SOUND_COST:
        return None
    return Objection("it sounds too unlike what was heard", may_suggest=True)


def surer_repair(case: Case) -> Objection | None:
    """What the decoder is sure of yields only to a word that sounds nearer, or that explains more."""
    candidate = case.candidate
    for other in case.rivals:
        if other.confidence < Thresholds.sure or other.objection or other.is_rewrite or other.rule:
            continue
        is_as_near = other.features["cost"] <= candidate.features["cost"] + _SAME_SOUND_COST
        is_same = set(candidate.added) <= set(other.term) or is_respelling(other.term, candidate.term)
        if is_as_near and not is_same and other.start <= candidate.changed[0] and candidate.changed[1] <= other.end:
            return Objection(f"{other.term} is likelier", may_suggest=True)
    return None

"""A right word in another script or spelling is style, not an error."""

import regex

from asrfix.correct.candidate import Objection
from asrfix.correct.guards.case import Case
from asrfix.dictionary.bundled import bundled_readings
from asrfix.text.kana import HIRAGANA, KANJI, KATAKANA, has_kanji, is_hiragana, is_katakana, spoken_part, to_katakana
from asrfix.text.readings import nearest_sounds
from asrfix.text.vocabulary import normal_form, standing

_LEAST_ZIPF_IN_USE = 2.5
_OFTEN_MISTAKEN = 4.0  # as the log of a count
_KANJI = regex.compile(f"[{KANJI}]+")
_KATAKANA_LETTER = regex.compile(f"[{KATAKANA}]")


def other_spelling(case: Case) -> Objection | None:
    candidate = case.candidate
    if case.is_in_vocabulary and candidate.term not in bundled_readings():  # a name has one spelling
        return None
    removed, added = candidate.removed, candidate.added
    if spoken_part(candidate.heard) == spoken_part(candidate.term):
        same_word = not case.lexicon.drugs.is_listed(candidate.term)  # アル、プラゾラム is no way to write a drug
    elif has_kanji(removed) or has_kanji(added):
        pairs = ((candidate.heard, candidate.term), (removed, added))
        is_variant = any(normal_form(a) == normal_form(b) for a, b in pairs)
        is_variant = is_variant or bool(standing(removed).normal_forms & standing(added).normal_forms)
        same_word = is_variant and not _mixes_kana(candidate.heard) and not _is_disused_variant(case)
    else:  # Sudachi also normalises misspelt drug names, which are errors
        is_other_script = to_katakana(removed) == to_katakana(added) and not _mixes_kana(candidate.heard)
        same_word = is_other_script or (
            not case.drug_names and normal_form(candidate.heard) == normal_form(candidate.term)
        )
    return Objection("it is the right word, spelt another way") if same_word or _is_spelt_in_kana(case) else None


def _mixes_kana(word: str) -> bool:
    """Nobody writes プレドにゾロン."""
    return bool(regex.search(f"[{HIRAGANA}]", word) and regex.search("[ァ-ヺ]{2}", word)) and not standing(word).is_word


def _is_disused_variant(case: Case) -> bool:
    """Dictionaries keep spellings that only a recogniser still writes, with the kanji that it writes for anything."""
    candidate, features = case.candidate, case.candidate.features
    if not (candidate.is_rewrite and _KANJI.fullmatch(candidate.removed + candidate.added)):
        return False
    is_disused = features["heard_zipf"] < _LEAST_ZIPF_IN_USE and not features["heard_clinical_zipf"]
    return is_disused and features["word_is_term"] > 0 and features["least_in_mistakes"] > _OFTEN_MISTAKEN


def _is_spelt_in_kana(case: Case) -> bool:
    candidate = case.candidate
    kana = "".join(character for character in candidate.removed if character not in candidate.added)
    if is_katakana(candidate.term) or is_hiragana(candidate.term) or _mixes_kana(candidate.heard):
        return False
    if not (is_hiragana(kana) or is_katakana(kana)) or is_katakana(candidate.added + kana):
        return False
    # A spelling that no dictionary has, among plain errors, is the recogniser giving up: もん脈, ハイヤ.
    if candidate.features["surest_error_here"] > 0.5 and not is_hiragana(candidate.heard):
        return False
    # Nobody writes リンパセツ or キョウブエックス: there the kana runs on into other katakana.
    first, last = candidate.changed
    beside = case.sentence.text[max(0, first - 1) : first] + case.sentence.text[last : last + 1]
    if is_katakana(kana) and has_kanji(candidate.added) and _KATAKANA_LETTER.search(beside):
        return False
    return any(nearest_sounds(candidate.heard, said) == said for said in case.term_sounds)

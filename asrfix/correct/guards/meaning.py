"""What an edit must leave as it is: quantities, sides, degrees, times, kin, and type letters."""

from collections.abc import Sequence

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.correct.candidate import Candidate, Objection
from asrfix.correct.guards.case import Case
from asrfix.text.kana import has_kanji
from asrfix.text.readings import guess_reading, nearest_sounds, ways_to_say
from asrfix.text.sounds import loosely, sounds
from asrfix.text.vocabulary import standing

_NUMERALS = "〇一二三四五六七八九十百千万億兆"
_AS_DIGITS = str.maketrans("〇一二三四五六七八九", "0123456789")
_OPPOSITES = (
    "左右両",
    "上中下",
    "高低",
    "前後",
    "内外",
    "急慢",
    "良悪",
    "陽陰",
    "増減",
    "有無",
    "大小",
    "多少",
    "動静",
    "男女",
    "父母夫妻兄姉弟妹",
    "朝昼夕晩夜",
    "昨今来",
    "先今来",
)
_MOST_COST_WITHIN_A_TERM = 0.6  # of one slight confusion
_TELLING = regex.compile(f"[左右両上下高低不無非未{_NUMERALS}0-9A-Za-zα-ω]")
_LABEL = regex.compile(f"[0-9{_NUMERALS}]+|[A-Za-z]+|[α-ω]")
_QUANTITY = regex.compile(
    f"[0-9{_NUMERALS}半数何][0-9.,{_NUMERALS}]*"
    "(?:[錠回日週年歳才包本個滴度分秒時型期級枚粒袋杯番月割倍名人階]|単位|[かヶケカヵ]月|カプセル|アンプル|ミリ|グラム|キロ|センチ|シーシー"
    f"|パーセント|[A-Za-zμ%]+)|[0-9{_NUMERALS}][0-9.,]*[0-9{_NUMERALS}]+"
)


def meaning(case: Case) -> Objection | None:
    reason = _changed_meaning(case)
    return Objection(reason) if reason else None


def _changed_meaning(case: Case) -> str | None:
    candidate, sentence, term_sounds = case.candidate, case.sentence, case.term_sounds
    removed, added = candidate.removed, candidate.added
    for opposites in _OPPOSITES:
        was, now = ({c for c in opposites if c in side} for side in (removed, added))
        if was - now and now - was and _is_swap(removed, added, was - now, now - was):
            return f"it would turn {min(was - now)} into {min(now - was)}"
    was_labels, now_labels = _labels(candidate.heard), _labels(candidate.term)
    # Where the two sound the same, letters only stand for their sound, as in 造AMR愛.
    is_same_sound = has_kanji(removed) and any(not misfit(candidate.heard, said) for said in term_sounds)
    if not is_same_sound and _is_relabelled(was_labels, now_labels):
        return "it would change a number or a type letter"
    for quantity in _QUANTITY.finditer(sentence.text):
        overlaps = quantity.start() < candidate.changed[1] and candidate.start < quantity.end()
        if overlaps and _bare(quantity[0]) not in _bare(candidate.term):
            if _is_within_a_term(quantity, case):
                removed = removed.replace(quantity[0], "", 1)
                continue
            return f"it would change the quantity {quantity[0]}"
    words = sentence.words_in(candidate.start, candidate.end)
    is_count = len(words) > 1 and all(w.sub_pos == "数詞" for w in words[:-1]) and words[-1].kind.startswith("助数詞")
    if is_count and not has_kanji(sentence.text[candidate.end : candidate.end + 1]):
        return f"it would change the quantity {candidate.heard}"
    if side := next((word.text for word in words if word.text in ("左", "右") and word.text not in candidate.term), ""):
        return f"it would drop {side}"
    is_only_added_or_dropped = has_kanji(removed + added) and not (removed and added)
    if is_only_added_or_dropped and sounds(guess_reading(candidate.heard)) not in term_sounds:
        return f"it would {'drop' if removed else 'add'} {removed + added}"
    for side, other in ((removed, added), (added, removed)):
        for mark in _TELLING.finditer(side):
            if _bare(mark[0]) in _bare(other) or (side is added and _has_no_opposite(mark[0], case)):
                continue
            if not _stands_for_sound(mark[0], candidate, term_sounds):
                return f"it would {'drop' if side is removed else 'add'} {mark[0]}"
    return None


def _is_within_a_term(quantity: regex.Match[str], case: Case) -> bool:
    """It counts nothing where an LLM and the sound agree that it is the smaller part of a term, as in 5円性肺炎."""
    candidate = case.candidate
    is_part = candidate.start <= quantity.start() and quantity.end() <= candidate.end
    is_smaller = is_part and 2 * len(quantity[0]) < len(candidate.heard)
    is_term = candidate.is_rewrite and candidate.term in case.lexicon.terms and not case.drug_names
    return is_smaller and is_term and candidate.features["cost"] <= _MOST_COST_WITHIN_A_TERM


def _has_no_opposite(mark: str, case: Case) -> bool:
    """下 tells nothing in 嚥下, since there is no 嚥上."""
    term = case.candidate.term
    others = [term.replace(mark, other) for group in _OPPOSITES if mark in group for other in group if other != mark]
    is_real = any(case.lexicon.is_real_term(other) or standing(other).is_word for other in others)
    return bool(others) and not is_real and term in case.lexicon.terms and not term.startswith(mark)


def _is_swap(removed: str, added: str, was: set[str], now: set[str]) -> bool:
    """Whether the opposites hold about the same place. In 中下 for 上下 they do, in 向上線中 for 甲状腺内 not."""
    return any(abs(removed.index(a) - added.index(b)) <= 1 + abs(len(removed) - len(added)) for a in was for b in now)


def _bare(text: str) -> str:
    return text.translate(_AS_DIGITS).lower()


def _labels(text: str) -> list[str]:
    return [_bare(label) for label in _LABEL.findall(text)]


def _is_relabelled(was: list[str], now: list[str]) -> bool:
    """Whether one label takes another's place. One that is only added or dropped is judged by its sound."""
    lost, gained = set(was) - set(now), set(now) - set(was)
    return bool(lost and gained) and "".join(was) != "".join(now)


def _stands_for_sound(mark: str, candidate: Candidate, term_sounds: Sequence[str]) -> bool:
    """Whether a telling character only writes a sound that both sides have, as 高 in 心筋高速 does."""
    if candidate.heard == mark:
        return False
    rest = candidate.heard.removeprefix(mark)
    if rest != candidate.heard and len(rest) > 1 and candidate.term.endswith(rest) and standing(rest).is_word:
        return False  # it qualifies a real word, as in 高コレステロール
    for said in term_sounds:
        if mark in candidate.heard and misfit(candidate.heard.replace(mark, "", 1), said) <= misfit(
            candidate.heard, said
        ):
            continue  # the term sounds as well without it
        both = (loosely(said), loosely(nearest_sounds(candidate.heard, said)))
        at_start = candidate.heard.startswith(mark) or candidate.term.startswith(mark)
        for spoken in map(loosely, ways_to_say(mark)):
            if all(side.startswith(spoken) if at_start else spoken in side for side in both):
                return True
    return False


def misfit(text: str, said: str) -> int:
    return Levenshtein.distance(nearest_sounds(text, said), said)

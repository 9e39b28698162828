"""A counter of the same sound after a number, where a drug is the subject: 2畳 is 2錠."""

from collections.abc import Iterator

import regex

from asrfix.correct.context import Context
from asrfix.correct.slots import is_name_slot
from asrfix.text.splices import Splice
from asrfix.text.vocabulary import standing

_NUMERALS = "一二三四五六七八九十"
_HEARD_AS = {"錠": "畳|条|乗|帖|状|丈|嬢|城|場|女|じょう|ジョウ", "包": "方|法|砲|泡|ポウ|ポー", "滴": "敵|的"}
_DOSE_GOES_ON = (
    "分|朝|昼|夕|夜|晩|寝|就寝|毎|食|飲|服|内服|頓服|追加|残|足|増|減|処方|点眼|程度|以[上内下]|半|目|出|[一1]日"
)
_ENDS_HERE = rf"(?={_DOSE_GOES_ON}|[^\p{{Han}}ァ-ヺー]|$)"
_COUNTER = "|".join(f"(?<{counter}>{heard})" for counter, heard in _HEARD_AS.items())
_DOSE = regex.compile(
    rf"(?<![第お0-9.{_NUMERALS}])(?:[0-9]+(?:\.[0-9]+)?|[{_NUMERALS}半何]) ?(?:{_COUNTER}){_ENDS_HERE}"
)
# 分3 is three times a day, and 分散する is to spread.
_AMOUNT = f"[0-9] ?(?:ミリ|グラム|mg|カプセル|[錠包]|{'|'.join(_HEARD_AS.values())})"
_TIMES_A_DAY = regex.compile(f"(?<={_AMOUNT}[を、 ]{{0,2}}分)[散産算酸参](?![しすさせまり]){_ENDS_HERE}")
_ONLY_AFTER_A_DOSE = regex.compile(f"{_DOSE_GOES_ON}|ずつ|だけ|を|です|でし|にし|[、。? ]|$")
_MEASURES_ANOTHER_THING = regex.compile(
    "部屋|和室|洋室|寝室|広さ|間取|リビング|ワンルーム|憲法|法律|規[則約定]|条[文例]|[師機事険護]法|違反"
)
_DOSING = regex.compile("飲|服|ずつ|[1一]日|[1一]回|朝|寝る前|食[前後間]|ミリ|残|足[しさ]|増|減|追加|処方|点眼|さし")
_SENTENCE_END = regex.compile("[。?]")
_SUBJECT_WITHIN_CHARS = 16


def counters(context: Context) -> Iterator[Splice]:
    """The number is left outside the edit, so it cannot change."""
    for match in _DOSE.finditer(context.text):
        if not _is_another_word(context, match) and _is_about_a_drug(context, *match.span()):
            yield Splice(match.start(match.lastgroup), match.end(), match.lastgroup)
    for match in _TIMES_A_DAY.finditer(context.text):
        if _is_about_a_drug(context, *match.span()):
            yield Splice(match.start(), match.end(), "3")


def _is_another_word(context: Context, dose: regex.Match[str]) -> bool:
    """一方 and 四方 are words, 十条 is a place and 三条 may be a person."""
    sentence, known = context.proposal.sentence, standing(dose[0])
    if not sentence.is_boundary[dose.end()] or is_name_slot(sentence.text, *dose.span()):
        return True
    if dose[0][0].isdigit() or not known.normal_forms:
        return False
    return dose.lastgroup != "錠" or not _ONLY_AFTER_A_DOSE.match(sentence.text, dose.end())


def _is_about_a_drug(context: Context, start: int, end: int) -> bool:
    left = _SENTENCE_END.split(context.proposal.drafted(0, start))[-1][-_SUBJECT_WITHIN_CHARS:]
    right = _SENTENCE_END.split(context.proposal.drafted(end))[0][:_SUBJECT_WITHIN_CHARS]
    near, lexicon = f"{left} {right}", context.lexicon
    if _MEASURES_ANOTHER_THING.search(near):
        return False
    if any(lexicon.drugs.is_listed(near[a:b]) for a, b in lexicon.real_terms_in(near)):
        return True
    return bool(_DOSING.search(near)) and (context.is_about_drugs or "飲" in right[:5])

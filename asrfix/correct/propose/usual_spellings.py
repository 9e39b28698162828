"""Doses and lab names, which are closed sets with one right spelling: 2畳 is 2錠, and SPO2 is SpO2."""

import functools
from collections import defaultdict
from collections.abc import Iterator

import regex

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.dictionary.bundled import bundled_readings

_CONFIDENCE = 0.95
_NUMBER = r"(?:[0-9]+(?:\.[0-9]+)?|[一二三四五六七八九十半何])"
_COUNTERS = {
    "錠": "畳|条|乗|帖|状|丈|嬢|城|場|上|定|常|情|女|じょう|ジョウ",
    "包": "方|法|砲|報|泡|放|宝|ポウ|ポー",
    "滴": "敵|的|適",
}
_AFTER_DOSE = (
    "(?:分|朝|昼|夕|夜|晩|寝|就寝|毎|食|飲|服|内服|頓服|追加|残|足|増|減|処方|点眼|程度|以[上内下]|半|目|出|[一1]日"
    r"|[^\p{Han}ァ-ヺー]|$)"
)
_DOSE = regex.compile(
    f"(?<![第0-9.一二三四五六七八九十]){_NUMBER} ?"
    f"(?:{'|'.join(f'(?<{counter}>{heard})' for counter, heard in _COUNTERS.items())})(?={_AFTER_DOSE})"
)
# 分3 is three times a day.
_TIMES_A_DAY = regex.compile(
    f"(?<=[0-9] ?(?:ミリ|グラム|mg|カプセル|[錠包]|{'|'.join(_COUNTERS.values())})[を、 ]{{0,2}}分)[散産算酸参]"
)
_MEASURES_ANOTHER_THING = regex.compile(
    "部屋|和室|洋室|寝室|広さ|間取|リビング|ワンルーム|憲法|法律|規[則約定]|条[文例]|[師機事険護]法|違反"
)
_TAKING = regex.compile("飲|服|ずつ|[1一]日|[1一]回|朝|寝る前|食[前後間]|ミリ|残|足[しさ]|増|減|追加|処方|点眼|さし")
_SUBJECT_WITHIN_CHARS = 16

_LATIN_WORD = regex.compile(r"(?<![A-Za-z0-9])[A-Za-z](?:[A-Za-z0-9]|[- .](?=[A-Za-z0-9]))*")
_LATIN_END = regex.compile(r"(?<=[A-Za-z0-9])(?![A-Za-z0-9])")
_LEAST_LETTERS = 4
_A1C = r"[- ・、]?(?:A|エー|エイ|[英栄永])[- ・]?(?:1|ワン|[IHl])[- ・]?(?:C|シー)(?![A-Za-z])"
_HBA1C = regex.compile(
    f"(?<![A-Za-z])(?<short>(?:H ?[BVDP]|エイチビー){_A1C})|(?<=ヘモグロビン)(?<rest>{_A1C})", regex.I
)
# EGFR is also a receptor, which oncologists speak of.
_RECEPTOR = regex.compile("遺伝子|変異|阻害|陽性|陰性|抗体|受容体|発現|TKI|[癌腫]|がん")
_KIDNEY = regex.compile("腎|クレアチニン|尿素|透析")
_VALUE = regex.compile("[はがもの:、 ]{0,2}(?:[0-9]{2}|[0-9](?![0-9A-Za-z])|値|数値|低下|下が|低[いくめ])")


def usual_spellings(context: Context) -> list[Candidate]:
    """Only those that the lexicon may write."""
    text, lexicon = context.text, context.lexicon
    found = [(*each, "doses") for each in _doses(context)] + [(*each, "lab-names") for each in _lab_names(context)]
    return [
        Candidate(start, end, text[start:end], term, rule=rule, features=defaultdict(float), confidence=_CONFIDENCE)
        for start, end, term, rule in found
        if text[start:end] != term and lexicon.offers(term)
    ]


def _doses(context: Context) -> Iterator[tuple[int, int, str]]:
    """The number is left outside the edit, so it cannot change."""
    for match in _DOSE.finditer(context.text):
        counter = match.lastgroup
        if counter and not _is_one_word(context, *match.span()) and _is_about_a_drug(context, *match.span()):
            yield match.start(counter), match.end(), counter
    for match in _TIMES_A_DAY.finditer(context.text):
        if _is_about_a_drug(context, *match.span()):
            yield match.start(), match.end(), "3"


def _is_one_word(context: Context, start: int, end: int) -> bool:
    """一方 and 十条 are words of their own, and 一方 counts nothing unless a drug's name is right before it."""
    sentence = context.proposal.sentence
    is_word = any(a <= start and end <= b for a, b in sentence.long_words) and not sentence.text[start].isdigit()
    return is_word and (sentence.text[start:end] == "一方" or (start, end) not in sentence.long_words)


def _is_about_a_drug(context: Context, start: int, end: int) -> bool:
    proposal = context.proposal
    left, right = proposal.drafted(0, start), proposal.drafted(end)
    near = (
        regex.split("[。?]", left)[-1][-_SUBJECT_WITHIN_CHARS:]
        + "〇"
        + regex.split("[。?]", right)[0][:_SUBJECT_WITHIN_CHARS]
    )
    if _MEASURES_ANOTHER_THING.search(near):
        return False
    if any(context.lexicon.drugs.is_listed(near[a:b]) for a, b in context.lexicon.real_terms_in(near)):
        return True
    return bool(_TAKING.search(near)) and (context.is_about_drugs or "飲" in right[:5])


def _lab_names(context: Context) -> Iterator[tuple[int, int, str]]:
    text = context.text
    for match in _HBA1C.finditer(text):
        yield match.start(), match.end(), "HbA1c" if match["short"] else "A1c"
    for word in _LATIN_WORD.finditer(text):
        for end in (each.end() for each in _LATIN_END.finditer(text, *word.span())):
            term = _mixed_case_terms().get(_letters(text[word.start() : end]), "HbA1c")
            is_receptor = term == "eGFR" and (
                _RECEPTOR.search(text) or not (_VALUE.match(text, end) or _KIDNEY.search(text))
            )
            if term != "HbA1c" and not is_receptor:
                yield word.start(), end, term


def _letters(word: str) -> str:
    """Zero and O look alike."""
    return regex.sub("[- .]", "", word).upper().replace("0", "O")


@functools.cache
def _mixed_case_terms() -> dict[str, str]:
    terms = (term for term in bundled_readings() if term.isascii() and term != term.upper())
    return {_letters(term): term for term in terms if len(term) >= _LEAST_LETTERS}

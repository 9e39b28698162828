"""The names of people and of institutions stay."""

import regex

from asrfix.correct.candidate import Objection
from asrfix.correct.guards.case import Case
from asrfix.text.kana import KANJI, KATAKANA

_NAME = f"[{KANJI}{KATAKANA}]"
_COURTESY = (
    "さん|さま|(?<![仕同多模一異])様(?![のなに]?(?:症状|所見|病変|陰影|変化|構造|顔貌|発作))|ちゃん|くん|君|氏|先生|医師|看護師|薬剤師"
    "|(?:師長|部長|課長|院長|教授|社長|先輩|選手|議員)(?!(?![宛殿様室夫])\\p{Han})|容疑者"
    "|と申します|ともうします|と言います|といいます|でございます"
)
_CALLED_BY_NAME = regex.compile(
    f"({_NAME}{{1,8}}?(?: {_NAME}{{1,4}}?)?(?:[ぁ-ゖ]{{1,2}}(?=様|さん|さま))?) ?(?:{_COURTESY})"
)
_INSTITUTION = regex.compile(f"({_NAME}{{2,3}})(?:病院|医院|クリニック|薬局)")
_INTRODUCED = regex.compile(
    f"(?:名前|氏名|名字|苗字|担当|担当者|担当医|主治医|受付|看護師|薬剤師|医師)(?:は|の|:)、? ?({_NAME}{{1,8}})"
    "(?=です|でした|と|が(?:承|お|ご|対応|担当)|まで|宛|[、。]|$)"
)


def names_in(text: str) -> list[tuple[int, int]]:
    """Where the wording shows that a person is named."""
    return [match.span(1) for pattern in (_CALLED_BY_NAME, _INTRODUCED) for match in pattern.finditer(text)]


def name(case: Case) -> Objection | None:
    for start, end in names_in(case.sentence.text):
        if case.touches(start, end):
            # A term that ends in サン, as acids and powders do, is also heard as someone's name.
            is_heard_as_name = case.sentence.text[end : case.candidate.end] == "さん"
            return Objection("it is a person's name", may_suggest=is_heard_as_name)
    for match in _INSTITUTION.finditer(case.sentence.text):
        if case.touches(*match.span(1)) and case.candidate.end < match.end() and not case.candidate.by_hand:
            return Objection(f"{match[0]} may be a name", may_suggest=True)
    heard = case.candidate.heard
    for text in (each.sentence.text for each in (case.context.proposal, *case.context.neighbours)):
        if heard in text and any(text[start:end] == heard for start, end in names_in(text)):
            return Objection(f"{heard} is a person's name nearby")
    return None

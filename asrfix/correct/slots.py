"""Where the wording shows that a person or a drug is named."""

import regex

from asrfix.text.kana import KANJI, KATAKANA

_FORM = (
    "(?:OD|配合)?(?:錠|ジョウ|カプセル|顆粒|細粒|テープ|パップ|パッチ|軟膏|クリーム|ゲル|ローション|ゼリー|スプレー|点眼|点鼻"
    "|吸入|(?:ドライ)?シロップ|坐剤|[坐座]薬|注射|注(?![意文目入])|エキス|ミリ(?:グラム)?)"
)
_USE = "服用|内服|服薬|処方|投与|休薬|減量|増量|併用|頓服|吸入|点眼|点鼻|注射|点滴|静注"
_IS_FORM = regex.compile(_FORM)
_AFTER = regex.compile(
    f" ?{_FORM}|[のをは、 ]{{0,2}}[0-9.半]+ ?(?:ミリ|mg|[錠条畳包滴]|カプセル|単位|マイクロ)"
    f"|(?:[をがもはの]|って)?[、 ]?(?:{_USE}|副作用|ジェネリック)|(?:とい|ってい|って言)うお?薬"
)
_TAKING = regex.compile(f"{_USE}|飲[みんむめま]|[貼塗][っりる]|吸[っい]|使[っいう]|中止|効[いかきく]|切れ|残[っり]")
_CHANGING = "出[してさ]|続け|やめ|始め|控え|増や|減ら|足[しす]|追加|[変替]え"
# People also drink coffee and paint walls.
_AFTER_AMONG_DRUGS = regex.compile(f"[をがもはと、 ][^。?]{{0,10}}?(?:{_TAKING.pattern}|{_CHANGING})")
_BEFORE = regex.compile("薬[はの、] ?", regex.REVERSE)
_ABOUT_DRUGS = regex.compile(f"薬|{_USE}|副作用|[0-9半]錠|[0-9]ミリグラム|[0-9]mg|毎食|就寝前")

_NAME = f"[{KANJI}{KATAKANA}]"
_COURTESY = (
    "さん|さま|(?<![仕同多模一異])様(?![のなに]?(?:症状|所見|病変|陰影|変化|構造|顔貌|発作))|ちゃん|くん|君|氏|先生|医師|看護師|薬剤師"
    "|(?:師長|部長|課長|院長|教授|社長|先輩|選手|議員)(?!(?![宛殿様室夫])\\p{Han})|容疑者"
    "|と申します|ともうします|と言います|といいます|でございます"
)
_CALLED_BY_NAME = regex.compile(
    f"({_NAME}{{1,8}}?(?: {_NAME}{{1,4}}?)?(?:[ぁ-ゖ]{{1,2}}(?=様|さん|さま))?) ?(?:{_COURTESY})"
)
_BEFORE_COURTESY = regex.compile(f" ?(?:{_COURTESY})")
_INTRODUCED = regex.compile(
    f"(?:名前|氏名|名字|苗字|担当|担当者|担当医|主治医|受付|看護師|薬剤師|医師)(?:は|の|:)、? ?({_NAME}{{1,8}})"
    "(?=です|でした|と|が(?:承|お|ご|対応|担当)|まで|宛|[、。]|$)"
)


def names_in(text: str) -> list[tuple[int, int]]:
    """Where the wording shows that a person is named."""
    return [match.span(1) for pattern in (_CALLED_BY_NAME, _INTRODUCED) for match in pattern.finditer(text)]


def is_name_slot(text: str, start: int, end: int) -> bool:
    """Even for a name in kana, whose start the wording does not show."""
    return bool(_BEFORE_COURTESY.match(text, end)) or any(a <= start and b == end for a, b in names_in(text))


def is_form(word: str) -> bool:
    return _IS_FORM.fullmatch(word) is not None


def starts_a_form(text: str, at: int) -> bool:
    return _IS_FORM.match(text, at) is not None


def is_drug_slot(text: str, start: int, end: int) -> bool:
    """Whatever the subject."""
    return bool(_AFTER.match(text, end) or _BEFORE.match(text, 0, start))


def may_be_drug_slot(text: str, end: int) -> bool:
    """If drugs are the subject."""
    return _AFTER_AMONG_DRUGS.match(text, end) is not None


def speaks_of_drugs(text: str) -> bool:
    return _ABOUT_DRUGS.search(text) is not None


def speaks_of_taking(text: str) -> bool:
    return _TAKING.search(text) is not None

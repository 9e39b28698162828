"""Drug names as people say them, from the product names of a formulary."""

import regex

from asrfix.dictionary.bundled import bundled_drugs
from asrfix.text.kana import KATAKANA, fold, is_katakana
from asrfix.text.vocabulary import zipf

_EVERYDAY_ZIPF = 2.5
_FACILITY = regex.compile("クリニック|病院|医院|薬局|外科|センター")
_WITH_FORM = regex.compile(r".{1,4}?(?:配合)?(?:顆粒|細粒|軟膏|クリーム|シロップ|トローチ|カプセル|錠|散)")
_BRACKETS = regex.compile(r"「[^」]*」|\([^()]*\)|〈[^〉]*〉|<[^>]*>|\[[^\]]*\]|【[^】]*】|“[^”]*”|[※*]")
_AMOUNT = r"\d[\d.,]*\s*(?:mg|μg|g|mL|ml|L|%|単位|万|国際単位|IU|mEq|MBq|JAU|mmol)"
_STRENGTH = regex.compile(f"{_AMOUNT}.*")
_FINAL_STRENGTH = regex.compile(rf"{_AMOUNT}[\x00-\x7f]*$")
_FORM = regex.compile(
    "(?:配合|徐放|腸溶|口腔|舌下|点滴|静注|筋注|皮下|点眼|点鼻|点耳|吸入|外用|内用|内服|経口|小児用|注射|注腸|輸液"
    "|錠|散|細粒|顆粒|軟膏|眼軟膏|坐剤|坐薬|腟|膣|貼付|懸濁|水和物|原末|消毒|含嗽|エキス|注(?![入意])|[軟硬]?カプセル"
    "|(?:ドライ)?シロップ|クリーム|ローション|テープ|パップ|パッチ|ゼリー|スプレー|エアゾール|トローチ"
    "|チュアブル|タービュヘイラー|ディスカス|エリプタ|レスピマット|(?:ゲル|液|末|DS)(?![ァ-ヺー])).*"
)
# A name is its leading katakana, where that is long enough to be one.
_KATAKANA_NAME = regex.compile(f"^(?:[塩硫硝酢]酸|無水|[A-Za-z]+-)?([{KATAKANA}]{{3,}})(?![{KATAKANA}]|酸(?!塩))")
_COUNTER_ION = regex.compile("(?<=.{4})(?:ナトリウム|カリウム|カルシウム|マグネシウム)$")
_SALT_ACID = regex.compile(
    "(?<=.{3})(?:マレイン|フマル|ベシル|メシル|トシル|クエン|コハク|リン|プロピオン|フランカルボン|パモ)酸.*"
)
_KAMPO = regex.compile(
    r"((?!\p{Han}*(?:配合|胃散|倍散))\p{Han}{2,}(?:湯|散|丸|飲))(?:料)?(?:エキス|\s*\d|顆粒|細粒|錠|$)"
)


def has_strength(name: str) -> bool:
    """Whether a name is a product's, as 経口75g糖負荷試験 is not."""
    name = _BRACKETS.sub("", fold(name)).strip()
    return bool(_FORM.search(name, pos=2) or is_katakana(name[:3])) and _FINAL_STRENGTH.search(name, pos=2) is not None


def has_form(name: str) -> bool:
    return bool(_FORM.search(name, pos=2) or regex.search(r"[ァ-ヺー]{3} ?\d", name))


def is_product(name: str) -> bool:
    """Whether a name in katakana has a form or a strength after it."""
    return has_strength(name) or (has_form(name) and is_katakana(name[:3]) and not _FACILITY.search(name))


def spoken_names(product: str) -> list[str]:
    """ユーロジン散１％ gives ユーロジン. A mixture gives each of its parts."""
    name = _BRACKETS.sub("", fold(product)).strip()
    if kampo := _KAMPO.search(name):
        return [kampo[1]]
    names = []
    for part in _STRENGTH.sub("", name).split("・"):
        part = regex.sub(r"^(?:注射用|点滴静注用|静注用|経口用|小児用)", "", part.strip())
        form = _FORM.search(part, pos=2)
        if form and _is_said_with_its_form(part[: form.start()]) and (whole := _WITH_FORM.match(part)):
            names.append(whole[0])
            continue
        part = _SALT_ACID.sub("", part[: form.start()] if form else part)
        if katakana := _KATAKANA_NAME.match(part):
            *salt, part = _with_and_without_ion(katakana[1])
            names += salt
        part = regex.sub(r"(?<=..[^\x00-\x7f])[\x00-\x7f]+$", "", part)  # but ミヤBM keeps its letters
        # Two characters left over are a fragment, as 開始 is of 開始液.
        if (len(part) > 2 or part == name) and regex.search(r"\p{L}", part):
            names.append(part)
    return names


def _is_said_with_its_form(stem: str) -> bool:
    """PL and 亜鉛華 alone name nothing."""
    return regex.fullmatch(r"(?!OD)[A-Z]{2,3}|\p{Han}{1,4}", stem) is not None


def _with_and_without_ion(name: str) -> list[str]:
    """People drop the ion of ロキソプロフェンナトリウム, but not that of アスパラカリウム, which leaves a vegetable."""
    stem = _COUNTER_ION.sub("", name)
    if stem == name or stem in bundled_drugs():
        return [stem]
    return [name] if zipf(stem) > _EVERYDAY_ZIPF else [name, stem]

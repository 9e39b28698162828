"""Telling a speaker's label from speech that looks like one."""

import regex

from asrfix.text.kana import has_japanese
from asrfix.text.words import Word, split_words

# 名前: or [名前] or 【名前】, but not the colon of a time or a URL.
_LABEL = regex.compile(
    r"\s*+(?:-\s*+)?(?:(?<name>[^:：。？?\[【\n\t]{1,40}?) ?(?<time>[(（\[][\d:]+[)）\]])? ?"
    r"(?:(?<!\d)[:：]|[:：](?!\d)|\t(?=\s*\S))(?!//)"
    r"|[\[【(（](?<name>[^\]】)）\n]{1,20})[\]】)）]\s*[:：]?)\s*"
)
_ROLE = regex.compile(
    r"(?:[者師医士員係長客様氏君側局院室課部科母父妻夫娘姉兄妹弟]|さん|さま|くん|ちゃん|先生|担当|受付|窓口|家族|本人|息子|司会"
    r"|相手|自分|[男女]性|不明|会社|クリニック|センター?|オペレーター?|スタッフ|ドクター|ナース|スピーカー|ゲスト|ホスト"
    r"|ユーザー?|ケアマネ(?:ー?ジャー)?|ヘルパー|カスタマー|エージェント|チャン?ネル|ナレーション|ナレーター|アナウンス)"
    r"(?:[\s\p{P}\p{N}\p{Latin}]*$|[\s(（/・])"
)
_FORM_VALUE = regex.compile(r"(?:な[しい]|あり|[有無][りし]?|[陰陽]性|不明|[(（]?[-+±−＋－][)）]?)(?![\p{L}\p{N}])")
_GIVEN_NAME = regex.compile("[ぁ-ゖー ]{1,4}")
_MOST_SURNAME_CHARS, _MOST_PHRASE_CHARS = 2, 6


def speaker_prefix(text: str) -> tuple[str, int]:
    """The speaker named at the start of the text, and where the speech starts."""
    match = _LABEL.match(text)
    return (match["name"], match.end()) if match and _is_a_label(match) else ("", 0)


def _is_a_label(match: regex.Match[str]) -> bool:
    name, after = match["name"].strip(), match.string[match.end() : match.end() + 8]
    if not has_japanese(name):
        return True
    words = split_words(name)
    has_grammar = any(word.pos in ("助詞", "助動詞") for word in words) and not _GIVEN_NAME.fullmatch(name)
    if has_grammar and len(name) > _MOST_PHRASE_CHARS and not _is_someones(words):
        return False
    if match["time"] or _ROLE.search(name):
        return True
    if has_grammar:
        return _is_someones(words)
    if any(word.kind == "人名" for word in (*words[:1], *words[-1:])):
        return True
    # A surname that the tokeniser lacks looks like any misheard word, so only what follows can tell.
    is_short = len(name) <= _MOST_SURNAME_CHARS or _GIVEN_NAME.fullmatch(name) is not None
    return is_short and not _FORM_VALUE.match(after) and not _runs_on(match[0], after)


def _is_someones(words: list[Word]) -> bool:
    """As 受付の佐藤, or 佐藤さんの娘."""
    has_one_link = [word.text for word in words if word.pos in ("助詞", "助動詞")] == ["の"]
    return has_one_link and any(word.kind == "人名" for word in words)


def _runs_on(label: str, after: str) -> bool:
    """Whether a particle ties words in round brackets to the rest of the sentence."""
    words = split_words(f"熱{after}") if label.endswith((")", "）")) else []
    return (
        len(words) > 1 and words[1].pos == "助詞" and words[1].text in "がをにでとの" and not after.startswith("では")
    )

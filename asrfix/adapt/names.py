"""People's names in the records, which a profile must neither hold nor write."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations

import regex

from asrfix.adapt.records import NAME_FIELD, Record
from asrfix.correct.slots import names_in
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import KANJI, KATAKANA
from asrfix.text.vocabulary import morphemes

_NAME = f"[{KANJI}{KATAKANA}]"
_IN_RECORDS = regex.compile(
    rf"(?:{NAME_FIELD})[】\])]?[:\s]+({_NAME}{{1,12}}(?:[ ・]{_NAME}{{1,8}})?)"
    rf"|(?<!{_NAME})({_NAME}{{2,12}}?)(?:殿(?!{_NAME})| ?\(\d{{1,3}}[歳才]?[ ,、・/]?[男女MF]性?\))"
)
_MAY_NAME = regex.compile("さ[んま]|ちゃん|くん|ます|[様君氏師医生長授輩手員者名字当付]")  # which is quick to rule out
KANA_NAME = regex.compile("[ぁ-ゖー]{2,5}(?=さん|ちゃん|くん|様)")


def named_in(records: Iterable[Record]) -> set[str]:
    """What the wording or a label shows to be someone's name, with any words that run into it."""
    found = set[str]()
    for record in records:
        found.update(record.people)
        for line in record.lines:
            found.update(match[1] or match[2] for match in _IN_RECORDS.finditer(line))
            found.update(line[start:end] for start, end in (names_in(line) if _MAY_NAME.search(line) else ()))
    return found


def name_parts(named: Iterable[str], lexicon: Lexicon, is_public: Callable[[str], bool]) -> Iterator[str]:
    """Each stretch that may be the surname or the given name. The wording also catches 内科医師 and 腫瘤様."""
    for text in (part for each in named for part in regex.findall(f"{_NAME}+", each)):
        if any(end == len(text) and end - start > 1 for start, end in lexicon.term_matcher.spans(text)):
            continue
        edges = [0, *(word.end for word in morphemes(text))]
        parts = (text[start:end] for start, end in combinations(edges, 2) if end - start > 1)
        yield from (part for part in parts if not is_public(part))

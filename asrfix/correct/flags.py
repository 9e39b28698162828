"""Stretches that stand where a drug or a dose would, and are no known word, with nothing to offer for them."""

from collections.abc import Iterator, Sequence

import regex

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.sentence import Sentence
from asrfix.correct.slots import is_drug_slot, is_form, may_be_drug_slot, names_in
from asrfix.text.edits import Edit
from asrfix.text.kana import KANJI, KATAKANA, to_katakana
from asrfix.text.vocabulary import standing, zipf

SOURCE = "flags"
DRUG, DOSE = "it may be a misheard drug", "it may be a misheard dose"
_RUN = regex.compile(f"[{KANJI}ァ-ヺ][{KANJI}{KATAKANA}]*|(?<![A-Za-z])[A-Z]{{6,}}(?![A-Za-z])")
_KATAKANA_WORD = regex.compile(f"[ァ-ヺ][{KATAKANA}]{{2,}}")
_AFTER_NUMBER = regex.compile(f"[はをもが、 ]{{0,2}}([0-9]+(?:\\.[0-9]+)?)([{KANJI}]|[{KATAKANA}]+)")
_UNIT = regex.compile(
    "[錠包滴枚本個回日週時分度種類袋粒吸噴押割倍番号年月歳才単点人円剤箱瓶万千百型級期件杯食ヶケヵ]|カ月|ミリ|マイクロ"
    "|グラム|カプセル|パーセント|シート|プッシュ|パフ|アンプル|バイアル|キロ|センチ|シーシー"
)
_COMMON_ZIPF = 3.0
_SOUNDS_LIKE_A_DRUG, _SURELY_LIKE_A_DRUG = 0.1, 0.3

Span = tuple[int, int]


def flags_of(context: Context, weighed: Sequence[Candidate], decided: Sequence[Candidate]) -> list[Edit]:
    """`weighed` are all of the piece's candidates, and `decided` those with an action."""
    sentence = context.proposal.sentence
    taken = [(each.start, each.end) for each in decided if each.action != "keep"]
    taken += [*names_in(sentence.text), *context.lexicon.protection_matcher.spans(sentence.text)]
    drugs = sorted({*_sounding_like_drugs(context, weighed), *_unknown_words(context)}, key=lambda s: s[0] - s[1])
    flags = []
    for (start, end), reason in [*((span, DRUG) for span in drugs), *((s, DOSE) for s in _odd_doses(context, decided))]:
        if not any(_meet((start, end), span) for span in taken):
            taken.append((start, end))
            flags.append(Edit(start, end, sentence.text[start:end], "", "flag", 0.0, reason, SOURCE))
    return flags


def _sounding_like_drugs(context: Context, weighed: Sequence[Candidate]) -> Iterator[Span]:
    """Where a guard or a doubt has stopped a drug, widened to the katakana around it."""
    sentence = context.proposal.sentence
    for each in weighed:
        is_drug = each.confidence >= _SOUNDS_LIKE_A_DRUG and context.lexicon.drugs.is_listed(each.term)
        if not is_drug or len(each.heard) < 3 or _is_right(each, context):
            continue
        runs = [run for run in _KATAKANA_WORD.finditer(sentence.text) if _meet(run.span(), (each.start, each.end))]
        start, end = min([each.start, *(run.start() for run in runs)]), max([each.end, *(run.end() for run in runs)])
        has_words = sentence.is_made_of_words(each.start, each.end) or any(_is_known(r[0], context) for r in runs)
        is_sure = each.confidence >= _SURELY_LIKE_A_DRUG and not standing(each.heard).normal_forms
        if (is_sure or not has_words) and (context.is_about_drugs or is_drug_slot(sentence.text, start, end)):
            yield start, end


def _is_right(candidate: Candidate, context: Context) -> bool:
    """A real term, or a drug's own reading, as かっこんとう is."""
    is_term = any(a <= candidate.start and candidate.end <= b for a, b in context.proposal.sentence.terms)
    is_reading = context.lexicon.drugs.is_known_word(to_katakana(candidate.heard))
    return is_term or is_reading or candidate.term in candidate.heard


def _meet(a: Span, b: Span) -> bool:
    return a[0] < b[1] and b[0] < a[1]


def _unknown_words(context: Context) -> Iterator[Span]:
    sentence, text = context.proposal.sentence, context.text
    for run in _RUN.finditer(text):
        forms = (at for at in range(run.start() + 2, run.end()) if is_form(text[at : run.end()]))
        start, end = run.start(), next(forms, run.end())
        is_slot, may_be_slot = is_drug_slot(text, start, end), may_be_drug_slot(text, end)
        if not (is_slot or may_be_slot or context.is_about_drugs):
            continue
        words = [run[0]] if run[0].isascii() else _KATAKANA_WORD.findall(text[start:end])
        is_placed = is_slot or (may_be_slot and context.is_about_drugs)
        if any(not _is_known(word, context) for word in words) or (is_placed and _is_garbled(start, end, sentence)):
            yield start, end


def _is_known(word: str, context: Context) -> bool:
    """A word, a term, or two that are common."""
    lexicon = context.lexicon

    def is_listed(part: str) -> bool:
        return lexicon.is_real_term(part) or lexicon.drugs.is_known_word(part) or is_form(part)

    if is_listed(word) or zipf(word) or standing(word).normal_forms:
        return True
    halves = ((word[:at], word[at:]) for at in range(2, len(word) - 1) if len(word) > 5)
    return any(all(is_listed(part) or zipf(part) >= _COMMON_ZIPF for part in pair) for pair in halves)


def _is_garbled(start: int, end: int, sentence: Sentence) -> bool:
    text = sentence.text[start:end]
    is_counted = sentence.text[start - 1 : start].isdigit()
    return len(text) > 1 and not is_counted and len(sentence.stray_characters(start, end)) > (len(text) < 3)


def _odd_doses(context: Context, decided: Sequence[Candidate]) -> Iterator[Span]:
    """A number right after a drug, with something that counts no drug."""
    sentence, drugs = context.proposal.sentence, context.lexicon.drugs
    repaired = [each.end for each in decided if each.action != "keep" and drugs.is_listed(each.term)]
    for end in {*(end for _, end in sentence.drugs), *repaired}:
        match = _AFTER_NUMBER.match(sentence.text, end)
        if not match or _UNIT.match(sentence.text, match.start(2)):
            continue
        if not any(start == match.start(2) for start, _ in sentence.long_words):
            yield match.start(1), match.end()

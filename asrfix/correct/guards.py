"""Fixed rules that no score overrides."""

from collections.abc import Callable
from dataclasses import dataclass

import regex

from asrfix.correct.candidates import Candidate, Sentence
from asrfix.correct.meaning import changes_meaning, swallows_grammar
from asrfix.dictionary.lexicon import Lexicon, drug_names_in
from asrfix.text.kana import KANJI, KATAKANA, has_kanji, is_hiragana, is_katakana, spoken_part, to_katakana
from asrfix.text.readings import guess_reading, nearest_sounds
from asrfix.text.sounds import loosely, sounds
from asrfix.text.vocabulary import normal_form, standing, zipf

_NAME = f"[{KANJI}{KATAKANA}]"
_COURTESY = (
    "さん|さま|様(?![のなに]?(?:症状|所見|病変|陰影|変化|構造|顔貌|発作))|ちゃん|くん|君|氏|先生|医師|看護師|薬剤師|師長|部長|課長"
    "|院長|教授|社長|先輩|選手|議員|容疑者|と申します|ともうします|と言います|といいます|でございます"
)
_CALLED_BY_NAME = regex.compile(f"({_NAME}{{1,8}}?(?: {_NAME}{{1,4}}?)?) ?(?:{_COURTESY})")
_INTRODUCED = regex.compile(
    f"(?:名前|氏名|名字|苗字|担当|担当者|担当医|主治医|受付|看護師|薬剤師|医師)(?:は|の|:)、? ?({_NAME}{{1,8}})"
    "(?=です|でした|と|が(?:承|お|ご|対応|担当)|まで|宛|[、。]|$)"
)
_MEDICAL_ENDING = regex.compile(".+[症炎癌腫病痛瘍疹疱瘤痺瘻瘡筋骨膜腺腔胞尿管脈臓肛窩剤薬]")
_RARE_ZIPF = 3.5
_KATAKANA_LETTER = regex.compile(f"[{KATAKANA}]")
_KATAKANA_RUN = regex.compile(f"[ァ-ヺ][{KATAKANA}]*")  # the ー of えー starts none


@dataclass(frozen=True)
class Objection:
    reason: str
    may_suggest: bool = False


@dataclass(frozen=True)
class Case:
    candidate: Candidate
    sentence: Sentence
    lexicon: Lexicon

    @property
    def term_sounds(self) -> list[str]:
        term = self.candidate.term
        return [sounds(reading) for reading in self.lexicon.terms[term].readings or [guess_reading(term)]]

    def touches(self, start: int, end: int) -> bool:
        """Whether the edit would change, or put something inside, text[start:end]."""
        return any(start < last and first < end for first, last in self.candidate.changes)


def objection(candidate: Candidate, sentence: Sentence, lexicon: Lexicon) -> Objection | None:
    """The strongest objection to writing the candidate, if there is one."""
    case, mild = Case(candidate, sentence, lexicon), None
    for guard in _GUARDS:
        if found := guard(case):
            if not found.may_suggest:
                return found
            mild = mild or found
    return mild


def _protected(case: Case) -> Objection | None:
    candidate, text = case.candidate, case.sentence.text
    for start, end in case.lexicon.protection_matcher.spans(text):
        if case.touches(start, end) or (start, end) == (candidate.start, candidate.end):
            return Objection(f"protected by {case.lexicon.protections[text[start:end]].source}")
    return None


def _inside_word(case: Case) -> Objection | None:
    candidate = case.candidate
    if candidate.by_hand and not case.sentence.on_boundaries(candidate.start, candidate.end):
        return Objection("it is not on word boundaries")
    return None


def _real_term(case: Case) -> Objection | None:
    candidate, found = case.candidate, None
    for start, end in case.sentence.terms:
        covers = start <= candidate.start and candidate.end <= end
        written = case.sentence.text[start:end]
        if covers:
            # Whoever forced one drug onto another by hand gets to see it, and no more.
            forced = candidate.by_hand and written == candidate.heard and bool(drug_names_in(written))
            return Objection(f"{written} is a real term", may_suggest=forced)
        if end - start > 1 and case.touches(start, end):
            inside = candidate.start <= start and end <= candidate.end  # as 感染 in 尋常性感染
            if not (inside and candidate.by_hand) or drug_names_in(written):
                found = Objection(f"{written} is a real term", may_suggest=inside and (not found or found.may_suggest))
    return found


def _unlisted_term(case: Case) -> Objection | None:
    """No list has every term, but a general dictionary has many of the rest."""
    candidate = case.candidate
    for start, end in [(candidate.start, candidate.end), *case.sentence.long_words]:
        word = case.sentence.text[start:end]
        is_rare = _MEDICAL_ENDING.fullmatch(word) and zipf(word) < _RARE_ZIPF
        is_part = end - start < len(candidate.heard) and candidate.start <= start and end <= candidate.end
        if is_rare and not (is_part or candidate.by_hand) and case.touches(start, end) and standing(word).is_word:
            return Objection(f"{word} may be a real term", may_suggest=True)
    return None


def names_in(text: str) -> list[tuple[int, int]]:
    """Where the wording shows that a person is named."""
    return [match.span(1) for pattern in (_CALLED_BY_NAME, _INTRODUCED) for match in pattern.finditer(text)]


def _name(case: Case) -> Objection | None:
    if any(case.touches(start, end) for start, end in names_in(case.sentence.text)):
        return Objection("it is a person's name")
    return None


def _other_script(case: Case) -> Objection | None:
    candidate = case.candidate
    if candidate.by_hand:  # the user has chosen a style
        return None
    removed, added = candidate.removed, candidate.added
    if spoken_part(candidate.heard) == spoken_part(candidate.term):
        same_word = True
    elif has_kanji(removed) or has_kanji(added):
        same_word = any(
            normal_form(a) == normal_form(b) for a, b in ((candidate.heard, candidate.term), (removed, added))
        ) or bool(standing(removed).normal_forms & standing(added).normal_forms)
    else:  # Sudachi also normalises misspelt drug names, which are errors
        same_word = to_katakana(removed) == to_katakana(added) or (
            not drug_names_in(candidate.term) and normal_form(candidate.heard) == normal_form(candidate.term)
        )
    return Objection("it is the right word, spelt another way") if same_word or _is_spelt_in_kana(case) else None


def _is_spelt_in_kana(case: Case) -> bool:
    candidate = case.candidate
    kana = "".join(character for character in candidate.removed if character not in candidate.added)
    if is_katakana(candidate.term) or is_hiragana(candidate.term):
        return False
    if not (is_hiragana(kana) or is_katakana(kana)) or is_katakana(candidate.added + kana):
        return False
    # Nobody writes リンパセツ: there the kana runs on from the term's own katakana.
    first, last = candidate.shared[0], len(candidate.heard) - candidate.shared[1]
    beside = candidate.heard[max(0, first - 1) : first] + candidate.heard[last : last + 1]
    if is_katakana(kana) and has_kanji(candidate.added) and _KATAKANA_LETTER.search(beside):
        return False
    return any(nearest_sounds(candidate.heard, said) == said for said in case.term_sounds)


def _drug(case: Case) -> Objection | None:
    candidate, text = case.candidate, case.sentence.text
    runs = [run for run in _KATAKANA_RUN.finditer(text) if run.start() < candidate.end and candidate.start < run.end()]
    new_names = [name for name in drug_names_in(candidate.term) if name not in (run[0] for run in runs)]
    if not new_names:
        return None
    if any(run.start() < candidate.start or candidate.end < run.end() for run in runs):
        return Objection("it is part of a longer katakana word, which may be another drug")
    if candidate.by_hand:
        return None
    if not any(loosely(nearest_sounds(candidate.heard, said)) == loosely(said) for said in case.term_sounds):
        return Objection("it does not sound the same, so it may be another drug", may_suggest=True)
    for word in (candidate.heard, *(run[0] for run in runs if len(run[0]) > 2 and run[0] != candidate.heard)):
        forms = standing(word).normal_forms
        if forms and not forms & {*new_names, *map(normal_form, new_names)} and word not in candidate.term:
            return Objection(f"{word} is a real word, and may be another drug", may_suggest=True)
    return None


def _meaning(case: Case) -> Objection | None:
    reason = changes_meaning(case.candidate, case.sentence, case.term_sounds)
    return Objection(reason) if reason else None


def _grammar(case: Case) -> Objection | None:
    reason = swallows_grammar(case.candidate, case.sentence)
    return Objection(reason) if reason else None


_GUARDS: tuple[Callable[[Case], Objection | None], ...] = (
    _protected,
    _real_term,
    _inside_word,
    _unlisted_term,
    _name,
    _grammar,
    _meaning,
    _other_script,
    _drug,
)

"""The words of the records, and their text without names and typing errors."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import combinations

import regex
from tqdm import tqdm

from asrfix.adapt.names import KANA_NAME, name_parts, named_in
from asrfix.adapt.records import Record
from asrfix.adapt.typos import Typos
from asrfix.correct.propose.knowledge import shipped_knowledge
from asrfix.dictionary.bundled import bundled_readings
from asrfix.dictionary.lexicon import Lexicon, Matcher
from asrfix.dictionary.profile import HouseWord
from asrfix.models.phrasing import BREAK
from asrfix.text.kana import KANJI, KATAKANA, has_japanese, is_katakana, to_katakana
from asrfix.text.readings import guess_reading, kanji_readings
from asrfix.text.vocabulary import Morpheme, morphemes, readings_of, zipf

LEAST_RECORDS = 3  # what fewer records have may identify a patient, and is never learnt
# The unit is a run of kanji, katakana and capitals. Records repeat these, so each is analysed only once.
# The kana after it shows whether its last kanji starts a verb.
_RUN = regex.compile(f"([{KANJI}{KATAKANA}A-Z]{{2,}})((?![のがをにはともでやへ])[ぁ-ゖ])?")
_SIDES = {"左": "ヒダリ", "右": "ミギ"}
_MOST_WORD_CHARS, _MOST_PARTS, _MOST_RUN_CHARS = 16, 6, 60
_EVERYDAY_ZIPF = 3.5


class Reader:
    def __init__(self, records: Sequence[Record], lexicon: Lexicon, was_a_name: Callable[[str], bool] | None) -> None:
        """`was_a_name` speaks for the records of earlier runs."""
        self._lexicon, self._shipped, self._was_a_name = lexicon, shipped_knowledge().vocabulary.id_of, was_a_name
        named = named_in(tqdm(records, "Finding names", unit="record", disable=None))
        self.names = set(name_parts(named, lexicon, self.is_public))
        runs, endings = Counter[str](), set[tuple[str, str]]()
        for record in records:
            endings.update(found := _RUN.findall("\n".join(record.lines)))
            runs.update({run for run, _ in found})
        self.typos = Typos(lexicon, {run: count for run, count in runs.items() if count >= LEAST_RECORDS})
        self._words_of = {
            run + kana: self._analysed(run, kana, may_be_learnt=runs[run] >= LEAST_RECORDS)
            for run, kana in tqdm(endings, "Finding words", unit="word", disable=None)
        }
        # What is a name in one place is taken for one everywhere.
        matcher = Matcher(self.names)
        self._words_of |= {run: None for run in self._words_of if self._outside_terms(matcher.spans(run), run)}

    def _outside_terms(self, names: Iterable[tuple[int, int]], run: str) -> list[str]:
        """川崎病 and 橋本病 are terms."""
        terms = self._lexicon.real_terms_in(run) if (spans := list(names)) else ()
        return [run[start:end] for start, end in spans if not any(a <= start and end <= b for a, b in terms)]

    def is_public(self, word: str) -> bool:
        """Whether asrfix knew it before."""
        return word in self._shipped or self._lexicon.is_real_term(word)

    def masked(self, line: str) -> str:
        def kept(run: regex.Match[str]) -> str:
            words = self._words_of[run[0]] if run[0] in self._words_of else self._analysed(*run.groups(""))
            return BREAK if words is None else run[0]

        return KANA_NAME.sub(BREAK, _RUN.sub(kept, line))

    def words_in(self, masked: str) -> Iterator[str]:
        yield from (masked[start:end] for start, end in self._lexicon.term_matcher.spans(masked) if end - start > 1)
        yield from (word for run in _RUN.findall(masked) for word in self._words_of.get("".join(run)) or ())

    def _analysed(self, run: str, kana: str, *, may_be_learnt: bool = True) -> tuple[str, ...] | None:
        """Its words, apart from the listed terms. None if it may hold a name or a typing error."""
        if len(run) > _MOST_RUN_CHARS:
            return None
        parts, whole = ([w for w in morphemes(run + kana, whole=each) if w.end <= len(run)] for each in (False, True))
        edges, names = {0, *(word.end for word in parts)}, [(w.start, w.end) for w in parts if w.pos[2] == "人名"]
        if self._was_a_name:
            names += [(a, b) for a, b in combinations(sorted(edges), 2) if self._was_a_name(run[a:b])]
        if people := self._outside_terms(names, run):
            self.names.update(name for name in people if len(name) > 1 and not self.is_public(name))
            return None
        if may_be_learnt and "".join(word.text for word in parts) in self.typos:
            return None
        found = {word.text for word in (*parts, *whole) if _is_a_word(word)}
        found |= {run[start:end] for start, end in self._lexicon.real_terms_in(run) if edges.issuperset((start, end))}
        found |= set(_compound(parts))
        return tuple(word for word in found if 1 < len(word) <= _MOST_WORD_CHARS and word not in self._lexicon.terms)

    def _is_a_name(self, text: str) -> bool:
        return text in self.names or bool(self._was_a_name and self._was_a_name(text))

    def house_word(self, text: str, uses: int) -> HouseWord | None:
        """What becomes of a word that enough records have."""
        if text in self._lexicon.terms:
            return HouseWord("", uses, "")
        reading = next(iter(own), "") if len(own := readings_of(text)) == 1 else _reading(text)
        reading = reading if is_katakana(reading) else ""
        if text in self._shipped:
            return HouseWord(reading, uses, "")
        pieces = (text[start:end] for start, end in combinations(range(len(text) + 1), 2) if end - start > 1)
        is_listed = self._lexicon.is_real_term(text)
        if not is_listed and (any(map(self._is_a_name, pieces)) or text in self.typos or zipf(text) >= _EVERYDAY_ZIPF):
            return None
        is_place = not is_listed and any(word.pos[2] == "地名" for word in morphemes(text))
        is_barred = any(text in source.known for source in self._lexicon.sources if source.known and not source.terms)
        return HouseWord(reading, uses, "term" if reading and not (is_place or is_barred) else "known")


def _is_a_word(word: Morpheme) -> bool:
    """A piece of unknown katakana is none."""
    return word.is_known and word.pos[0] in ("名詞", "形状詞") and word.pos[1] != "数詞" and has_japanese(word.text)


def _compound(parts: Sequence[Morpheme]) -> Iterator[str]:
    """The run as one word, without a time of day before it or a verb's stem or a lone letter after it."""
    parts = list(parts)
    while parts and parts[0].pos[2] == "副詞可能":
        parts.pop(0)
    if parts[1:] and (parts[-1].pos[0] in ("動詞", "形容詞") or regex.fullmatch("[A-Z]", parts[-1].text)):
        parts.pop()
    is_noun = all(
        word.pos[0] in ("名詞", "形状詞", "接頭辞", "接尾辞", "記号") and word.pos[1] != "数詞" for word in parts
    )
    text = "".join(word.text for word in parts)
    is_counter = bool(parts) and (parts[0].pos[0] == "接尾辞" or "助数詞" in parts[0].pos[2])
    if is_katakana(text) or (is_noun and not is_counter and len(parts) <= _MOST_PARTS and has_japanese(text)):
        yield text


def _reading(text: str) -> str:
    """By its longest listed terms, from the end, since the tokeniser misreads many of them."""
    if text[:1] in _SIDES and len(text) > 2:
        return _SIDES[text[0]] + _reading(text[1:])
    for start, end in sorted(combinations(range(len(text) + 1), 2), key=lambda s: (s[0] - s[1], -s[1])):
        if end - start > 1 and (known := bundled_readings().get(text[start:end])) and not is_katakana(text):
            return "".join([_reading(text[:start]), known, _reading(text[end:])])
    return "".join(map(_part_reading, morphemes(text)))


def _part_reading(word: Morpheme) -> str:
    """In a compound, a lone kanji has its usual reading in terms: 影 is エイ."""
    usual = _SIDES.get(word.text) or next((reading for reading, _ in kanji_readings().get(word.text, ())), "")
    return usual or to_katakana(guess_reading(word.text))

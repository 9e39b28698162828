"""What counts as a drug, for the corrector, `dict check` and the review page alike."""

import functools
from collections.abc import Iterable

import regex
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from asrfix.dictionary import bundled
from asrfix.dictionary.entries import Term
from asrfix.dictionary.formulary import has_form, spoken_names
from asrfix.text.kana import KATAKANA, fold, is_hiragana, is_katakana, to_katakana
from asrfix.text.readings import guess_reading, nearest_sounds
from asrfix.text.sounds import loosely, sounds
from asrfix.text.vocabulary import is_ordinary, normal_form

_KATAKANA_WORD = regex.compile(f"[{KATAKANA}]{{3,}}")
_KAMPO = regex.compile(r"\p{Han}{2,}(?:湯|散|丸|飲)")
# What a laboratory measures or a class is named after may well be a drug too, or lie one kana from one.
_SUBSTANCE_FILES = ("drug", "lab-", "pharmacy-", "kampo-")
_CHEMICAL_NAME = regex.compile(
    ".{2,}(?:[キギシジチニヒビピミリィ]ン|[カテェ]イン|[ロノゾゴソトド]ール|[アタダナマラカパ]ーゼ|[ロゾノド]ン|[ミジリチシ]ド"
    "|[タナラカ]ート|[トコロノ]ース|ウム|[ノロー]ゲン|マブ|ニブ)"
)
_LEAST_NAME_CHARS = 3


@functools.cache
def _not_drugs() -> frozenset[str]:
    substances = frozenset().union(*map(bundled.bundled_in, _SUBSTANCE_FILES))
    others = " ".join(term.text for term in bundled.bundled_terms() if term.text not in substances)
    words = frozenset(_KATAKANA_WORD.findall(others)) - bundled.bundled_drugs()
    return frozenset(word for word in words if not _CHEMICAL_NAME.fullmatch(word))


class Drugs:
    """The bundled names and a user's. No list is taken to hold every drug, unless it `is_complete`."""

    def __init__(self, own: Iterable[Term] = (), formulary: Iterable[Term] = ()) -> None:
        complete = list(formulary)
        self.is_complete = bool(complete)
        self._listed = {fold(term.text) for term in complete} | bundled.bundled_drugs()
        self._own = [*complete, *(term for term in own if self.names_in(fold(term.text)))]

    def names_in(self, term: str) -> list[str]:
        """The parts of a right spelling that must be taken for drugs: all katakana not known to be something else."""
        names = [word for word in _KATAKANA_WORD.findall(term) if word in self._listed or word not in _not_drugs()]
        return names or ([term] if term in self._listed or _KAMPO.fullmatch(term) else [])

    def is_listed(self, term: str) -> bool:
        return term in self._listed

    def is_known_word(self, katakana: str) -> bool:
        """Whether it is the katakana of some term, as バルプロ is."""
        return katakana in self._readings or katakana in _not_drugs()

    def is_other(self, heard: str, term: str) -> bool:
        """Whether `heard` is a known drug, in any script and with any form and strength, and is not the term."""
        ours, theirs = _bare_names(heard), _bare_names(term).union(_KATAKANA_WORD.findall(term))
        said = {name: self._readings[name] for name in ours if name in self._readings}
        return any(name not in theirs and said[name] not in map(self._readings.get, theirs) for name in said)

    def is_same(self, heard: str, term: str) -> bool:
        """As ミヤBM and ミヤビーエム are."""
        return heard in self._listed and bool(self.names_in(term)) and not self.is_other(heard, term)

    def may_be_other(self, heard: str, term: Term) -> bool:
        """Short of a complete list, so may any name in kana that sounds otherwise than the term."""
        text = fold(term.text)
        if heard == text or not self.names_in(text) or self.is_same(heard, text):
            return False
        if self.is_other(heard, text):
            return True
        name, right = (min(spoken_names(word) or [word], key=len) for word in (heard, text))
        kana = to_katakana(name) if is_hiragana(name.replace("ー", "")) and not is_ordinary(name) else name
        if self.is_complete or not is_katakana(kana) or not self.names_in(kana):
            return False
        is_same = right.startswith(kana) or normal_form(kana) == normal_form(right)  # shortened, as アムロジ is
        said = {loosely(sounds(reading)) for reading in (term.reading, guess_reading(right))}
        return not is_same and loosely(sounds(kana)) not in said

    def rivals(self, heard: str, said: str) -> dict[str, int]:
        """The sounds of the drugs nearest to what was heard, other than `said`, each with its distance in phonemes."""
        near = process.extract(nearest_sounds(heard, said), self._sounds, scorer=Levenshtein.distance, limit=8)
        others = (other for other, _, _ in near if loosely(other) != loosely(said))
        return {other: Levenshtein.distance(nearest_sounds(heard, other), other) for other in others}

    @functools.cached_property
    def _readings(self) -> dict[str, str]:
        """By every way to name a drug in katakana: its name, its reading, and the start of a longer name."""
        given = bundled.bundled_readings()
        readings: dict[str, str] = {}
        for term in (*(Term(text, given[text]) for text in sorted(bundled.bundled_drugs())), *self._own):
            name = to_katakana(term.text)
            reading = readings.setdefault(name, term.reading or guess_reading(name))
            readings.setdefault(reading, reading)
            if (stem := _KATAKANA_WORD.match(name)) and self.names_in(stem[0]):
                readings.setdefault(stem[0], stem[0])
        return {name: reading for name, reading in readings.items() if len(name) >= _LEAST_NAME_CHARS}

    @functools.cached_property
    def _sounds(self) -> list[str]:
        return sorted(set(map(sounds, self._readings.values())))


def _bare_names(word: str) -> set[str]:
    """The word, and the name in it if it is a name with a form or a strength."""
    kana = to_katakana(word)
    return {kana, *(spoken_names(kana) if has_form(kana) else ())}

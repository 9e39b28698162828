"""Everything that one corrector knows: its terms, entries and protections, ready for matching."""

import functools
import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import ahocorasick
import regex

from asrfix.dictionary import bundled
from asrfix.dictionary.dictfile import read_dictionary
from asrfix.dictionary.entries import Entry, Term
from asrfix.dictionary.known import KnownWords, bundled_known, read_known
from asrfix.dictionary.termlist import read_terms
from asrfix.errors import AsrfixError
from asrfix.io.files import read_bytes
from asrfix.text.kana import KATAKANA, fold

_KATAKANA_WORD = regex.compile(f"[{KATAKANA}]{{3,}}")
_KAMPO = regex.compile(r"\p{Han}{2,}(?:湯|散|丸|飲)")


@dataclass(frozen=True)
class Source:
    """A loaded file, as notices and reports name it."""

    name: str
    digest: str
    terms: Sequence[Term] = field(default=(), repr=False)
    entries: Sequence[Entry] = field(default=(), repr=False)
    known: KnownWords | None = None

    @property
    def summary(self) -> str:
        if self.known and not self.terms:
            return f"{self.name} ({len(self.known):,} known words)"
        terms = {*(term.text for term in self.terms), *(entry.term for entry in self.entries if not entry.protects)}
        entries = sum(entry.by_hand or entry.heard != entry.term for entry in self.entries)
        return f"{self.name} ({len(terms):,} terms, {entries:,} entries)"


@dataclass(slots=True)
class Listed:
    """A term, gathered from every file that has it."""

    text: str
    source: str
    offered: bool  # False for a bundled term under --only: it protects and is a rival, but is never written
    readings: list[str] = field(default_factory=list)

    @property
    def is_bundled(self) -> bool:
        """True unless a user's file has it too."""
        return self.source.startswith(f"{bundled.NAME}/")


class Matcher:
    """Finds every occurrence of many strings at once."""

    def __init__(self, strings: Iterable[str]) -> None:
        self._automaton = ahocorasick.Automaton(ahocorasick.STORE_LENGTH)
        for string in strings:
            self._automaton.add_word(string)
        self._automaton.make_automaton()

    def spans(self, text: str) -> Iterator[tuple[int, int]]:
        for last, length in self._automaton.iter(text) if len(self._automaton) else ():
            yield last + 1 - length, last + 1


class Lexicon:
    def __init__(self, sources: Sequence[Source], rivals: Source | None = None) -> None:
        """Where sources disagree, the earlier one names the term's spelling and origin.

        With `rivals`, as under --only, nothing but the sources' terms is written.
        """
        self.sources, self.writes_only_terms = list(sources), rivals is not None
        self.known = [source.known for source in (*sources, rivals) if source and source.known]
        self.terms: dict[str, Listed] = {}  # by folded text, as all matching is
        self.entries: dict[str, list[Entry]] = defaultdict(list)  # by folded heard
        self.protections: dict[str, Entry] = {}
        for source in sources:
            for term in source.terms:
                self._list(term.text, term.reading, term.source, offered=True)
            for entry in source.entries:
                self._enter(entry)
        for term in rivals.terms if rivals else ():
            self._list(term.text, term.reading, term.source, offered=False)
        self.entries = dict(self.entries)
        self.term_matcher = Matcher(self.terms)
        self.entry_matcher = Matcher(self.entries)
        self.protection_matcher = Matcher(self.protections)

    @property
    def summary(self) -> str:
        return ", ".join(source.summary for source in self.sources)

    def is_real_term(self, word: str) -> bool:
        return word in self.terms or any(word in known for known in self.known)

    def real_terms_in(self, text: str) -> set[tuple[int, int]]:
        return {*self.term_matcher.spans(text), *(span for known in self.known for span in known.spans(text))}

    def offers(self, word: str) -> bool:
        listed = self.terms.get(word)
        return listed.offered if listed else not self.writes_only_terms

    def _list(self, text: str, reading: str, source: str, *, offered: bool) -> None:
        listed = self.terms.get(fold(text)) or self.terms.setdefault(fold(text), Listed(text, source, offered))
        if reading and reading not in listed.readings:
            listed.readings.append(reading)

    def _enter(self, entry: Entry) -> None:
        if entry.protects:
            self.protections.setdefault(fold(entry.heard), entry)
            return
        self._list(entry.term, entry.reading, entry.source, offered=True)
        if entry.heard != entry.term:
            self.entries[fold(entry.heard)].append(entry)


def load_lexicon(
    dictionaries: Sequence[Path] = (),
    terms: Sequence[Path] = (),
    known: Sequence[Path] = (),
    *,
    only: bool = False,
    columns: Sequence[str] = (),
) -> Lexicon:
    lists = [*(term_source(path, columns) for path in terms), *(known_source(path, columns) for path in known)]
    return lexicon_of([*map(dictionary_source, dictionaries), *lists], only=only)


def dictionary_source(path: Path) -> Source:
    return Source(str(path), _digest([path]), entries=read_dictionary(path))


def term_source(path: Path, columns: Sequence[str] = ()) -> Source:
    return Source(str(path), _digest([path]), terms=read_terms(path, columns))


def known_source(path: Path, columns: Sequence[str] = ()) -> Source:
    return Source(str(path), _digest([path]), known=read_known(path, columns))


def lexicon_of(sources: Sequence[Source], *, only: bool) -> Lexicon:
    if only and all(source.known for source in sources):
        raise AsrfixError("--only leaves nothing to correct with. Add --dict or --terms.")
    digest, entries = _digest(sorted(bundled.FOLDER.glob("*/*.t??"))), () if only else bundled.bundled_entries()
    medical = Source(bundled.NAME, digest, bundled.bundled_terms(), entries, bundled_known())
    return Lexicon(sources, rivals=medical) if only else Lexicon([*sources, medical])


def _digest(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(map(read_bytes, paths))).hexdigest()[:12]


@functools.cache
def _known_not_drugs() -> frozenset[str]:
    drugs = bundled.bundled_drugs()
    # What a laboratory measures may well be a drug too, or lie one kana from one.
    substances = drugs.union(*map(bundled.bundled_in, ("lab-", "pharmacy-", "kampo-")))
    others = (term.text for term in bundled.bundled_terms() if term.text not in substances)
    return frozenset(word for text in others for word in _KATAKANA_WORD.findall(text)) - drugs


def drug_names_in(term: str) -> list[str]:
    """The parts of a term that must be taken for drug names: all katakana not known to be something else."""
    names = [word for word in _KATAKANA_WORD.findall(term) if word not in _known_not_drugs()]
    return names or ([term] if _KAMPO.fullmatch(term) or term in bundled.bundled_drugs() else [])

"""Everything that one corrector knows: its terms, entries and protections, ready for matching."""

import copy
import hashlib
from collections import ChainMap, defaultdict
from collections.abc import Iterable, Iterator, MutableMapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import ahocorasick

from asrfix.dictionary import bundled
from asrfix.dictionary.dictfile import read_dictionary
from asrfix.dictionary.drugs import Drugs
from asrfix.dictionary.entries import Entry, Term
from asrfix.dictionary.known import KnownWords, bundled_known, read_known
from asrfix.dictionary.profile import Profile, read_profile
from asrfix.dictionary.termlist import read_terms
from asrfix.errors import AsrfixError
from asrfix.io.files import read_bytes
from asrfix.text.kana import fold

# The national price list has about 4,000 names, and a hospital's own formulary under half of that.
LEAST_FORMULARY_NAMES = 3000


@dataclass(frozen=True)
class Source:
    """A loaded file, as notices and reports name it."""

    name: str
    digest: str
    terms: Sequence[Term] = field(default=(), repr=False)
    entries: Sequence[Entry] = field(default=(), repr=False)
    known: KnownWords | None = None
    is_formulary: bool = False
    profile: Profile | None = None

    @property
    def all_terms(self) -> list[Term]:
        return [*self.terms, *(Term(entry.term, entry.reading) for entry in self.entries if not entry.protects)]

    @property
    def summary(self) -> str:
        if self.profile:
            return f"{self.name} (a profile of {self.profile.records:,} records, revision {self.profile.revision})"
        if self.known and not self.terms:
            return f"{self.name} ({len(self.known):,} known words)"
        if self.is_formulary:
            return f"{self.name} (a formulary of {len({term.text for term in self.terms}):,} names)"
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
        self.profile = next((source.profile for source in sources if source.profile), None)
        self._profile_names = {source.name for source in sources if source.profile}
        self.terms: MutableMapping[str, Listed] = {}  # by folded text, as all matching is
        self.vocabulary: dict[str, Listed] = {}  # those of the terms that belong to one call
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
        self.vocabulary_matcher = Matcher(())
        own = [source for source in sources if source.name != bundled.NAME or not source.known]
        self.drugs = Drugs((term for source in own for term in source.all_terms), complete_formulary(own))

    def with_vocabulary(self, terms: Iterable[Term]) -> "Lexicon":
        """A view that also has one call's words. This lexicon stays as it is."""
        other, added = copy.copy(self), dict[str, Listed]()
        for term in terms:
            listed = self.terms.get(term.text)
            own = added.setdefault(term.text, Listed(listed.text if listed else term.text, term.source, True))
            own.readings = list(dict.fromkeys([*own.readings, *((listed and listed.readings) or [term.reading])]))
        other.vocabulary, other.terms = self.vocabulary | added, ChainMap(added, self.terms)
        other.vocabulary_matcher = Matcher(other.vocabulary)
        return other

    @property
    def summary(self) -> str:
        return ", ".join(source.summary for source in self.sources)

    def is_users(self, listed: Listed) -> bool:
        """Whether it is in a list or a dictionary that the user gave."""
        return not listed.source.startswith(f"{bundled.NAME}/") and listed.source not in self._profile_names

    def is_real_term(self, word: str) -> bool:
        return word in self.terms or any(word in known for known in self.known)

    def real_terms_in(self, text: str) -> set[tuple[int, int]]:
        lists: list[Matcher | KnownWords] = [self.term_matcher, self.vocabulary_matcher, *self.known]
        return {span for each in lists for span in each.spans(text)}

    def phrases_in(self, text: str) -> list[tuple[int, int]]:
        """Where the text has something that is listed with a space in it."""
        matchers = (self.term_matcher, self.entry_matcher, self.protection_matcher, self.vocabulary_matcher)
        plain = text.replace("\u3000", " ")
        return [(start, end) for each in matchers for start, end in each.spans(plain) if " " in plain[start:end]]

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
    formulary: Sequence[Path] = (),
    profile: Path | None = None,
    only: bool = False,
    columns: Sequence[str] = (),
) -> Lexicon:
    lists = [*(term_source(path, columns) for path in terms), *(known_source(path, columns) for path in known)]
    lists += (formulary_source(path, columns) for path in formulary)
    lists += [profile_source(profile)] if profile else []
    return lexicon_of([*map(dictionary_source, dictionaries), *lists], only=only)


def dictionary_source(path: Path) -> Source:
    return Source(str(path), _digest([path]), entries=read_dictionary(path))


def term_source(path: Path, columns: Sequence[str] = ()) -> Source:
    return Source(str(path), _digest([path]), terms=read_terms(path, columns))


def known_source(path: Path, columns: Sequence[str] = ()) -> Source:
    return Source(str(path), _digest([path]), known=read_known(path, columns))


def formulary_source(path: Path, columns: Sequence[str] = ()) -> Source:
    return Source(str(path), _digest([path]), terms=read_terms(path, columns, are_drugs=True), is_formulary=True)


def profile_source(folder: Path) -> Source:
    return source_of_profile(read_profile(folder), str(folder))


def source_of_profile(profile: Profile, name: str) -> Source:
    digest = hashlib.sha256(f"{profile.salt}/{profile.revision}".encode() + profile.seen.tobytes()).hexdigest()[:12]
    terms = [Term(text, word.reading, name) for text, word in profile.words.items() if word.role == "term"]
    known = KnownWords(text for text, word in profile.words.items() if word.role == "known")
    return Source(name, digest, terms, [replace(e, source=name) for e in profile.entries], known, profile=profile)


def complete_formulary(sources: Iterable[Source]) -> list[Term]:
    """The formularies are judged together, since the national list comes in four files."""
    formularies = [source for source in sources if source.is_formulary]
    terms = [term for source in formularies for term in source.terms]
    if formularies and (count := len({term.text for term in terms})) < LEAST_FORMULARY_NAMES:
        raise AsrfixError(
            f"{', '.join(source.name for source in formularies)}: {count:,} names are too few to be every drug there "
            "is, and a real drug that is missing would be rewritten. Give this list with --terms, or give all parts "
            "of the national price list."
        )
    return terms


def lexicon_of(sources: Sequence[Source], *, only: bool) -> Lexicon:
    if only and all(source.known is not None and not source.profile for source in sources):
        raise AsrfixError("--only leaves nothing to correct with. Add --dict or --terms.")
    digest, entries = _digest(sorted(bundled.FOLDER.glob("*/*.t??"))), () if only else bundled.bundled_entries()
    medical = Source(bundled.NAME, digest, bundled.bundled_terms(), entries, bundled_known())
    if only:
        return Lexicon(sources, rivals=medical)
    # A term that asrfix ships stays its own, whatever a profile knows of it.
    return Lexicon(sorted([*sources, medical], key=lambda source: source.profile is not None))


def _digest(paths: Sequence[Path]) -> str:
    return hashlib.sha256(b"".join(map(read_bytes, paths))).hexdigest()[:12]

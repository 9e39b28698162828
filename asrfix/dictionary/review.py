"""What is wrong or risky in a dictionary's entries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from asrfix.dictionary.bundled import bundled_rare_terms, bundled_readings
from asrfix.dictionary.dictfile import Dictionary, line_number
from asrfix.dictionary.drugs import Drugs
from asrfix.dictionary.entries import Entry, Term
from asrfix.dictionary.lexicon import Source, complete_formulary
from asrfix.text.kana import fold
from asrfix.text.vocabulary import is_ordinary, is_respelling, standing


@dataclass(frozen=True)
class Finding:
    source: str
    level: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.source}: {self.level}: {self.message}."


def check_dictionary(dictionary: Dictionary, lists: Sequence[Source] = ()) -> list[Finding]:
    """Findings in the order of their lines. Mined entries are left to the language model."""
    findings = [Finding(fault.source, "error", fault.message) for fault in dictionary.faults]
    reviewer = Reviewer(dictionary.entries, lists)
    for entry in dictionary.entries:
        findings += reviewer.findings(entry) if entry.by_hand else []
    return sorted(findings, key=lambda finding: line_number(finding.source))


class Reviewer:
    def __init__(self, entries: Sequence[Entry], lists: Sequence[Source] = ()) -> None:
        terms = [term for source in lists for term in source.terms]
        self._drugs = Drugs(terms, complete_formulary(lists))
        self._by_heard: dict[str, list[Entry]] = defaultdict(list)
        for entry in entries:
            if entry.by_hand:
                self._by_heard[fold(entry.heard)].append(entry)
        listed = [
            *bundled_readings(),
            *bundled_rare_terms(),
            *(term.text for term in terms),
            *(e.term for e in entries if not e.by_hand),
        ]
        self._real_terms = set(map(fold, listed))
        self._protections = [entry for entry in entries if entry.protects]

    def findings(self, entry: Entry) -> list[Finding]:
        return [*self._clashes(entry), *self._risks(entry)]

    def _clashes(self, entry: Entry) -> Iterator[Finding]:
        siblings = self._by_heard.get(fold(entry.heard), [])
        for other in siblings[: siblings.index(entry)] if entry in siblings else siblings:
            where = f"line {line_number(other.source)}"
            if other.term == entry.term:
                yield Finding(entry.source, "warning", f"duplicate of {where}")
            elif other.protects or entry.protects:
                yield Finding(
                    entry.source, "error", f"conflict with {where}: {entry.heard} is both protected and replaced"
                )
            else:
                message = f"conflict with {where}: {entry.heard} is also {other.term}, so the context will choose"
                yield Finding(entry.source, "warning", message)
        if fold(entry.heard) != fold(entry.term):
            for onward in (other for other in self._by_heard.get(fold(entry.term), []) if not other.protects):
                chain = f"{entry.heard} → {entry.term} → {onward.term}"
                where = f"line {line_number(onward.source)}"
                message = f"chain with {where}: {chain}. A term is never edited again, so name the last"
                yield Finding(entry.source, "error", message)

    def _risks(self, entry: Entry) -> Iterator[Finding]:
        heard = fold(entry.heard)
        if heard == fold(entry.term):
            return
        if self.swaps_drugs(entry) and not entry.is_forced:
            message = f"{heard} is, or may be, a real drug other than {entry.term}"
            yield Finding(entry.source, "error", message)
        elif cause := self._why_it_never_fires(heard, fold(entry.term)):
            yield Finding(entry.source, "warning", f"{cause}, so it will never be rewritten")
        elif not is_respelling(heard, fold(entry.term)):
            known = standing(heard)
            if known.is_personal_name:
                yield Finding(entry.source, "warning", f"{heard} is also a person's name")
            if known.is_word or (is_ordinary(heard) and not known.is_personal_name):
                message = f"{heard} is an everyday word, so it is rewritten only where the context prefers {entry.term}"
                yield Finding(entry.source, "warning", message)

    def _why_it_never_fires(self, heard: str, term: str) -> str:
        if self._drugs.is_other(heard, term):
            return f"{heard} is a real drug"
        if heard in self._real_terms and not (is_respelling(heard, term) or self._drugs.is_same(heard, term)):
            return f"{heard} is a real term"
        for word in (fold(entry.heard) for entry in self._protections):
            if word != heard and word in heard and word not in term:
                return f"{heard} holds the protected word {word}"
        return ""

    def swaps_drugs(self, entry: Entry) -> bool:
        heard, term = fold(entry.heard), Term(entry.term, entry.reading)
        is_other_term = heard in self._real_terms and not self._drugs.names_in(heard)
        return not (is_other_term or is_respelling(heard, fold(entry.term))) and self._drugs.may_be_other(heard, term)

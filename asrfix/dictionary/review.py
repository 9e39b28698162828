"""What is wrong or risky in a dictionary's entries."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from asrfix.dictionary.bundled import bundled_drugs, bundled_rare_terms, bundled_readings
from asrfix.dictionary.dictfile import Dictionary, line_number
from asrfix.dictionary.entries import Entry, Term
from asrfix.dictionary.lexicon import drug_names_in
from asrfix.text.kana import fold, is_katakana
from asrfix.text.sounds import loosely, sounds
from asrfix.text.vocabulary import is_ordinary, normal_form, standing


@dataclass(frozen=True)
class Finding:
    source: str
    level: Literal["error", "warning"]
    message: str

    def __str__(self) -> str:
        return f"{self.source}: {self.level}: {self.message}."


def check_dictionary(dictionary: Dictionary, terms: Sequence[Term] = ()) -> list[Finding]:
    """Findings in the order of their lines. Mined entries are left to the language model."""
    findings = [Finding(fault.source, "error", fault.message) for fault in dictionary.faults]
    reviewer = Reviewer(dictionary.entries, terms)
    for entry in dictionary.entries:
        findings += reviewer.findings(entry) if entry.by_hand else []
    return sorted(findings, key=lambda finding: line_number(finding.source))


class Reviewer:
    def __init__(self, entries: Sequence[Entry], terms: Sequence[Term] = ()) -> None:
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
        if self.swaps_drugs(entry):
            yield Finding(entry.source, "error", f"{heard} is, or may be, a real drug other than {entry.term}")
        elif heard in self._real_terms:
            kind = "drug" if heard in bundled_drugs() else "term"
            yield Finding(entry.source, "warning", f"{heard} is a real {kind}, so it will never be rewritten")
        else:
            known = standing(heard)
            if known.is_personal_name:
                yield Finding(entry.source, "warning", f"{heard} is also a person's name")
            if known.is_word or (is_ordinary(heard) and not known.is_personal_name):
                message = f"{heard} is an everyday word, so it is rewritten only where the context prefers {entry.term}"
                yield Finding(entry.source, "warning", message)

    def swaps_drugs(self, entry: Entry) -> bool:
        """No list holds every drug, so any katakana name that sounds otherwise than the term may be one."""
        heard, term = fold(entry.heard), fold(entry.term)
        if heard == term or not drug_names_in(term):
            return False
        if heard in self._real_terms:
            return bool(drug_names_in(heard))
        if not is_katakana(heard) or not drug_names_in(heard) or normal_form(heard) == normal_form(term):
            return False
        is_shortening = term.startswith(heard)  # as アムロジ is
        return not is_shortening and loosely(sounds(heard)) != loosely(sounds(entry.reading or term))

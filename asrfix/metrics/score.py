"""What a set of results did to their transcripts."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from asrfix.dictionary.lexicon import Matcher
from asrfix.metrics.rates import character_error_rate, word_error_rate
from asrfix.text.edits import Edit, Result
from asrfix.text.kana import spoken_part
from asrfix.text.splices import Splice, spliced

_WORST_SHOWN = 10


@dataclass(frozen=True)
class BadEdit:
    pair: int  # from 1
    heard: str
    term: str
    confidence: float
    errors_added: int


@dataclass(frozen=True)
class TermScore:
    term_errors_before: int
    term_errors_fixed: float  # the net percentage of them
    terms_written: int
    term_precision: float | None  # None where nothing was written


@dataclass(frozen=True)
class Score(TermScore):
    lines: int
    lines_changed: int
    lines_better: int
    lines_worse: int
    cer_before: float
    cer_after: float
    wer_before: float
    wer_after: float
    worst_edits: list[BadEdit]


class TermCounts(NamedTuple):
    missing: Counter[str]
    still_missing: Counter[str]
    written: Counter[str]
    right: Counter[str]


def _terms_in(text: str, terms: Matcher) -> Counter[str]:
    """Leftmost and longest first."""
    found: Counter[str] = Counter()
    at = 0
    for start, end in sorted(terms.spans(text), key=lambda span: (span[0], -span[1])):
        if start >= at and end - start > 1:
            found[text[start:end]] += 1
            at = end
    return found


def term_counts(reference: str, original: str, output: str, terms: Matcher) -> TermCounts:
    said, before, after = map(spoken_part, (reference, original, output))
    wanted, there = _terms_in(said, terms), _terms_in(after, terms)
    return TermCounts(
        +Counter({term: count - before.count(term) for term, count in wanted.items()}),
        +Counter({term: count - after.count(term) for term, count in wanted.items()}),
        +Counter({term: after.count(term) - before.count(term) for term in there}),
        +Counter({term: min(after.count(term), said.count(term)) - before.count(term) for term in there}),
    )


def score_terms(
    references: Sequence[str], originals: Sequence[str], outputs: Sequence[str], terms: Matcher
) -> TermScore:
    counts = [term_counts(*texts, terms) for texts in zip(references, originals, outputs, strict=True)]
    missing, still_missing, written, right = (sum(own[at].total() for own in counts) for at in range(4))
    fixed = round(100 * (missing - still_missing) / max(1, missing), 2)
    return TermScore(missing, fixed, written, round(100 * right / written, 2) if written else None)


def score(references: Sequence[str], results: Sequence[Result], terms: Matcher) -> Score:
    originals, outputs = [result.original for result in results], [result.text for result in results]
    added = [
        errors_in(said, result.text) - errors_in(said, result.original)
        for said, result in zip(references, results, strict=True)
    ]
    return Score(
        **vars(score_terms(references, originals, outputs, terms)),
        lines=len(results),
        lines_changed=sum(result.text != result.original for result in results),
        lines_better=sum(errors < 0 for errors in added),
        lines_worse=sum(errors > 0 for errors in added),
        cer_before=round(character_error_rate(references, originals), 2),
        cer_after=round(character_error_rate(references, outputs), 2),
        wer_before=round(word_error_rate(references, originals), 2),
        wer_after=round(word_error_rate(references, outputs), 2),
        worst_edits=sorted(_bad_edits(references, results), key=lambda e: (-e.errors_added, -e.confidence))[
            :_WORST_SHOWN
        ],
    )


def as_results(originals: Sequence[str], outputs: Iterable[str]) -> list[Result]:
    """Text that came with no edits, as one edit a line."""
    return [
        Result(original, (Edit(0, len(original), original, output, "apply", 1.0, "", ""),) * (output != original))
        for original, output in zip(originals, outputs, strict=True)
    ]


def errors_in(reference: str, text: str) -> int:
    return Levenshtein.distance(spoken_part(reference), spoken_part(text))


def _errors_added(edit: Edit, reference: str, original: str) -> int:
    edited = spliced(original, [Splice(edit.start, edit.end, edit.term)])
    return errors_in(reference, edited) - errors_in(reference, original)


def is_right(edit: Edit, reference: str, original: str) -> bool:
    """Whether it writes what the reference has, in the right place."""
    return spoken_part(edit.term) in spoken_part(reference) and _errors_added(edit, reference, original) <= 0


def above(result: Result, threshold: float) -> str:
    """Its text with only the edits that are that sure."""
    return Result(result.original, tuple(edit for edit in result.applied if edit.confidence >= threshold)).text


def _bad_edits(references: Sequence[str], results: Sequence[Result]) -> Iterator[BadEdit]:
    for number, (reference, result) in enumerate(zip(references, results, strict=True), 1):
        for edit in (edit for edit in result.applied if not is_right(edit, reference, result.original)):
            yield BadEdit(
                number, edit.heard, edit.term, edit.confidence, _errors_added(edit, reference, result.original)
            )

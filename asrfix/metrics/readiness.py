"""May we go live? The rates that answer it, call by call."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from rapidfuzz.distance import Levenshtein

from asrfix.dictionary.lexicon import Lexicon
from asrfix.metrics.intervals import Counts, Rate, rate_of
from asrfix.metrics.score import TermCounts, errors_in, is_right, term_counts
from asrfix.text.edits import Edit, Result, rival_groups
from asrfix.text.kana import spoken_part

RATES = {
    "terms_fixed": "Term errors fixed, drugs apart",
    "terms_right": "Terms written that are right",
    "drugs_fixed": "Drug errors fixed",
    "drugs_right": "Drugs written that are right",
    "edits_right": "Edits that are right",
    "suggestions_right": "Suggestions that are right",
    "flags_right": "Flags on a real error",
    "lines_worse": "Lines made worse",
    "right_lines_changed": "Right lines changed",
    "cer_before": "Characters wrong before",
    "cer_after": "Characters wrong after",
}
LEAST_PRECISION, MOST_LINES_WORSE = 95, 1  # in percent
_MISSES_SHOWN = 15

Answer = Literal["yes", "no", "unclear"]
Line = tuple[str, Result]  # the reference, and what became of the recogniser's text


@dataclass(frozen=True)
class Miss:
    term: str
    count: int
    is_drug: bool
    heard_as: list[str]


@dataclass(frozen=True)
class Readiness:
    by_call: dict[str, list[Counts]]  # for each rate
    misses: list[Miss]

    @property
    def rates(self) -> dict[str, Rate]:
        return {name: rate_of(self.by_call[name]) for name in RATES}

    @property
    def checks(self) -> dict[str, Answer]:
        rates = self.rates
        right, drugs, worse = rates["terms_right"], rates["drugs_right"], rates["lines_worse"]
        saved = rates["cer_before"].count - rates["cer_after"].count
        return {
            f"At least {LEAST_PRECISION}% of the terms written are right": _answer(
                (right.low or 0) >= LEAST_PRECISION, (right.high or 100) < LEAST_PRECISION
            ),
            "No wrong drug is written": _answer(drugs.count == drugs.total, True),
            f"At most {MOST_LINES_WORSE}% of lines get worse": _answer(
                (worse.high or 100) <= MOST_LINES_WORSE, (worse.low or 0) > MOST_LINES_WORSE
            ),
            "Fewer characters are wrong": _answer(saved > 0, saved < 0),
        }

    @property
    def go_live(self) -> Answer:
        answers = set(self.checks.values())
        return _answer(answers == {"yes"}, "no" in answers)


def _answer(is_met: bool, is_missed: bool) -> Answer:
    return "yes" if is_met else "no" if is_missed else "unclear"


def readiness(calls: Sequence[Sequence[Line]], lexicon: Lexicon) -> Readiness:
    """The lexicon says what is a term and what is a drug."""
    by_call: dict[str, list[Counts]] = {name: [] for name in RATES}
    missed, heard_as = Counter[str](), defaultdict[str, Counter[str]](Counter)
    for call in calls:
        counts, totals = Counter[str](), Counter[str]()
        for reference, result in call:
            terms = term_counts(reference, result.original, result.text, lexicon.term_matcher)
            for name, count, total in (*_term_rates(terms, lexicon), *_line_rates(reference, result)):
                counts[name] += count
                totals[name] += total
            missed += terms.still_missing
            for term in terms.still_missing:
                heard_as[term].update(_in_place_of(term, spoken_part(reference), spoken_part(result.text)))
        for name, own in by_call.items():
            own.append((counts[name], totals[name]))
    misses = [
        Miss(term, count, lexicon.drugs.is_listed(term), [heard for heard, _ in heard_as[term].most_common(3)])
        for term, count in missed.most_common(_MISSES_SHOWN)
    ]
    return Readiness(by_call, misses)


def _term_rates(terms: TermCounts, lexicon: Lexicon) -> Iterator[tuple[str, int, int]]:
    for term in {*terms.missing, *terms.still_missing, *terms.written}:
        kind = "drugs" if lexicon.drugs.is_listed(term) else "terms"
        yield f"{kind}_fixed", terms.missing[term] - terms.still_missing[term], terms.missing[term]
        yield f"{kind}_right", terms.right[term], terms.written[term]


def _line_rates(reference: str, result: Result) -> Iterator[tuple[str, int, int]]:
    before, after, chars = (
        errors_in(reference, result.original),
        errors_in(reference, result.text),
        len(spoken_part(reference)),
    )
    yield from (("cer_before", before, chars), ("cer_after", after, chars), ("lines_worse", after > before, 1))
    yield "right_lines_changed", not before and bool(result.applied), not before
    yield from (("edits_right", is_right(edit, reference, result.original), 1) for edit in result.applied)
    yield from (("flags_right", _is_on_an_error(flag, reference, result.original), 1) for flag in result.flags)
    for spot in rival_groups(result.suggested):  # a reviewer sees rivals together, and chooses one
        yield "suggestions_right", any(is_right(edit, reference, result.original) for edit in spot), 1


def _is_on_an_error(flag: Edit, reference: str, original: str) -> bool:
    start, end = (len(spoken_part(original[:at])) for at in (flag.start, flag.end))
    steps = Levenshtein.opcodes(spoken_part(original), spoken_part(reference))
    return not any(step.tag == "equal" and step.src_start <= start and end <= step.src_end for step in steps)


def _in_place_of(term: str, reference: str, text: str) -> Iterator[str]:
    blocks, at = Levenshtein.editops(reference, text).as_matching_blocks(), -1
    while (at := reference.find(term, at + 1)) >= 0:
        end = at + len(term)
        start = max((b.b + min(b.size, at - b.a) for b in blocks if b.a <= at), default=0)
        stop = min(b.b + max(0, end - b.a) for b in blocks if end <= b.a + b.size)
        if term not in (heard := text[start:stop]) and 0 < len(heard) <= 3 * len(term):
            yield heard

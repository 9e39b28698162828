"""Examples turned into labelled candidates, each seen as if its topic were new."""

import functools
import random
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.correct.candidates import Finder, Found, Sentence, standard_spelling
from asrfix.correct.evidence import Table, local_evidence
from asrfix.correct.examples import Example, right_text, rightness
from asrfix.correct.usage import Usage
from asrfix.dictionary.bundled import bundled_entries, bundled_terms
from asrfix.dictionary.lexicon import Lexicon, Matcher, Source
from asrfix.text.kana import fold
from asrfix.text.pieces import MAX_PIECE_CHARS
from asrfix.text.words import split_words

FOLDS = 3
# Real text holds terms that no list has, and those must survive. So some rare terms are hidden.
_HIDDEN_SHARE = 0.35
_RARE_USES = 2
_PLANTED_SHARE = 0.5
_PUNCTUATION = regex.compile(r"[、。?!]")


@dataclass(eq=False)
class Line:
    sentence: Sentence
    found: Found
    evidence: Table
    labels: list[bool | None]


@dataclass(eq=False)
class Lesson:
    lines: list[Line]
    finder: Finder
    fold: int
    kind: str  # heard, planted (right text with one mined error put in), or right text that is clinical or everyday
    is_own: bool  # from the user's pairs

    @property
    def weight(self) -> float:
        """A term said alone comes back as an everyday word more often than one in its context does."""
        return 0.4 if self.kind == "planted" else 1.0


def fold_of(example: Example) -> int:
    return zlib.crc32(example.topic.encode()) % FOLDS


def lessons_from(examples: Sequence[Example]) -> Iterator[list[Lesson]]:
    """The lessons of each example in turn."""
    for fold_number in range(FOLDS):
        finders = _finders([e for e in examples if fold_of(e) != fold_number], fold_number)
        for example in (e for e in examples if fold_of(e) == fold_number):
            draw = random.Random(example.reference[0])
            lessons = []
            for kind, pairs in _versions(example, draw):
                # With mined entries at hand, a mistake that was taken from them would be no test.
                finder = finders[-1] if kind == "planted" else draw.choice(finders)
                lines = [_line(text, reference, finder) for text, reference in _regrouped(pairs, draw)]
                groups = [lines] if draw.random() < 0.5 else [[line] for line in lines]
                lessons += [Lesson(group, finder, fold_number, kind, example.is_own) for group in groups]
            yield lessons


def _finders(others: Sequence[Example], seed: int) -> list[Finder]:
    """One with mined entries and one without, since users have both."""
    sentences, draw = right_text(others), random.Random(seed)
    corpus = Usage(sentences)
    texts = sorted({term.text for term in bundled_terms()})
    finders = []
    for entries in (bundled_entries(), ()):
        rare = (text for text, uses in zip(texts, corpus.counts(texts), strict=True) if uses <= _RARE_USES)
        hidden = {text for text in rare if draw.random() < _HIDDEN_SHARE}
        terms = [term for term in bundled_terms() if term.text not in hidden]
        source = Source("examples", "", terms, [entry for entry in entries if entry.term not in hidden])
        finders.append(Finder(Lexicon([source]), sentences))
    return finders


def _versions(example: Example, draw: random.Random) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    references = [fold(line) for line in example.reference]
    right = [_PUNCTUATION.sub("", line) for line in references] if draw.random() < 0.25 else references
    yield "everyday" if example.is_everyday else "clinical", list(zip(right, references, strict=True))
    if example.heard:
        pairs = list(zip(map(fold, example.heard), references, strict=True))
        yield "heard", pairs
        yield "heard", [(_with_one_error(*pair, draw), pair[1]) for pair in pairs]
    elif not example.is_everyday and draw.random() < _PLANTED_SHARE:
        yield "planted", [(_with_mined_error(line, draw), line) for line in right]


@functools.cache
def _mined_errors() -> tuple[dict[str, str], Matcher]:
    errors = {entry.term: entry.heard for entry in bundled_entries() if entry.heard != entry.term}
    return errors, Matcher(errors)


def _with_mined_error(reference: str, draw: random.Random) -> str:
    errors, matcher = _mined_errors()
    edges = {edge for word in split_words(reference) for edge in (word.start, word.end)}
    spans = [span for span in matcher.spans(reference) if edges.issuperset(span)]
    if not spans:
        return reference
    start, end = draw.choice(spans)
    return reference[:start] + errors[reference[start:end]] + reference[end:]


def _with_one_error(heard: str, reference: str, draw: random.Random) -> str:
    """What a better recogniser might have written: one of the same errors, with right text around it."""
    anchors = [(0, 0, 0)]
    for block in Levenshtein.editops(heard, reference).as_matching_blocks():
        if regex.search(r"[ぁ-ゖ、。]", heard[block.a : block.a + block.size]):
            anchors.append((block.a, block.b, block.size))
    anchors.append((len(heard), len(reference), 0))
    errors = [
        (b + size, next_b, heard[a + size : next_a])
        for (a, b, size), (next_a, next_b, _) in pairwise(anchors)
        if regex.search(r"[\p{Han}ァ-ヺ]", reference[b + size : next_b])
    ]
    if not errors:
        return reference
    start, end, wrong = draw.choice(errors)
    return reference[:start] + wrong + reference[end:]


def _regrouped(pairs: list[tuple[str, str]], draw: random.Random) -> Iterator[tuple[str, str]]:
    """Some lines hold one sentence and some hold several."""
    text = reference = ""
    for next_text, next_reference in pairs:
        if text and (len(text + next_text) > MAX_PIECE_CHARS or draw.random() < 0.65):
            yield text, reference
            text = reference = ""
        text, reference = text + next_text, reference + next_reference
    yield text, reference


def _line(text: str, reference: str, finder: Finder) -> Line:
    sentence = Sentence(text, finder.lexicon)
    found = finder.find(sentence)
    possible = [i for i, term in enumerate(found.term) if text != reference and finder.terms[term] in reference]
    verdicts = rightness([finder.candidate(sentence, found, i) for i in possible], text, reference)
    labels: list[bool | None] = [False] * len(found.term)
    standard = standard_spelling.__wrapped__(reference) if text != reference else ""
    for i, term in enumerate(found.term if standard else ()):
        if standard_spelling(finder.terms[term]) in standard:
            labels[i] = None  # another spelling of the right term is neither right nor wrong
    for i, verdict in zip(possible, verdicts, strict=True):
        labels[i] = verdict
    return Line(sentence, found, local_evidence(sentence, found, finder), labels)

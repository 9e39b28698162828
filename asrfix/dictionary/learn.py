"""What people corrected in transcripts, and the entries and protections that follow from it."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein

from asrfix.dictionary.dictfile import entry_from
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.lexicon import Lexicon, Matcher
from asrfix.dictionary.review import Reviewer
from asrfix.errors import AsrfixError
from asrfix.text.kana import fold, is_hiragana, is_katakana, spoken_part
from asrfix.text.readings import guess_reading, nearest_sounds
from asrfix.text.sounds import loosely, sounds
from asrfix.text.vocabulary import is_ordinary, standing, zipf
from asrfix.text.words import split_words

_MOST_DISTANCE = 0.25  # of phonemes. Past it, the person may have reworded what was said.
_LONGEST_CHARS = 20
_RIGHT_PER_WRONG = 4
_EVERYDAY_ZIPF = 3.5  # a commoner word is left to the context, and needs no protection

Pair = tuple[str, str]  # as it was heard, and as a person corrected it


class Corrections:
    def __init__(self, calls: Iterable[Sequence[Pair]], lexicon: Lexicon, suspects: Iterable[str] = ()) -> None:
        """`suspects` are further words that count where they were left alone."""
        self.counts, self.in_calls = Counter[Pair](), Counter[Pair]()
        folded = [[(fold(raw), fold(corrected)) for raw, corrected in call] for call in calls]
        for call in folded:
            self.counts.update(changes := [change for pair in call for change in _changes(*pair, lexicon)])
            self.in_calls.update(set(changes))
        matcher = Matcher({*(heard for heard, _ in self.counts), *suspects})
        self.left_alone = Counter(word for call in folded for pair in call for word in _left_alone(*pair, matcher))


@dataclass(frozen=True)
class Proposal:
    entry: Entry
    corrected: int  # times that the person made this change
    left: int  # times that the person left the heard word as it was


def is_reliable(corrected: int, otherwise: int) -> bool:
    """An entry is learnt from one correction. All its word's other places are held out, and it is tried on them."""
    return corrected - 1 >= _RIGHT_PER_WRONG * otherwise


def propose(pairs: Iterable[Pair], lexicon: Lexicon, least_count: int) -> list[Proposal]:
    """The most frequent first. Added to the dictionaries, they pass `dict check`."""
    found = Corrections([list(pairs)], lexicon, lexicon.entries)
    changed = Counter(heard for heard, _ in found.counts.elements())
    proposals = [
        Proposal(Entry(heard, term), count, found.left_alone[heard])
        for (heard, term), count in found.counts.most_common()
        if count >= least_count and is_reliable(count, found.left_alone[heard] + changed[heard] - count)
    ]
    proposals += [
        Proposal(Entry(word, word), 0, count)
        for word, count in found.left_alone.most_common()
        if count >= least_count
        and word not in changed
        and zipf(word) < _EVERYDAY_ZIPF
        and not lexicon.is_real_term(word)
    ]
    present = [entry for source in lexicon.sources for entry in source.entries if entry.by_hand]
    taken = {fold(entry.heard) for entry in present}
    # A word that one entry writes and another replaces would make a chain.
    written = {fold(entry.term) for entry in (*present, *(each.entry for each in proposals)) if not entry.protects}
    reviewer = Reviewer(present)
    return [
        each
        for each in proposals
        if each.entry.heard not in taken and each.entry.heard not in written and _can_stand(each.entry, lexicon, taken)
        if not reviewer.swaps_drugs(each.entry)
    ]


def _can_stand(entry: Entry, lexicon: Lexicon, taken: set[str]) -> bool:
    try:
        entry_from(entry.heard, entry.term)
    except AsrfixError:
        return False
    is_replaced = entry.term in taken and entry.term not in lexicon.protections
    return entry.protects or not (is_replaced or lexicon.is_real_term(entry.heard))


def _changes(raw: str, corrected: str, lexicon: Lexicon) -> Iterator[Pair]:
    steps = [step for step in Levenshtein.opcodes(raw, corrected, score_hint=64) if step.tag != "equal"]
    words = [(word.start, word.end) for word in split_words(corrected)]
    edges, raw_edges = {edge for span in words for edge in span}, _edges(raw)
    units = sorted([*words, *(span for span in lexicon.real_terms_in(corrected) if edges.issuperset(span))])
    # Each change grows to the words and listed terms that it touches. Changes that then meet are one.
    regions: list[list[int]] = []
    for step in steps:
        if spoken_part(raw[step.src_start : step.src_end] + corrected[step.dest_start : step.dest_end]):
            first, last = (bisect_left(units, (at, 0)) for at in (step.dest_start - _LONGEST_CHARS, step.dest_end))
            met = [(a, b) for a, b in units[first:last] if step.dest_start < b]
            start, end = (min([step.dest_start, *(a for a, _ in met)]), max([step.dest_end, *(b for _, b in met)]))
            region = [start, end, step.src_start - (step.dest_start - start), step.src_end + (end - step.dest_end)]
            if regions and start <= regions[-1][1]:
                region[0], region[2] = regions[-1][0], regions.pop()[2]
            regions.append(region)
    for start, end, raw_start, raw_end in regions:
        heard, term = raw[max(0, raw_start) : raw_end], corrected[start:end]
        is_whole = raw_edges.issuperset((raw_start, raw_end)) and _is_one_word(corrected, start, end, lexicon)
        if is_whole and _is_mishearing(heard, term, lexicon):
            yield heard, term


def _edges(text: str) -> set[int]:
    return {edge for word in split_words(text) for edge in (word.start, word.end)}


def _is_one_word(text: str, start: int, end: int, lexicon: Lexicon) -> bool:
    word = text[start:end]
    if any(0 < at < len(text) and is_katakana(text[at - 1 : at + 1]) for at in (start, end)):
        return False
    if lexicon.is_real_term(word) or is_katakana(word):
        return True
    parts = split_words(word)
    is_noun = all(part.pos in ("名詞", "接頭辞", "接尾辞") and part.sub_pos != "数詞" for part in parts)
    return is_noun and not any(part.kind == "人名" for part in parts) and (standing(word).is_word or len(word) > 2)


def _is_mishearing(heard: str, term: str, lexicon: Lexicon) -> bool:
    if not all(
        1 < len(side) <= _LONGEST_CHARS and spoken_part(side) == side.replace("・", "") for side in (heard, term)
    ):
        return False
    if heard == term or is_hiragana(term):
        return False
    readings = lexicon.terms[term].readings if term in lexicon.terms else []
    said = sounds(readings[0] if readings else guess_reading(term))
    if is_ordinary(heard):  # a real word that sounds otherwise, as 記憶 beside 既往, is as often right
        return loosely(nearest_sounds(heard, said)) == loosely(said)
    return Levenshtein.normalized_distance(nearest_sounds(heard, said), said) <= _MOST_DISTANCE


def _left_alone(raw: str, corrected: str, suspects: Matcher) -> Iterator[str]:
    edges = _edges(raw)
    kept = {
        at
        for step in Levenshtein.opcodes(raw, corrected, score_hint=64)
        if step.tag == "equal"
        for at in range(step.src_start, step.src_end)
    }
    for start, end in suspects.spans(raw):
        if end - start > 1 and {start, end} <= edges and kept.issuperset(range(start, end)):
            yield raw[start:end]

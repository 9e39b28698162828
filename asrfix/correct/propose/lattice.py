"""Every way to read a sentence: an arc for each word as it stands, and for each word that a span may have been."""

from collections.abc import Sequence
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from asrfix.correct.propose.channel import Costs
from asrfix.correct.propose.sound_index import Floats, Ints, Matches, SoundIndex, search
from asrfix.correct.propose.vocabulary import CALL_WORD_LOGPROB, Vocabulary, least_logprob
from asrfix.correct.sentence import Sentence
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.lexicon import Lexicon
from asrfix.models import ngram
from asrfix.text.kana import fold
from asrfix.text.vocabulary import zipf

Entries = dict[tuple[int, int, str], Entry]  # by start, end and folded term

UNLISTED = -1  # in place of a word, on an arc that keeps what the vocabulary lacks
_WORDS_PER_SPAN = 7
_LONGEST_KEPT_CHARS = 8
_UNHEARD_COST = 2.0  # of an entry whose two sides do not sound alike
_KNOWN_LOGPROB = -15.0
# For ranking the words of one span, in powers of ten.
_PER_COST, _PER_SHARED_CHARACTER, _PER_CALL_WORD, _UNSEEN_ZIPF = 2.5, 1.0, 4.0, 2.3


class Lattice(NamedTuple):
    """Columns, with a row for each arc. They are ordered by start, and those that keep the text come first."""

    start: Ints
    end: Ints
    word: Ints
    is_edit: NDArray[np.bool_]
    cost: Floats  # of hearing the word so
    is_entry: NDArray[np.bool_]  # of a dictionary, mined or written by hand
    general_zipf: Floats
    least_logprob: Floats  # whatever the n-gram model says


def entries_in(sentence: Sentence, lexicon: Lexicon) -> Entries:
    """One written by hand outranks those that were mined."""
    found: Entries = {}
    for start, end in lexicon.entry_matcher.spans(sentence.text):
        entries = lexicon.entries[sentence.text[start:end]]
        for entry in [entry for entry in entries if entry.by_hand] or entries:
            if entry.by_hand or (sentence.is_edge[start] and sentence.is_edge[end]):
                found.setdefault((start, end, fold(entry.term)), entry)
    return found


def lattice_of(
    sentence: Sentence, entries: Entries, vocabulary: Vocabulary, costs: Costs, more: Sequence[SoundIndex] = ()
) -> Lattice:
    by_sound = search([*vocabulary.indexes, *more], costs, sentence.readings, sentence.is_edge)
    both = zip(_kept(sentence, vocabulary), _edits(sentence, entries, vocabulary, by_sound), strict=True)
    columns = [np.concatenate(pair) for pair in both]
    order = np.argsort(columns[0], kind="stable")
    return Lattice(*(column[order] for column in columns))


def _kept(sentence: Sentence, vocabulary: Vocabulary) -> Lattice:
    text, id_of, terms = sentence.text, vocabulary.id_of, set(sentence.terms)
    spans = {(at, at + 1) for at in range(len(text))} | {(word.start, word.end) for word in sentence.words}
    for at in range(len(text)):
        ends = range(at + 2, min(len(text), at + _LONGEST_KEPT_CHARS) + 1)
        spans.update((at, until) for until in ends if text[at:until] in id_of)
    ordered = sorted(spans.union(terms, sentence.long_words))
    start, end = np.array(ordered, np.int32).reshape(-1, 2).T
    word = np.array([id_of.get(text[a:b], UNLISTED) for a, b in ordered], np.int32)
    general = np.array([zipf(text[a:b]) for a, b in ordered], np.float32)
    as_term = np.where(word == UNLISTED, -np.inf, vocabulary.term_logprob[word])
    as_term = np.maximum(as_term, [_KNOWN_LOGPROB if span in terms else -np.inf for span in ordered])
    no = np.zeros(len(word), np.bool_)
    return Lattice(start, end, word, no, no.astype(np.float32), no, general, least_logprob(as_term, general))


def _edits(sentence: Sentence, entries: Entries, vocabulary: Vocabulary, by_sound: Matches) -> Lattice:
    named = [(start, end, vocabulary.id_of[term]) for start, end, term in entries if term in vocabulary.id_of]
    by_entry = (*np.array(named, np.int32).reshape(-1, 3).T, np.full(len(named), _UNHEARD_COST, np.float32))
    matches = Matches._make(map(np.concatenate, zip(by_entry, by_sound, strict=True)))
    codes = ngram.encode(sentence.text)
    lead, _, shared = overlaps(codes, vocabulary.codes, vocabulary.first_code, *matches[:3])
    chars = vocabulary.first_code[matches.word + 1] - vocabulary.first_code[matches.word]
    prior = np.maximum(vocabulary.clinical_zipf[matches.word], vocabulary.general_zipf[matches.word] - 0.8)
    rank = np.maximum(prior, _UNSEEN_ZIPF) - _PER_COST * matches.cost + _PER_SHARED_CHARACTER * shared
    rank += _PER_CALL_WORD * (vocabulary.term_logprob[matches.word] == CALL_WORD_LOGPROB)
    is_same = (lead == chars) & (chars == matches.end - matches.start)
    rank[is_same | (codes[matches.start] == ngram.SILENT) | (codes[matches.end - 1] == ngram.SILENT)] = -np.inf
    rank[: len(named)] = np.inf
    # By span, and within one by rank.
    order = np.argsort(matches.start * (len(codes) + 1.0) + matches.end - np.clip(rank / 100, -0.4, 0.4), kind="stable")
    chosen, cost = _best_of_each_span(matches, rank, order)
    word = matches.word[chosen]
    general = vocabulary.general_zipf[word]
    return Lattice(
        *(matches.start[chosen], matches.end[chosen], word, np.ones(len(word), np.bool_), cost, chosen < len(named)),
        *(general, least_logprob(vocabulary.term_logprob[word], general)),
    )


@numba.njit(cache=True, nogil=True)
def overlaps(text: ngram.Codes, codes: ngram.Codes, first_code: Ints, start: Ints, end: Ints, word: Ints) -> Ints:
    """How many characters each span has in common with its word: at their start, at their end, and anywhere."""
    counts = np.zeros((3, len(word)), np.int32)
    for i in range(len(word)):
        a, b, c, d = start[i], end[i], first_code[word[i]], first_code[word[i] + 1]
        shorter, lead, trail = min(b - a, d - c), 0, 0
        while lead < shorter and text[a + lead] == codes[c + lead]:
            lead += 1
        while lead + trail < shorter and text[b - 1 - trail] == codes[d - 1 - trail]:
            trail += 1
        counts[0, i], counts[1, i] = lead, trail
        for at in range(c, d):
            for other in range(a, b):
                if text[other] == codes[at]:
                    counts[2, i] += 1
                    break
    return counts


@numba.njit(cache=True, nogil=True)
def _best_of_each_span(matches: Matches, rank: Floats, order: NDArray[np.int64]) -> tuple[NDArray[np.int64], Floats]:
    """The matches to keep, and for each the least cost of any match of its word there."""
    chosen, cost = np.empty(len(order), np.int64), np.empty(len(order), np.float32)
    first = count = 0
    for i in order:
        if count and (matches.start[i], matches.end[i]) != (
            matches.start[chosen[count - 1]],
            matches.end[chosen[count - 1]],
        ):
            first = count
        twin = first
        while twin < count and matches.word[chosen[twin]] != matches.word[i]:
            twin += 1
        if twin < count:
            cost[twin] = min(cost[twin], matches.cost[i])
        elif rank[i] == np.inf or (rank[i] > -np.inf and count - first < _WORDS_PER_SPAN):
            chosen[count], cost[count] = i, matches.cost[i]
            count += 1
    return chosen[:count], cost[:count]

"""What a sentence alone says for and against each raw candidate. Cheap enough to ask of hundreds."""

import math

import numpy as np
import regex
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein, Postfix, Prefix

from asrfix.correct.candidates import Finder, Found, Sentence, shared_ends
from asrfix.correct.everyday import ZIPF_PER_COST, everyday_words
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import standing, zipf

Table = NDArray[np.float32]

_SCRIPTS = regex.compile(r"(\p{Han}|々)|([ァ-ヺー])|([ぁ-ゖ])|([A-Za-z0-9])|(.)", regex.DOTALL)
_KANJI, _KATAKANA, _HIRAGANA, _LATIN, _OTHER = range(5)
# Parts of speech, ordered from content to grammar so that one split of a tree separates them.
_POS = ("固有名詞", "名詞", "形状詞", "数詞", "接尾辞", "接頭辞", "代名詞", "副詞", "動詞", "形容詞", "助動詞", "助詞")

_SPAN = (
    "heard_chars starts_word ends_word script_before script_after kanji katakana hiragana latin "
    "words lone_kanji unknown_words particles proper_nouns names least_zipf most_zipf surprise "
    "pos_first pos_last pos_before pos_after zipf_before zipf_after compound_before compound_after "
    "listed_before listed_after heard_zipf is_word is_proper_noun cut_word_chars long_word_share longest_word"
)
_PAIR = "term_chars term_kanji term_zipf same_start same_end char_distance shared_chars removed_zipf removed_in_terms"
_USAGE = (
    "usual_distance extra_phonemes same_first_sounds same_last_sounds everyday_rival lead_over_everyday "
    "cost phonemes cost_per_phoneme cost_behind_best term_uses heard_uses mined "
    "heard_alone heard_after heard_follow term_alone term_after term_follow "
    "gain_alone gain_after gain_follow gain gain_behind_best term_fit heard_fit heard_per_char "
    "sentence_terms sentence_lone_kanji"
)
NAMES = f"{_SPAN} {_PAIR} {_USAGE}".split()


def local_evidence(sentence: Sentence, found: Found, finder: Finder) -> Table:
    """One row for each candidate, with the columns that NAMES lists."""
    if not len(found.start):
        return np.empty((0, len(NAMES)), np.float32)
    width = len(sentence.text) + 1
    keys, span_of = np.unique(found.start * width + found.end, return_inverse=True)
    starts, ends = (keys // width).astype(np.int32), (keys % width).astype(np.int32)
    spans = list(zip(starts.tolist(), ends.tolist(), strict=True))
    heard = [sentence.text[start:end] for start, end in spans]
    terms = [finder.terms[i] for i in found.term]
    layout = _Layout(sentence)

    as_heard = finder.usage.in_place(sentence.text, starts, ends, heard)[span_of]
    as_term = finder.usage.in_place(sentence.text, found.start, found.end, terms)
    gains = as_term - as_heard
    gain = gains[:, 1] + gains[:, 2]
    said = [finder.term_sounds[i] for i in found.term]
    phonemes = np.array([len(spoken) for spoken in said])
    usual = [layout.usual_sounds(start, end) for start, end in spans]
    everyday = everyday_words().rivals(sentence.text, sentence.arcs, sentence.is_edge)
    rival = np.array(
        [
            max((z for z, word in everyday.get(spans[i], ()) if word != term), default=0)
            for i, term in zip(span_of, terms, strict=True)
        ]
    )
    return np.column_stack(
        [
            np.array([layout.describe(start, end) for start, end in spans])[span_of],
            np.array([_compare(heard[i], term, finder) for i, term in zip(span_of, terms, strict=True)]),
            np.array([_compare_sounds(usual[i], spoken) for i, spoken in zip(span_of, said, strict=True)]),
            rival,
            np.array([max(2, zipf(term)) for term in terms]) - ZIPF_PER_COST * found.cost - rival,
            found.cost,
            phonemes,
            found.cost / np.maximum(1, phonemes),
            _behind_best(-found.cost, span_of),
            finder.term_uses[found.term],
            finder.usage.counts(heard)[span_of],
            [entry is not None for entry in found.entries],
            as_heard,
            as_term,
            gains,
            gain,
            _behind_best(gain - 8 * found.cost, span_of),
            as_term[:, 1] - as_term[:, 0],
            as_heard[:, 1] - as_heard[:, 0],
            as_heard[:, 0] / (found.end - found.start),
            np.full(len(terms), specialist_share(sentence)),
            np.full(len(terms), sum(layout.is_lone_kanji) / max(8, len(sentence.words))),
        ]
    ).astype(np.float32)


def specialist_share(sentence: Sentence) -> float:
    """The share of the sentence that is listed terms rare in general text."""
    covered = {at for start, end in sentence.terms if zipf(sentence.text[start:end]) < 4.3 for at in range(start, end)}
    return len(covered) / max(15, len(sentence.text))


def _behind_best(scores: Table, group: NDArray[np.integer]) -> Table:
    best = np.full(group.max() + 1, -np.inf, np.float32)
    np.maximum.at(best, group, scores)
    return best[group] - scores


def _scripts(text: str) -> list[int]:
    return [(match.lastindex or 0) - 1 for match in _SCRIPTS.finditer(text)]


def _compare(heard: str, term: str, finder: Finder) -> tuple[float, ...]:
    same_start, same_end = shared_ends(heard, term)
    removed = heard[same_start : len(heard) - same_end]
    return (
        len(term),
        sum(character > "\u3400" for character in term) / len(term),
        zipf(term),
        same_start,
        same_end,
        Levenshtein.distance(heard, term),
        len(set(heard) & set(term)) / len(term),
        zipf(removed),
        # Kanji that terms are made of suggest a term that is not listed, rather than a mistake.
        min((finder.terms_with_character[character] for character in removed), default=0) / len(finder.terms),
    )


def _compare_sounds(usual: str, said: str) -> tuple[float, ...]:
    """The term's sound against the heard text as one would first read it."""
    ends = (min(3, Prefix.similarity(usual, said)), min(3, Postfix.similarity(usual, said)))
    return Levenshtein.normalized_distance(usual, said), len(said) - len(usual), *ends


class _Layout:
    """A sentence's characters and words, arranged for questions about spans."""

    def __init__(self, sentence: Sentence) -> None:
        self._sentence = sentence
        self._scripts = [*_scripts(sentence.text), _OTHER]  # the last also stands before the first
        words = sentence.words
        self._word_at = [0] * len(sentence.text)
        for i, word in enumerate(words):
            self._word_at[word.start :] = [i] * (len(sentence.text) - word.start)
        self._zipf = [*(zipf(word.text) for word in words), math.nan]
        labels = [word.sub_pos if word.sub_pos in _POS else word.pos for word in words]
        self._pos = [*(_POS.index(label) if label in _POS else len(_POS) for label in labels), len(_POS)]
        self.is_lone_kanji = [len(word.text) == 1 and self._scripts[word.start] == _KANJI for word in words]
        self._cheapest_arcs = {arc.start: arc for arc in sorted(sentence.arcs, key=lambda a: (-a.end, -a.cost))}
        self._term_starts = {start for start, _ in sentence.terms}
        self._term_ends = {end for _, end in sentence.terms}

    def describe(self, start: int, end: int) -> tuple[float, ...]:
        sentence, scripts = self._sentence, self._scripts
        first, last = self._word_at[start], self._word_at[end - 1]
        words, zipfs = sentence.words[first : last + 1], self._zipf[first : last + 1]
        heard = sentence.text[start:end]
        known = standing(heard)
        met = [(a, b) for a, b in sentence.long_words if a < end and start < b]
        return (
            end - start,
            sentence.is_boundary[start],
            sentence.is_boundary[end],
            scripts[start - 1],
            scripts[end],
            *(scripts[start:end].count(script) for script in (_KANJI, _KATAKANA, _HIRAGANA, _LATIN)),
            len(words),
            sum(self.is_lone_kanji[first : last + 1]),
            sum(not word.known for word in words),
            sum(word.pos in ("助詞", "助動詞") for word in words),
            sum(word.sub_pos == "固有名詞" for word in words),
            sum(word.kind == "人名" for word in words),
            min(zipfs),
            max(zipfs),
            sum(9 - value for value in zipfs) / (words[-1].end - words[0].start),
            self._pos[first],
            self._pos[last],
            self._pos[first - 1],
            self._pos[last + 1],
            self._zipf[first - 1],
            self._zipf[last + 1],
            self._compound_length(start - 1, -1),
            self._compound_length(end, 1),
            start in self._term_ends,
            end in self._term_starts,
            zipf(heard),
            known.is_word,
            known.is_proper_noun,
            max((b - a for a, b in met if a < start or end < b), default=0),
            sum(min(b, end) - max(a, start) for a, b in met) / (end - start),
            max((b - a for a, b in met), default=0),
        )

    def usual_sounds(self, start: int, end: int) -> str:
        spoken = ""
        while start < end:
            word = self._sentence.words[self._word_at[start]]
            if word.start == start and word.end <= end and word.reading:
                spoken, start = spoken + sounds(word.reading), word.end
            else:
                arc = self._cheapest_arcs.get(start)
                spoken, start = (spoken + arc.sounds, arc.end) if arc else (spoken, start + 1)
        return spoken

    def _compound_length(self, at: int, step: int) -> int:
        """How far kanji and katakana run on from a place, up to 6."""
        length = 0
        while length < 6 and self._scripts[at + length * step] <= _KATAKANA:
            length += 1
        return length

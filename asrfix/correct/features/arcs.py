"""What speaks for and against each arc, apart from the words around it."""

import numpy as np
from numpy.typing import NDArray

from asrfix.correct.propose.knowledge import Knowledge
from asrfix.correct.propose.lattice import UNLISTED, Lattice, overlaps
from asrfix.correct.propose.spelling import substitutions_seen
from asrfix.correct.sentence import Sentence
from asrfix.models import ngram, phrasing

_SCRIPTS = {"kanji": (0x3400, 0x9FFF), "katakana": (0x30A1, 0x30FC), "hiragana": (0x3041, 0x3096), "latin": (1, 0x7F)}


def arc_features(lattice: Lattice, sentence: Sentence, knowledge: Knowledge) -> dict[str, NDArray]:
    vocabulary, text = knowledge.vocabulary, ngram.encode(sentence.text)
    start, end, is_listed = lattice.start, lattice.end, lattice.word != UNLISTED
    word = np.where(is_listed, lattice.word, 0)
    lead, trail, shared = overlaps(text, vocabulary.codes, vocabulary.first_code, start, end, word) * lattice.is_edit
    # The part of the span that an edit changes, or all of one that is kept.
    first, last = start + lead, end - trail
    first_code, phonemes = vocabulary.first_code[word], vocabulary.phonemes[word] * is_listed
    chars = np.where(lattice.is_edit, vocabulary.first_code[word + 1] - first_code, end - start)

    def total(of_character: NDArray) -> NDArray:
        sums = np.concatenate([[0], np.cumsum(of_character)])
        return sums[last] - sums[first]

    def mean(of_character: NDArray) -> NDArray:
        return total(of_character) / np.maximum(1, last - first)

    def of_span(starts: NDArray, ends: NDArray, values: NDArray | float = 1.0) -> NDArray:
        table = np.zeros((len(text) + 1, len(text) + 1), np.float32)
        table[starts, ends] = values
        return table[start, end]

    def is_among(spans: list[tuple[int, int]]) -> NDArray:
        return of_span(*np.array(spans, np.int32).reshape(-1, 2).T)

    def cuts(spans: list[tuple[int, int]]) -> NDArray:
        inside = np.zeros(len(text) + 1)
        for a, b in spans:
            inside[a + 1 : b] = 1
        return inside

    def of_words(values: list) -> NDArray:
        """For each character, the value of the tokeniser's word that holds it."""
        spread = np.zeros(len(text))
        for each, value in zip(sentence.words, values, strict=True):
            spread[each.start : each.end] = value
        return spread

    kept, in_term, in_long_word = ~lattice.is_edit, cuts(sentence.terms), cuts(sentence.long_words)
    clinical_zipf = vocabulary.clinical_zipf[word] * is_listed
    is_kanji, initial = (
        text >= _SCRIPTS["kanji"][0],
        vocabulary.codes[first_code + np.minimum(lead, chars - 1) * lattice.is_edit],
    )
    added = np.array([first_code + lead, first_code + chars - trail]) * lattice.is_edit
    substituted = substitutions_seen(knowledge.substitutions, text, np.array([first, last]), vocabulary.codes, added)
    return {
        "is_edit": lattice.is_edit,
        "cost": lattice.cost,
        "cost_per_phoneme": lattice.cost / np.maximum(1, phonemes),
        "is_entry": lattice.is_entry,
        "phonemes": np.log1p(phonemes),
        "word_chars": np.log(chars),
        "word_is_term": np.isfinite(vocabulary.term_logprob[word]) & is_listed,
        "word_clinical_zipf": clinical_zipf,
        "word_zipf": lattice.general_zipf,
        **{f"writes_{name}": lattice.is_edit & (a <= initial) & (initial <= b) for name, (a, b) in _SCRIPTS.items()},
        "least_substituted": substituted[0],
        "mean_substituted": substituted[1],
        "shared_chars": shared,
        "same_start": np.minimum(lead, 3),
        "same_end": np.minimum(trail, 3),
        "added_chars": chars - lead - trail,
        "removed_chars": last - first,
        **{f"removed_{name}": total((a <= text) & (text <= b)) for name, (a, b) in _SCRIPTS.items()},
        "removed_pauses": total(text == ngram.SILENT),
        "removed_particles": total(of_words([each.pos in ("助詞", "助動詞") for each in sentence.words])),
        "removed_proper_nouns": mean(of_words([each.sub_pos == "固有名詞" for each in sentence.words])),
        "removed_lone_kanji": mean(of_words([len(each.text) == 1 for each in sentence.words]) * is_kanji),
        "removed_unknown": mean(of_words([not each.known for each in sentence.words])),
        "removed_in_terms": mean(knowledge.in_terms[text] * is_kanji),
        "removed_in_mistakes": mean(knowledge.in_mistakes[text] * is_kanji),
        "removed_in_general": mean(knowledge.in_general[text] * is_kanji),
        "removed_never_mistaken": total((knowledge.in_mistakes[text] == 0) & is_kanji),
        "removed_of_term": mean(np.maximum(in_term[:-1], in_term[1:])),
        "removed_logprob": mean(phrasing.logprobs(knowledge.ngram, sentence.text)),
        "heard_zipf": of_span(start[kept], end[kept], lattice.general_zipf[kept]),
        "heard_clinical_zipf": of_span(start[kept], end[kept], clinical_zipf[kept]),
        "heard_is_term": is_among(sentence.terms),
        "heard_is_long_word": is_among(sentence.long_words),
        "starts_word": sentence.is_boundary[start],
        "ends_word": sentence.is_boundary[end],
        "cuts_long_word": in_long_word[start] + in_long_word[end],
        "cuts_term": in_term[start] + in_term[end],
    }

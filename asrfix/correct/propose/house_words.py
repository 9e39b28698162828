"""The vocabulary, with what a site's records show of its words."""

from dataclasses import replace

import numpy as np

from asrfix.correct.propose.sound_index import WIDE
from asrfix.correct.propose.vocabulary import CHARS_PER_WORD, Vocabulary, wide_index, with_own_terms
from asrfix.dictionary.lexicon import Lexicon
from asrfix.dictionary.profile import Profile

_SHARE = 0.5  # of what is said there, that the records stand for
_MOST_TERM_LOGPROB = -9.0  # below that of a call's own words
_LEAST_WORDS = 20_000  # in fewer records, three uses do not make a word common
# The commonest words are worth looking for where one more sound was misheard. That is slow, so they are few.
_FAR, _MOST_FAR_WORDS = WIDE._replace(base=1.0), 400


def with_house_words(vocabulary: Vocabulary, profile: Profile, lexicon: Lexicon) -> Vocabulary:
    id_of = vocabulary.id_of
    new = {text: [word.reading] for text, word in profile.words.items() if word.role == "term" and text not in id_of}
    vocabulary = with_own_terms(vocabulary, new)
    words = {text: word for text, word in profile.words.items() if text in vocabulary.id_of}
    ids, uses = (
        np.array([(vocabulary.id_of[text], word.uses) for text, word in words.items()], np.int64).reshape(-1, 2).T
    )
    rates = _SHARE * uses / max(_LEAST_WORDS, profile.chars / CHARS_PER_WORD)
    zipf, logprob = vocabulary.clinical_zipf.copy(), vocabulary.term_logprob.copy()
    zipf[ids] = np.log10(10.0 ** zipf[ids] + 1e9 * rates)
    as_terms = np.maximum(logprob[ids], np.minimum(np.log(rates), _MOST_TERM_LOGPROB))
    logprob[ids] = np.where(np.isfinite(logprob[ids]), as_terms, -np.inf)
    readings = {
        text: lexicon.terms[text].readings if text in lexicon.terms else [words[text].reading]
        for text in sorted(words, key=lambda text: -words[text].uses)[:_MOST_FAR_WORDS]
    }
    indexes = [*vocabulary.indexes, wide_index(vocabulary, readings, _FAR)]
    return replace(vocabulary, clinical_zipf=zipf, term_logprob=logprob, indexes=indexes)

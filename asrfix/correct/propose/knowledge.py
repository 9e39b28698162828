"""What the decoder knows of Japanese, compiled once from the shipped terms and sentences."""

import dataclasses
import functools
import importlib.metadata
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from asrfix.correct.propose import sound_index, spelling, vocabulary
from asrfix.correct.propose.house_words import with_house_words
from asrfix.correct.propose.sound_index import Floats, SoundIndex
from asrfix.correct.propose.vocabulary import Vocabulary, vocabulary_of, wide_index, with_own_terms
from asrfix.dictionary import bundled
from asrfix.dictionary.corpus import Passage, corpus_files, heard_lines, shipped_passages
from asrfix.dictionary.lexicon import Lexicon, Listed, load_lexicon
from asrfix.models import ngram, phrasing, topics
from asrfix.models.compiled import Arrays, compiled_arrays, packed, unpacked
from asrfix.text.kana import fold
from asrfix.text.vocabulary import commonest_words, zipf

log = logging.getLogger(__name__)

_PACKAGES = ("asrfix", "sudachidict-core", "unidic-lite", "wordfreq")
_COLUMNS = ("clinical_zipf", "general_zipf", "phonemes", "term_logprob", "codes", "first_code", "vectors")


@dataclass(frozen=True)
class Knowledge:
    vocabulary: Vocabulary
    ngram: phrasing.Mixture
    # By a character's code, the log of how often it is
    in_terms: Floats
    in_mistakes: Floats  # of the recogniser
    in_general: Floats
    substitutions: NDArray[np.uint8]
    drug_index: Callable[[], SoundIndex] | None = None  # made when drugs first come up

    def with_lexicon(self, lexicon: Lexicon) -> "Knowledge":
        own = {text: listed.readings for text, listed in lexicon.terms.items() if lexicon.is_users(listed)}
        words, model = with_own_terms(self.vocabulary, own), self.ngram
        if profile := lexicon.profile:
            words, model = with_house_words(words, profile, lexicon), phrasing.mixture(model.shipped, profile.phrases)

        @functools.cache
        def drug_index() -> SoundIndex:
            drugs = (text for text in lexicon.terms if lexicon.drugs.is_listed(text) and text in words.id_of)
            return wide_index(words, {text: lexicon.terms[text].readings for text in drugs})

        return dataclasses.replace(self, vocabulary=words, ngram=model, drug_index=drug_index)

    def with_call_words(self, words: Mapping[str, Listed]) -> "Knowledge":
        own = {text: listed.readings for text, listed in words.items()}
        return dataclasses.replace(self, vocabulary=with_own_terms(self.vocabulary, own, of_call=True))


def compile_knowledge(
    passages: Sequence[Passage], lexicon: Lexicon, rare_terms: Sequence[str], heard: Iterable[tuple[str, str]]
) -> Arrays:
    """`heard` holds what a recogniser wrote for some lines, each with the line."""
    words, terms = vocabulary_of(passages, lexicon), [*lexicon.terms, *map(fold, rare_terms)]
    model = ngram.estimate([*("".join(passage.lines) for passage in passages), *terms])
    mistakes = [*((text, entry.term) for text, entries in lexicon.entries.items() for entry in entries), *heard]
    return {
        "words": packed(words.words),
        **{name: getattr(words, name) for name in _COLUMNS},
        **{f"index_{name}": array for name, array in words.indexes[0]._asdict().items()},
        **{f"ngram_{name}": array for name, array in model._asdict().items()},
        "in_terms": _log_counts((term, 1) for term in terms),
        "in_mistakes": _log_counts(("".join(set(wrong) - set(right)), 1) for wrong, right in mistakes),
        "substitutions": spelling.substitution_counts(mistakes),
        "in_general": _log_counts((word, 10 ** (zipf(word) - 2)) for word in commonest_words(100_000)),
    }


def _log_counts(weighted_texts: Iterable[tuple[str, float]]) -> Floats:
    counts: Counter[str] = Counter()
    for text, weight in weighted_texts:
        for character in text:
            counts[character] += weight  # type: ignore[assignment]
    return np.log1p(np.bincount(ngram.encode("".join(counts)), list(counts.values()), 1 << 16)).astype(np.float32)


def knowledge_from(arrays: Arrays) -> Knowledge:
    words = unpacked(arrays["words"])
    index = SoundIndex(*(arrays[f"index_{name}"] for name in SoundIndex._fields))
    model = ngram.NgramModel(*(arrays[f"ngram_{name}"] for name in ngram.NgramModel._fields))
    return Knowledge(
        Vocabulary(words, dict(zip(words, count())), indexes=[index], **{name: arrays[name] for name in _COLUMNS}),
        phrasing.mixture(model, phrasing.Phrases()),
        *(arrays["in_terms"], arrays["in_mistakes"], arrays["in_general"], arrays["substitutions"]),
    )


def _sources() -> list[bytes]:
    """All that the compiled form depends on, the code that compiles it too."""
    code = [
        Path(name or "")
        for name in (
            __file__,
            vocabulary.__file__,
            sound_index.__file__,
            spelling.__file__,
            ngram.__file__,
            topics.__file__,
        )
    ]
    files = [*corpus_files(), *sorted(bundled.FOLDER.glob("*/*.t??")), *code]
    return [
        *(importlib.metadata.version(name).encode() for name in _PACKAGES),
        *(path.name.encode() + path.read_bytes() for path in files),
    ]


@functools.cache
def shipped_knowledge() -> Knowledge:
    def build() -> Arrays:
        log.info("Compiling the vocabulary and the n-gram model, once.")
        heard = [(text, line) for lines in heard_lines().values() for line, text in lines.items()]
        return compile_knowledge(shipped_passages(), load_lexicon(), bundled.bundled_rare_terms(), heard)

    return knowledge_from(compiled_arrays("knowledge", _sources(), build))

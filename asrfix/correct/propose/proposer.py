"""From a piece of text to its candidates: build the lattice, decode it, and keep the edits that have a chance."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import regex
from numpy.typing import NDArray

from asrfix.correct.candidate import Candidate
from asrfix.correct.features.arcs import arc_features
from asrfix.correct.features.listed_names import likely_names
from asrfix.correct.features.posteriors import posterior_features
from asrfix.correct.propose.channel import Costs, learnt_costs
from asrfix.correct.propose.decoder import Decoding, Weights, decode
from asrfix.correct.propose.knowledge import Knowledge
from asrfix.correct.propose.lattice import UNLISTED, Entries, Lattice, entries_in, lattice_of
from asrfix.correct.propose.pooling import pooled
from asrfix.correct.propose.proposal import Proposal
from asrfix.correct.propose.sound_index import Floats
from asrfix.correct.sentence import Sentence
from asrfix.dictionary.call_words import terms_of
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import KANJI, KATAKANA

_LEAST_ARC_POSTERIOR, _LIKELY_POSTERIOR = 0.0005, 0.15
_UNLISTED_LIFT, _LEAST_CHARACTER_LIFT = -0.5, 0.5
_CONTENT_WORD = regex.compile(f"[{KANJI}{KATAKANA}]")


@dataclass(frozen=True)
class Proposer:
    lexicon: Lexicon
    knowledge: Knowledge
    weights: Weights
    costs: Costs = field(default_factory=learnt_costs)

    def with_vocabulary(self, words: Sequence[str]) -> "Proposer":
        if not words:
            return self
        lexicon = self.lexicon.with_vocabulary(terms_of(words))
        return replace(self, lexicon=lexicon, knowledge=self.knowledge.with_call_words(lexicon.vocabulary))

    def propose(self, text: str) -> Proposal:
        sentence = Sentence(text, self.lexicon)
        entries = entries_in(sentence, self.lexicon)
        drug_index = self.knowledge.drug_index if sentence.may_name_drugs else None
        more = [drug_index()] if drug_index else []
        lattice = lattice_of(sentence, entries, self.knowledge.vocabulary, self.costs, more)
        features = arc_features(lattice, sentence, self.knowledge)
        scores = self.weights.scores(features)
        decoding = decode(lattice, scores, self.weights.ngram, text, self.knowledge)
        features |= {
            "arc_score": scores,
            "word_lift": self.knowledge.vocabulary.clinical_lift[lattice.word],
            "word_least_logprob": np.maximum(-25, lattice.least_logprob),
        }
        return Proposal(
            sentence,
            *self._candidates(sentence, entries, lattice, features, decoding),
            *self._subject(text, lattice, decoding),
        )

    def _candidates(
        self, sentence: Sentence, entries: Entries, lattice: Lattice, features: dict[str, NDArray], decoding: Decoding
    ) -> tuple[list[Candidate], list[Candidate]]:
        """All that have a chance, and the likely edits of the best path."""
        text, is_rival = sentence.text, _homophones_of_likely_edits(lattice, decoding)
        names = likely_names(lattice, sentence, self.knowledge.vocabulary)
        wanted = is_rival | lattice.is_entry | (lattice.is_edit & (decoding.posterior >= _LEAST_ARC_POSTERIOR))
        wanted[list(names)] = True
        edits: dict[int, Candidate] = {}
        for arc in np.flatnonzero(wanted).tolist():
            start, end = int(lattice.start[arc]), int(lattice.end[arc])
            word = self.knowledge.vocabulary.words[lattice.word[arc]]
            found = (entries.get((start, end, word)), self.lexicon.offers(word))
            edits[arc] = Candidate(start, end, text[start:end], word, *found, confidence=float(decoding.posterior[arc]))
        on_path = {arc: edits[arc] for arc in decoding.best_path.tolist() if arc in edits}
        table = np.array(list(features.values()), np.float32).T

        def described(arc: int, posterior: float) -> Candidate:
            own = dict(zip(features, table[arc].tolist(), strict=True), name_nats=names.get(arc, 0.0))
            own |= posterior_features(edits[arc], posterior, edits.values(), on_path.values())
            return replace(edits[arc], features=own, confidence=posterior)

        pools = pooled(edits, set(np.flatnonzero(is_rival).tolist()), self.lexicon)
        pools = {arc: edits[arc].confidence for arc in names} | pools
        path = (described(arc, edit.confidence) for arc, edit in on_path.items())
        return (
            [described(arc, total) for arc, total in pools.items()],
            [
                replace(edit, confidence=sure)
                for edit in path
                if (sure := edit.features["support"]) >= _LIKELY_POSTERIOR
            ],
        )

    def _subject(self, text: str, lattice: Lattice, decoding: Decoding) -> tuple[Floats, Floats]:
        vocabulary = self.knowledge.vocabulary
        lifts, topics = np.zeros(len(text), np.float32), np.zeros((len(text), vocabulary.vectors.shape[1]), np.float32)
        columns = (lattice.start, lattice.end, lattice.word, lattice.is_edit)
        for start, end, at, is_edit in zip(*(column[decoding.best_path].tolist() for column in columns), strict=True):
            word = vocabulary.words[at] if is_edit else text[start:end]
            if _CONTENT_WORD.match(word):
                topics[start:end] = vocabulary.topic_of(word) * min(2, len(word) / 2) / (end - start)
                lift = _UNLISTED_LIFT if at == UNLISTED else vocabulary.clinical_lift[at]
                if not is_edit and (len(word) > 1 or lift > _LEAST_CHARACTER_LIFT):
                    lifts[start:end] = lift
        return lifts, topics


def _homophones_of_likely_edits(lattice: Lattice, decoding: Decoding) -> NDArray[np.bool_]:
    """However rare, a word of the same sound may be the one that the subject calls for: 肝動脈 beside 冠動脈瘤."""
    found = np.zeros(len(lattice.start), np.bool_)
    for arc in np.flatnonzero(lattice.is_edit & (decoding.posterior > _LIKELY_POSTERIOR)):
        start, end = lattice.start[arc], lattice.end[arc]
        is_within = (lattice.start == start) & (min(start + 3, end) <= lattice.end) & (lattice.end <= end)
        found |= is_within & lattice.is_edit & (lattice.cost == lattice.cost[arc])
    return found

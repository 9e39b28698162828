"""Drugs and a call's own words, judged by their sound and their place.

The decoder was taught to trust katakana that it does not know, so it hardly proposes フロセミド for グロセミド. Whether
that may be written is for the guards to say. It must reach them first.
"""

import numpy as np
import regex

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.propose.channel import NATS_PER_UNIT
from asrfix.correct.propose.lattice import Lattice
from asrfix.correct.propose.vocabulary import Vocabulary
from asrfix.correct.sentence import Sentence
from asrfix.correct.slots import is_drug_slot, is_form, is_name_slot, may_be_drug_slot
from asrfix.text.kana import KATAKANA
from asrfix.text.vocabulary import standing

_KATAKANA_RUN = regex.compile(f"[ァ-ヺ][{KATAKANA}]*")
_NATS_PER_PHONEME, _LEAST_NATS, _RIVAL_WITHIN_NATS = 1.1, 0.5, 1.5
_MOST_PHONEMES = 14
_BASE_LOGIT = -8.5
_LOGITS = {
    "in_vocabulary": 3.5,
    "is_mined": 3.0,
    "is_in_the_sentences": 1.5,
    "is_slot": 3.0,
    "may_be_slot": 1.5,
    "drugs_are_the_subject": 2.5,
    "is_unknown_katakana": 3.0,
    "is_made_of_words": -3.0,
    "is_a_word": -2.0,
}
_CUT_RUN_NATS = 3.0
_NAMED_LOGIT = 4.0
_FLUENT_LOGPROB = -12.0


def likely_names(lattice: Lattice, sentence: Sentence, vocabulary: Vocabulary) -> dict[int, float]:
    """The arcs that sound most like a listed name, each with the nats that its sound gives over chance."""
    lexicon, text = sentence.lexicon, sentence.text
    nats = _NATS_PER_PHONEME * np.minimum(vocabulary.phonemes[lattice.word], _MOST_PHONEMES)
    nats -= NATS_PER_UNIT * lattice.cost
    inside = {at for run in _KATAKANA_RUN.finditer(text) for at in range(run.start() + 1, run.end())}
    found = []
    for arc in np.flatnonzero(lattice.is_edit & (nats >= _LEAST_NATS)).tolist():
        word, start, end = vocabulary.words[lattice.word[arc]], int(lattice.start[arc]), int(lattice.end[arc])
        if word in lexicon.vocabulary or lexicon.drugs.is_listed(word):
            cuts = (start in inside) + (end in inside and not is_form(_KATAKANA_RUN.match(text, end)[0]))
            is_right = any(a <= start and end <= b for a, b in sentence.terms)
            found += [] if is_right else [(float(nats[arc]) - _CUT_RUN_NATS * cuts, end - start, start, word, arc)]
    chosen: list[tuple[float, int, int, str, int]] = []
    for own, chars, start, word, arc in sorted(found, reverse=True):
        rivals = [other for other in chosen if other[2] < start + chars and start < other[2] + other[1]]
        if own >= _LEAST_NATS and all(word != other[3] and other[0] - own < _RIVAL_WITHIN_NATS for other in rivals):
            chosen.append((own, chars, start, word, arc))
    return {arc: own for own, *_, arc in chosen}


def name_logit(candidate: Candidate, context: Context) -> float:
    """The weights are set by hand, not fitted. -inf for a candidate that is none of the likely names."""
    sentence, lexicon, span = context.proposal.sentence, context.lexicon, (candidate.start, candidate.end)
    if not (nats := candidate.features["name_nats"]):
        return -np.inf
    is_drug = bool(lexicon.drugs.names_in(candidate.term))
    if not is_drug and is_name_slot(sentence.text, *span):
        return _NAMED_LOGIT - NATS_PER_UNIT * candidate.features["cost"] / 2
    is_subject, is_a_word = is_drug and context.is_about_drugs, bool(standing(candidate.heard).normal_forms)
    is_katakana_run = any(run.span() == span for run in _KATAKANA_RUN.finditer(sentence.text))
    features = {
        "in_vocabulary": candidate.term in lexicon.vocabulary,
        "is_in_the_sentences": candidate.features["word_clinical_zipf"] > 0,
        "is_mined": candidate.entry is not None,
        "is_slot": is_drug and is_drug_slot(sentence.text, *span),
        "may_be_slot": is_subject and may_be_drug_slot(sentence.text, candidate.end),
        "drugs_are_the_subject": is_subject,
        "is_unknown_katakana": is_katakana_run and not is_a_word,
        "is_made_of_words": sentence.is_made_of_words(*span),
        "is_a_word": is_a_word,
    }
    # を飲ん has the very sound of オノン, and is said a thousand times as often.
    fluency = max(0.0, candidate.features["heard_logprob_per_char"] * len(candidate.heard) - _FLUENT_LOGPROB)
    return _BASE_LOGIT + nats - fluency + sum(_LOGITS[name] * value for name, value in features.items())

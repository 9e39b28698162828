"""The differences between a rewrite and its original, as candidates with a confidence of their own."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from scipy.special import expit

from asrfix.correct.candidate import Candidate, surest, written
from asrfix.correct.context import Context
from asrfix.correct.features.text import text_features
from asrfix.correct.guards import objection
from asrfix.correct.guards.case import Case
from asrfix.correct.llm.alignment import Change, changes_in
from asrfix.correct.options import Thresholds
from asrfix.correct.propose.proposer import Proposer
from asrfix.correct.propose.sound_index import Reach
from asrfix.models.trees import Features, Trees
from asrfix.text.kana import is_hiragana
from asrfix.text.readings import guess_reading
from asrfix.text.sounds import sounds
from asrfix.text.vocabulary import is_respelling, zipf

TREES_FILE = Path(__file__).parents[1] / "data/rewrites.npz"
_NEAR, _MOST_PHONEMES = Reach(base=0.6, per_phoneme=0.33), 12  # a long word earns no more leeway
_DRAFT_CONFIDENCE = 0.9
_UNLISTED_LIFT = 0.0


@functools.cache
def shipped_trees() -> Trees:
    return Trees.load(TREES_FILE)


def described(
    rewrite: str, field: Sequence[Candidate], context: Context, proposer: Proposer
) -> tuple[list[Candidate], Context]:
    """The rewrite's candidates with their features, and the context as it reads with them. `field` is the decoder's."""
    changes = changes_in(rewrite, context.proposal.sentence, proposer.costs)
    found = [_candidate(_spelt_as_listed(change, field, context), context, proposer) for change in changes]
    near = [each for each in found if each.features["is_near"]]
    path = [*near, *(edit for edit in context.proposal.best_path if not any(map(edit.overlaps, near)))]
    proposal = replace(context.proposal, candidates=found, best_path=sorted(path, key=lambda edit: edit.start))
    revised = replace(context, proposal=proposal)
    return [
        replace(c, features={**text_features(c, revised, proposer.knowledge), **_beside_the_decoder(c, field, context)})
        for c in found
    ], revised


def with_rewrites(field: list[Candidate], context: Context, proposer: Proposer) -> list[Candidate]:
    """The decoder's candidates and the LLM's, all scored and guarded."""
    if context.rewrite is None:
        return field
    found, revised = described(context.rewrite, field, context, proposer)
    confidences = expit(shipped_trees().logits([candidate.features for candidate in found])).tolist()
    for candidate, confidence in zip(found, confidences, strict=True):
        twins = [other for other in field if written(context.text, [other]) == written(context.text, [candidate])]
        candidate = replace(candidate, confidence=max(confidence, surest(twins)))
        candidate = replace(candidate, objection=objection(Case(candidate, revised, field)))
        if candidate.objection and any(
            not twin.objection and twin.confidence >= Thresholds.homophone for twin in twins
        ):
            continue
        others = [other for other in field if other.by_hand or other not in twins]
        field = [*(_giving_way(other, candidate) for other in others), candidate]
    return field


def _giving_way(other: Candidate, rewrite: Candidate) -> Candidate:
    """A rewrite's confidence already counts what the decoder would put there, so only a sure repair outlasts it."""
    if other.by_hand or other.is_rewrite or not other.overlaps(rewrite) or rewrite.objection or not rewrite.is_offered:
        return other
    is_contradicted = other.confidence < Thresholds.sure and not other.agrees_with(rewrite)
    if rewrite.confidence >= Thresholds.apply or (is_contradicted and rewrite.confidence >= Thresholds.suggest):
        return replace(other, confidence=other.confidence * (1 - rewrite.confidence))
    return other


def _spelt_as_listed(change: Change, field: Sequence[Candidate], context: Context) -> Change:
    """A term is written alike whoever finds it, as 痙攣 even if the LLM prefers けいれん."""
    here = (c.term for c in field if (c.start, c.end) == change[:2] and c.term in context.lexicon.terms)
    in_kanji = (term for term in here if is_hiragana(change.word) and is_respelling(term, change.word))
    return change._replace(word=next(in_kanji, change.word))


def _candidate(change: Change, context: Context, proposer: Proposer) -> Candidate:
    start, end, word, cost, phonemes = change
    sentence, vocabulary, lexicon = context.proposal.sentence, proposer.knowledge.vocabulary, context.lexicon
    heard, at = sentence.text[start:end], vocabulary.id_of.get(word)
    entry = next((entry for entry in lexicon.entries.get(heard, ()) if entry.term == word and not entry.by_hand), None)
    candidate = Candidate(start, end, heard, word, entry, lexicon.offers(word), is_rewrite=True)
    changed_phonemes = max(len(sounds(guess_reading(side))) for side in (candidate.added, candidate.removed))
    features = {
        "cost": cost,
        "cost_per_phoneme": cost / phonemes,
        "cost_per_changed_phoneme": cost / max(1, min(phonemes, changed_phonemes)),
        "phonemes": phonemes,
        "is_near": cost <= _NEAR.base + _NEAR.per_phoneme * min(phonemes, _MOST_PHONEMES),
        "posterior": _DRAFT_CONFIDENCE,
        "word_is_term": lexicon.is_real_term(word),
        "word_lift": _UNLISTED_LIFT if at is None else float(vocabulary.clinical_lift[at]),
        "word_clinical_zipf": 0.0 if at is None else float(vocabulary.clinical_zipf[at]),
        "word_zipf": zipf(word),
        "heard_zipf": zipf(heard),
        "heard_clinical_zipf": float(vocabulary.clinical_zipf[own]) if (own := vocabulary.id_of.get(heard)) else 0.0,
        "heard_is_long_word": (start, end) in sentence.long_words,
    }
    return replace(candidate, features=features, confidence=_DRAFT_CONFIDENCE)


def _beside_the_decoder(candidate: Candidate, field: Sequence[Candidate], context: Context) -> Features:
    """What the decoder made of the place, which no answer can sway."""
    near = [other for other in field if other.overlaps(candidate)]
    others = [edit for edit in context.proposal.best_path if not edit.overlaps(candidate)]
    new = set(candidate.added) - set(candidate.removed)
    return {
        "decoder_agrees": min((surest(o for o in near if character in o.term) for character in new), default=0.0),
        "decoder_differs": surest(other for other in near if not set(other.added) <= set(candidate.term)),
        "decoder_suspects": surest(near),
        "decoder_surest_error": surest(others),
        "decoder_errors_here": sum(edit.confidence for edit in others) / max(15, len(context.text)),
    }

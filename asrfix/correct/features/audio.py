"""What the audio says for and against each candidate, by the Whisper that heard it."""

import functools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.options import Thresholds
from asrfix.correct.scorer import as_sure_as_their_parts
from asrfix.models.trees import Features, Trees
from asrfix.speech.engines import Encoded, Engine
from asrfix.text.splices import Splice, spliced

TREES_FILE = Path(__file__).parents[1] / "data/audio.npz"
_MOST_VERSIONS = 3  # of a window's text, each of which costs a pass of the decoder
_MOST_PROMPT_TOKENS, _MOST_TOKENS = 150, 440
_FOLLOWING_CHARS = 2  # a term that is too short or too long for the sound shows in what follows it
_LOGIT_PER_NAT = 0.25  # only for ranking rivals
_DRUG_PRIORITY, _NO_RIVAL = 0.5, -20.0
_SAME_SOUND_COST = 0.15
_CARRIED = ("cost", "heard_is_made_of_words", "heard_zipf", "word_zipf", "errors_here", "clinical_here")


@dataclass(frozen=True, eq=False)
class AcousticScorer:
    """One window of sound, as evidence."""

    engine: Engine
    encoded: Encoded

    def log_probabilities(self, prompt: Sequence[int], text: str) -> np.ndarray:
        """Of each character. A token's is shared among those that it spells."""
        tokens = self.engine.tokens(text)[: _MOST_TOKENS - len(prompt)]
        scores, shares = (
            self.engine.log_probabilities(self.encoded, prompt, [t.id for t in tokens]),
            np.zeros(len(text)),
        )
        for (_, start, end), score in zip(tokens, scores.tolist(), strict=True):
            shares[start:end] += score / max(1, end - start)
        return shares


class _Placed(NamedTuple):
    """In the text of the whole window."""

    start: int
    end: int
    candidate: Candidate

    def meets(self, other: "_Placed") -> bool:
        return self.start < other.end and other.start < self.end


@functools.cache
def shipped_trees() -> Trees:
    return Trees.load(TREES_FILE)


def with_audio(contexts: Sequence[Context], fields: Sequence[list[Candidate]]) -> list[list[Candidate]]:
    """Each piece's candidates, with their confidences shifted by any sound that it was heard in."""
    windows = defaultdict(list)
    for context, field in zip(contexts, fields, strict=True):
        if context.audio:
            windows[context.audio].append((context, field))
    features = {c: own for audio, pieces in windows.items() for c, own in audio_features(pieces, audio).items()}
    if not features:
        return list(fields)
    shifts = dict(zip(features, shipped_trees().logits(list(features.values())).tolist(), strict=True))

    def shifted(candidate: Candidate) -> Candidate:
        return replace(candidate, confidence=float(expit(logit(candidate.confidence) + shifts[candidate])))

    return [
        as_sure_as_their_parts([shifted(c) if c in shifts and not _is_homophone(c) else c for c in field], context)
        for context, field in zip(contexts, fields, strict=True)
    ]


def _is_homophone(candidate: Candidate) -> bool:
    """Between real words of one sound, as 天敵 and 点滴, the decoder only repeats its prompt."""
    return bool(candidate.features["heard_is_made_of_words"]) and candidate.features["cost"] < _SAME_SOUND_COST


def audio_features(
    pieces: Sequence[tuple[Context, Sequence[Candidate]]], audio: AcousticScorer
) -> dict[Candidate, Features]:
    """Of the candidates that were worth scoring. The pieces are all of one window's text, in order."""
    text = "".join(context.text for context, _ in pieces)
    room = min(_MOST_PROMPT_TOKENS, _MOST_TOKENS - 3 * len(audio.engine.tokens(text)) // 2)
    versions = _versions(_by_priority(pieces), audio.engine, room)
    if not versions:
        return {}
    # With the terms in the prompt, a rare spelling costs little, and what is left is the sound.
    terms = dict.fromkeys(each.candidate.term for each in sorted(chain(*versions), key=lambda each: each.start))
    prompt = [token.id for token in audio.engine.tokens(" " + "、".join(terms))]
    as_heard, scores = audio.log_probabilities(prompt, text), dict[_Placed, Features]()
    for version in versions:
        changed = spliced(text, (Splice(each.start, each.end, each.candidate.term) for each in version))
        as_changed, growth = audio.log_probabilities(prompt, changed), 0
        for each in sorted(version, key=lambda each: each.start):
            heard, term = as_heard[each.start : each.end], as_changed[each.start + growth :][: len(each.candidate.term)]
            growth += len(term) - len(heard)
            until = min([each.end + _FOLLOWING_CHARS, *(other.start for other in version if other.start >= each.end)])
            following = as_changed[each.end + growth : until + growth].sum() - as_heard[each.end : until].sum()
            scores[each] = _scores(term, heard, following) | {"window_logprob": as_heard.mean()}
    strengths = {each: logit(each.candidate.confidence) + _LOGIT_PER_NAT * own["gain"] for each, own in scores.items()}
    return {
        each.candidate: {
            "text_logit": logit(each.candidate.confidence),
            **own,
            **_among_others(each, strengths),
            **{name: each.candidate.features[name] for name in _CARRIED},
        }
        for each, own in scores.items()
    }


def _by_priority(pieces: Sequence[tuple[Context, Sequence[Candidate]]]) -> list[_Placed]:
    """The likeliest first, and drugs ahead of their turn."""
    offsets, ranked = accumulate((len(context.text) for context, _ in pieces), initial=0), []
    for offset, (context, field) in zip(offsets, pieces, strict=False):
        for c in (c for c in field if c.confidence >= Thresholds.audio):
            priority = c.confidence + _DRUG_PRIORITY * context.lexicon.drugs.is_listed(c.term)
            ranked.append((priority, _Placed(offset + c.start, offset + c.end, c)))
    return [each for _, each in sorted(ranked, key=lambda pair: -pair[0])]


def _versions(ranked: Sequence[_Placed], engine: Engine, room: int) -> list[list[_Placed]]:
    """Sets of candidates that do not overlap, so that one pass scores a whole set."""
    versions, terms = [list[_Placed]() for _ in range(_MOST_VERSIONS)], set[str]()
    for each in ranked:
        free = next((version for version in versions if not any(map(each.meets, version))), None)
        cost = 0 if each.candidate.term in terms else len(engine.tokens(each.candidate.term)) + 1
        if free is not None and cost <= room:
            free.append(each)
            terms.add(each.candidate.term)
            room -= cost
    return [version for version in versions if version]


def _scores(term: np.ndarray, heard: np.ndarray, following_gain: float) -> dict[str, float]:
    """Mostly differences, which mean the same with a Whisper that is surer of itself."""
    return {
        "gain": term.sum() - heard.sum() + following_gain,
        "word_gain": term.sum() - heard.sum(),
        "following_gain": following_gain,
        "term_logprob": term.sum(),
        "term_mean_logprob": term.mean(),
        "term_worst_logprob": term.min(),
        "heard_logprob": heard.sum(),
        "heard_worst_logprob": heard.min(),
    }


def _among_others(placed: _Placed, strengths: dict[_Placed, float]) -> Features:
    own = placed.candidate
    leads = {
        other.candidate: strength - strengths[placed]
        for other, strength in strengths.items()
        if other is not placed and other.meets(placed)
    }
    return {
        "rival": max((lead for other, lead in leads.items() if not other.agrees_with(own)), default=_NO_RIVAL),
        "same_term_elsewhere": max(
            (lead for other, lead in leads.items() if other.term == own.term), default=_NO_RIVAL
        ),
    }

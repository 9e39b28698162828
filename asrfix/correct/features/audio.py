"""What the audio says for and against each candidate, by the Whisper that heard it."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from numpy.typing import NDArray
from rapidfuzz.distance import Postfix, Prefix
from scipy.special import expit, logit

from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.options import Thresholds
from asrfix.models.trees import Features, Trees
from asrfix.speech.audio import Audio

if TYPE_CHECKING:
    from asrfix.speech.decoder import Decoder

FITS = Path(__file__).parents[1] / "data/audio"
_MOST_SCORED = 36  # of one clip, which bounds the cost
_FOLLOWING_CHARS = 3  # a term that is too short or too long for the sound shows in what follows it
_LOGIT_PER_NAT = 0.25  # only for ranking rivals
_NO_RIVAL = -20.0
_CARRIED = ("cost", "heard_is_made_of_words", "heard_zipf", "word_zipf", "errors_here", "clinical_here")


def find_trees(fingerprint: str) -> Trees | None:
    """How far to trust the Whisper with these weights."""
    return Trees.load(path) if (path := FITS / f"{fingerprint}.npz").exists() else None


@dataclass(frozen=True)
class AcousticScorer:
    """One clip, as evidence."""

    states: Audio  # the encoder's output
    decoder: "Decoder"
    trees: Trees

    def rescored(self, contexts: Sequence[Context], fields: Sequence[Sequence[Candidate]]) -> list[list[Candidate]]:
        """The candidates of each piece of the clip's text, with their confidences shifted."""
        features = audio_features([context.text for context in contexts], fields, self.decoder, self.states)
        shifted = {
            candidate: dataclasses.replace(candidate, confidence=float(expit(logit(candidate.confidence) + shift)))
            for candidate, shift in zip(features, self.trees.logits(list(features.values())), strict=True)
        }
        return [[shifted.get(candidate, candidate) for candidate in field] for field in fields]


class _Placed(NamedTuple):
    candidate: Candidate
    piece: int
    left: str
    right: str


def audio_features(
    texts: Sequence[str], fields: Sequence[Sequence[Candidate]], decoder: "Decoder", states: Audio
) -> dict[Candidate, Features]:
    """Of the candidates that were worth scoring."""
    placed = _worth_scoring(texts, fields, decoder)
    if not placed:
        return {}
    # With the terms in the prompt, a rare spelling costs little, and what is left is the sound.
    prompted, plain = decoder.opening(_prompt(placed)), decoder.opening()
    questions, shared_ends = [], []
    for candidate, _, left, right in placed:
        heard, term = (
            decoder.tokens(left + word + right[:_FOLLOWING_CHARS], is_whole=len(right) < _FOLLOWING_CHARS)
            for word in (candidate.heard, candidate.term)
        )
        same = min(Prefix.similarity(heard, term), len(heard) - 1, len(term) - 1)
        shared_ends.append(min(Postfix.similarity(heard, term), len(heard) - same - 1, len(term) - same - 1))
        for opening, tokens in ((prompted, term), (prompted, heard), (plain, heard)):
            questions.append((opening + tokens, len(opening) + same))
    answers = decoder.log_probabilities(states, questions)
    scores = {each: _scores(*answers[3 * i : 3 * i + 3], following=shared_ends[i]) for i, each in enumerate(placed)}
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


def _prompt(placed: Sequence[_Placed]) -> str:
    return "、".join(dict.fromkeys(each.candidate.term for each in placed))


def _worth_scoring(texts: Sequence[str], fields: Sequence[Sequence[Candidate]], decoder: "Decoder") -> list[_Placed]:
    """The likeliest that fit in the prompt, from left to right."""
    placed = [
        _Placed(c, i, "".join([*texts[:i], texts[i][: c.start]]), "".join([texts[i][c.end :], *texts[i + 1 :]]))
        for i, field in enumerate(fields)
        for c in field
        if c.confidence >= Thresholds.audio
    ]
    placed = sorted(placed, key=lambda each: -each.candidate.confidence)[:_MOST_SCORED]
    while placed and not decoder.has_room(_prompt(placed), "".join(texts)):
        placed.pop()
    return sorted(placed, key=lambda each: len(each.left))


def _scores(term: NDArray, heard: NDArray, unprompted: NDArray, *, following: int) -> Features:
    """From log-probabilities of tokens, of which the last few are the same for the term and as heard."""
    own_term, own_heard, own_unprompted = (each[: len(each) - following] for each in (term, heard, unprompted))
    gain, word_gain = term.sum() - heard.sum(), own_term.sum() - own_heard.sum()
    return {
        "gain": gain,
        "word_gain": word_gain,
        "following_gain": gain - word_gain,
        "term_logprob": own_term.sum(),
        "term_worst_logprob": own_term.min(),
        "heard_logprob": own_heard.sum(),
        "unprompted_logprob": own_unprompted.sum(),
        "unprompted_worst_logprob": own_unprompted.min(),
    }


def _among_others(placed: _Placed, strengths: dict[_Placed, float]) -> Features:
    own = placed.candidate
    leads = {
        other.candidate: strength - strengths[placed]
        for other, strength in strengths.items()
        if other.piece == placed.piece and other is not placed and other.candidate.overlaps(own)
    }
    return {
        "rival": max((lead for other, lead in leads.items() if not other.agrees_with(own)), default=_NO_RIVAL),
        "same_term_elsewhere": max(
            (lead for other, lead in leads.items() if other.term == own.term), default=_NO_RIVAL
        ),
    }

"""What the audio says for and against each contender, by the Whisper that heard it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Postfix, Prefix

from asrfix.correct import evidence
from asrfix.correct.evidence import Table
from asrfix.correct.trees import Trees, chance, odds
from asrfix.correct.weighing import Contender
from asrfix.speech.audio import Audio

if TYPE_CHECKING:
    from asrfix.speech.decoder import Decoder

FITS = Path(__file__).parent / "data/listening"
# Whisper's decoder is a language model too, so in full the masked one's likelihoods would count twice.
LM_WEIGHT = 0.5
_LEAST_HEARD = 0.004
_MOST_HEARD = 36  # of one clip, which bounds the cost
_FOLLOWING_CHARS = 3  # a term that is too short or too long for the sound shows in what follows it
_ODDS_PER_NAT = 0.25  # only for ranking rivals

_CARRIED = ("cost", "is_word", "heard_zipf", "heard_chars", "term_chars", "sentence_terms")
_SCORED = "gain word_gain follow_gain term_likelihood term_worst heard_likelihood unprompted unprompted_worst"
NAMES = ["text_odds", *_SCORED.split(), "rival", "same_term", "longer", "errors_here", *_CARRIED]


@dataclass(frozen=True)
class Fit:
    """How far to trust one Whisper's scores."""

    trees: Trees
    threshold: float

    def save(self, path: Path) -> None:
        fields = {"threshold": self.threshold, "trees": self.trees.text.split("\n")}
        path.write_text(json.dumps(fields, indent=1), "utf-8")


def find_fit(fingerprint: str) -> Fit | None:
    if not (path := FITS / f"{fingerprint}.json").exists():
        return None
    fields = json.loads(path.read_bytes())
    return Fit(Trees("\n".join(fields["trees"])), fields["threshold"])


@dataclass(frozen=True)
class Sound:
    """One clip, as evidence."""

    states: Audio  # the encoder's output
    decoder: "Decoder"
    fit: Fit

    def reconsider(self, fields: Sequence[Sequence[Contender]], texts: Sequence[str]) -> None:
        """Shift the probabilities of the contenders in each piece of the clip's text."""
        contenders, rows = audio_evidence(fields, texts, self.decoder, self.states)
        for contender, shift in zip(contenders, self.fit.trees.log_odds(rows), strict=True):
            contender.probability = float(chance(odds(contender.probability) + shift))


class _Placed(NamedTuple):
    contender: Contender
    left: str
    right: str


def audio_evidence(
    fields: Sequence[Sequence[Contender]], texts: Sequence[str], decoder: "Decoder", states: Audio
) -> tuple[list[Contender], Table]:
    """The contenders that were scored, and a row for each with the columns that NAMES lists."""
    placed = _worth_hearing(fields, texts, decoder)
    if not placed:
        return [], np.empty((0, len(NAMES)), np.float32)
    # With the terms in the prompt, a rare spelling costs little, and what is left is the sound.
    prompted, plain = decoder.opening(_prompt(placed)), decoder.opening()
    questions, shared_ends = [], []
    for contender, left, right in placed:
        candidate = contender.hopeful.candidate
        heard, term = (
            decoder.tokens(left + word + right[:_FOLLOWING_CHARS], is_whole=len(right) < _FOLLOWING_CHARS)
            for word in (candidate.heard, candidate.term)
        )
        same = min(Prefix.similarity(heard, term), len(heard) - 1, len(term) - 1)
        shared_ends.append(min(Postfix.similarity(heard, term), len(heard) - same - 1, len(term) - same - 1))
        for opening, tokens in ((prompted, term), (prompted, heard), (plain, heard)):
            questions.append((opening + tokens, len(opening) + same))
    answers = decoder.log_probabilities(states, questions)
    scored = [_scores(*answers[3 * i : 3 * i + 3], following=count) for i, count in enumerate(shared_ends)]
    contenders = [each.contender for each in placed]
    strengths = {
        c: float(odds(c.probability)) + _ODDS_PER_NAT * own[0] for c, own in zip(contenders, scored, strict=True)
    }
    carried = [evidence.NAMES.index(name) for name in _CARRIED]
    rows = [
        [odds(c.probability), *own, *_among_others(c, strengths), *c.hopeful.evidence[carried]]
        for c, own in zip(contenders, scored, strict=True)
    ]
    return contenders, np.array(rows, np.float32)


def _prompt(placed: Sequence[_Placed]) -> str:
    return "、".join(dict.fromkeys(each.contender.hopeful.candidate.term for each in placed))


def _worth_hearing(fields: Sequence[Sequence[Contender]], texts: Sequence[str], decoder: "Decoder") -> list[_Placed]:
    """The likeliest that fit in the prompt, from left to right."""
    placed = []
    for i, field in enumerate(fields):
        for contender in (contender for contender in field if contender.probability >= _LEAST_HEARD):
            candidate = contender.hopeful.candidate
            left, right = texts[i][: candidate.start], texts[i][candidate.end :]
            placed.append(_Placed(contender, "".join([*texts[:i], left]), "".join([right, *texts[i + 1 :]])))
    placed = sorted(placed, key=lambda each: -each.contender.probability)[:_MOST_HEARD]
    while placed and not decoder.has_room(_prompt(placed), "".join(texts)):
        placed.pop()
    return sorted(placed, key=lambda each: len(each.left))


def _scores(term: NDArray, heard: NDArray, unprompted: NDArray, *, following: int) -> tuple[float, ...]:
    """From log-probabilities of tokens, of which the last few are the same for the term and as heard."""
    own_term, own_heard, own_unprompted = (each[: len(each) - following] for each in (term, heard, unprompted))
    gain, word_gain = term.sum() - heard.sum(), own_term.sum() - own_heard.sum()
    return (
        *(gain, word_gain, gain - word_gain, own_term.sum(), own_term.min(), own_heard.sum()),
        *(own_unprompted.sum(), own_unprompted.min()),
    )


def _among_others(contender: Contender, strengths: dict[Contender, float]) -> tuple[float, ...]:
    own = contender.hopeful.candidate
    here = {c.hopeful.candidate: s for c, s in strengths.items() if c.setting is contender.setting and c != contender}
    near = {other: strength - strengths[contender] for other, strength in here.items() if other.overlaps(own)}
    elsewhere = {o.end: s for o, s in here.items() if not o.overlaps(own) and o.heard != own.heard and s > 0}
    return (
        max((lead for other, lead in near.items() if not other.agrees_with(own)), default=-20),
        max((lead for other, lead in near.items() if other.term == own.term), default=-20),
        max((lead for other, lead in near.items() if own.term in other.term and own.term != other.term), default=-20),
        len(elsewhere) / max(20, len(contender.setting.scan.sentence.text)),
    )

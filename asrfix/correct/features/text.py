"""What the text says for and against a candidate that the decoder put forward."""

import regex

from asrfix.correct.candidate import Candidate, surest
from asrfix.correct.context import Context
from asrfix.correct.features.surroundings import subject_and_noise_features, topic_features
from asrfix.correct.propose.knowledge import Knowledge
from asrfix.correct.propose.proposal import Proposal
from asrfix.models import ngram, phrasing
from asrfix.models.trees import Features
from asrfix.text.kana import KANJI, KATAKANA
from asrfix.text.vocabulary import standing, zipf

_RUN_BEFORE = regex.compile(f"[{KANJI}{KATAKANA}]{{0,6}}$")
_RUN_AFTER = regex.compile(f"[{KANJI}{KATAKANA}]{{0,6}}")


def text_features(candidate: Candidate, context: Context, knowledge: Knowledge) -> Features:
    return {
        **candidate.features,
        **_as_a_word(candidate, context.proposal, knowledge),
        **_in_the_draft(candidate, context.proposal, knowledge),
        **_among_rivals(candidate, context.proposal),
        **subject_and_noise_features(candidate, context),
        **topic_features(candidate, context, knowledge),
    }


def _as_a_word(candidate: Candidate, proposal: Proposal, knowledge: Knowledge) -> Features:
    heard, words = standing(candidate.heard), proposal.sentence.words_in(*candidate.changed)
    kanji = [code for code in ngram.encode(candidate.removed).tolist() if code >= 0x3400]
    long_words = [end - start for start, end in proposal.sentence.long_words if _meets(candidate, start, end)]
    return {
        "heard_is_word": heard.is_word,
        "heard_is_proper_noun": heard.is_proper_noun,
        "heard_is_made_of_words": proposal.sentence.is_made_of_words(candidate.start, candidate.end),
        "removed_zipf": zipf(candidate.removed),
        "touched_words": len(words),
        "touched_least_zipf": min((zipf(word.text) for word in words), default=0),
        "touched_long_word_chars": max(long_words, default=0),
        "touched_names": sum(word.kind == "人名" for word in words),
        "touched_verbs": sum(word.pos in ("動詞", "形容詞", "副詞") for word in words),
        # A recogniser spells its mistakes with common kanji, so one that belongs to terms was probably meant.
        "least_in_terms": min((knowledge.in_terms[code] for code in kanji), default=-1),
        "least_in_mistakes": min((knowledge.in_mistakes[code] for code in kanji), default=9),
        "least_in_general": min((knowledge.in_general[code] for code in kanji), default=15),
        "most_medical_kanji": max(
            (knowledge.in_terms[code] - knowledge.in_mistakes[code] for code in kanji), default=-9
        ),
    }


def _meets(candidate: Candidate, start: int, end: int) -> bool:
    return start < candidate.changed[1] and candidate.changed[0] < end


def _in_the_draft(candidate: Candidate, proposal: Proposal, knowledge: Knowledge) -> Features:
    """How the span reads either way, with the likely errors around it repaired."""
    left, right = proposal.drafted(0, candidate.start)[-6:], proposal.drafted(candidate.end)[:6]

    def fit(word: str) -> tuple[float, float, float, float]:
        logprobs = phrasing.logprobs(knowledge.ngram, left + word + right[:3]).tolist()
        own, alone = sum(logprobs[len(left) :][: len(word)]), float(phrasing.logprobs(knowledge.ngram, word).sum())
        following = sum(logprobs[len(left) + len(word) :])
        return own, own - alone, following, following - following_alone

    following_alone = float(phrasing.logprobs(knowledge.ngram, right[:3]).sum())
    (heard, heard_left, heard_next, heard_right), (term, term_left, term_next, term_right) = map(
        fit, (candidate.heard, candidate.term)
    )
    return {
        "ngram_gain": term + term_next - heard - heard_next,
        "term_logprob": term,
        "heard_logprob_per_char": heard / len(candidate.heard),
        "term_fits_left": term_left,
        "term_fits_right": term_right,
        "heard_fits_left": heard_left,
        "heard_fits_right": heard_right,
        "fit_gain": term_left + term_right - heard_left - heard_right,
        "run_before": len(_RUN_BEFORE.search(left)[0]),
        "run_after": len(_RUN_AFTER.match(right)[0]),
    }


def _among_rivals(candidate: Candidate, proposal: Proposal) -> Features:
    others = [other for other in proposal.candidates if other is not candidate and other.overlaps(candidate)]
    new = set(candidate.added)
    return {
        "rival": surest(
            other for other in others if not new <= set(other.term) and not set(other.added) <= set(candidate.term)
        ),
        "same_term_elsewhere": surest(other for other in others if other.term == candidate.term),
        "longer_term": surest(other for other in others if candidate.term in other.term != candidate.term),
        "edit_before": surest(other for other in proposal.best_path if other.end == candidate.start),
        "edit_after": surest(other for other in proposal.best_path if other.start == candidate.end),
    }

"""What the rest of the line and its neighbours say: their subject, and how well they were heard."""

from collections.abc import Iterable

from asrfix.correct.candidate import Candidate, surest
from asrfix.correct.context import Context
from asrfix.correct.propose.knowledge import Knowledge
from asrfix.models.topics import cosine
from asrfix.models.trees import Features
from asrfix.text.vocabulary import standing, zipf

_LEAST_LINE_CHARS, _LEAST_NEARBY_CHARS = 15, 30
_NEIGHBOURS_WEIGHT = 0.4


def topic_features(candidate: Candidate, context: Context, knowledge: Knowledge) -> Features:
    """How well each word suits the company that it is in, beside the best of its rivals."""
    proposal, topic_of = context.proposal, knowledge.vocabulary.topic_of
    here = proposal.topics.sum(0) - proposal.topics[candidate.start : candidate.end].sum(0)
    others = (each.topics.sum(0) for each in context.neighbours if candidate.heard not in each.sentence.text)
    around = here + _NEIGHBOURS_WEIGHT * sum(others)
    term, heard = (cosine(topic_of(word), around) for word in (candidate.term, candidate.heard))
    span = (candidate.start, candidate.end)
    rivals = (
        other.term for other in proposal.candidates if (other.start, other.end) == span and other is not candidate
    )
    return {
        "term_suits_line": cosine(topic_of(candidate.term), here),
        "term_suits_topic": term,
        "heard_suits_topic": heard,
        "topic_gain": term - heard,
        "topic_lead": term - max((cosine(topic_of(rival), around) for rival in rivals), default=0),
    }


def subject_and_noise_features(candidate: Candidate, context: Context) -> Features:
    """Whether the text is clinical, and whether the recogniser was struggling, judged without this span."""
    proposal, neighbours = context.proposal, context.neighbours
    # One word misjudged five times is one piece of evidence, and none for itself.
    here = {e.heard: e for e in proposal.best_path if not e.overlaps(candidate) and e.heard != candidate.heard}.values()
    around = {e.heard: e for each in neighbours for e in each.best_path if e.heard != candidate.heard}.values()
    kept = proposal.kept_lift[: candidate.start].tolist() + proposal.kept_lift[candidate.end :].tolist()
    chars = max(_LEAST_LINE_CHARS, len(kept))
    nearby_chars = max(_LEAST_NEARBY_CHARS, sum(len(each.kept_lift) for each in neighbours))

    def lift(edits: Iterable[Candidate]) -> float:
        return sum(edit.confidence * edit.features["word_lift"] * len(edit.term) for edit in edits)

    def is_plain_error(edit: Candidate) -> bool:
        return edit.confidence > 0.8 and not (edit.features["heard_zipf"] or edit.features["heard_is_long_word"])

    words = proposal.sentence.words_in(candidate.start, candidate.end)
    stem = words[:-1] if words[1:] and words[-1].pos == "接尾辞" else words
    is_plain = proposal.sentence.is_made_of_words(stem[0].start, stem[-1].end) and all(zipf(word.text) for word in stem)
    texts = [each.sentence.text for each in (proposal, *neighbours)]
    # A right word stays, however often its homophone was said nearby.
    may_echo = len(candidate.term) > 1 and not standing(candidate.heard).is_word
    return {
        # Ordinary words, in a line with no plain error.
        "is_plain_text": is_plain and not any(map(is_plain_error, here)),
        "line_chars": len(kept),
        "errors_here": sum(edit.confidence for edit in here) / chars,
        "sure_errors_here": sum(map(is_plain_error, here)),
        "sure_errors_nearby": sum(map(is_plain_error, around)),
        "surest_error_here": surest(here),
        "errors_nearby": sum(edit.confidence for edit in around) / nearby_chars,
        "most_clinical_word": max(
            0,
            *kept,
            *(each.kept_lift.max(initial=0) for each in neighbours),
            *(edit.features["word_lift"] for edit in (*here, *around) if edit.confidence > 0.5),
            0,
        ),
        "clinical_kept": sum(max(0, value) for value in kept) / chars,
        "other_subject_kept": sum(value < 0 for value in kept) / chars,
        "clinical_here": (sum(kept) + lift(here)) / chars,
        "clinical_nearby": (sum(float(each.kept_lift.sum()) for each in neighbours) + lift(around)) / nearby_chars,
        "same_edit_nearby": surest(
            other
            for each in neighbours
            for other in each.candidates
            if (other.heard, other.term) == (candidate.heard, candidate.term)
        ),
        "term_written_nearby": may_echo and any(candidate.term in text for text in texts),
        "term_repaired_nearby": may_echo * surest(edit for edit in (*here, *around) if candidate.term in edit.term),
    }

"""What the decoding says of an edit beyond its own posterior."""

from collections.abc import Collection

from asrfix.correct.candidate import Candidate
from asrfix.models.trees import Features


def posterior_features(
    candidate: Candidate, pooled: float, edits: Collection[Candidate], best_path: Collection[Candidate]
) -> Features:
    """Of one among the lattice's edits, each with its arc's posterior as its confidence."""
    near = [other for other in edits if other.start < candidate.end and candidate.start < other.end]
    on_path = [other for other in near if other in best_path]
    first, last = candidate.changed
    changed = sum(
        other.confidence * max(0, min(last, other.changed[1]) - max(first, other.changed[0])) for other in near
    )
    new = set(candidate.added) - set(candidate.removed)
    supports = (sum(other.confidence for other in near if character in other.term) for character in new)
    written = new.intersection("".join(other.term for other in on_path))
    return {
        "posterior": pooled,
        "arc_posterior": candidate.confidence,
        "kept_posterior": 1 - (changed / (last - first) if first < last else candidate.confidence),
        # The posterior that its least likely new character is written there, however the words are cut.
        "support": max(pooled, min(1.0, min(supports, default=0))),
        "best_path_share": max(pooled > 0.5, len(written) / len(new) if new else candidate in on_path),
    }

"""What a reference says of the arcs and the candidates of the text that was heard."""

from collections.abc import Sequence

import numba
import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from asrfix.correct.candidate import Candidate, standard_spelling
from asrfix.correct.propose.lattice import Lattice
from asrfix.correct.propose.sound_index import Ints
from asrfix.correct.propose.vocabulary import Vocabulary
from asrfix.models import ngram
from asrfix.text.kana import spoken_part

# In characters that are wrong, so that an edit far off in sound does not count for hitting one of them by chance.
_PRICE_OF_AN_EDIT, _PRICE_OF_COST = 0.15, 0.6


def right_arcs(lattice: Lattice, text: str, reference: str, vocabulary: Vocabulary) -> NDArray[np.bool_]:
    """The arcs of every path that writes what the path nearest to the reference writes."""
    said = ngram.encode(reference)
    path = _nearest_path(
        lattice, ngram.encode(text), said[said != ngram.SILENT], vocabulary.codes, vocabulary.first_code
    )
    place: dict[int, int] = {}  # in the output, of each place in the text that has one
    output, at = "", 0
    for arc in [*path, None]:
        start = len(text) if arc is None else int(lattice.start[arc])
        place |= {i: len(output) + i - at for i in range(at, start + 1)}
        output += text[at:start]
        if arc is not None:
            at, word = int(lattice.end[arc]), vocabulary.words[lattice.word[arc]]
            lead, trail = Candidate(start, at, text[start:at], word).shared
            place |= {start + i: len(output) + i for i in range((len(word) if len(word) == at - start else lead) + 1)}
            output += word
            place |= {at - i: len(output) - i for i in range(trail + 1) if at - i > start}
    rows = zip(*(column.tolist() for column in lattice[:4]), strict=True)
    right = np.array(
        [
            a in place and b in place and output[place[a] : place[b]] == (vocabulary.words[w] if is_edit else text[a:b])
            for a, b, w, is_edit in rows
        ]
    )
    right[path] = True
    return right


@numba.njit(cache=True, nogil=True)
def _nearest_path(lattice: Lattice, text: ngram.Codes, said: ngram.Codes, codes: ngram.Codes, first_code: Ints) -> Ints:
    """Its edits, by edit distance over places in the text and in the reference."""
    errors = np.full((len(text) + 1, len(said) + 1), np.inf)
    came_from = np.zeros((len(text) + 1, len(said) + 1, 3), np.int32)
    errors[0, 0], arc = 0, 0

    def offer(i: int, j: int, to_i: int, to_j: int, price: float, edit: int) -> None:
        if to_i <= len(text) and to_j <= len(said) and errors[i, j] + price < errors[to_i, to_j]:
            errors[to_i, to_j] = errors[i, j] + price
            came_from[to_i, to_j, 0], came_from[to_i, to_j, 1], came_from[to_i, to_j, 2] = i, j, edit

    for i in range(len(text) + 1):
        for j in range(len(said) + 1):
            offer(i, j, i, j + 1, 1.0, -1)
            if i < len(text):
                offer(i, j, i + 1, j, 0.0 if text[i] == ngram.SILENT else 1.0, -1)
                if j < len(said):
                    offer(i, j, i + 1, j + 1, 0.0 if text[i] == said[j] else 1.0, -1)
        while arc < len(lattice.start) and lattice.start[arc] == i:
            if lattice.is_edit[arc]:
                word = codes[first_code[lattice.word[arc]] : first_code[lattice.word[arc] + 1]]
                for j in range(len(said) - len(word) + 1):
                    if said[j] == word[0] and (said[j : j + len(word)] == word).all():
                        price = _PRICE_OF_AN_EDIT + _PRICE_OF_COST * lattice.cost[arc]
                        offer(i, j, lattice.end[arc], j + len(word), price, arc)
            arc += 1
    path, (i, j) = [], (len(text), len(said))
    while i or j:
        i, j, edit = came_from[i, j]
        if edit >= 0:
            path.append(edit)
    return np.array(path[::-1], np.int32)


def rightness(candidates: Sequence[Candidate], text: str, reference: str) -> list[bool | None]:
    """Whether each candidate writes what the reference has in that place. None where it teaches nothing."""
    if spoken_part(text) == (said := spoken_part(reference)):
        return [False] * len(candidates)
    before, standard = Levenshtein.distance(spoken_part(text), said), standard_spelling(reference)
    gains = [before - _errors_after(candidate, text, said) for candidate in candidates]
    merits = [gain - candidate.features["cost"] / 0.3 for candidate, gain in zip(candidates, gains, strict=True)]
    labels: list[bool | None] = []
    for candidate, gain, merit in zip(candidates, gains, merits, strict=True):
        # Of several spans for one term, the right one repairs most and sounds nearest.
        better = [
            other_gain
            for other, other_gain, other_merit in zip(candidates, gains, merits, strict=True)
            if other_gain > 0 and other_merit > merit and other.term == candidate.term and other.overlaps(candidate)
        ]
        if gain > 0:
            labels.append(True if not better else False if max(better) > gain else None)
        elif candidate.term not in said and (word := standard_spelling(candidate.term)) in standard:
            # Another spelling of the right word. It repairs what was wrong only if that sounded the same.
            labels.append((candidate.features["cost"] < 0.1 and word not in standard_spelling(text)) or None)
        else:
            labels.append(False)
    return labels


def _errors_after(candidate: Candidate, text: str, said: str) -> int:
    """With the term pinned to a place where the reference has it."""
    term = spoken_part(candidate.term)
    if term not in said:
        return len(text) + len(said)
    left, right = spoken_part(text[: candidate.start]), spoken_part(text[candidate.end :])
    return min(
        Levenshtein.distance(left, said[:at]) + Levenshtein.distance(right, said[at + len(term) :])
        for at in range(len(said))
        if said.startswith(term, at)
    )

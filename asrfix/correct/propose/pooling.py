"""Many arcs make the same change, as 福→腹 and 福部→腹部 do. They pool their posterior, and one speaks for all."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from asrfix.correct.candidate import Candidate
from asrfix.dictionary.lexicon import Lexicon
from asrfix.text.kana import is_hiragana
from asrfix.text.vocabulary import standard_spelling

# A candidate needs this much to be worth a closer look.
_LEAST_TERM_POSTERIOR, _LEAST_WORD_POSTERIOR, _LEAST_CHARACTER_POSTERIOR = 0.005, 0.03, 0.1
_LEAST_SHARE_TO_SPEAK_AS_TERM = 0.02


def pooled(arcs: Mapping[int, Candidate], rivals: Collection[int], lexicon: Lexicon) -> dict[int, float]:
    """The arc that speaks for each pool that has a chance, with the pool's posterior."""
    totals = {}
    for pool in _pools(arcs, lexicon):
        total = min(1.0, sum(arcs[arc].confidence for arc in pool))
        _, arc = max((_precedence(arcs[arc], total, lexicon), arc) for arc in pool)
        is_named = arcs[arc].entry or (arc in rivals and arcs[arc].term in lexicon.terms)
        if is_named or total >= _least_posterior(arcs[arc].term, lexicon):
            totals[arc] = total
    return totals


def _pools(arcs: Mapping[int, Candidate], lexicon: Lexicon) -> Collection[list[int]]:
    """Spellings of one word count as one change, or 痙攣 and けいれん would halve each other's chance."""
    pools: dict[tuple[int, int, str], list[int]] = defaultdict(list)
    likeliest_spelling: dict[tuple[int, int, str], Candidate] = {}
    for arc, candidate in sorted(arcs.items(), key=lambda item: -item[1].confidence):
        word = candidate.term
        if word in lexicon.terms or (is_hiragana(word) and len(word) > 2):
            word = standard_spelling(word)
        alike = likeliest_spelling.setdefault((candidate.start, candidate.end, word), candidate)
        pools[(*alike.changed, alike.added)].append(arc)
    return pools.values()


def _precedence(candidate: Candidate, total: float, lexicon: Lexicon) -> tuple[float, ...]:
    is_term = candidate.term in lexicon.terms and candidate.confidence >= _LEAST_SHARE_TO_SPEAK_AS_TERM * total
    is_in_kanji = is_term and not is_hiragana(candidate.term)
    return candidate.by_hand, candidate.is_offered, is_term, is_in_kanji, candidate.confidence


def _least_posterior(word: str, lexicon: Lexicon) -> float:
    if word in lexicon.terms:
        return _LEAST_TERM_POSTERIOR
    if is_hiragana(word):  # grammar helps the decoder, but is never written
        return float("inf")
    return _LEAST_WORD_POSTERIOR if len(word) > 1 else _LEAST_CHARACTER_POSTERIOR

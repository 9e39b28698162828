"""From the pieces of lines to questions for the LLM, and from its answers back to the pieces."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.correct.context import Context
from asrfix.correct.llm.prompt import Question
from asrfix.text.kana import HIRAGANA, KANJI, KATAKANA
from asrfix.text.pieces import pieces_of
from asrfix.text.splices import lines_of

if TYPE_CHECKING:
    from asrfix.correct.llm.rewriter import Rewriter

_PIECES_PER_QUESTION = 3
_TERMS_PER_PIECE = 8
_JAPANESE = regex.compile(f"[{KANJI}{KATAKANA}{HIRAGANA}]")


class Line(NamedTuple):
    contexts: Sequence[Context]  # of its pieces
    call: Hashable  # None for a line that stands alone
    fault: str = ""  # why the LLM gave no answer for it


def rewritten(lines: Sequence[Line], rewriter: "Rewriter", *, is_live: bool) -> list[Line]:
    """The same lines, each piece with what the LLM wrote for it."""
    parts = [(number, part) for number, line in enumerate(lines) for part in _parts(line.contexts)]
    calls = [("alone", number) if lines[number].call is None else lines[number].call for number, _ in parts]
    answers = rewriter.answers([_question(part) for _, part in parts], calls, is_live=is_live) if parts else []
    rewrites: dict[Context, str] = {}
    faults: dict[int, str] = {}
    for (number, part), (text, fault) in zip(parts, answers, strict=True):
        if fault:
            faults[number] = fault
        else:
            rewrites |= zip(part, _shared_out(text, [context.text for context in part]), strict=True)
    return [
        Line([replace(each, rewrite=rewrites.get(each)) for each in line.contexts], line.call, faults.get(number, ""))
        for number, line in enumerate(lines)
    ]


def unchecked(texts: Iterable[str], rewriter: "Rewriter") -> Iterator[str]:
    """Each text as the LLM wrote it, from the answers that it remembers."""
    answers = {question.text: answer.text for question, answer in (rewriter.memory or {}).items() if answer.text}

    def rewrite(line: str) -> str:
        pieces = [piece.text for piece in pieces_of(line)]
        parts = ("".join(pieces[at : at + _PIECES_PER_QUESTION]) for at in range(0, len(pieces), _PIECES_PER_QUESTION))
        return "".join(answers.get(part, part) for part in parts)

    return ("\n".join(map(rewrite, lines_of(text))) for text in texts)


def _parts(contexts: Sequence[Context]) -> Iterator[Sequence[Context]]:
    """A line is asked about whole, unless it is very long."""
    for at in range(0, len(contexts), _PIECES_PER_QUESTION):
        part = contexts[at : at + _PIECES_PER_QUESTION]
        if any(_JAPANESE.search(context.text) for context in part):
            yield part


def _question(part: Sequence[Context]) -> Question:
    return Question(
        "".join(context.text for context in part),
        tuple(proposal.draft for proposal in part[0].before),
        tuple(listed.text for listed in part[0].lexicon.vocabulary.values()),
        tuple(term for context in part for term in _nearest_terms(context)),
    )


def _nearest_terms(context: Context) -> list[str]:
    ranked = sorted(context.proposal.candidates, key=lambda candidate: -candidate.confidence)
    terms = (candidate.term for candidate in ranked if candidate.is_offered and candidate.term in context.lexicon.terms)
    return list(dict.fromkeys(terms))[:_TERMS_PER_PIECE]


def _shared_out(answer: str, pieces: Sequence[str]) -> list[str]:
    steps = Levenshtein.opcodes("".join(pieces), answer)

    def in_answer(at: int) -> int:
        step = next(step for step in steps if step.src_start <= at < step.src_end)
        return min(step.dest_end, step.dest_start + at - step.src_start)

    cuts = [0, *map(in_answer, accumulate(map(len, pieces[:-1]))), len(answer)]
    return [answer[start:end] for start, end in pairwise(cuts)]

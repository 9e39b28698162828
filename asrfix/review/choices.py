"""Writing a reviewer's choices into a transcript."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import regex

from asrfix.errors import AsrfixError
from asrfix.text.edits import Edit, Result
from asrfix.transcripts.parts import Corrected, Part, Utterance, copied
from asrfix.transcripts.report import inert_cell

_UNWRITABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\uFFFE\uFFFF]|-->")


@dataclass(frozen=True)
class Choice:
    """What a range of an utterance is to read. An empty term deletes it."""

    utterance: int
    start: int
    end: int
    term: str
    confidence: float = 1.0
    reason: str = ""
    source: str = ""


def refuse_unfit(choice: Choice, utterance: Utterance, part: Part, form: str) -> None:
    if not 0 <= choice.start < choice.end <= len(utterance.text):
        raise AsrfixError(f"{utterance.place}: an edit lies outside the text.", "bad_request")
    opening = utterance.text[: choice.start] + choice.term + utterance.text[choice.end :]
    is_formula = (
        form in ("csv", "tsv") and inert_cell(opening) != opening and inert_cell(utterance.text) == utterance.text
    )
    if is_formula or _UNWRITABLE.search(choice.term) or not part.can_hold(choice.term):
        message = f"{utterance.place}: the file's encoding or format cannot hold “{choice.term}”."
        raise AsrfixError(message, "cannot_hold", text=choice.term)


def with_choices(parts: Sequence[Part], form: str, choices: Iterable[Choice]) -> Iterator[Corrected]:
    """A rolling caption's repeat with no choice of its own follows its original."""
    utterances = [(part, utterance) for part in parts for utterance in part.utterances]
    chosen: list[list[Edit]] = [[] for _ in utterances]
    for choice in sorted(choices, key=lambda choice: choice.start):
        if not 0 <= choice.utterance < len(utterances):
            raise AsrfixError("An edit lies outside the file.", "bad_request")
        part, utterance = utterances[choice.utterance]
        refuse_unfit(choice, utterance, part, form)
        heard, about = utterance.text[choice.start : choice.end], (choice.confidence, choice.reason, choice.source)
        chosen[choice.utterance].append(Edit(choice.start, choice.end, heard, choice.term, "apply", *about))
    if any(a.end > b.start for own in chosen for a, b in pairwise(own)):
        raise AsrfixError("Two edits overlap.", "bad_request")
    remaining = (Result(utterance.text, tuple(own)) for (_, utterance), own in zip(utterances, chosen, strict=True))
    for part in parts:
        own = list(islice(remaining, len(part.utterances)))
        results = [
            result if result.edits or utterance.copy_of is None else copied(own[utterance.copy_of], utterance.text)
            for utterance, result in zip(part.utterances, own, strict=True)
        ]
        yield Corrected(part.utterances, results, part.render(results), part.encoding)

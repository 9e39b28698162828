"""Correcting many calls, each with its own lines as context."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice

from asrfix.correct.corrector import Corrector
from asrfix.correct.transcript import correct_texts
from asrfix.text.edits import Result
from asrfix.transcripts.lines import PlainText

Call = tuple[Sequence[str], tuple[str, ...]]  # its texts, and its vocabulary


def correct_calls(calls: Iterable[Call], corrector: Corrector) -> Iterator[list[Result]]:
    for vocabulary, group in groupby(calls, lambda call: call[1]):
        own = [(texts, PlainText()) for texts, _ in group]
        flow = corrector.with_vocabulary(vocabulary).flow()
        results = correct_texts(((text, document) for texts, document in own for text in texts), flow)
        yield from (list(islice(results, len(texts))) for texts, _ in own)

"""The accuracy tables of docs/benchmarks.md.

python eval/accuracy.py DATA [--table defaults|rules|peers]... [--lm MODEL] [--threshold P]
"""

import argparse
import dataclasses
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from pathlib import Path

import baselines
from bench import Bench, Items, print_table

from asrfix import Corrector
from asrfix.correct.options import Options
from asrfix.correct.propose.channel import costs_from
from asrfix.dictionary.bundled import bundled_entries
from asrfix.dictionary.lexicon import Lexicon, load_lexicon
from asrfix.models.masked_lm import load_lm

SCORES = ("term_errors_fixed", "term_precision", "cer_before", "cer_after", "lines_worse")
HEADER = ("Fixed %", "Precision %", "CER before", "CER after", "Lines worse")
HEARD = ("clinical.jsonl", "spoken.jsonl", "spoken-turbo.jsonl", "human-small.jsonl", "human-large-v3.jsonl")
RIGHT = ("hard.jsonl", "clean-clinical.txt", "clean-everyday.txt", "clean-drugs.txt")

Rows = Iterator[Sequence[object]]
Method = Callable[[Items], list[str]]


def by_call(corrector: Corrector) -> Method:
    """The lines of one call are context for each other, and no others are."""

    def correct(items: Items) -> list[str]:
        if "call" not in items[0]:
            return [result.text for result in corrector.correct_many(item["text"] for item in items)]
        calls = groupby(items, lambda item: item["call"])
        return [result.text for _, call in calls for result in corrector.correct_lines(item["text"] for item in call)]

    return correct


class Tables:
    def __init__(self, bench: Bench, corrector: Corrector) -> None:
        self.bench, self.corrector = bench, corrector

    def figures(self, method: Method, name: str, sample: int | None = None) -> dict[str, float]:
        items = self.bench.items(name)[:sample]
        return self.bench.scorer.score(items, method(items))

    def scores(self, label: str, method: Method, name: str = HEARD[0], sample: int | None = None) -> list[object]:
        figures = self.figures(method, name, sample)
        return [label, *(figures[score] for score in SCORES)]

    def harm(self, method: Method, name: str, sample: int | None = None) -> str:
        return "{lines_harmed} of {lines} harmed".format(**self.figures(method, name, sample))

    def lines_right(self, method: Method, items: Items) -> str:
        return f"{sum(a == b['reference'] for a, b in zip(method(items), items, strict=True))} of {len(items)} right"

    def with_lists(self, terms: str, *dictionaries: str) -> Method:
        paths = [self.bench.folder / name for name in (terms, *dictionaries)]
        return by_call(self.corrector.with_lexicon(load_lexicon(paths[1:], paths[:1], only=True)))

    def defaults(self) -> Rows:
        method = by_call(self.corrector)
        yield from (self.scores(name, method, name) for name in HEARD)
        yield from ([name, self.harm(method, name)] for name in RIGHT)
        yield ["cases/field.jsonl", self.lines_right(method, self.bench.items("cases/field.jsonl"))]
        cases = self.with_lists("cases/terms.tsv", "cases/dictionary.txt")
        consultation = [item | {"call": "one"} for item in self.bench.items("cases/consultation.jsonl")]
        yield ["cases/consultation.jsonl, with its lists", self.lines_right(cases, consultation)]
        yield ["cases/lines.jsonl, with its lists", self.lines_right(cases, self.bench.items("cases/lines.jsonl"))]

    def rules(self) -> Rows:
        sources = [dataclasses.replace(source, entries=()) for source in self.corrector.lexicon.sources]
        unmined = self.corrector.with_lexicon(Lexicon(sources))
        yield self.scores("Without the mined entries", by_call(unmined))
        unmined.proposer = dataclasses.replace(unmined.proposer, costs=costs_from({}))
        yield self.scores("And without the costs that mining taught", by_call(unmined))
        yield self.scores("--only --terms terms.tsv", self.with_lists("terms.tsv"))
        for terms in ("drugs.txt", "cases/drug-price-list.csv"):
            yield [f"clean-drugs.txt with {terms}", self.harm(self.with_lists(terms), "clean-drugs.txt")]

    def peers(self) -> Rows:
        listed = self.bench.readings()
        mined = [entry for entry in bundled_entries() if entry.term in listed]
        for label, of_texts, sample in (
            ("Blind replacement", baselines.exact_dictionary(mined), None),
            ("Exact dictionary and veto", baselines.exact_dictionary(mined, self.corrector.lm), None),
            ("asrfix, first 20", lambda texts: [result.text for result in self.corrector.correct_many(texts)], 20),
            ("phonofix, first 20", baselines.phonofix(listed), 20),
        ):

            def method(items: Items, of_texts: baselines.Method = of_texts) -> list[str]:
                return of_texts([item["text"] for item in items])

            yield [*self.scores(label, method, sample=sample), *(self.harm(method, n, sample) for n in RIGHT[1:3])]


def main() -> None:
    headers = {"defaults": ("Set", *HEADER), "rules": ("Rules", *HEADER), "peers": ("Method", *HEADER, *RIGHT[1:3])}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--table", action="append", choices=list(headers))
    parser.add_argument("--lm")
    parser.add_argument("--threshold", type=float)
    options = parser.parse_args()
    corrector = Corrector(load_lexicon(), load_lm(options.lm), Options(threshold=options.threshold))
    tables = Tables(Bench(options.data), corrector)
    for name in options.table or headers:
        print_table(headers[name], getattr(tables, name)())


if __name__ == "__main__":
    main()

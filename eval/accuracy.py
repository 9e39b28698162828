"""The accuracy tables of docs/benchmarks.md.

python eval/accuracy.py DATA [--table methods|sets|defaults]... [--lm MODEL]
"""

import argparse
import functools
from collections.abc import Iterator
from pathlib import Path

import baselines
import regex
from bench import Bench, Items, print_table

from asrfix import Corrector
from asrfix.correct.candidates import Finder, Sentence
from asrfix.correct.examples import right_text, rightness, shipped_examples
from asrfix.correct.lm import MaskedLM, load_lm
from asrfix.correct.scan import without_overlaps
from asrfix.dictionary.bundled import bundled_entries, bundled_terms
from asrfix.dictionary.lexicon import Lexicon, Source, load_lexicon
from asrfix.text.kana import fold
from asrfix.text.splices import Splice, spliced

SCORES = ("term_errors_fixed", "term_precision", "cer_after", "lines_worse")
HEADER = ("Fixed %", "Precision %", "CER", "Lines worse")
CLEAN = ("clean-clinical.txt", "clean-everyday.txt")


class Tables:
    def __init__(self, bench: Bench, lm: MaskedLM, sample: int) -> None:
        self.bench, self.lm, self.sample = bench, lm, sample
        self.lexicon = load_lexicon(terms=[bench.folder / "terms.tsv"], only=True)
        self.full = self.method(self.lexicon)

    def method(self, lexicon: Lexicon) -> baselines.Method:
        corrector = Corrector(lexicon, self.lm)
        correct = functools.cache(lambda texts: [result.text for result in corrector.correct_many(texts)])
        return lambda texts: correct(tuple(texts))

    def scores(self, method: baselines.Method, items: Items) -> list[object]:
        figures = self.bench.scorer.score(items, method([item["text"] for item in items]))
        return [figures[name] for name in SCORES]

    def changed(self, method: baselines.Method, texts: list[str]) -> str:
        return f"{sum(a != b for a, b in zip(texts, method(texts), strict=True))} of {len(texts)}"

    def row(self, name: str, method: baselines.Method, sample: int | None = None) -> list[object]:
        changed = [self.changed(method, self.bench.texts(clean)[:sample]) for clean in CLEAN]
        return [name, *self.scores(method, self.bench.items("clinical.jsonl")[:sample]), *changed]

    def methods(self) -> Iterator[list[object]]:
        listed = self.bench.readings()
        mined = [entry for entry in bundled_entries() if entry.term in listed]
        yield self.row("No correction", list)
        yield self.row("Blind replacement", baselines.exact_dictionary(mined))
        yield self.row("Exact dictionary and veto", baselines.exact_dictionary(mined, self.lm))
        yield self.row("Full method", self.full)
        yield [
            "A perfect choice among its candidates",
            *self.scores(self.perfect, self.bench.items("clinical.jsonl")),
            "",
            "",
        ]
        if self.sample:
            yield self.row(f"Full method, first {self.sample}", self.full, self.sample)
            yield self.row(f"phonofix, first {self.sample}", baselines.phonofix(listed), self.sample)

    def perfect(self, texts: list[str]) -> list[str]:
        finder, outputs = Finder(self.lexicon, right_text(shipped_examples())), []
        for text, item in zip(map(fold, texts), self.bench.items("clinical.jsonl"), strict=True):
            found = finder.find(sentence := Sentence(text, self.lexicon))
            candidates = [finder.candidate(sentence, found, i) for i in range(len(found.term))]
            offered = [candidate for candidate in candidates if self.lexicon.terms[candidate.term].offered]
            labelled = zip(offered, rightness(offered, text, item["reference"]), strict=True)
            best = without_overlaps(
                [c for c, right in labelled if right is not False], lambda c: c, lambda c: len(c.term) ** 1.1
            )
            outputs.append(spliced(text, (Splice(c.start, c.end, c.term) for c in best)))
        return outputs

    def sets(self) -> Iterator[list[object]]:
        bench, folder = self.bench, self.bench.folder
        for name in ("human-small.jsonl", "human-large-v3.jsonl"):
            before = self.scores(list, bench.items(name))[2]
            yield [
                name,
                "fixed {}%, precision {}%, CER {} from {cer}, {} lines worse".format(
                    *self.scores(self.full, bench.items(name)), cer=before
                ),
            ]
        bare = [regex.sub(r"\p{P}", "", text) for text in bench.texts("clean-everyday.txt")]
        yield ["clean-everyday.txt without punctuation", f"{self.changed(self.full, bare)} changed"]
        for terms in ("drugs.txt", "cases/drug-price-list.csv"):
            method = self.method(load_lexicon(terms=[folder / terms], only=True))
            yield [f"clean-drugs.txt with {terms}", f"{self.changed(method, bench.texts('clean-drugs.txt'))} changed"]
        cases = Corrector(
            load_lexicon([folder / "cases/dictionary.txt"], [folder / "cases/terms.tsv"], only=True), self.lm
        )
        for name, correct in (
            ("cases/consultation.jsonl", cases.correct_lines),
            ("cases/lines.jsonl", cases.correct_many),
        ):
            pairs = list(zip(bench.items(name), correct(bench.texts(name)), strict=True))
            right = sum(result.text == item["reference"] for item, result in pairs)
            wrong = sum(edit.term not in item["reference"] for item, result in pairs for edit in result.applied)
            yield [name, f"{right} of {len(pairs)} lines right, {wrong} wrong edits"]

    def defaults(self) -> Iterator[list[object]]:
        for name, entries in (("No options", bundled_entries()), ("The bundled terms without mined entries", ())):
            method = self.method(Lexicon([Source("medical", "", bundled_terms(), entries)]))
            yield [*self.row(name, method), self.changed(method, self.bench.texts("clean-drugs.txt"))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--table", action="append", choices=["methods", "sets", "defaults"])
    parser.add_argument("--lm")
    parser.add_argument("--sample", type=int, default=20, help="lines for phonofix, which is slow; 0 leaves it out")
    options = parser.parse_args()
    tables = Tables(Bench(options.data), load_lm(options.lm), options.sample)
    headers = {
        "methods": ("Method", *HEADER, "Clinical changed", "Everyday changed"),
        "sets": ("Set", "Result"),
        "defaults": ("Setting", *HEADER, "Clinical changed", "Everyday changed", "Drugs changed"),
    }
    for name in options.table or headers:
        print_table(headers[name], getattr(tables, name)())


if __name__ == "__main__":
    main()

"""The tables of docs/benchmarks.md on profiles. It resumes in WORK.

python eval/adapt.py DATA WORK [--table accuracy|scale]...
"""

import argparse
import random
import time
from collections.abc import Iterator
from pathlib import Path

from accuracy import by_call
from audio import Runs
from bench import Bench, print_table

from asrfix import Corrector
from asrfix.dictionary.bundled import bundled_rare_terms, bundled_readings
from asrfix.dictionary.corpus import shipped_passages
from asrfix.dictionary.lexicon import Matcher, load_lexicon


def made_up_records(chars: int) -> Iterator[str]:
    """The shipped passages with one term in each line swapped at random, so that no record repeats."""
    draw, passages, matcher = random.Random(0), shipped_passages(), Matcher(bundled_readings())
    terms = [*bundled_readings(), *bundled_rare_terms()]

    def varied(line: str) -> str:
        start, end = draw.choice(list(matcher.spans(line)) or [(0, 0)])
        return line[:start] + draw.choice(terms) + line[end:]

    while chars > 0:
        yield (record := "\n".join(map(varied, draw.choice(passages).lines)))
        chars -= len(record)


class Tables(Runs):
    def with_and_without(self, name: str) -> list[Corrector]:
        corrector = Corrector.load()
        return [corrector, corrector.with_lexicon(load_lexicon(profile=self.work / name))]

    def accuracy(self) -> Iterator[list[object]]:
        self.asrfix("records", "adapt", self.bench.folder / "records.txt")
        correctors = self.with_and_without("records")
        for name in ("clinical.jsonl", "spoken.jsonl", "hard.jsonl", "clean-everyday.txt"):
            items = self.bench.items(name)
            form = "{term_errors_fixed}% at {term_precision}%, CER {cer_after}, {lines_harmed} harmed"
            yield [name, *(form.format(**self.bench.scorer.score(items, by_call(each)(items))) for each in correctors)]
        yield ["Time", "", self.slowing("records")]

    def scale(self) -> Iterator[list[object]]:
        for chars in (10**6, 10**7):
            (path := self.work / f"{chars}.txt").write_text("\n\n".join(made_up_records(chars)), "utf-8")
            run = self.asrfix(str(chars), "adapt", path)
            yield [f"{chars:,}", f"{run['seconds']:.0f} s", f"{max(run['memory']):.2f} GB", self.slowing(str(chars))]

    def slowing(self, name: str) -> str:
        """The two take turns on each 20 passages."""
        correctors, seconds, texts = self.with_and_without(name), [0.0, 0.0], self.bench.texts("clinical.jsonl")
        for corrector in correctors:
            list(corrector.correct_many(texts[-20:]))
        for at in range(0, 120, 20):
            for number, corrector in enumerate(correctors):
                start = time.perf_counter()
                list(corrector.correct_many(texts[at : at + 20]))
                seconds[number] += time.perf_counter() - start
        return f"{seconds[1] / seconds[0] - 1:+.0%}"


def main() -> None:
    headers = {"accuracy": ("Set", "No profile", "Profile"), "scale": ("Characters", "Time", "Memory", "Correction")}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--table", action="append", choices=list(headers))
    options = parser.parse_args()
    for name in options.table or headers:
        print_table(headers[name], getattr(Tables(Bench(options.data), options.work), name)())


if __name__ == "__main__":
    main()

"""The table on drugs of docs/benchmarks.md.

python eval/drugs.py DATA
"""

import argparse
import dataclasses
import random
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import regex
from bench import Bench, Items, print_table
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from asrfix import Corrector, Result
from asrfix.dictionary.entries import Term
from asrfix.dictionary.lexicon import Lexicon, load_lexicon
from asrfix.dictionary.termlist import read_terms
from asrfix.mining.build import MiningOptions, build_dictionary
from asrfix.text.kana import fold

CALLS = Path(__file__).parent / "drug_calls"
OTHER_DRUGS = 5
TAKES = 4


def look_alikes(drug: str, names: Sequence[str], count: int) -> list[str]:
    near = process.extract(drug, names, scorer=Levenshtein.distance, limit=count + 1)
    return [name for name, _, _ in near if name != drug][:count]


def own_calls(names: Sequence[str]) -> Items:
    """A call's vocabulary is its drugs, a look-alike of one, and some others."""
    items = []
    calls = ((CALLS / name).read_text("utf-8").split("\n\n") for name in ("said.txt", "heard.txt"))
    for number, (said, heard) in enumerate(zip(*calls, strict=True)):
        drugs, draw = regex.findall("{(.+?)}", said), random.Random(number)
        vocabulary = [*drugs, *look_alikes(draw.choice(drugs), names, 1), *draw.sample(names, OTHER_DRUGS)]
        for line, text in zip(said.split(), heard.splitlines(), strict=True):
            fields = {"text": text, "reference": regex.sub("[{}]", "", line), "drugs": regex.findall("{(.+?)}", line)}
            items.append(fields | {"call": number, "vocabulary": vocabulary})
    return items


def by_call(corrector: Corrector, items: Items, with_vocabulary: bool = False) -> Iterator[tuple[dict, Result]]:
    for call in (list(lines) for _, lines in groupby(items, lambda item: item["call"])):
        own = corrector.with_vocabulary(call[0]["vocabulary"] if with_vocabulary else ())
        yield from zip(call, own.correct_lines(item["text"] for item in call), strict=True)


def fate(drug: str, item: dict, result: Result) -> str:
    if drug in fold(result.text):
        return "fixed"
    at = item["reference"].index(drug)
    steps = Levenshtein.opcodes(item["reference"], result.original)
    within = [step for step in steps if step.src_start < at + len(drug) and at < step.src_end]
    start = min(step.dest_start + (max(0, at - step.src_start) if step.tag == "equal" else 0) for step in within)
    end = max(step.dest_end - (max(0, step.src_end - at - len(drug)) if step.tag == "equal" else 0) for step in within)
    return "marked" if any(mark.start < end and start < mark.end for mark in result.marks) else "missed"


def drug_figures(corrector: Corrector, items: Items, with_vocabulary: bool = False) -> list[object]:
    tally: Counter[str] = Counter()
    for item, result in by_call(corrector, items, with_vocabulary):
        tally.update(fate(drug, item, result) for drug in item["drugs"] if drug not in fold(item["text"]))
        written = (edit.term for edit in result.applied if corrector.lexicon.drugs.is_listed(edit.term))
        tally["wrong"] += sum(term not in item["reference"] for term in written)
    misheard = tally["fixed"] + tally["marked"] + tally["missed"]
    shares = (tally["fixed"] / misheard, 1 - tally["missed"] / misheard)
    return [misheard, *(round(100 * share) for share in shares), tally["wrong"]]


def repairs(plain: Corrector, complete: Corrector, items: Items, mine: bool) -> Iterator[list[object]]:
    unmined = Lexicon([dataclasses.replace(source, entries=()) for source in plain.lexicon.sources])
    yield ["Without the bundled mined entries", *drug_figures(plain.with_lexicon(unmined), items)]
    yield ["No options", *drug_figures(plain, items)]
    yield ["Vocabulary", *drug_figures(plain, items, with_vocabulary=True)]
    if mine:
        with tempfile.TemporaryDirectory() as folder:
            mined, drugs = Path(folder, "dict.txt"), sorted({drug for item in items for drug in item["drugs"]})
            terms = [Term(drug, "".join(getattr(plain.lexicon.terms.get(drug), "readings", [])[:1])) for drug in drugs]
            build_dictionary(terms, mined, MiningOptions(voices=("openjtalk",), takes=TAKES))
            yield [f"Their drugs mined, {TAKES} takes", *drug_figures(plain.with_lexicon(load_lexicon([mined])), items)]
    yield ["Formulary", *drug_figures(complete, items)]
    yield ["Formulary and vocabulary", *drug_figures(complete, items, with_vocabulary=True)]


def harm(plain: Corrector, complete: Corrector, bench: Bench, names: Sequence[str]) -> Iterator[list[object]]:
    lines = bench.texts("clean-drugs.txt")
    for label, corrector in (("no options", plain), ("the formulary", complete)):
        yield [f"clean-drugs.txt changed, {label}", sum(bool(each.applied) for each in corrector.correct_many(lines))]
    drugs = (max(regex.findall("[ァ-ヺー]+", line) or [line], key=len) for line in lines)
    results = (plain.correct(line, vocabulary=look_alikes(d, names, 2)) for line, d in zip(lines, drugs, strict=True))
    yield ["clean-drugs.txt changed, two look-alikes as vocabulary", sum(bool(each.applied) for each in results)]
    for name in ("clean-everyday.txt", "clean-clinical.txt"):
        yield [f"{name} flagged", sum(bool(each.flags) for each in plain.correct_many(bench.texts(name)))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--mine", action="store_true", help="also mine the calls' drugs, which takes minutes")
    options = parser.parse_args()
    bench = Bench(options.data)
    national = bench.folder / "cases/drug-price-list.csv"
    names, plain = sorted({term.text for term in read_terms(national)}), Corrector.load()
    complete = plain.with_lexicon(load_lexicon(formulary=[national]))
    spoken = [
        item | {"call": (n, item["call"])} for n in ("spoken", "spoken-turbo") for item in bench.items(f"{n}.jsonl")
    ]
    own = own_calls(names)
    halves = {half: [item for item in own if item["call"] % 2 == half] for half in (0, 1)}
    for label, items in (("spoken and spoken-turbo", spoken), ("Even drug_calls", halves[0]), ("Odd ones", halves[1])):
        header = (label, "Misheard", "Fixed %", "Fixed or marked %", "Wrong drugs written")
        print_table(header, repairs(plain, complete, items, options.mine))
    print_table(("Right text", "Lines"), harm(plain, complete, bench, names))


if __name__ == "__main__":
    main()

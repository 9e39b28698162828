"""asrfix eval and asrfix calibrate: the commands that take pairs of heard and right text."""

import dataclasses
import json
import logging
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import click

from asrfix.cli.options import PATH, lm_options, rule_options, vocabulary_column
from asrfix.correct.rules import Rules

if TYPE_CHECKING:
    from asrfix.correct.corrector import Corrector
    from asrfix.metrics.score import Score
    from asrfix.text.edits import Result

log = logging.getLogger(__name__)

_PLOTTED_THRESHOLDS = (0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@click.command("eval")
@click.argument("path", metavar="PAIRS", type=PATH)
@click.option("--json", "as_json", is_flag=True, help="Print the figures as JSON.")
@click.option(
    "--plot",
    type=PATH,
    is_flag=False,
    flag_value="asrfix-eval.png",
    metavar="[FILE]",
    help="Draw recall against precision.",
)
@vocabulary_column
@rule_options
def evaluate(path: Path, as_json: bool, plot: Path | None, vocabulary_column: str | None, rules: Rules) -> None:
    """Measure correction on your own calls: JSONL, CSV or XLSX with `text` and `reference`."""
    from tqdm import tqdm

    from asrfix.correct.llm.questions import unchecked
    from asrfix.metrics.pairs import read_pairs, read_vocabularies
    from asrfix.metrics.score import as_results, score, score_terms

    texts, references = zip(*read_pairs(path), strict=True)
    vocabularies = read_vocabularies(path, vocabulary_column) if vocabulary_column else [()] * len(texts)
    corrector = rules.corrector()
    if rewriter := corrector.rewriter:
        rewriter.memory = {}

    def corrected(corrector: "Corrector") -> Iterator["Result"]:
        for words, pairs in groupby(zip(vocabularies, texts, strict=True), lambda pair: pair[0]):
            yield from corrector.with_vocabulary(words).correct_many(text for _, text in pairs)

    terms = corrector.lexicon.term_matcher
    results = list(tqdm(corrected(corrector), "Correcting", len(texts), disable=None))
    figures = score(references, results, terms)
    fields, table = dataclasses.asdict(figures), _table(figures)
    if rewriter:
        alone = score(references, list(corrected(corrector.with_rewriter(None))), terms)
        raw = score(references, as_results(texts, unchecked(texts, rewriter)), terms)
        unanswered = sum(len(result.llm_faults) for result in results)
        fields |= {"without_llm": dataclasses.asdict(alone), "llm_unchecked": dataclasses.asdict(raw)}
        fields |= {"llm_unanswered_lines": unanswered}
        rows = _rows({"Without the LLM": alone, "LLM, unchecked": raw, "LLM, checked": figures})
        table = f"{rows}\nLines that the LLM did not answer: {unanswered}\n\n{table}"
    click.echo(json.dumps(fields, ensure_ascii=False) if as_json else table)
    if plot:
        from asrfix.metrics.plot import plot_tradeoff

        scores = {}
        for threshold in tqdm({*_PLOTTED_THRESHOLDS, corrector.threshold}, "Plotting", disable=None):
            outputs = [result.text for result in corrected(corrector.with_threshold(threshold))]
            scores[threshold] = score_terms(references, texts, outputs, terms)
        plot_tradeoff(scores, corrector.threshold, plot)
        log.info("Drew %s.", plot)


def _precision(figures: "Score") -> str:
    return "-" if figures.term_precision is None else f"{figures.term_precision:.1f}%"


def _rows(methods: dict[str, "Score"]) -> str:
    row = "{:<15}  {:>6}  {:>11}  {:>9}  {:>11}".format
    rows = (
        row(name, f"{own.cer_after:.2f}", f"{own.term_errors_fixed:.1f}%", _precision(own), own.lines_worse)
        for name, own in methods.items()
    )
    return "\n".join([row("", "CER", "Terms fixed", "Precision", "Lines worse"), *rows])


def _table(figures: "Score") -> str:
    lines = [
        f"CER          {figures.cer_before:.2f} -> {figures.cer_after:.2f}",
        f"WER          {figures.wer_before:.2f} -> {figures.wer_after:.2f}",
        f"Terms fixed  {figures.term_errors_fixed:.1f}% of {figures.term_errors_before}",
        f"Precision    {_precision(figures)} of {figures.terms_written} written",
        f"Lines        {figures.lines_better} better, {figures.lines_worse} worse, of {figures.lines}",
    ]
    worst = [f"  pair {e.pair}: {e.heard} -> {e.term} ({e.confidence:.2f})" for e in figures.worst_edits]
    return "\n".join(lines + ["Worst edits"] * bool(worst) + worst)


@click.command()
@click.argument("paths", metavar="[PAIRS]...", type=PATH, nargs=-1)
@lm_options
def calibrate(paths: tuple[Path, ...], lm: str | None, device: str) -> None:
    """Measure a language model and choose its threshold, on the shipped examples and any pairs of your own."""
    from asrfix.correct.calibration import own_calibration_file
    from asrfix.metrics.pairs import read_pairs
    from asrfix.models.masked_lm import load_lm
    from asrfix.training import calibrate as fitting
    from asrfix.training.examples import own_examples

    own = own_examples([pair for path in paths for pair in read_pairs(path)])
    model = load_lm(lm, device)
    calibration = fitting.calibrate(model, fitting.held_out_folds(own))
    calibration.save(target := own_calibration_file(model.fingerprint))
    figures = calibration.held_out
    click.echo(
        f"{model.name}: threshold {calibration.threshold:.2f}. On examples that were held out, precision is "
        f"{figures['precision']:.1%}, and {1000 * figures['clinical_lines_changed']:.1f} clinical and "
        f"{1000 * figures['everyday_lines_changed']:.1f} everyday right lines in 1,000 change."
    )
    if not calibration.is_safe:
        log.warning("No threshold met the limits on harm, so with this model asrfix only suggests.")
    log.info("Saved %s.", target)

"""asrfix eval and asrfix calibrate: the commands that take pairs of heard and right text."""

import dataclasses
import json
import logging
import os
import shlex
from pathlib import Path
from typing import TYPE_CHECKING

import click

from asrfix.cli.options import PATH, lm_options, rule_options, vocabulary_column
from asrfix.correct.rules import Rules

if TYPE_CHECKING:
    from asrfix.metrics.score import Score

log = logging.getLogger(__name__)


@click.command("eval --against", add_help_option=False)
@rule_options
def _other_rules(rules: Rules) -> Rules:
    return rules


def _parse_rules(context: click.Context, option: click.Parameter, text: str | None) -> Rules | None:
    if text is None:
        return None
    try:
        words = shlex.split(text.replace("\\", "\\\\") if os.name == "nt" else text)
    except ValueError as error:
        raise click.BadParameter(f"{error}.") from error
    return _other_rules.main(words, standalone_mode=False)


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
@click.option("--html", type=PATH, metavar="FILE", help="Write a report with the plots, as one file.")
@click.option(
    "--against", metavar="RULES", callback=_parse_rules, help='A second set-up, in quotes. "" has no options.'
)
@click.option("--group-by", metavar="COLUMN", help="Rows with the same value here are one call. [default: call]")
@vocabulary_column
@rule_options
def evaluate(
    path: Path,
    as_json: bool,
    plot: Path | None,
    html: Path | None,
    against: Rules | None,
    group_by: str | None,
    vocabulary_column: str | None,
    rules: Rules,
) -> None:
    """Measure correction on your own calls: JSONL, CSV or XLSX with `text` and `reference`."""
    from asrfix.batch.claims import Claims
    from asrfix.dictionary.lexicon import Lexicon
    from asrfix.io.writing import write_atomically
    from asrfix.metrics.evaluation import Evaluation, as_fields
    from asrfix.metrics.pairs import CALL_COLUMN, read_calls
    from asrfix.metrics.report import as_html, as_text

    claims = Claims([path], [*rules.lists, *(against.lists if against else ())])
    for target in filter(None, [plot, html]):
        claims.output(target)
    calls = read_calls(path, [group_by or CALL_COLUMN], vocabulary_column, is_named=bool(group_by))
    correctors = {"This set-up": rules.corrector()} | ({"Against": against.corrector()} if against else {})
    corrector, *others = correctors.values()
    for rewriter in filter(None, (each.rewriter for each in correctors.values())):
        rewriter.memory = {}
    lexicon = (
        Lexicon([s for each in correctors.values() for s in each.lexicon.sources]) if others else corrector.lexicon
    )
    evaluation = Evaluation(calls, lexicon)
    results = {name: evaluation.results(each) for name, each in correctors.items()}
    setups = [evaluation.setup(name, own) for name, own in results.items()]
    fields = as_fields(setups[0]) | {"calls": len(calls)} | ({"against": as_fields(setups[1])} if others else {})
    text = f"{_table(setups[0].score, len(calls))}\n\n{as_text(setups)}"
    if corrector.rewriter:
        alone = evaluation.score(evaluation.results(corrector.with_rewriter(None)))
        raw = evaluation.unchecked(corrector.rewriter)
        unanswered = sum(len(result.llm_faults) for result in results[setups[0].name])
        fields |= {"without_llm": dataclasses.asdict(alone), "llm_unchecked": dataclasses.asdict(raw)}
        fields |= {"llm_unanswered_lines": unanswered}
        rows = _rows({"Without the LLM": alone, "LLM, unchecked": raw, "LLM, checked": setups[0].score})
        text = f"{rows}\nLines that the LLM did not answer: {unanswered}\n\n{text}"
    click.echo(json.dumps(fields, ensure_ascii=False) if as_json else text)
    if not (plot or html):
        return
    from asrfix.metrics.plot import as_png, rates_figure, save_figure, tradeoff_figure

    curves = {s.name: (evaluation.curve(correctors[s.name], s.score), correctors[s.name].threshold) for s in setups}
    if plot:
        save_figure(tradeoff_figure(curves), plot)
        log.info("Drew %s.", plot)
    if html:
        about = {"Pairs": f"{path.name}: {setups[0].score.lines:,}, in {len(calls):,} calls"}
        about |= {
            name: f"threshold {c.threshold:.2f}; {'; '.join(c.versions.values())}" for name, c in correctors.items()
        }
        figures = {
            "Rates": rates_figure({s.name: s.readiness.rates for s in setups}),
            "Thresholds": tradeoff_figure(curves),
        }
        page = as_html(setups, about, {title: as_png(figure) for title, figure in figures.items()})
        write_atomically(html, page.encode("utf-8", "replace"), private=True)
        log.info("Wrote %s. It quotes words from the calls.", html)


def _precision(figures: "Score") -> str:
    return "-" if figures.term_precision is None else f"{figures.term_precision:.1f}%"


def _rows(methods: dict[str, "Score"]) -> str:
    row = "{:<15}  {:>6}  {:>11}  {:>9}  {:>11}".format
    rows = (
        row(name, f"{own.cer_after:.2f}", f"{own.term_errors_fixed:.1f}%", _precision(own), own.lines_worse)
        for name, own in methods.items()
    )
    return "\n".join([row("", "CER", "Terms fixed", "Precision", "Lines worse"), *rows])


def _table(figures: "Score", calls: int) -> str:
    lines = [
        f"CER          {figures.cer_before:.2f} -> {figures.cer_after:.2f}",
        f"WER          {figures.wer_before:.2f} -> {figures.wer_after:.2f}",
        f"Terms fixed  {figures.term_errors_fixed:.1f}% of {figures.term_errors_before}",
        f"Precision    {_precision(figures)} of {figures.terms_written} written",
        f"Lines        {figures.lines_better} better, {figures.lines_worse} worse, of {figures.lines} in {calls} calls",
    ]
    return "\n".join(lines)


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

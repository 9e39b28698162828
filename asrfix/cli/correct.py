"""asrfix correct and asrfix restore"""

import dataclasses
import logging
from pathlib import Path

import click

from asrfix.cli.options import PATH, Rules, account_options, ray_option, rule_options, text_column, users_dictionary
from asrfix.errors import AsrfixError

log = logging.getLogger(__name__)

FORMATS = ("txt", "srt", "vtt", "tsv", "json", "jsonl", "csv", "xlsx")


@click.command()
@click.argument("inputs", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", help="A file for one input, a folder for several. [default: standard output]")
@click.option("--in-place", is_flag=True, help="Replace each input, keeping its original as NAME.orig.")
@click.option("--format", "form", type=click.Choice(FORMATS), help="[default: by extension, or else txt]")
@text_column
@click.option("--group-by", metavar="COLUMN", help="Rows with the same value here are one call.")
@click.option(
    "--context", type=click.Choice(["lines", "none"]), default="lines", help="With none, each line is its own."
)
@account_options
@rule_options
@ray_option
def correct(
    inputs: tuple[Path, ...],
    output: str | None,
    in_place: bool,
    form: str | None,
    column: str,
    group_by: str | None,
    context: str,
    report: Path | None,
    show_diff: bool,
    explain: bool,
    rules: Rules,
    ray_address: str | None,
) -> None:
    """Repair the terms in transcripts. A FILE may be a folder, or - for standard input."""
    from tqdm import tqdm

    from asrfix.cli.batch import Batch, check_readable, parts_of
    from asrfix.cli.plan import plan_jobs
    from asrfix.cli.reportfile import report_file
    from asrfix.cli.resume import forget_records
    from asrfix.correct.corrector import versions_of
    from asrfix.correct.transcript import correct_parts
    from asrfix.transcripts.parts import Selection

    lists = [*rules.dictionaries, *rules.terms, users_dictionary()]
    jobs = plan_jobs(inputs, output, form, in_place=in_place, report=report, lists=lists)
    if column != "text" and not rules.columns and all(job.form in ("txt", "srt", "vtt") for job in jobs):
        rules = dataclasses.replace(rules, columns=[column])  # only the term lists have columns
    selection, lexicon, has_context = Selection(column, group_by), rules.lexicon(), context != "none"
    # After --in-place, an earlier report is the only account of the edits that the files already hold.
    with report_file(report, keep_earlier=in_place) as records:
        batch, readable = Batch(show_diff, explain, records), []
        for job in jobs:
            with batch.attempt(job):
                check_readable(job, selection)
                readable.append(job)
        if not readable:
            raise SystemExit(1)
        if ray_address:
            from asrfix.cli.cluster import Settings, correct_on_ray

            correct_on_ray(readable, batch, lexicon, Settings(rules, selection, has_context, explain), ray_address)
        else:
            corrector = rules.corrector(lexicon, explain=explain)
            batch.versions = versions_of(lexicon, corrector.lm)
            for job in tqdm(readable, "Correcting", unit="file", disable=None if readable[1:] else True):
                with batch.attempt(job):
                    batch.deliver(job, correct_parts(parts_of(job, selection), corrector, context=has_context))
    if report:
        forget_records(report)
    log.info("%s", batch.summary)
    if batch.tally["failed"]:
        raise SystemExit(1)


@click.command()
@click.argument("corrected", type=PATH)
@click.argument("report", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="Where to write the original.")
@click.option("--file", "name", help="The input's name in the report, where that is ambiguous.")
@text_column
def restore(corrected: Path, report: Path, output: Path, name: str | None, column: str) -> None:
    """Rebuild an original from its corrected file and the report."""
    from asrfix.io.files import read_bytes
    from asrfix.io.writing import replacing
    from asrfix.transcripts.parts import Selection
    from asrfix.transcripts.report import read_report, restored

    records = read_report(report)
    names = {record["file"] for record in records}
    chosen = {each for each in names if each == name or (not name and Path(each).name == corrected.name)}
    chosen = chosen or (set() if name else names)
    if names and len(chosen) != 1:
        raise AsrfixError(
            f"{report} covers {', '.join(sorted(names)[:5])}. Choose one with --file. Any other was not edited."
        )
    if output.exists():
        raise AsrfixError(f"{output} is already there. Name another file.")
    original = restored(read_bytes(corrected), [r for r in records if r["file"] in chosen], Selection(column))
    with replacing(output, like=corrected) as stream:
        stream.write(original)

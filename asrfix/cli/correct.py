"""asrfix correct and asrfix restore"""

import dataclasses
import logging
from pathlib import Path

import click

from asrfix.cli.options import PATH, account_options, ray_option, rule_options, text_column, vocabulary_column
from asrfix.correct.rules import Rules, users_dictionary
from asrfix.transcripts.names import FORMATS, WITHOUT_COLUMNS

log = logging.getLogger(__name__)


@click.command()
@click.argument("inputs", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option("-o", "--output", help="A file for one input, a folder for several. [default: standard output]")
@click.option("--in-place", is_flag=True, help="Replace each input, keeping its original as NAME.orig.")
@click.option("--format", "form", type=click.Choice(FORMATS), help="[default: by extension, or else txt]")
@text_column
@click.option("--copy", "copies", multiple=True, metavar="PATH", help="A JSON field that repeats the text. Repeatable.")
@click.option("--group-by", metavar="COLUMN", help="Rows with the same value here are one call.")
@vocabulary_column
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
    copies: tuple[str, ...],
    group_by: str | None,
    vocabulary_column: str | None,
    context: str,
    report: Path | None,
    show_diff: bool,
    explain: bool,
    rules: Rules,
    ray_address: str | None,
) -> None:
    """Repair the terms in transcripts. A FILE may be a folder, or - for standard input."""
    from asrfix.batch.correcting import Settings, correct_here, readable_jobs
    from asrfix.batch.plan import plan_transcripts
    from asrfix.cli.running import delivering
    from asrfix.transcripts.parts import Selection

    plan = plan_transcripts(inputs, output, form, in_place=in_place, report=report, lists=rules.lists)
    if column not in ("", "text") and not rules.columns and all(job.form in WITHOUT_COLUMNS for job in plan.jobs):
        rules = dataclasses.replace(rules, columns=[column])  # only the term lists have columns
    selection = Selection(column, group_by, vocabulary_column, copies)
    settings, lexicon = Settings(rules, selection, context != "none", explain), rules.lexicon()
    with delivering(plan, "corrected", show_diff=show_diff, explain=explain) as delivery:
        if not (jobs := readable_jobs(plan.jobs, settings.selection, delivery)):
            raise SystemExit(1)
        if ray_address:
            from asrfix.batch.ray_correcting import correct_on_ray

            correct_on_ray(jobs, delivery, lexicon, settings, ray_address)
        else:
            correct_here(jobs, delivery, lexicon, settings)


@click.command()
@click.argument("corrected", type=PATH)
@click.argument("report", type=PATH)
@click.option("-o", "--output", type=PATH, required=True, help="Where to write the original.")
@click.option("--file", "name", help="The input's name in the report, where that is ambiguous.")
@text_column
def restore(corrected: Path, report: Path, output: Path, name: str | None, column: str) -> None:
    """Rebuild an original from its corrected file and the report."""
    from asrfix.batch.claims import Claims
    from asrfix.io.files import read_bytes
    from asrfix.io.writing import replacing
    from asrfix.transcripts.parts import Selection
    from asrfix.transcripts.report import read_report
    from asrfix.transcripts.restore import records_for, restored

    Claims([corrected, report], [users_dictionary()]).new(output)
    records = records_for(corrected, read_report(report), name)
    original = restored(read_bytes(corrected), records, Selection(column))
    with replacing(output, like=corrected) as stream:
        stream.write(original)
    log.info("Restored %s as %s.", records[0]["file"], output)

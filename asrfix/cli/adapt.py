"""asrfix adapt"""

import logging
from pathlib import Path
from typing import TYPE_CHECKING

import click

from asrfix.cli.options import PATH, list_options, lm_options, rules_from, text_column, voice_option, whisper_options
from asrfix.errors import AsrfixError

if TYPE_CHECKING:
    from asrfix.adapt.trial import Figures

log = logging.getLogger(__name__)

_TITLES = {"records": "Held-out records, with planted errors", "pairs": "Held-out pairs"}


@click.command()
@click.argument("inputs", metavar="RECORDS...", type=PATH, nargs=-1)
@click.option("--pairs", type=PATH, multiple=True, help="Checked calls, as `eval` takes them. Repeatable.")
@click.option("-o", "--output", "folder", type=PATH, required=True, help="The profile's folder: new, or to add to.")
@text_column
@click.option("--group-by", metavar="COLUMN", help="Rows with the same value here are one record. Name the patient's.")
@click.option("--mine", is_flag=True, help="Speak the new terms, and learn how Whisper mishears them.")
@voice_option
@click.option("--takes", type=click.IntRange(1, 24), default=1, help="How many ways to speak each term.")
@whisper_options
@list_options
@lm_options
def adapt(
    inputs: tuple[Path, ...],
    pairs: tuple[Path, ...],
    folder: Path,
    column: str,
    group_by: str | None,
    mine: bool,
    voices: tuple[str, ...],
    takes: int,
    model: str,
    engine: str,
    **options: object,
) -> None:
    """Learn a profile from your own right text, for --profile. RECORDS are files or folders."""
    from asrfix.adapt import adapting, records
    from asrfix.batch.claims import stored_kind
    from asrfix.metrics.report import as_columns
    from asrfix.mining.build import MiningOptions
    from asrfix.transcripts.parts import Selection

    if not (inputs or pairs):
        raise click.UsageError("Give records, or --pairs.")
    adapting.refuse_other_folder(folder)

    def is_no_record(path: Path) -> bool:
        return (
            bool(stored_kind(path)) or path.resolve().is_relative_to(folder.resolve()) or any(map(path.samefile, pairs))
        )

    checked = [record for path in pairs for record in records.read_checked_calls(path, group_by)]
    found = records.read_records(inputs, Selection(column, group_by), is_no_record)
    mining = MiningOptions(voices, takes, engine, model) if mine else None
    outcome = adapting.adapt([*found, *checked], folder, rules_from(options).corrector(), mining)
    for name, trial in outcome.trials.items():
        rows = zip(
            ["Term errors fixed", "Terms written wrongly", "Right lines changed"],
            *map(_cells, trial.totals),
            strict=True,
        )
        click.echo(as_columns([[_TITLES[name], "Before", "After"], *map(list, rows)]) + "\n")
    if outcome.is_worse:
        raise AsrfixError(
            f"It does worse on what was held out, so {folder} is left as it was. Check that the text is right, and "
            "not a recogniser's, or give more of it."
        )
    profile = outcome.profile
    log.info("%s", "In force, with what was held out too." if outcome.trials else "No record is new.")
    click.echo(
        f"{folder}: revision {profile.revision}, of {profile.records:,} records. {len(profile.words):,} house words, "
        f"{sum(bool(word.role) for word in profile.words.values()):,} of them new; {len(profile.entries):,} entries"
        + (f"; threshold {profile.threshold:.2f}." if profile.threshold else ".")
    )


def _cells(figures: "Figures") -> list[str]:
    counts = (
        (figures.fixed, figures.term_errors),
        (figures.wrong_terms, figures.terms_written),
        (figures.right_lines_changed, figures.right_lines),
    )
    return [f"{count:,} of {total:,}" + (f" ({count / total:.1%})" if total else "") for count, total in counts]

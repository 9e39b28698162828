"""asrfix transcribe"""

from pathlib import Path

import click

from asrfix.cli.options import PATH, account_options, hearing_options, rule_options
from asrfix.correct.rules import Rules
from asrfix.errors import AsrfixError

FORMATS = ("txt", "json", "jsonl", "srt", "vtt", "tsv")


@click.command()
@click.argument("inputs", metavar="AUDIO...", type=PATH, nargs=-1)
@click.option("-o", "--output", help="A file for one input, a folder for several. [default: standard output]")
@click.option("--format", "form", type=click.Choice(FORMATS), help="[default: by the output's extension, or else txt]")
@click.option("--no-correct", is_flag=True, help="Write what Whisper heard.")
@hearing_options
@click.option("--language", default="ja", help="A code, or auto. Only Japanese is corrected.")
@click.option("--beam-size", type=click.IntRange(1, 32), default=1)
@click.option("--word-times", "--word-timestamps", is_flag=True, help="Give each word's times, in json or jsonl.")
@click.option("--split-channels", is_flag=True, help="Take the two sides of a stereo call for two speakers.")
@click.option("--mic", is_flag=True, help="Listen to the microphone until Ctrl+C.")
@click.option("--rate", type=click.IntRange(4000, 192_000), default=16_000, help="Of 16-bit PCM on standard input.")
@account_options
@rule_options
def transcribe(
    inputs: tuple[Path, ...],
    output: str | None,
    form: str | None,
    no_correct: bool,
    model: str | None,
    engine: str,
    language: str,
    beam_size: int,
    word_times: bool,
    split_channels: bool,
    mic: bool,
    rate: int,
    report: Path | None,
    show_diff: bool,
    explain: bool,
    rules: Rules,
) -> None:
    """Recognise recordings and correct them. AUDIO may be a folder, or - for live sound on standard input."""
    from asrfix.batch.claims import STANDARD
    from asrfix.batch.plan import plan_recordings
    from asrfix.batch.transcribing import transcribe_all
    from asrfix.cli.running import delivering
    from asrfix.models.memory import keep_freed_memory
    from asrfix.transcribe.transcriber import Transcriber

    if mic == bool(inputs):
        raise click.UsageError("Name recordings, or give --mic.")
    named = Path(output or "").suffix.lower().lstrip(".")
    form = form or (named if named in FORMATS else "json" if word_times else "txt")
    if word_times and form not in ("json", "jsonl"):
        raise AsrfixError(f"{form} has no place for word times. Use --format json.")
    plan = plan_recordings(inputs or [STANDARD], output, form, report=report, lists=rules.lists)
    keep_freed_memory()
    with delivering(plan, "transcribed", show_diff=show_diff, explain=explain) as delivery:
        corrector = None if no_correct else rules.corrector(explain=explain)
        transcriber = Transcriber(corrector, model, engine, rules.device)
        options = transcriber.options(
            live=all(job.source == STANDARD for job in plan.jobs),
            language=language,
            beam_size=beam_size,
            word_times=word_times,
            split_channels=split_channels,
            cues=form != "txt",
        )
        transcribe_all(plan.jobs, delivery, transcriber, options, mic=mic, rate_hz=rate)

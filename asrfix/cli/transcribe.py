"""asrfix transcribe"""

import contextlib
import logging
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from asrfix.cli.options import PATH, Rules, account_options, rule_options, users_dictionary, whisper_options
from asrfix.errors import AsrfixError

if TYPE_CHECKING:
    from asrfix.cli.plan import Job
    from asrfix.speech.sources import Blocks
    from asrfix.transcribe.segments import Segment
    from asrfix.transcripts.parts import Corrected

log = logging.getLogger(__name__)

FORMATS = ("txt", "json", "jsonl", "srt", "vtt", "tsv")


@click.command()
@click.argument("inputs", metavar="AUDIO...", type=PATH, nargs=-1)
@click.option("-o", "--output", help="A file for one input, a folder for several. [default: standard output]")
@click.option("--format", "form", type=click.Choice(FORMATS), help="[default: by the output's extension, or else txt]")
@click.option("--no-correct", is_flag=True, help="Write what Whisper heard.")
@whisper_options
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
    model: str,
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
    from tqdm import tqdm

    from asrfix.cli.batch import Batch
    from asrfix.cli.plan import STANDARD, plan_recordings
    from asrfix.cli.reportfile import report_file
    from asrfix.transcribe.transcriber import Transcriber

    if mic == bool(inputs):
        raise click.UsageError("Name recordings, or give --mic.")
    named = Path(output or "").suffix.lower().lstrip(".")
    form = form or (named if named in FORMATS else "json" if word_times else "txt")
    if word_times and form not in ("json", "jsonl"):
        raise AsrfixError(f"{form} has no place for word times. Use --format json.")
    lists = [*rules.dictionaries, *rules.terms, users_dictionary()]
    jobs = plan_recordings(inputs or [STANDARD], output, form, report=report, lists=lists)
    with report_file(report, keep_earlier=False) as records:
        batch = Batch(show_diff, explain, records, verb="transcribed")
        corrector = None if no_correct else rules.corrector(explain=explain)
        transcriber = Transcriber(corrector, model, engine, rules.device)
        options = transcriber.options(
            language=language,
            beam_size=beam_size,
            word_times=word_times,
            split_channels=split_channels,
            cues=form != "txt",
        )
        if corrector:
            from asrfix.correct.corrector import versions_of

            batch.versions = versions_of(corrector.lexicon, corrector.lm)
            batch.versions["model"] += f" whisper:{Path(model).name}"
        for job in tqdm(jobs, "Transcribing", unit="file", disable=None if jobs[1:] else True):
            with batch.attempt(job), _sound_of(job, mic, rate, split_channels) as blocks:
                batch.deliver(job, _parts(transcriber.segments(blocks, options), form, split_channels))
    log.info("%s", batch.summary)
    if batch.tally["failed"]:
        raise SystemExit(1)


@contextlib.contextmanager
def _sound_of(job: "Job", mic: bool, rate_hz: int, split: bool) -> Iterator["Blocks"]:
    from asrfix.cli.plan import STANDARD
    from asrfix.speech.sources import file_blocks, microphone_blocks, piped_blocks, until

    if job.source != STANDARD:
        yield file_blocks(job.source, split=split)
        return
    stop = threading.Event()

    def finish(*_: object) -> None:
        """Ctrl+C is how live sound ends, so what was said is still written. A second one gives up."""
        stop.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, finish)
    try:
        log.info("Listening.")
        if mic:
            yield microphone_blocks(stop, split=split)
        else:
            yield until(stop, piped_blocks(sys.stdin.buffer, rate_hz, split=split))
    finally:
        signal.signal(signal.SIGINT, usual)


def _parts(segments: Iterable["Segment"], form: str, speakers: bool) -> Iterator["Corrected"]:
    from asrfix.transcribe.writers import clock, speaker_name, written
    from asrfix.transcripts.parts import Corrected, Utterance

    count = 0
    for own, rendered in written(segments, form, speakers=speakers):
        utterances = [
            Utterance(s.raw, f"segment {number}", 0, f"{clock(s.start)} --> {clock(s.end)}", speaker_name(s))
            for number, s in enumerate(own, count + 1)
        ]
        count += len(own)
        yield Corrected(utterances, [segment.result for segment in own], rendered, "utf_8")

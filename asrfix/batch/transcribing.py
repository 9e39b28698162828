"""Transcribing the recordings of a plan, or live sound."""

import contextlib
import logging
import signal
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from tqdm import tqdm

from asrfix.batch.claims import STANDARD
from asrfix.batch.delivery import Delivery
from asrfix.batch.plan import Job
from asrfix.speech import sources
from asrfix.transcribe.call import Options
from asrfix.transcribe.segments import Segment
from asrfix.transcribe.transcriber import Transcriber
from asrfix.transcribe.writers import clock, speaker_name, written
from asrfix.transcripts.parts import Corrected, Utterance

log = logging.getLogger(__name__)


def transcribe_all(
    jobs: Sequence[Job], delivery: Delivery, transcriber: Transcriber, options: Options, *, mic: bool, rate_hz: int
) -> None:
    split, corrector = options.split_channels, transcriber.corrector
    files = (sources.file_blocks(job.source, split=split) for job in jobs if job.source != STANDARD)
    recordings = transcriber.recordings(files, options)
    for job in tqdm(jobs, "Transcribing", unit="file", disable=None if jobs[1:] else True):
        live = job.source == STANDARD
        if corrector:
            delivery.versions = corrector.versions
            delivery.versions["model"] += f" whisper:{Path(transcriber.model(live=live)).name}"
        with delivery.attempt(job), _live_sound(mic, rate_hz, split) if live else contextlib.nullcontext(()) as blocks:
            segments = transcriber.live(blocks, options) if live else next(recordings)
            is_held_back = live and job.form == "json"
            parts = _growing_document(segments) if is_held_back else _parts(segments, job.form, split)
            delivery.deliver(job, parts, live=live)


@contextlib.contextmanager
def _live_sound(mic: bool, rate_hz: int, split: bool) -> Iterator[sources.Blocks]:
    stop = threading.Event()

    def finish(*_: object) -> None:
        """Ctrl+C is how live sound ends, so what was said is still heard. A second one stops at once."""
        stop.set()
        signal.signal(signal.SIGINT, usual)

    usual = signal.signal(signal.SIGINT, finish)
    try:
        log.info("Listening.")
        if mic:
            yield sources.microphone_blocks(stop, split=split)
        else:
            yield sources.until(stop, sources.piped_blocks(sys.stdin.buffer, rate_hz, split=split))
    finally:
        signal.signal(signal.SIGINT, usual)


def _parts(segments: Iterable[Segment], form: str, speakers: bool = False) -> Iterator[Corrected]:
    count = 0
    for own, rendered in written(segments, form, speakers=speakers):
        utterances = [
            Utterance(s.raw, f"segment {number}", 0, f"{clock(s.start)} --> {clock(s.end)}", speaker_name(s))
            for number, s in enumerate(own, count + 1)
        ]
        count += len(own)
        yield Corrected(utterances, [segment.result for segment in own], rendered, "utf_8")


def _growing_document(segments: Iterable[Segment]) -> Iterator[Corrected]:
    """JSON cannot be appended to. So a draft follows each segment, and the document itself however the sound ends."""
    heard: list[Segment] = []
    try:
        for segment in segments:
            heard.append(segment)
            yield next(_parts(heard, "json"))._replace(is_draft=True)
    except (Exception, KeyboardInterrupt, SystemExit):
        if heard:
            yield from _parts(heard, "json")
        raise
    yield from _parts(heard, "json")

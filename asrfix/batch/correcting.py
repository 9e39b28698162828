"""Correcting the files of a plan in this process."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tqdm import tqdm

from asrfix.batch.claims import STANDARD, standard_input_file
from asrfix.batch.delivery import Delivery
from asrfix.batch.plan import Job
from asrfix.correct.llm import showing_progress
from asrfix.correct.rules import Rules
from asrfix.correct.transcript import correct_parts
from asrfix.dictionary.lexicon import Lexicon
from asrfix.io.files import explained
from asrfix.io.paths import is_stream
from asrfix.transcripts.formats import STREAMED, read_parts
from asrfix.transcripts.parts import Part, Selection


@dataclass(frozen=True)
class Settings:
    rules: Rules
    selection: Selection
    context: bool
    explain: bool


def readable_jobs(jobs: Sequence[Job], selection: Selection, delivery: Delivery) -> list[Job]:
    """A streamed file is read through once, so that a fault near its end is found before any output."""
    readable = []
    for job in jobs:
        with delivery.attempt(job):
            if job.form in STREAMED and job.source != STANDARD and not _is_live(job):
                for _ in _parts_of(job, selection):
                    pass
            readable.append(job)
    return readable


def correct_here(jobs: Sequence[Job], delivery: Delivery, lexicon: Lexicon, settings: Settings) -> None:
    corrector = settings.rules.corrector(lexicon, explain=settings.explain)
    delivery.versions = corrector.versions
    for job in tqdm(jobs, "Correcting", unit="file", disable=None if jobs[1:] else True):
        with delivery.attempt(job), showing_progress(corrector.rewriter):
            parts = correct_parts(_parts_of(job, settings.selection), corrector.flow(), context=settings.context)
            delivery.deliver(job, parts, live=_is_live(job))


def _is_live(job: Job) -> bool:
    """Whether the input is gone once it has been read."""
    return not standard_input_file() if job.source == STANDARD else is_stream(job.source)


def _parts_of(job: Job, selection: Selection) -> Iterator[Part | None]:
    with explained(job.name, "read"):
        if job.source == STANDARD:
            yield from read_parts(sys.stdin.buffer, job.name, job.form, selection, live=True)
            return
        with job.source.open("rb") as stream:
            yield from read_parts(stream, job.name, job.form, selection)

"""`correct` on a Ray cluster. Workers get bytes and give bytes back, so they need no shared disk."""

import dataclasses
import functools
import hashlib
import io
from collections.abc import Callable, Iterator, Sequence

from tqdm import tqdm

from asrfix.batch.claims import STANDARD
from asrfix.batch.cluster import LOCAL, map_on_cluster
from asrfix.batch.correcting import Settings
from asrfix.batch.delivery import Delivery
from asrfix.batch.plan import Job
from asrfix.batch.resume import Finished
from asrfix.correct.calibration import Calibration, find_calibration
from asrfix.correct.corrector import Corrector, versions_of
from asrfix.correct.transcript import correct_parts
from asrfix.dictionary.lexicon import Lexicon
from asrfix.errors import AsrfixError
from asrfix.io.files import read_bytes
from asrfix.models.masked_lm import load_lm
from asrfix.transcripts.formats import read_parts
from asrfix.transcripts.parts import Corrected

_TASK_BYTES = 8192  # small files travel together


File = tuple[Job, bytes]
Outcome = list[Corrected] | AsrfixError


def _start_worker(
    settings: Settings, lexicon: Lexicon, calibration: Calibration, fingerprint: str
) -> Callable[[list[File]], list[Outcome]]:
    rules = settings.rules
    lm = load_lm(rules.lm, rules.device, threads=1)
    if lm.fingerprint != fingerprint:
        raise AsrfixError(f"A worker has other weights for {lm.name}. Give every machine the same model.")
    corrector = Corrector(lexicon, lm, rules.options(settings.explain), calibration).with_vocabulary(rules.vocabulary)
    corrector = corrector.with_rewriter(rules.rewriter())

    def correct(job: Job, data: bytes) -> Outcome:
        try:
            parts = read_parts(io.BytesIO(data), job.name, job.form, settings.selection)
            return list(correct_parts(parts, corrector.flow(), context=settings.context))
        except AsrfixError as error:
            return error

    return lambda files: [correct(*file) for file in files]


def correct_on_ray(jobs: Sequence[Job], delivery: Delivery, lexicon: Lexicon, settings: Settings, address: str) -> None:
    if any(job.source == STANDARD for job in jobs):
        raise AsrfixError("--ray works on files, not on standard input.")
    device, is_remote = settings.rules.device, address != LOCAL
    rewriter = settings.rules.rewriter()
    # Chosen here, with its calibration, so that every worker decides alike.
    lm = load_lm(settings.rules.lm, "auto" if is_remote and device != "cpu" else device)
    calibration = find_calibration(lm.fingerprint)
    # A worker sees only the GPU that Ray gave it, whatever its number.
    rules = dataclasses.replace(settings.rules, lm=lm.name, device=device.partition(":")[0])
    rules = dataclasses.replace(rules, llm_model=rewriter.model if rewriter else None)
    settings = dataclasses.replace(settings, rules=rules)
    delivery.versions = versions_of(lexicon, lm, rewriter)
    run = repr((settings, delivery.versions, calibration))
    finished = Finished(hashlib.sha256(run.encode()).hexdigest(), delivery)
    tasks = list(_tasks([job for job in jobs if not finished.skip(job)], delivery))
    start = functools.partial(_start_worker, settings, lexicon, calibration, lm.fingerprint)
    del lm
    with tqdm(desc="Correcting", total=sum(map(len, tasks)), unit="file", disable=None) as progress:
        for index, outcomes in map_on_cluster(start, tasks, address, on_gpus=device != "cpu") if tasks else ():
            for (job, data), outcome in zip(tasks[index], outcomes, strict=True):
                with delivery.attempt(job):
                    if isinstance(outcome, AsrfixError):
                        raise outcome
                    if job.target == job.source and read_bytes(job.source) != data:
                        raise AsrfixError("it was changed meanwhile. Run this again.")
                    delivery.deliver(job, outcome)
                    finished.record(job, data, outcome)
                progress.update()


def _tasks(jobs: Sequence[Job], delivery: Delivery) -> Iterator[list[File]]:
    files: list[File] = []
    for job in jobs:
        with delivery.attempt(job):
            files.append((job, read_bytes(job.source)))
        if sum(len(data) for _, data in files) >= _TASK_BYTES:
            yield files
            files = []
    if files:
        yield files

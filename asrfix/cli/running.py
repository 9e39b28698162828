"""What `correct` and `transcribe` print while they run, and how they end."""

import contextlib
import logging
import signal
import sys
from collections.abc import Iterator

import click

from asrfix.batch.delivery import Delivery
from asrfix.batch.plan import Job, Plan
from asrfix.cli import show
from asrfix.transcripts.parts import Corrected

log = logging.getLogger(__name__)


@contextlib.contextmanager
def delivering(plan: Plan, verb: str, *, show_diff: bool, explain: bool) -> Iterator[Delivery]:
    def print_edits(job: Job, part: Corrected) -> None:
        for utterance, result in zip(part.utterances, part.results, strict=True):
            where = f"{job.name}, {utterance.place}"
            lines = [show.diff(where, result)] if show_diff else []
            for line in filter(None, [*lines, *(show.explanations(where, result) if explain else ())]):
                click.echo(line, err=True)

    with _unwinding_at_signals(), contextlib.closing(Delivery(plan, print_edits)) as delivery:
        yield delivery
    log.info("%s", delivery.summary(verb))
    if delivery.tally["failed"]:
        raise SystemExit(1)


@contextlib.contextmanager
def _unwinding_at_signals() -> Iterator[None]:
    """By default these end Python on the spot, with its temporary files in place. One that nohup ignores stays so."""
    known = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name))
    numbers = [number for number in known if signal.getsignal(number) == signal.SIG_DFL]
    for number in numbers:
        signal.signal(number, lambda number, _: sys.exit(128 + number))
    try:
        yield
    finally:
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

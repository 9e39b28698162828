"""Running a command over its files: one bad file is reported, and the rest go on."""

import contextlib
import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TextIO

import click

from asrfix.cli import show
from asrfix.cli.outputs import output_of
from asrfix.cli.plan import STANDARD, Job
from asrfix.cli.reportfile import ReportFile
from asrfix.errors import AsrfixError, in_file
from asrfix.io.files import explained
from asrfix.transcripts.formats import STREAMED, read_parts
from asrfix.transcripts.parts import Corrected, Part, Selection
from asrfix.transcripts.report import records_of, report_lines

log = logging.getLogger(__name__)


def parts_of(job: Job, selection: Selection) -> Iterator[Part | None]:
    with explained(job.name, "read"):
        if job.source == STANDARD:
            yield from read_parts(sys.stdin.buffer, job.name, job.form, selection, live=True)
            return
        with job.source.open("rb") as stream:
            yield from read_parts(stream, job.name, job.form, selection)


def check_readable(job: Job, selection: Selection) -> None:
    """Read a streamed file through once, so that a fault near its end is found before any output."""
    if job.source != STANDARD and job.form in STREAMED and (job.source.is_file() or not job.source.exists()):
        for _ in parts_of(job, selection):
            pass


@dataclass
class Batch:
    """Writes what was corrected, shows it and reports it."""

    show_diff: bool
    explain: bool
    report: ReportFile | None
    verb: str = "corrected"
    versions: dict[str, str] = field(default_factory=dict)
    tally: Counter[str] = field(default_factory=Counter)
    _stdout: TextIO = field(default_factory=lambda: sys.stdout)  # taken now, since a cluster run redirects it
    _unfinished_line: bytes = b""

    @contextlib.contextmanager
    def attempt(self, job: Job) -> Iterator[None]:
        """If the job fails, say why and take its records out of the report."""
        try:
            yield
        except AsrfixError as error:
            if self.report:
                self.report.roll_back()
            log.error("Error: %s", in_file(job.name, error))
            self.tally["failed"] += 1

    def deliver(self, job: Job, parts: Iterable[Corrected]) -> None:
        written, tally = 0, Counter(corrected=1)
        with output_of(job, self._stdout) as write:
            # On standard output, the last file's last line must not run into this one's first.
            opening, self._unfinished_line = self._unfinished_line, b""
            for part in parts:
                if self.report:
                    self.report.append(self.report_lines(job, [part], written))
                write(opening + part.rendered.data, part.encoding)
                opening, written = b"", written + len(part.rendered.data)
                if job.target == STANDARD:
                    self.settle()
                    newline = "\n".encode(part.encoding) if part.encoding else b""
                    self._unfinished_line = b"" if part.rendered.data.endswith(newline) else newline
                tally.update(edit.action for result in part.results for edit in result.edits)
                self._show(job, part)
        self.settle()
        self.tally += tally

    def settle(self) -> None:
        """Output has gone out, so its records have to stay."""
        if self.report:
            self.report.settle()
            self.report.accounts_for_output = True

    def report_lines(self, job: Job, parts: Iterable[Corrected], offset: int = 0) -> bytes:
        records = []
        for part in parts:
            records += records_of(job.name, part.utterances, part.results, part.rendered, offset)
            offset += len(part.rendered.data)
        return report_lines(self.report.path, records, self.versions) if self.report else b""

    def _show(self, job: Job, part: Corrected) -> None:
        for utterance, result in zip(part.utterances, part.results, strict=True):
            where = f"{job.name}, {utterance.place}"
            lines = [show.diff(where, result)] if self.show_diff else []
            for line in filter(None, [*lines, *(show.explanations(where, result) if self.explain else ())]):
                click.echo(line, err=True)

    @property
    def summary(self) -> str:
        tally = self.tally
        others = "".join(f", {tally[kind]} {kind}" for kind in ("already done", "failed") if tally[kind])
        edits = f"{tally['apply']} applied, {tally['suggest']} suggested"
        return f"Files: {tally['corrected']} {self.verb}{others}. Edits: {edits}."

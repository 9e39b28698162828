"""Handing out corrected files with their records. One bad file is reported, and the rest go on."""

import contextlib
import logging
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from asrfix.batch.claims import STANDARD
from asrfix.batch.outputs import LiveFile, Output, StandardOutput, file_output
from asrfix.batch.plan import Job, Plan
from asrfix.batch.reportfile import ReportFile
from asrfix.errors import AsrfixError, in_file
from asrfix.io.files import explained
from asrfix.io.writing import remove_leftovers
from asrfix.transcripts.parts import Corrected
from asrfix.transcripts.report import Account

log = logging.getLogger(__name__)

Show = Callable[[Job, Corrected], None]


class Delivery:
    def __init__(self, plan: Plan, show: Show) -> None:
        self.report = ReportFile(plan.report) if plan.report else None
        self.versions: dict[str, str] = {}
        self.tally: Counter[str] = Counter()
        self._show = show
        self._stdout = StandardOutput(sys.stdout)  # taken now, since a cluster run redirects it
        for folder in plan.folders:
            remove_leftovers(folder)

    def close(self) -> None:
        if self.report:
            self.report.close()

    @contextlib.contextmanager
    def attempt(self, job: Job) -> Iterator[None]:
        try:
            yield
        except AsrfixError as error:
            log.error("Error: %s", in_file(job.name, error))
            self.tally["failed"] += 1

    def deliver(self, job: Job, parts: Iterable[Corrected], *, live: bool = False) -> None:
        """What comes from `live` input is written as it comes."""
        tally, is_standard, noticed = Counter(done=1), job.target == STANDARD, set[str]()
        with explained("standard output" if is_standard else job.target, "write"):
            output = self._stdout if is_standard else file_output(job, live=live)
            with contextlib.closing(output), self._recording(job, output) as record:
                for part in parts:
                    if part.is_draft:
                        if isinstance(output, LiveFile):  # no edit goes out before its record
                            output.draft(part.rendered.original if self.report else part.rendered.data)
                        continue
                    record(part)
                    output.write(part.rendered.data, part.encoding)
                    tally.update(edit.action for result in part.results for edit in result.marks)
                    tally["unanswered"] += sum(len(result.llm_faults) for result in part.results)
                    self._show(job, part)
                    for notice in (notice for notice in part.rendered.notices if notice not in noticed):
                        log.warning("%s: %s", job.name, notice)
                        noticed.add(notice)
        self.tally += tally

    @contextlib.contextmanager
    def _recording(self, job: Job, output: Output) -> Iterator[Callable[[Corrected], None]]:
        """Commits the output once the report accounts for it, and leaves no record of an output that failed."""
        if not (report := self.report):
            yield lambda part: None
            output.commit()
            return
        account, is_out = Account(job.name, job.form, self.versions), False

        def record(part: Corrected) -> None:
            nonlocal is_out
            report.add(account.records(part))
            if output.is_immediate:
                report.settle()
                is_out = True

        try:
            try:
                yield record
            except BaseException:
                if is_out:
                    report.seal(account.original)
                raise
            report.seal(account.original)
            # A signal may come just after the file was replaced. Only an error shows that it was not.
            is_out = True
            try:
                output.commit()
            except OSError:
                is_out = output.is_immediate
                raise
        finally:
            report.keep() if is_out else report.withdraw()

    def summary(self, verb: str) -> str:
        tally = self.tally
        others = "".join(f", {tally[kind]} {kind}" for kind in ("already done", "failed") if tally[kind])
        edits = f"{tally['apply']} applied, {tally['suggest']} suggested"
        rare = {"flag": "Flags", "unanswered": "Lines that the LLM did not answer"}
        more = "".join(f" {name}: {tally[kind]}." for kind, name in rare.items() if tally[kind])
        return f"Files: {tally['done']} {verb}{others}. Edits: {edits}.{more}"

"""Which files of a cluster run are done. Only hashes are kept: a finished file's records are in the earlier report."""

import contextlib
import hashlib
from collections.abc import Sequence
from pathlib import Path

from asrfix.batch.claims import STANDARD
from asrfix.batch.delivery import Delivery
from asrfix.batch.plan import Job
from asrfix.errors import AsrfixError
from asrfix.io.files import explained, read_bytes
from asrfix.io.paths import resolved
from asrfix.transcripts.parts import Corrected
from asrfix.transcripts.report import Account, Record, by_file, read_report, report_line

JOURNAL_NAME = ".asrfix-done"


class Finished:
    def __init__(self, run: str, delivery: Delivery) -> None:
        """`run` stands for every setting that can change a result."""
        self._run, self._delivery, self._report = run, delivery, delivery.report
        self._journals: dict[Path, set[str]] = {}
        self._earlier: dict[str, list[Record]] = {}
        if self._report and self._report.path.is_file():
            with contextlib.suppress(AsrfixError):  # without its records, a file is corrected again
                self._earlier = by_file(read_report(self._report.path))

    def skip(self, job: Job) -> bool:
        """Whether an earlier run did the job. If so, its records are put in the report."""
        if job.target == STANDARD or not (job.target.is_file() and job.source.is_file()):
            return False
        records = self._earlier.get(job.name, [])
        try:
            keys = self._keys(job, read_bytes(job.source), read_bytes(job.target), records)
        except AsrfixError:  # it is reported when the job is tried
            return False
        if not keys <= self._journal(job):
            return False
        if self._report:
            self._report.add(records)
            self._report.settle()
            self._report.keep()
        self._delivery.tally["already done"] += 1
        return True

    def record(self, job: Job, source: bytes, parts: Sequence[Corrected]) -> None:
        is_short_of_answers = any(result.llm_faults for part in parts for result in part.results)
        if job.target == STANDARD or not job.target.is_file() or is_short_of_answers:
            return
        output, records = b"".join(part.rendered.data for part in parts), []
        if self._report:
            account = Account(job.name, job.form, self._delivery.versions)
            records = [record for part in parts for record in account.records(part)]
            records = [record | {"original": account.original} for record in records]
        keys = self._keys(job, output if job.target == job.source else source, output, records)
        with explained(job.target.parent, "write"), _journal_of(job).open("a", encoding="ascii") as journal:
            journal.write("".join(f"\n{key}" for key in sorted(keys)))

    def _keys(self, job: Job, source: bytes, output: bytes, records: Sequence[Record]) -> set[str]:
        """One for the files, and one for them with their records if there is a report."""
        files = repr((self._run, job, [hashlib.sha256(data).hexdigest() for data in (source, output)])).encode()
        keys = [files]
        if self._report:
            keys.append(b"".join([files, b"\n", *(report_line(self._report.path, record) for record in records)]))
        return {hashlib.sha256(key).hexdigest() for key in keys}

    def _journal(self, job: Job) -> set[str]:
        path = _journal_of(job)
        if path not in self._journals:
            self._journals[path] = set(path.read_text("ascii", "replace").split()) if path.exists() else set()
        return self._journals[path]


def _journal_of(job: Job) -> Path:
    return resolved(job.target.parent) / JOURNAL_NAME

"""Which files of a cluster run are done. Only hashes are kept, and a report's own records beside that report."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

from asrfix.cli.batch import Batch
from asrfix.cli.plan import STANDARD, Job
from asrfix.io.files import explained, read_bytes
from asrfix.io.writing import write_atomically
from asrfix.transcripts.parts import Corrected

JOURNAL_NAME = ".asrfix-done"


class Finished:
    def __init__(self, run: str, batch: Batch) -> None:
        """`run` stands for every setting that can change a result."""
        self._run, self._batch = run, batch
        self._journals: dict[Path, set[str]] = {}
        self._records = _records_folder(batch.report.path) if batch.report else None

    def skip(self, job: Job) -> bool:
        """Whether an earlier run did the job. If so, its records are put in the report."""
        if job.target == STANDARD or not (job.target.is_file() and job.source.is_file()):
            return False
        key = self._key(job, read_bytes(job.source), read_bytes(job.target))
        if key not in self._journal(job) or (self._records and not (self._records / key).exists()):
            return False
        if self._records and self._batch.report:
            self._batch.report.append((self._records / key).read_bytes())
            self._batch.settle()
        self._batch.tally["already done"] += 1
        return True

    def record(self, job: Job, source: bytes, parts: Sequence[Corrected]) -> None:
        if job.target == STANDARD:
            return
        output = b"".join(part.rendered.data for part in parts)
        key = self._key(job, output if job.target == job.source else source, output)
        with explained(job.target.parent, "write"):
            if self._records:
                self._records.mkdir(mode=0o700, exist_ok=True)
                write_atomically(self._records / key, self._batch.report_lines(job, parts), private=True)
            with (job.target.parent / JOURNAL_NAME).open("a", encoding="ascii") as journal:
                journal.write(f"\n{key}")

    def _key(self, job: Job, source: bytes, output: bytes) -> str:
        digests = [hashlib.sha256(data).hexdigest() for data in (source, output)]
        return hashlib.sha256(repr((self._run, job, digests)).encode()).hexdigest()

    def _journal(self, job: Job) -> set[str]:
        path = job.target.parent / JOURNAL_NAME
        if path not in self._journals:
            self._journals[path] = set(path.read_text("ascii", "replace").split()) if path.exists() else set()
        return self._journals[path]


def _records_folder(report: Path) -> Path:
    return report.with_name(f".{report.name}.parts")


def forget_records(report: Path) -> None:
    """Once the report is whole, no second copy of patient data stays behind."""
    shutil.rmtree(_records_folder(report), ignore_errors=True)

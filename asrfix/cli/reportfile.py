"""The report while it is being written. It accounts for every output that went out, however the run ends."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from asrfix.cli.outputs import back_up
from asrfix.io.files import explained
from asrfix.io.writing import replacing
from asrfix.transcripts.report import report_header


class ReportFile:
    def __init__(self, path: Path, stream: BinaryIO) -> None:
        self.path = path
        self.accounts_for_output = False
        # Past the stream's buffer, which after a full disk would fail again at every later call.
        self._descriptor = stream.fileno()
        self._is_seekable = stream.seekable()
        self._size = self._settled_size = 0

    def append(self, lines: bytes) -> None:
        with explained(self.path, "write"):
            while lines:
                written = os.write(self._descriptor, lines)
                lines, self._size = lines[written:], self._size + written

    def settle(self) -> None:
        """What has been appended stays."""
        self._settled_size = self._size

    def roll_back(self) -> None:
        if self._is_seekable:
            os.ftruncate(self._descriptor, self._settled_size)
            self._size = os.lseek(self._descriptor, self._settled_size, os.SEEK_SET)


class _NothingToReportError(Exception):
    """Leaves an earlier report as it is."""


@contextlib.contextmanager
def report_file(path: Path | None, *, keep_earlier: bool) -> Iterator[ReportFile | None]:
    if path is None:
        yield None
        return
    failure: BaseException | None = None
    with contextlib.suppress(_NothingToReportError), replacing(path, private=True) as stream:
        report = ReportFile(path, stream)
        report.append(report_header(path))
        report.settle()
        try:
            yield report
        except BaseException as error:
            failure = error
        report.roll_back()
        if not report.accounts_for_output:
            raise _NothingToReportError
        if keep_earlier and path.is_file() and path.stat().st_size:
            back_up(path)
    if failure:
        raise failure

"""The report while it is being written. A file's records are on disk before its output is out."""

import os
from array import array
from collections.abc import Sequence
from pathlib import Path

from asrfix.io.access import create
from asrfix.io.files import explained
from asrfix.io.paths import is_stream, resolved
from asrfix.io.writing import set_aside, sync_folder
from asrfix.transcripts.report import UNSEALED, Record, report_header, report_line

_MOST_HELD_LINES = 10_000
_UNSEALED = UNSEALED.encode()


class ReportFile:
    """One file's records are added, then sealed, and then either kept or withdrawn."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_pipe = is_stream(path)
        self._descriptor: int | None = None
        self._size = self._kept_size = 0
        self._held: list[bytes] = []
        self._seal_offsets = array("q")  # of the lines that went to disk before their file ended

    def add(self, records: Sequence[Record]) -> None:
        self._held += [report_line(self.path, record) for record in records]
        if len(self._held) > _MOST_HELD_LINES and not self._is_pipe:
            self.settle()

    def settle(self) -> None:
        """Put on disk what has been added."""
        with explained(self.path, "write"):
            descriptor, lines, self._held = self._opened(), self._held, []
            start, offsets = self._size, []
            for line in lines:
                offsets += [start + line.rindex(_UNSEALED)] if _UNSEALED in line else []
                start += len(line)
            self._write(b"".join(lines), self._size)
            if lines and not self._is_pipe:
                os.fsync(descriptor)
                self._seal_offsets.extend(offsets)
            self._size = start

    def seal(self, original: str) -> None:
        """Give each of the file's records the digest of its original, and settle them."""
        self._held = [original.encode().join(line.rsplit(_UNSEALED, 1)) for line in self._held]
        offsets, self._seal_offsets = self._seal_offsets, array("q")
        self.settle()
        if offsets:
            with explained(self.path, "write"):
                for offset in offsets:
                    self._write(original.encode(), offset)
                os.fsync(self._opened())

    def keep(self) -> None:
        """The file's output is out, or may be."""
        self._kept_size = self._size
        self.withdraw()  # of a write that failed part-way

    def withdraw(self) -> None:
        self._held, self._seal_offsets, self._size = [], array("q"), self._kept_size
        if self._descriptor is not None and not self._is_pipe:
            os.ftruncate(self._descriptor, self._size)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)

    def _opened(self) -> int:
        """At the first output, so that a run that gives none leaves an earlier report in its place."""
        if self._descriptor is None:
            self._descriptor = os.open(self.path, os.O_WRONLY) if self._is_pipe else self._created()
        if not self._size:
            self._write(header := report_header(self.path), 0)
            self._size = self._kept_size = len(header)
        return self._descriptor

    def _created(self) -> int:
        path = resolved(self.path)
        path.parent.mkdir(parents=True, exist_ok=True)
        earlier = set_aside(path) if path.exists() else None
        descriptor = create(path, private=True, heir_of=earlier)
        if earlier and earlier.stat().st_size <= len(report_header(self.path)):
            earlier.unlink()
        sync_folder(path.parent)
        return descriptor

    def _write(self, data: bytes, offset: int) -> None:
        # With no buffer, which after a full disk would fail again at every later call.
        assert self._descriptor is not None
        if not self._is_pipe:
            os.lseek(self._descriptor, offset, os.SEEK_SET)
        while data:
            data = data[os.write(self._descriptor, data) :]

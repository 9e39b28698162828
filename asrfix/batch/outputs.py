"""Where corrected bytes go: standard output, a file that grows with live input, or one that appears whole."""

import contextlib
import filecmp
import os
from pathlib import Path
from typing import BinaryIO, Protocol, TextIO

from asrfix.batch.claims import STANDARD
from asrfix.batch.plan import Job
from asrfix.errors import AsrfixError
from asrfix.io.access import create
from asrfix.io.paths import is_stream, resolved
from asrfix.io.writing import Replacement, back_up, set_aside


class Output(Protocol):
    is_immediate: bool  # what is written is out at once, and cannot be taken back

    def write(self, data: bytes, encoding: str | None) -> None: ...

    def commit(self) -> None:
        """All has been written."""

    def close(self) -> None: ...


def file_output(job: Job, *, live: bool) -> Output:
    if is_stream(job.target):
        return _Pipe(job.target)
    target = resolved(job.target)
    target.parent.mkdir(parents=True, exist_ok=True)
    return LiveFile(target) if live else _WholeFile(job, target)


class StandardOutput:
    """Takes one file after another."""

    is_immediate = True

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._missing_newline = self._opening = b""

    def write(self, data: bytes, encoding: str | None) -> None:
        newline = "\n".encode(encoding) if encoding else b""
        data, self._opening = self._opening + data, b""
        self._missing_newline = b"" if data.endswith(newline) else newline
        if not self._stream.isatty():
            self._stream.buffer.write(data)
        elif encoding:
            self._stream.write(data.decode(encoding, "replace").lstrip("\ufeff"))
        else:
            raise AsrfixError("a workbook cannot be shown here. Name a file with -o.")
        self._stream.flush()

    def commit(self) -> None:
        pass

    def close(self) -> None:
        """This file's last line must not run into the next one's first."""
        self._opening = self._missing_newline


class _Pipe:
    is_immediate = True

    def __init__(self, path: Path) -> None:
        self._stream = path.open("wb")

    def write(self, data: bytes, encoding: str | None) -> None:
        self._stream.write(data)
        self._stream.flush()

    def commit(self) -> None:
        pass

    def close(self) -> None:
        self._stream.close()


class LiveFile:
    """For input that cannot be had again. An earlier file waits as its backup until this one is complete."""

    is_immediate = True

    def __init__(self, path: Path) -> None:
        self._path = path
        self._earlier: Path | None = None
        self._stream: BinaryIO | None = None

    def write(self, data: bytes, encoding: str | None = None) -> None:
        if not self._stream:  # only now, so that a microphone that does not open costs nothing
            self._earlier = set_aside(self._path) if self._path.exists() else None
            self._stream = os.fdopen(create(self._path, heir_of=self._earlier), "wb")
        self._stream.write(data)
        self._stream.truncate()
        self._stream.flush()
        os.fsync(self._stream.fileno())

    def draft(self, data: bytes) -> None:
        """Bytes that the next write takes the place of."""
        self.write(data)
        assert self._stream
        self._stream.seek(-len(data), os.SEEK_CUR)

    def commit(self) -> None:
        self.write(b"")
        if self._earlier:
            self._earlier.unlink()

    def close(self) -> None:
        if self._stream:
            with contextlib.suppress(OSError):  # on a full disk, closing tries the buffer once more
                self._stream.close()


class _WholeFile:
    is_immediate = False

    def __init__(self, job: Job, target: Path) -> None:
        self._in_place = job.source if job.target == job.source else None
        like = job.source if job.source != STANDARD and job.source.is_file() else None
        self._replacement = Replacement(target, like=like)

    def write(self, data: bytes, encoding: str | None) -> None:
        self._replacement.stream.write(data)

    def commit(self) -> None:
        if self._in_place:
            self._replacement.stream.flush()
            if filecmp.cmp(self._replacement.scratch, self._in_place, shallow=False):
                return
            back_up(self._in_place)
        self._replacement.commit()

    def close(self) -> None:
        self._replacement.close()

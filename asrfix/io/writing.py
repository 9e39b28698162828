"""Writing a file whole or not at all, and keeping what was there."""

import contextlib
import itertools
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from asrfix.io.access import create
from asrfix.io.files import explained
from asrfix.io.paths import is_stream, writable

_SCRATCH = ".asrfix-tmp"


class Replacement:
    """A hidden file that takes the target's place at `commit`, and otherwise vanishes."""

    def __init__(self, path: Path, *, private: bool = False, like: Path | None = None, heir_of: Path | None = None):
        self._target = writable(path)
        heir_of = self._target if self._target.is_file() else heir_of
        while True:
            self.scratch = self._target.with_name(f".{secrets.token_hex(6)}{_SCRATCH}")
            self.stream: BinaryIO = os.fdopen(create(self.scratch, private=private, like=like, heir_of=heir_of), "wb")
            _hold(self.stream.fileno())
            if self.scratch.exists():  # until it was held, another run could take it for a leftover
                return
            self.stream.close()

    def commit(self) -> None:
        self.stream.flush()
        os.fsync(self.stream.fileno())
        if sys.platform == "win32":  # it cannot rename an open file
            self.stream.close()
        self.scratch.replace(self._target)

    def close(self) -> None:
        with contextlib.suppress(OSError):  # on a full disk, closing tries the buffer once more
            self.stream.close()
        self.scratch.unlink(missing_ok=True)


@contextlib.contextmanager
def replacing(
    path: Path, *, private: bool = False, like: Path | None = None, heir_of: Path | None = None
) -> Iterator[BinaryIO]:
    """A stream whose bytes become the file all at once, or not at all. `create` explains the options."""
    with explained(path, "write"):
        if is_stream(path):
            with path.open("wb") as stream:
                yield stream
            return
        remove_leftovers(writable(path).parent)
        with contextlib.closing(Replacement(path, private=private, like=like, heir_of=heir_of)) as replacement:
            yield replacement.stream
            replacement.commit()


def write_atomically(path: Path, data: bytes, *, private: bool = False, heir_of: Path | None = None) -> None:
    with replacing(path, private=private, heir_of=heir_of) as stream:
        stream.write(data)


def remove_leftovers(folder: Path) -> None:
    """The hidden files of a run that was killed, which may hold patient text. A live run's stay."""
    for path in folder.glob(f".*{_SCRATCH}"):
        with contextlib.suppress(OSError):
            if sys.platform == "win32":  # it refuses while the file is open
                path.unlink()
            elif path.is_file():
                with path.open("rb") as stream:
                    if _hold(stream.fileno(), shared=True):
                        path.unlink()


def _hold(descriptor: int, *, shared: bool = False) -> bool:
    """Take a lock that lasts until the file is closed or its process dies."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB if shared else fcntl.LOCK_EX)
        except OSError:
            return False
    return True


def back_up(path: Path) -> None:
    with contextlib.closing(Replacement(_backup_name(path), heir_of=path)) as backup, path.open("rb") as original:
        shutil.copyfileobj(original, backup.stream)
        backup.commit()
    sync_folder(path.parent)


def set_aside(path: Path) -> Path:
    """Rename a file to its backup's name, which is returned."""
    return path.rename(_backup_name(path))


def _backup_name(path: Path) -> Path:
    """NAME.orig, or NAME.orig.2 and so on: an earlier backup is never replaced."""
    names = (path.with_name(f"{path.name}.orig{f'.{n}' if n > 1 else ''}") for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def sync_folder(folder: Path) -> None:
    """Make a new name outlast a power cut. Windows and some network disks have no such call."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)

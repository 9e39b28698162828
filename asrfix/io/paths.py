"""Which file a name stands for."""

import errno
import os
from collections.abc import Hashable
from pathlib import Path

from asrfix.errors import AsrfixError


def resolved(path: Path) -> Path:
    """Without links and `..`. Unlike `Path.resolve` before Python 3.13, it does not raise on a loop."""
    return Path(os.path.realpath(path))


def identity(path: Path) -> Hashable:
    """Equal for two names of one file: through links, folders yet to be made, and on disks that ignore case."""
    path = resolved(path)
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(path)
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path)


def writable(path: Path) -> Path:
    """The file that writing to this name changes. A name that hides an existing file is refused."""
    target = resolved(path)
    try:
        path.stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise AsrfixError(f"Cannot write {path}: it is a link that leads back to itself.", "file_access") from error
        # new/../a.txt passes every check for a new file, and is a.txt.
        if os.path.lexists(target):
            raise AsrfixError(
                f"{path} leads through a missing folder to {target}, which is already there.", "file_access"
            ) from error
    return target


def is_stream(path: Path) -> bool:
    """A device or a pipe, which is written to and never replaced."""
    return path.exists() and not (path.is_file() or path.is_dir())

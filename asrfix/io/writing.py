"""Writing a file whole or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from asrfix.io.files import explained


@contextlib.contextmanager
def replacing(path: Path, *, private: bool = False, like: Path | None = None) -> Iterator[BinaryIO]:
    """A stream whose bytes become the file all at once, or not at all.

    A private file is its owner's alone. Any other keeps its permissions, or is no more open than `like`.
    """
    with explained(path, "write"):
        if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
            with path.open("wb") as stream:
                yield stream
            return
        target = path.resolve()
        scratch = target.with_name(f".{secrets.token_hex(6)}.asrfix-tmp")
        mode = 0o600 if private else (like.stat().st_mode & 0o666 | 0o600) if like else 0o666
        try:
            with open(scratch, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
                if target.exists() and not private:
                    shutil.copymode(target, scratch)
                yield stream
                stream.flush()
                os.fsync(stream.fileno())
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


def write_atomically(path: Path, data: bytes, *, private: bool = False) -> None:
    with replacing(path, private=private) as stream:
        stream.write(data)

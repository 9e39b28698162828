"""Where corrected bytes go: standard output, a new file, or the input's place once it has a backup."""

import contextlib
import filecmp
import functools
import itertools
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TextIO

import click

from asrfix.cli.plan import STANDARD, Job
from asrfix.errors import AsrfixError
from asrfix.io.files import explained
from asrfix.io.writing import replacing

Write = Callable[[bytes, str | None], None]  # takes the bytes and their encoding


class _UnchangedError(Exception):
    """Leaves an input as it is, with no backup."""


@contextlib.contextmanager
def output_of(job: Job, stdout: TextIO) -> Iterator[Write]:
    if job.target == STANDARD:
        yield functools.partial(_to_standard_output, stdout)
        return
    with explained(job.target, "write"):
        job.target.parent.mkdir(parents=True, exist_ok=True)
    like = job.source if job.source != STANDARD and job.source.is_file() else None
    with contextlib.suppress(_UnchangedError), replacing(job.target, like=like) as stream:

        def write(data: bytes, _: str | None) -> None:
            stream.write(data)

        yield write
        if job.target == job.source:
            stream.flush()
            if filecmp.cmp(stream.name, job.source, shallow=False):
                raise _UnchangedError
            back_up(job.source)


def _to_standard_output(stdout: TextIO, data: bytes, encoding: str | None) -> None:
    with explained("standard output", "write"):
        if not stdout.isatty():
            stdout.buffer.write(data)
            stdout.buffer.flush()
        elif encoding:
            click.echo(data.decode(encoding, "replace").lstrip("\ufeff"), stdout, nl=False)
        else:
            raise AsrfixError("a workbook cannot be shown here. Name a file with -o.")


def back_up(path: Path) -> None:
    """To NAME.orig, or NAME.orig.2 and so on: an earlier backup is never replaced."""
    names = (path.with_name(f"{path.name}.orig{f'.{n}' if n > 1 else ''}") for n in itertools.count(1))
    with replacing(next(name for name in names if not name.exists()), like=path) as backup, path.open("rb") as original:
        shutil.copyfileobj(original, backup)

"""Which files `correct` reads and where each goes, settled before anything is written."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from asrfix.errors import AsrfixError
from asrfix.transcripts.formats import format_of, transcripts_in

STANDARD = Path("-")


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path  # the source itself under --in-place
    form: str

    @property
    def name(self) -> str:
        return "standard input" if self.source == STANDARD else str(self.source)


def _identity(path: Path) -> object:
    """Equal for two names of one file, through links and on disks that ignore case."""
    try:
        status = path.stat()
    except OSError:
        return os.path.normcase(path.resolve())
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.normcase(path.resolve())


def plan_jobs(
    inputs: Sequence[Path],
    output: str | None,
    form: str | None,
    *,
    in_place: bool,
    report: Path | None,
    lists: Sequence[Path],
) -> list[Job]:
    """`lists` are the dictionaries and term lists in use, which are neither transcripts nor to be overwritten."""
    if in_place and (output or STANDARD in inputs):
        raise AsrfixError("--in-place goes with neither -o nor standard input.")
    target = Path(output or STANDARD)
    reserved = {_identity(path) for path in [*lists, *filter(None, [report])]}
    sources: dict[object, tuple[Path, Path]] = {}
    for given in inputs:
        if not given.is_dir():
            sources.setdefault(_identity(given), (given, Path(given.name)))
            continue
        # An earlier run's output, in a folder below the input, is not input.
        is_below = given.resolve() in target.resolve().parents
        for path in transcripts_in(given):
            if _identity(path) not in reserved and not (is_below and target.resolve() in path.resolve().parents):
                sources.setdefault(_identity(path), (path, path.relative_to(given)))
    if not sources:
        raise AsrfixError(f"There are no transcripts in {', '.join(map(str, inputs))}.")
    to_folder = target != STANDARD and (
        len(inputs) > 1 or inputs[0].is_dir() or target.is_dir() or str(output).endswith(("/", os.sep))
    )
    if to_folder and (target.is_file() or STANDARD in inputs):
        raise AsrfixError(f"-o {target} must be a folder for several inputs, and a file for standard input.")
    jobs = [
        Job(path, path if in_place else target / name if to_folder else target, form or format_of(path))
        for path, name in sources.values()
    ]
    _refuse_overwrites(jobs, in_place, report, lists)
    return jobs


def _refuse_overwrites(jobs: Sequence[Job], in_place: bool, report: Path | None, lists: Sequence[Path]) -> None:
    taken = {_identity(job.source): "an input. Use --in-place, which keeps a backup" for job in jobs}
    taken |= {_identity(path): "a dictionary or a term list. Name another file" for path in lists}
    targets = [] if in_place else [job.target for job in jobs if job.target != STANDARD]
    for path in [*targets, *filter(None, [report])]:
        if _identity(path) in taken:
            raise AsrfixError(f"Writing {path} would overwrite {taken[_identity(path)]}.")
        taken[_identity(path)] = "another output of this run. Give the inputs' common folder, or another name"

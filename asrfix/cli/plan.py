"""Which files a command reads and where each goes, settled before anything is written."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from asrfix.errors import AsrfixError
from asrfix.transcripts.formats import files_in, format_of, transcripts_in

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
    routes = _routes(inputs, output, transcripts_in, "transcripts", [*lists, *filter(None, [report])])
    jobs = [Job(path, path if in_place else target, form or format_of(path)) for path, target in routes]
    _refuse_overwrites(jobs, in_place, report, lists, "Use --in-place, which keeps a backup")
    return jobs


def plan_recordings(
    inputs: Sequence[Path], output: str | None, form: str, *, report: Path | None, lists: Sequence[Path]
) -> list[Job]:
    from asrfix.speech.sources import EXTENSIONS

    routes = _routes(inputs, output, lambda folder: files_in(folder, EXTENSIONS), "recordings", [], f".{form}")
    jobs = [Job(path, target, form) for path, target in routes]
    # A shell turns `-o *.wav` into an output that is a recording.
    if recording := next((job.target for job in jobs if job.target.suffix.lower() in EXTENSIONS), None):
        raise AsrfixError(f"-o {recording} is a recording's name. Name a transcript or a folder.")
    _refuse_overwrites(jobs, False, report, lists, "Name another file")
    return jobs


def _routes(
    inputs: Sequence[Path],
    output: str | None,
    files_below: Callable[[Path], list[Path]],
    kind: str,
    not_inputs: Sequence[Path],
    suffix: str = "",
) -> list[tuple[Path, Path]]:
    """Each input file with its output, which in a folder has the input's name and the suffix."""
    target = Path(output or STANDARD)
    reserved = {_identity(path) for path in not_inputs}
    sources: dict[object, tuple[Path, Path]] = {}
    for given in inputs:
        if not given.is_dir():
            sources.setdefault(_identity(given), (given, Path(given.name)))
            continue
        # An earlier run's output, in a folder below the input, is not input.
        is_below = given.resolve() in target.resolve().parents
        for path in files_below(given):
            if _identity(path) not in reserved and not (is_below and target.resolve() in path.resolve().parents):
                sources.setdefault(_identity(path), (path, path.relative_to(given)))
    if not sources:
        raise AsrfixError(f"There are no {kind} in {', '.join(map(str, inputs))}.")
    to_folder = target != STANDARD and (
        len(inputs) > 1 or inputs[0].is_dir() or target.is_dir() or str(output).endswith(("/", os.sep))
    )
    if to_folder and (target.is_file() or STANDARD in inputs):
        raise AsrfixError(f"-o {target} must be a folder for several inputs, and a file for standard input.")
    if not to_folder:
        return [(path, target) for path, _ in sources.values()]
    return [(path, target / (name.with_suffix(suffix) if suffix else name)) for path, name in sources.values()]


def _refuse_overwrites(
    jobs: Sequence[Job], in_place: bool, report: Path | None, lists: Sequence[Path], cure: str
) -> None:
    taken = {_identity(job.source): f"an input. {cure}" for job in jobs}
    taken |= {_identity(path): "a dictionary or a term list. Name another file" for path in lists}
    targets = [] if in_place else [job.target for job in jobs if job.target != STANDARD]
    for path in [*targets, *filter(None, [report])]:
        if _identity(path) in taken:
            raise AsrfixError(f"Writing {path} would overwrite {taken[_identity(path)]}.")
        taken[_identity(path)] = "another output of this run. Give the inputs' common folder, or another name"

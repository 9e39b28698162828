"""Which files a command reads and where each goes, settled before anything is written."""

import os
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from asrfix.batch.claims import STANDARD, Claims, stored_kind
from asrfix.errors import AsrfixError
from asrfix.io.paths import identity, resolved
from asrfix.transcripts.formats import files_in, format_of, transcripts_in


@dataclass(frozen=True)
class Job:
    source: Path
    target: Path  # the source itself under --in-place
    form: str

    @property
    def name(self) -> str:
        return "standard input" if self.source == STANDARD else str(self.source)


@dataclass(frozen=True)
class Plan:
    jobs: Sequence[Job]
    report: Path | None

    @property
    def folders(self) -> set[Path]:
        """Those that this run, or an earlier one on the same files, writes in."""
        paths = [self.report, *(path for job in self.jobs for path in (job.source, job.target))]
        return {resolved(path).parent for path in paths if path and path != STANDARD}


def plan_transcripts(
    inputs: Sequence[Path],
    output: str | None,
    form: str | None,
    *,
    in_place: bool,
    report: Path | None,
    lists: Sequence[Path],
) -> Plan:
    """`lists` are the dictionaries and term lists in use, which are neither transcripts nor to be overwritten."""
    if in_place and (output or STANDARD in inputs):
        raise AsrfixError("--in-place goes with neither -o nor standard input.")
    reserved = {identity(path) for path in [*lists, *filter(None, [report])]}

    def transcripts(folder: Path) -> list[Path]:
        return [path for path in transcripts_in(folder) if identity(path) not in reserved and not stored_kind(path)]

    routes = _routes(inputs, output, transcripts, "transcripts")
    jobs = [Job(path, path if in_place else target, form or format_of(path)) for path, target in routes]
    return _claimed(Plan(jobs, report), in_place, lists, "Use --in-place, which keeps a backup")


def plan_recordings(
    inputs: Sequence[Path], output: str | None, form: str, *, report: Path | None, lists: Sequence[Path]
) -> Plan:
    from asrfix.speech.sources import EXTENSIONS

    routes = _routes(inputs, output, lambda folder: files_in(folder, EXTENSIONS), "recordings", f".{form}")
    jobs = [Job(path, target, form) for path, target in routes]
    # A shell turns `-o *.wav` into an output that is a recording.
    if recording := next((job.target for job in jobs if resolved(job.target).suffix.lower() in EXTENSIONS), None):
        raise AsrfixError(f"-o {recording} is a recording's name. Name a transcript or a folder.")
    return _claimed(Plan(jobs, report), False, lists, "Name another file")


def _routes(
    inputs: Sequence[Path], output: str | None, files_below: Callable[[Path], list[Path]], kind: str, suffix: str = ""
) -> list[tuple[Path, Path]]:
    """Each input file with its output, which in a folder has the input's name and the suffix."""
    target = Path(output or STANDARD)
    real_target = resolved(target)
    sources: dict[Hashable, tuple[Path, Path]] = {}
    for given in inputs:
        if given == STANDARD or not given.is_dir():
            sources.setdefault(identity(given), (given, Path(given.name)))
            continue
        # An earlier run's output, in a folder below the input, is not input.
        is_below = resolved(given) in real_target.parents
        for path in files_below(given):
            if not (is_below and real_target in resolved(path).parents):
                sources.setdefault(identity(path), (path, path.relative_to(given)))
    if not sources:
        raise AsrfixError(f"There are no {kind} in {', '.join(map(str, inputs))}.")
    to_folder = target != STANDARD and (
        len(inputs) > 1 or inputs[0].is_dir() or real_target.is_dir() or str(output).endswith(("/", os.sep))
    )
    if to_folder and (real_target.is_file() or STANDARD in inputs):
        raise AsrfixError(f"-o {target} must be a folder for several inputs, and a file for standard input.")
    if not to_folder:
        return [(path, target) for path, _ in sources.values()]
    return [(path, target / (name.with_suffix(suffix) if suffix else name)) for path, name in sources.values()]


def _claimed(plan: Plan, in_place: bool, lists: Sequence[Path], cure: str) -> Plan:
    claims = Claims((job.source for job in plan.jobs), lists, cure)
    for job in plan.jobs:
        if in_place:
            claims.in_place(job.source)
        elif job.target != STANDARD:
            claims.output(job.target)
    if plan.report:
        claims.report(plan.report)
    return plan

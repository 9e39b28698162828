"""The folder that a run fills: checkpoints while it lasts, and then a model for every engine."""

import contextlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from asrfix.errors import AsrfixError
from asrfix.io.files import explained
from asrfix.io.writing import write_atomically
from asrfix.metrics.plot import plot_training
from asrfix.speech.conversion import write_openai

_RECORD = "training.json"
_LOCK = ".asrfix.lock"


class OutFolder:
    def __init__(self, path: Path, run: str) -> None:
        """`run` names the data and the settings, so that only the same run resumes."""
        self.path, self.checkpoints, self._run = path, path / "checkpoints", run

    @contextlib.contextmanager
    def claimed(self) -> Iterator[bool]:
        """Gives whether this run is already finished."""
        record = self._record()
        if self.path.exists() and record.get("run") != self._run and self._holds_work(record):
            raise AsrfixError(
                f"{self.path} holds other files, or a run with other data or settings. Name a new folder, or delete it."
            )
        with explained(self.path, "write"):
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)  # a model can repeat what it was trained on
        try:
            with FileLock(self.path / _LOCK, timeout=0):
                if record.get("run") != self._run:
                    shutil.rmtree(self.checkpoints, ignore_errors=True)
                    self.record([])
                yield record.get("run") == self._run and "kept_epoch" in record
        except Timeout as error:
            raise AsrfixError(f"Another asrfix is training into {self.path}.") from error

    def _holds_work(self, record: Mapping[str, Any]) -> bool:
        if "run" in record:
            return "kept_epoch" in record or self.last_checkpoint() is not None
        return not self.path.is_dir() or any(not child.name.startswith(".") for child in self.path.iterdir())

    def _record(self) -> dict[str, Any]:
        with contextlib.suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.path / _RECORD).read_bytes()))
        return {}

    def last_checkpoint(self) -> Path | None:
        """The trainer writes its state last, so a checkpoint that a kill tore has none."""
        for folder in sorted(self.checkpoints.glob("checkpoint-*"), key=lambda f: -int(f.name.rpartition("-")[2])):
            with contextlib.suppress(OSError, ValueError):
                json.loads((folder / "trainer_state.json").read_bytes())
                return folder
        return None

    def record(self, epochs: Sequence[Mapping[str, float]], **more: object) -> None:
        if epochs:
            plot_training(epochs, self.path / "curves.png")
        write_atomically(
            self.path / _RECORD, json.dumps({"run": self._run, "epochs": epochs, **more}, indent=1).encode()
        )

    @contextlib.contextmanager
    def discarding_if_refused(self) -> Iterator[None]:
        try:
            yield
        except AsrfixError:
            shutil.rmtree(self.checkpoints)
            raise

    def finish(
        self, model: Any, source: Path, epochs: Sequence[Mapping[str, float]], kept: Mapping[str, float]
    ) -> None:
        with explained(self.path, "write"):
            model.save_pretrained(self.path)
            for file in [*source.glob("*.json"), *source.glob("*.txt")]:  # the tokeniser and the decoding settings
                if file.name not in ("config.json", _RECORD) and ".index." not in file.name:
                    shutil.copyfile(file, self.path / file.name)
            write_openai(self.path, self.path / "model.pt")
        self.record(epochs, **kept)
        shutil.rmtree(self.checkpoints)

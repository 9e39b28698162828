"""Where models and derived files live on this machine."""

import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

import platformdirs
from filelock import FileLock

from asrfix.errors import ModelUnavailableError

log = logging.getLogger(__name__)

_SETTINGS = ["*.json", "*.txt", "*.model"]
# In the order of preference. Copies in other precisions, such as model.fp32-00001-of-00002.safetensors, match none.
_WEIGHTS = (["model.safetensors", "model-*.safetensors"], ["pytorch_model.bin", "pytorch_model-*.bin"], ["model.bin"])
_FINGERPRINT_SAMPLES = 64
_REVISION_FILE = "revision.txt"
# The weights that the shipped decisions were fitted for.
_FITTED_REVISIONS = {
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "openai/whisper-small": "973afd24965f72e36ca33b3055d56a652f456b4d",
}


def home(*parts: str) -> Path:
    """A folder for converted models, calibrations and choices. No transcript is written here."""
    folder = Path(os.environ.get("ASRFIX_HOME") or platformdirs.user_data_dir("asrfix", False), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def model_folder(name: str, *, refresh: bool = False, offline: bool = False, weights: bool = True) -> Path:
    """The folder that holds a Hugging Face model.

    The network is used only if it is not cached, or with `refresh` to complete a cached copy that is not pinned.
    """
    if Path(name).is_dir():
        return Path(name)
    if (pinned := _pinned_folder(name)).is_dir():
        return pinned
    for is_offline in (True,) if offline else (False, True) if refresh else (True, False):
        # A mirror may hold only the latest revision.
        for revision in dict.fromkeys([_FITTED_REVISIONS.get(name), None]):
            if folder := _snapshot(name, revision, _WEIGHTS if weights else [["tokenizer.json"]], offline=is_offline):
                return folder
    raise ModelUnavailableError(
        f"The model {name} is not on this machine and could not be downloaded. "
        "Check its name and the network, or give the folder that holds it."
    )


def _pinned_folder(name: str) -> Path:
    return home() / "models" / quote(name, safe="")


def is_pinned(name: str) -> bool:
    return _pinned_folder(name).is_dir()


def pin(name: str) -> str:
    """Keep a copy of the model that no later download replaces. Gives its revision."""
    if Path(name).exists():
        return "your own copy"
    source = model_folder(name)

    def copy(target: Path) -> None:
        shutil.copytree(source, target)
        (target / _REVISION_FILE).write_text(source.name, "utf-8")  # the hub names a snapshot after its commit

    home("models")
    return (made_once(_pinned_folder(name), copy) / _REVISION_FILE).read_text("utf-8")


def pinned_revision(folder: Path) -> str | None:
    return (folder / _REVISION_FILE).read_text("utf-8") if folder.parent == home() / "models" else None


def made_once(target: Path, make: Callable[[Path], None]) -> Path:
    """A file or folder that appears whole or not at all. Once it is there, nothing is written."""
    if not target.exists():
        with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            if not target.exists():  # another process may have been at it
                make(Path(scratch, target.name))
                Path(scratch, target.name).rename(target)
    return target


def _snapshot(name: str, revision: str | None, choices: Sequence[list[str]], *, offline: bool) -> Path | None:
    from huggingface_hub import snapshot_download

    for weights in choices:
        try:
            wanted = _SETTINGS + weights
            folder = Path(snapshot_download(name, revision=revision, allow_patterns=wanted, local_files_only=offline))
        except Exception as error:  # The hub client's errors share no base class with its HTTP library's.
            log.debug("No snapshot of %s: %s", name, error)
            return None
        if _matching(folder, weights):
            return folder
    return None


def weight_files(source: Path) -> list[Path]:
    return next((files for patterns in _WEIGHTS if (files := _matching(source, patterns))), [])


def _matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    return sorted(file for pattern in patterns for file in folder.glob(pattern))


def weights_fingerprint(source: Path) -> str:
    """Names the weights themselves, wherever they lie, from samples across their files."""
    digest = hashlib.sha256()
    for path in weight_files(source):
        size = path.stat().st_size
        with path.open("rb") as stream:
            for sample in range(_FINGERPRINT_SAMPLES):
                stream.seek(size * sample // _FINGERPRINT_SAMPLES)
                digest.update(stream.read(4096))
    return digest.hexdigest()[:16]

"""Where models and derived files live on this machine."""

import logging
import os
from pathlib import Path

import platformdirs

from asrfix.errors import ModelUnavailableError

log = logging.getLogger(__name__)

_SETTINGS = ["*.json", "*.txt", "*.model"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])


def home(*parts: str) -> Path:
    """A folder for converted models, calibrations and choices. No transcript is written here."""
    folder = Path(os.environ.get("ASRFIX_HOME") or platformdirs.user_data_dir("asrfix", False), *parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def model_folder(name: str) -> Path:
    """The folder that holds a Hugging Face model. The network is used only if it is not cached."""
    if Path(name).is_dir():
        return Path(name)
    cached = _snapshot(name, offline=True)
    if cached:
        return cached
    fetched = _snapshot(name, offline=False)
    if fetched:
        return fetched
    raise ModelUnavailableError(
        f"The model {name} is not on this machine and could not be downloaded. "
        "Check its name and the network, or give the folder that holds it."
    )


def _snapshot(name: str, *, offline: bool) -> Path | None:
    from huggingface_hub import snapshot_download

    for weights in _WEIGHTS:
        try:
            folder = Path(snapshot_download(name, allow_patterns=_SETTINGS + weights, local_files_only=offline))
        except Exception as error:  # The hub client's errors share no base class with its HTTP library's.
            log.debug("No snapshot of %s: %s", name, error)
            return None
        if any(folder.glob(weights[0])):
            return folder
    return None

"""Where models and derived files live on this machine, and where models run."""

import hashlib
import logging
import os
from pathlib import Path

import platformdirs

from asrfix.errors import AsrfixError, ModelUnavailableError

log = logging.getLogger(__name__)

_SETTINGS = ["*.json", "*.txt", "*.model"]
_WEIGHTS = (["model*.safetensors"], ["pytorch_model*.bin"])
_FINGERPRINT_SAMPLES = 64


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


def chosen_device(device: str) -> str:
    import ctranslate2

    # CTranslate2 is asked first because torch takes seconds to import.
    if device == "cpu" or (device == "auto" and not ctranslate2.get_cuda_device_count()):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda" if device == "auto" else device
    if device != "auto":
        raise AsrfixError(f"--device {device} needs a GPU that torch can use, and there is none. Use --device cpu.")
    return "cpu"


def has_bfloat16(device: str) -> bool:
    """Without the processor's own support, it is several times slower than float32."""
    import torch

    return torch.cpu._is_avx512_bf16_supported() if device == "cpu" else torch.cuda.is_bf16_supported(False)


def weights_fingerprint(source: Path) -> str:
    """Names the weights themselves, wherever they lie, from samples across their files."""
    digest = hashlib.sha256()
    for path in sorted(source.glob("model*.safetensors")) or sorted(source.glob("pytorch_model*.bin")):
        size = path.stat().st_size
        with path.open("rb") as stream:
            for sample in range(_FINGERPRINT_SAMPLES):
                stream.seek(size * sample // _FINGERPRINT_SAMPLES)
                digest.update(stream.read(4096))
    return digest.hexdigest()[:16]

"""Which Whisper a name stands for, and where its weights are."""

import hashlib
import json
import logging
from pathlib import Path

from asrfix.errors import AsrfixError, ModelUnavailableError
from asrfix.io.paths import resolved
from asrfix.models.hub import is_pinned, model_folder, weight_files

log = logging.getLogger(__name__)

FOR_RECORDINGS, FOR_LIVE_SOUND = "large-v3-turbo", "small"
_ALIASES = {"turbo": "large-v3-turbo", "large": "large-v3"}


def model_for_recordings() -> str:
    """A machine that `asrfix download` set up with the smaller model alone is not to need the network."""
    larger, smaller = map(hub_name, (FOR_RECORDINGS, FOR_LIVE_SOUND))
    try:
        model_folder(larger, offline=is_pinned(smaller))
    except ModelUnavailableError as error:
        try:
            model_folder(smaller, offline=True)
        except ModelUnavailableError:
            raise error from None
        log.warning(
            "Whisper %s is not on this machine, so %s is used. `asrfix download` gets it.",
            FOR_RECORDINGS,
            FOR_LIVE_SOUND,
        )
        return FOR_LIVE_SOUND
    return FOR_RECORDINGS


def hub_name(model: str) -> str:
    is_size = "/" not in model and not Path(model).exists()
    return f"openai/whisper-{_ALIASES.get(model, model)}" if is_size else model


def own_form(model: str) -> Path | None:
    """The weights, if they come in one engine's own form: a .pt file, or CTranslate2's model.bin."""
    path = Path(model) if Path(model).is_file() else model_folder(hub_name(model)) / "model.bin"
    return path if path.is_file() else None


def source_folder(model: str) -> Path | None:
    """The weights in Hugging Face's form, unless the model was given in one engine's own."""
    return None if own_form(model) else whisper_folder(model)


def whisper_folder(model: str) -> Path:
    config = None if Path(model).is_file() else model_folder(hub_name(model)) / "config.json"
    if not (config and config.is_file() and json.loads(config.read_bytes()).get("model_type") == "whisper"):
        raise AsrfixError(
            f"{model} is not a Whisper model in Hugging Face's form. Give a size such as small, or a Whisper folder."
        )
    return config.parent


def weights_digest(model: str) -> str:
    """Of every byte, since tuning may change only a few layers."""
    files = [own] if (own := own_form(model)) else weight_files(whisper_folder(model))
    return hashlib.sha256("".join(map(_file_digest, files)).encode()).hexdigest()[:12]


def _file_digest(path: Path) -> str:
    real = resolved(path)
    if real.parent.name == "blobs" and len(real.name) == 64:  # the hub's cache names a large file by this digest
        return real.name
    with real.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()

"""Whisper weights in the form that each engine loads, converted once from Hugging Face's."""

import hashlib
import json
import logging
from collections.abc import Callable
from pathlib import Path

from asrfix.errors import AsrfixError
from asrfix.io.paths import resolved
from asrfix.models.hub import home, made_once, model_folder, pinned_revision, weight_files

log = logging.getLogger(__name__)

_ALIASES = {"turbo": "large-v3-turbo", "large": "large-v3"}
_OPENAI_NAMES = {
    "model.": "",
    "layers.": "blocks.",
    "fc1": "mlp.0",
    "fc2": "mlp.2",
    "final_layer_norm": "mlp_ln",
    "self_attn_layer_norm": "attn_ln",
    "encoder_attn_layer_norm": "cross_attn_ln",
    "self_attn.": "attn.",
    "encoder_attn.": "cross_attn.",
    "q_proj": "query",
    "k_proj": "key",
    "v_proj": "value",
    "out_proj": "out",
    "encoder.layer_norm": "encoder.ln_post",
    "decoder.layer_norm": "decoder.ln",
    "embed_tokens": "token_embedding",
    "embed_positions.weight": "positional_embedding",
}


def ctranslate2_folder(model: str) -> Path:
    if Path(model, "model.bin").is_file():
        return Path(model)
    return _converted(model, "ctranslate2", _write_ctranslate2)


def openai_checkpoint(model: str) -> Path:
    if Path(model).is_file():
        return Path(model)
    return _converted(model, "pt", write_openai)


def hub_name(model: str) -> str:
    is_size = "/" not in model and not Path(model).exists()
    return f"openai/whisper-{_ALIASES.get(model, model)}" if is_size else model


def source_folder(model: str) -> Path | None:
    """The weights in Hugging Face's form, unless the model was given in one engine's own."""
    return None if Path(model).is_file() or Path(model, "model.bin").is_file() else whisper_folder(model)


def whisper_folder(model: str) -> Path:
    config = None if Path(model).is_file() else model_folder(hub_name(model)) / "config.json"
    if not (config and config.is_file() and json.loads(config.read_bytes()).get("model_type") == "whisper"):
        raise AsrfixError(
            f"{model} is not a Whisper model in Hugging Face's form. Give a size such as small, or a Whisper folder."
        )
    return config.parent


def weights_digest(model: str) -> str:
    """Of every byte, since tuning may change only a few layers."""
    source = source_folder(model)
    files = weight_files(source) if source else [Path(model) if Path(model).is_file() else Path(model, "model.bin")]
    return hashlib.sha256("".join(map(_file_digest, files)).encode()).hexdigest()[:12]


def _file_digest(path: Path) -> str:
    real = resolved(path)
    if real.parent.name == "blobs" and len(real.name) == 64:  # the hub's cache names a large file by this digest
        return real.name
    with real.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _converted(model: str, form: str, write: Callable[[Path, Path], None]) -> Path:
    source = whisper_folder(model)
    # Weights that were tuned again in the same folder must not meet an old conversion.
    files = sorted((file.name, file.stat().st_mtime_ns) for file in source.iterdir())
    key = pinned_revision(source) or hashlib.sha256(repr((source.resolve(), files)).encode()).hexdigest()[:16]

    def convert(target: Path) -> None:
        log.info("Converting Whisper %s, once.", model)
        write(source, target)

    return made_once(home("whisper") / f"{key}.{form}", convert)


def _write_ctranslate2(source: Path, target: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    converter = TransformersConverter(str(source), copy_files=["tokenizer.json", "preprocessor_config.json"])
    converter.convert(str(target), quantization="int8")


def write_openai(source: Path, target: Path) -> None:
    import torch
    from transformers import WhisperForConditionalGeneration

    model = WhisperForConditionalGeneration.from_pretrained(source)
    config = model.config
    weights = {}
    for name, tensor in model.state_dict().items():
        if name != "proj_out.weight":  # tied to the token embedding
            for theirs, ours in _OPENAI_NAMES.items():
                name = name.replace(theirs, ours)
            weights[name] = tensor.half()
    dims = {
        "n_mels": config.num_mel_bins,
        "n_vocab": config.vocab_size,
        "n_audio_ctx": config.max_source_positions,
        "n_audio_state": config.d_model,
        "n_audio_head": config.encoder_attention_heads,
        "n_audio_layer": config.encoder_layers,
        "n_text_ctx": config.max_target_positions,
        "n_text_state": config.d_model,
        "n_text_head": config.decoder_attention_heads,
        "n_text_layer": config.decoder_layers,
    }
    torch.save({"dims": dims, "model_state_dict": weights}, target)

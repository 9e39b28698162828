"""Whisper weights in the form that each engine loads, made once from whatever form they were published in."""

import hashlib
import json
import logging
import mmap
import os
import shutil
from collections.abc import Callable
from itertools import count, product
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from asrfix.errors import AsrfixError
from asrfix.models.hub import home, made_once, model_folder, pinned_revision
from asrfix.speech.checkpoints import hub_name, own_form, whisper_folder

log = logging.getLogger(__name__)

_LARGE_V3_TOKENS = 51_866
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
    weights = own_form(model)
    if weights and weights.name == "model.bin":
        folder = weights.parent
    else:
        folder = _converted(model, whisper_folder(model), "ctranslate2", _write_ctranslate2)
    if (folder / "tokenizer.json").is_file() and not _missing_settings(folder):
        return folder
    return _converted(model, folder, "mended", _write_mended)


def openai_checkpoint(model: str) -> Path:
    return Path(model) if Path(model).is_file() else _converted(model, whisper_folder(model), "pt", write_openai)


def _converted(model: str, source: Path, form: str, write: Callable[[Path, Path], None]) -> Path:
    # Weights that were tuned again in the same folder must not meet an old conversion.
    files = sorted((file.name, file.stat().st_mtime_ns) for file in source.iterdir())
    key = pinned_revision(source) or hashlib.sha256(repr((source.resolve(), files)).encode()).hexdigest()[:16]

    def convert(target: Path) -> None:
        log.info("Converting Whisper %s, once.", model)
        try:
            write(source, target)
        except (OSError, ValueError, SafetensorError) as error:
            cause = str(error).strip().partition("\n")[0]
            raise AsrfixError(f"{model} cannot be loaded as a Whisper: {cause}") from error

    return made_once(home("whisper") / f"{key}.{form}", convert)


def load_tokenizer(folder: Path, tokens: int) -> Any:
    """A trainer's checkpoint has none, and then the stock one for that many tokens serves."""
    from transformers import WhisperTokenizer

    if not any((folder / name).is_file() for name in ("tokenizer.json", "vocab.json")):
        folder = model_folder(hub_name("turbo" if tokens == _LARGE_V3_TOKENS else "small"), weights=False)
    return WhisperTokenizer.from_pretrained(folder)


def _write_ctranslate2(source: Path, target: Path) -> None:
    from ctranslate2.converters import TransformersConverter

    tokenizer = load_tokenizer(source, _json(source / "config.json")["vocab_size"])

    class Converter(TransformersConverter):
        def load_tokenizer(self, *_: object, **__: object) -> Any:
            return tokenizer

    Converter(str(source)).convert(str(target), quantization="int8")
    tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))


def _missing_settings(folder: Path) -> dict[str, Any]:
    """What CTranslate2 would fail on. A distilled model may name its teacher's alignment heads, which is a segfault."""
    if not (folder / "config.json").is_file():
        raise AsrfixError(f"{folder} has model.bin but no config.json. Copy the whole model.")
    config = _json(folder / "config.json")
    missing: dict[str, Any] = {name: [] for name in ("suppress_ids", "suppress_ids_begin") if config.get(name) is None}
    if not config.get("lang_ids"):
        tokens = _tokens(folder)
        missing["lang_ids"] = list(range(tokens.index("<|en|>"), tokens.index("<|translate|>")))
    heads = config.get("alignment_heads") or [[-1, 0]]
    with (folder / "model.bin").open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as weights:

        def has(layer: int) -> bool:
            return weights.find(f"decoder/layer_{layer}/".encode()) >= 0

        if not has(max(heads)[0]):  # the later half of the layers is Whisper's own choice where none is known
            layers = next(layer for layer in count() if not has(layer))
            width = 1 + max(head for _, head in heads)
            missing["alignment_heads"] = list(product(range(layers // 2, layers), range(width)))
    return missing


def _write_mended(source: Path, target: Path) -> None:
    target.mkdir()
    for file in [source / "model.bin", *source.glob("vocabulary.*")]:
        try:
            os.link(file.resolve(), target / file.name)
        except OSError:  # on another disk
            shutil.copyfile(file, target / file.name)
    (target / "config.json").write_text(json.dumps(_json(source / "config.json") | _missing_settings(source)), "utf-8")
    if (source / "tokenizer.json").is_file():
        shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
    else:
        load_tokenizer(target, len(_tokens(source))).backend_tokenizer.save(str(target / "tokenizer.json"))


def _tokens(folder: Path) -> list[str]:
    listed = folder / "vocabulary.json"
    return _json(listed) if listed.is_file() else listed.with_suffix(".txt").read_text("utf-8").split("\n")[:-1]


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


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

"""A BERT-family masked model, converted once into what the int8 runtime loads."""

import json
import logging
from pathlib import Path
from typing import Any

import numpy as np
import regex

from asrfix.models.hub import home, made_once

log = logging.getLogger(__name__)

CONVERTIBLE = ("bert", "xlm-roberta")
_LAYOUT_VERSION = 2
_SMALL_VOCABULARY = 50_000
# Tokens that Japanese text needs. The rest of a multilingual vocabulary takes most of the time and the memory.
_JAPANESE_TOKEN = regex.compile(
    r"(?:▁|##)?(?:[\p{Han}\p{Hiragana}\p{Katakana}ー\p{P}\p{S}0-9]*|[A-Z0-9]+|[A-Za-z]{2}|\P{Hangul})"
)


def converted(source: Path, fingerprint: str) -> Path:
    return made_once(home("lm") / f"{fingerprint}-{_LAYOUT_VERSION}", lambda target: _convert(source, target))


def _convert(source: Path, target: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoModelForMaskedLM, AutoTokenizer
    from transformers import logging as transformers_log

    log.info("Converting the language model to int8, once.")
    tokenizer = AutoTokenizer.from_pretrained(source)
    model = AutoModelForMaskedLM.from_pretrained(source).float().requires_grad_(False)
    output = model.get_output_embeddings()
    tokens = tokenizer.convert_ids_to_tokens(range(len(output.weight)))
    layout = json.loads(tokenizer.backend_tokenizer.to_str()) if tokenizer.is_fast else None
    is_cut = layout and layout["model"]["type"] in ("Unigram", "WordPiece") and len(tokens) > _SMALL_VOCABULARY
    special = set(tokenizer.all_special_ids)
    kept = [i for i, token in enumerate(tokens) if not is_cut or i in special or _JAPANESE_TOKEN.fullmatch(token or "")]
    new_id = {old: new for new, old in enumerate(kept)}

    class Converter(TransformersConverter):
        def _load(self) -> Any:
            spec = super()._load()
            spec.encoder.embeddings[0].weight = model.get_input_embeddings().weight[kept]
            spec.register_vocabulary([str(i) for i in kept])  # it is only ever given ids
            return spec

    verbosity = transformers_log.get_verbosity()
    transformers_log.set_verbosity_error()  # it warns of heads that are missing, and that nothing here uses
    try:
        Converter(str(source)).convert(str(target), quantization="int8")
    finally:
        transformers_log.set_verbosity(verbosity)
    if model.config.model_type == "bert":
        dense, norm = model.cls.predictions.transform.dense, model.cls.predictions.transform.LayerNorm
    else:
        dense, norm = model.lm_head.dense, model.lm_head.layer_norm
    layers = {"dense": dense.weight, "dense_bias": dense.bias, "norm": norm.weight, "norm_bias": norm.bias}
    scale = output.weight[kept].abs().amax(1).clamp(min=1e-9) / 127
    layers |= {"output": (output.weight[kept] / scale[:, None]).round().char(), "scale": scale}
    np.savez(target / "head.npz", **layers, norm_epsilon=norm.eps, bias=output.bias[kept])
    ids = {role: new_id[getattr(tokenizer, f"{role}_token_id")] for role in ("cls", "sep", "mask", "unk")}
    (target / "special.json").write_text(json.dumps(ids | {"special": [new_id[i] for i in special]}), "utf-8")
    if layout:
        (target / "tokenizer.json").write_text(json.dumps(_renumbered(layout, new_id) if is_cut else layout), "utf-8")


def _renumbered(layout: dict[str, Any], new_id: dict[int, int]) -> dict[str, Any]:
    """A tokenizer.json with only the tokens that are kept."""
    model = layout["model"]
    if model["type"] == "Unigram":
        model["vocab"], model["unk_id"] = [model["vocab"][old] for old in new_id], new_id[model["unk_id"]]
    else:
        model["vocab"] = {token: new_id[old] for token, old in model["vocab"].items() if old in new_id}
    added = [token | {"id": new_id[token["id"]]} for token in layout["added_tokens"] if token["id"] in new_id]
    return layout | {"added_tokens": added, "post_processor": None}

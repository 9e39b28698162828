"""A BERT-family masked model, converted once into what the int8 runtime loads."""

import json
import logging
import tempfile
from pathlib import Path

import numpy as np
import regex
from filelock import FileLock

from asrfix.hub import home

log = logging.getLogger(__name__)

CONVERTIBLE = ("bert", "xlm-roberta")
_LAYOUT_VERSION = 1
_SMALL_VOCABULARY = 50_000
# Tokens that Japanese text can hold. The rest of a multilingual vocabulary takes most of the time and never ranks.
_JAPANESE_TOKEN = regex.compile(
    r"(?:▁|##)?(?:[\p{Han}\p{Hiragana}\p{Katakana}ー\p{P}\p{S}0-9]*|[A-Z0-9]+|[A-Za-zα-ω]{1,2})|</s>"
)


def converted(source: Path, fingerprint: str) -> Path:
    target = home("lm") / f"{fingerprint}-{_LAYOUT_VERSION}"
    with FileLock(f"{target}.lock"):
        if not target.exists():
            log.info("Converting the language model to int8, once.")
            with tempfile.TemporaryDirectory(dir=target.parent) as scratch:
                _convert(source, Path(scratch, "model"))
                Path(scratch, "model").rename(target)
    return target


def _convert(source: Path, target: Path) -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import AutoModelForMaskedLM, AutoTokenizer

    TransformersConverter(str(source)).convert(str(target), quantization="int8")
    model = AutoModelForMaskedLM.from_pretrained(source).float().requires_grad_(False)
    if model.config.model_type == "bert":
        dense, norm = model.cls.predictions.transform.dense, model.cls.predictions.transform.LayerNorm
    else:
        dense, norm = model.lm_head.dense, model.lm_head.layer_norm
    output = model.get_output_embeddings()
    tokenizer = AutoTokenizer.from_pretrained(source)
    tokens = tokenizer.convert_ids_to_tokens(range(min(len(tokenizer), len(output.weight))))
    shortlist = [
        i for i, token in enumerate(tokens) if len(tokens) < _SMALL_VOCABULARY or _JAPANESE_TOKEN.fullmatch(token)
    ]
    np.savez(
        target / "head.npz",
        dense=dense.weight,
        dense_bias=dense.bias,
        norm=norm.weight,
        norm_bias=norm.bias,
        norm_epsilon=norm.eps,
        bias=output.bias,
        shortlist=shortlist,
    )
    np.save(target / "shortlist.npy", output.weight[shortlist])
    np.save(target / "output.npy", output.weight.half())
    roles = ("cls", "sep", "mask", "unk")
    ids = {role: getattr(tokenizer, f"{role}_token_id") for role in roles} | {"special": tokenizer.all_special_ids}
    (target / "special.json").write_text(json.dumps(ids), "utf-8")
    if tokenizer.is_fast:
        tokenizer.backend_tokenizer.save(str(target / "tokenizer.json"))

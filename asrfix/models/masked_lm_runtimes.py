"""Two ways to run a masked model: int8 on the CPU for the BERT family, and torch for all else and for GPUs."""

import json
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_BLOCK_TOKENS = 512


class Question(NamedTuple):
    """How likely is this token at this masked place of this row?"""

    row: tuple[int, ...]
    place: int
    token: int


@dataclass(frozen=True)
class Specials:
    cls: int
    sep: int
    mask: int
    unk: int
    special: Sequence[int]


class Tokens:
    """A tokeniser for parts of a sentence, which adds nothing at their ends."""

    def __init__(self, source: Path, converted: Path | None = None) -> None:
        self._lock = threading.Lock()  # the Japanese BERT's tokeniser holds one MeCab
        self._slow: Any = None
        if converted and (converted / "tokenizer.json").exists():
            from tokenizers import Tokenizer

            self._fast = Tokenizer.from_file(str(converted / "tokenizer.json"))
            self.ids = Specials(**json.loads((converted / "special.json").read_bytes()))
        else:
            from transformers import AutoTokenizer

            tokenizer = AutoTokenizer.from_pretrained(source)
            roles = (getattr(tokenizer, f"{role}_token_id") for role in ("cls", "sep", "mask", "unk"))
            self.ids = Specials(*roles, special=tokenizer.all_special_ids)  # type: ignore[misc]
            if not tokenizer.is_fast:
                self._slow = tokenizer
                return
            self._fast = tokenizer.backend_tokenizer
        self._fast.no_truncation()
        self._fast.no_padding()

    def encode(self, text: str) -> list[int]:
        # SentencePiece marks the start of its input as the start of a word. The symbol takes that mark away with it.
        lead = [] if self._slow else self._encode("§")
        ids = self._encode(text if self._slow else f"§{text}")[len(lead) :]
        # A transcript's literal [MASK] or </s> is text.
        return [self.ids.unk if i in self.ids.special else i for i in ids]

    def _encode(self, text: str) -> list[int]:
        with self._lock:
            if self._slow:
                return self._slow.encode(text, add_special_tokens=False)
            return self._fast.encode(text, add_special_tokens=False).ids

    def spell(self, token: int) -> str:
        spelt = self._slow.convert_ids_to_tokens(token) if self._slow else self._fast.id_to_token(token)
        return (spelt or "").removeprefix("##").removeprefix("▁") or "▁"


class Runtime(Protocol):
    def logits(self, questions: Sequence[Question]) -> Floats:
        """One row for each question, over the vocabulary."""
        ...


def _by_length(questions: Sequence[Question]) -> list[list[tuple[int, ...]]]:
    """Distinct rows, in groups that need no padding: a padded row's scores would shift with its batch-mates."""
    groups: dict[int, list[tuple[int, ...]]] = {}
    for row in dict.fromkeys(question.row for question in questions):
        groups.setdefault(len(row), []).append(row)
    return list(groups.values())


class Int8Runtime:
    """CTranslate2 scales activations row by row, so no score depends on the rest of the batch."""

    def __init__(self, folder: Path, threads: int = 0) -> None:
        import ctranslate2

        self._workers = min(4, threads or os.cpu_count() or 1)
        self._pool = ThreadPoolExecutor(self._workers)
        # Loading sets OpenMP to one core for the thread that does it, which would slow torch in the caller's thread.
        self._encoder = self._pool.submit(
            ctranslate2.Encoder, str(folder), compute_type="int8", inter_threads=self._workers, intra_threads=1
        ).result()
        self._head = dict(np.load(folder / "head.npz"))

    def _hidden(self, rows: list[tuple[int, ...]]) -> dict[tuple[int, ...], Floats]:
        states = self._encoder.forward_batch([list(row) for row in rows]).last_hidden_state
        return dict(zip(rows, np.array(states), strict=True))

    def logits(self, questions: Sequence[Question]) -> Floats:
        from scipy.special import erf

        size = min(16, -(-len(questions) // self._workers))
        batches = [rows[at : at + size] for rows in _by_length(questions) for at in range(0, len(rows), size)]
        hidden = {row: states for batch in self._pool.map(self._hidden, batches) for row, states in batch.items()}
        head = self._head
        x = np.stack([hidden[question.row][question.place] for question in questions])
        x = x @ head["dense"].T + head["dense_bias"]
        x = x * (1 + erf(x / 2**0.5)) / 2
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + float(head["norm_epsilon"]))
        x = x * head["norm"] + head["norm_bias"]
        # The output layer stays in int8, and is widened a block at a time while that fits in the processor's cache.
        blocks = (head["output"][at : at + _BLOCK_TOKENS] for at in range(0, len(head["output"]), _BLOCK_TOKENS))
        return np.hstack([x @ block.astype(np.float32).T for block in blocks]) * head["scale"] + head["bias"]


class TorchRuntime:
    def __init__(self, source: Path, device: str) -> None:
        import torch
        from transformers import AutoModelForMaskedLM

        precision = torch.float32 if device == "cpu" else torch.float16
        self._model = AutoModelForMaskedLM.from_pretrained(source, dtype=precision).to(device).eval()
        self._lock = threading.Lock()

    def logits(self, questions: Sequence[Question]) -> Floats:
        import torch

        logits = np.empty((len(questions), self._model.config.vocab_size), np.float32)
        for rows in _by_length(questions):
            mine = [i for i, question in enumerate(questions) if len(question.row) == len(rows[0])]
            masks = ([rows.index(questions[i].row) for i in mine], [questions[i].place for i in mine])
            # The output layer is the costliest, so it sees the masked places alone.
            with (
                self._lock,
                torch.inference_mode(),
                self._model.get_output_embeddings().register_forward_pre_hook(lambda _, x, at=masks: x[0][at]),
            ):
                logits[mine] = self._model(torch.tensor(rows, device=self._model.device)).logits.float().cpu()
        return logits

"""The masked language model: how natural a word is in its place."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile
from typing import NamedTuple

import numpy as np
from safetensors import SafetensorError

from asrfix.errors import AsrfixError
from asrfix.io.writing import write_atomically
from asrfix.models.devices import torch_device
from asrfix.models.hub import home, model_folder, weights_fingerprint
from asrfix.models.masked_lm_files import CONVERTIBLE, converted
from asrfix.models.masked_lm_runtimes import Int8Runtime, Question, Runtime, Tokens, TorchRuntime

log = logging.getLogger(__name__)

PREFERRED_LM = "tohoku-nlp/bert-base-japanese-v3"
FALLBACK_LM = "FacebookAI/xlm-roberta-base"
ROW_TOKENS = 20
_LEAST_CONTEXT_TOKENS = 12
_QUESTIONS_PER_CALL = 64
_WORDS_SHOWN = 50


class Slot(NamedTuple):
    """A word between its left and its right context."""

    left: str
    word: str
    right: str


@dataclass(frozen=True)
class SpanScore:
    """Of a word's tokens, filling its masks from left to right."""

    log_probabilities: tuple[float, ...]
    ranks: tuple[int, ...]  # from 1
    top_words: tuple[str, ...]  # for the first mask

    def is_within(self, top_k: int) -> bool:
        return max(self.ranks) <= top_k


class MaskedLM:
    def __init__(self, name: str, device: str = "auto", threads: int = 0) -> None:
        self.name = name
        source = model_folder(self.name)
        self._runtime: Runtime
        try:
            config = json.loads((source / "config.json").read_bytes())
            self.fingerprint = weights_fingerprint(source)
            device = torch_device(device)
            if device == "cpu" and config.get("model_type") in CONVERTIBLE and config.get("hidden_act") == "gelu":
                folder = converted(source, self.fingerprint)
                self._tokens, self._runtime = Tokens(source, folder), Int8Runtime(folder, threads)
            else:
                self._tokens, self._runtime = Tokens(source), TorchRuntime(source, device)
        except (OSError, ValueError, ImportError, SafetensorError) as error:
            cause = str(error).strip().splitlines()[0]
            raise AsrfixError(f"{self.name} cannot be loaded as a masked language model: {cause}") from error

    def judge(self, slots: Sequence[Slot], *, until_outside: int | None = None) -> list[SpanScore]:
        """With `until_outside` k, a word's later tokens are skipped once one falls outside the top k."""
        questions = [self._questions(slot) for slot in slots]
        answers: dict[Question, tuple[float, int, Sequence[int]]] = {}
        steps = [[question for word in questions for question in word]]
        if until_outside is not None:
            steps = [[word[0] for word in questions]]
        while steps:
            new = [question for question in dict.fromkeys(steps.pop()) if question not in answers]
            new.sort(key=lambda question: len(question.row))
            for at in range(0, len(new), _QUESTIONS_PER_CALL):
                answers.update(self._answer(new[at : at + _QUESTIONS_PER_CALL]))
            if until_outside is not None and new:
                inside = {question for question in new if answers[question][1] <= until_outside}
                steps.append([b for word in questions for a, b in pairwise(word) if a in inside])
        results = []
        for word in questions:
            log_probabilities, ranks, tops = zip(
                *(answers[q] for q in takewhile(answers.__contains__, word)), strict=True
            )
            results.append(SpanScore(log_probabilities, ranks, tuple(map(self._tokens.spell, tops[0]))))
        return results

    def _questions(self, slot: Slot) -> list[Question]:
        # Tokenised apart, because the Japanese BERT's tokeniser gives no offsets.
        left, word, right = map(self._tokens.encode, slot)
        ids = self._tokens.ids
        word = word[:ROW_TOKENS] or [ids.unk]
        # Rows of one length batch without padding, so the context fills what the word leaves.
        room = max(_LEAST_CONTEXT_TOKENS, ROW_TOKENS - 2 - len(word))
        before = min(len(left), max(room - len(right), (room + 1) // 2))
        left, right = [ids.cls, *left[len(left) - before :]], [*right[: room - before], ids.sep]
        return [
            Question((*left, *word[:i], *[ids.mask] * (len(word) - i), *right), len(left) + i, token)
            for i, token in enumerate(word)
        ]

    def _answer(self, questions: Sequence[Question]) -> dict[Question, tuple[float, int, Sequence[int]]]:
        answers: dict[Question, tuple[float, int, Sequence[int]]] = {}
        for question, logits in zip(questions, self._runtime.logits(questions), strict=True):
            asked, shown = logits[question.token], min(_WORDS_SHOWN, len(logits))
            top = np.argpartition(logits, -shown)[-shown:]
            top = top[np.argsort(-logits[top])]
            total = logits[top[0]] + np.log(np.exp(logits - logits[top[0]]).sum())
            rank = int((logits > asked).sum()) + 1
            answers[question] = (round(float(asked - total), 2), rank, top.tolist())
        return answers


def load_lm(name: str | None = None, device: str = "auto", threads: int = 0, *, retry: bool = False) -> MaskedLM:
    """The named model, or else the Japanese BERT if it can be had.

    The first choice that loads is kept, so that results do not drift and no start waits for the network.
    With `retry`, it is made again.
    """
    if name:
        return MaskedLM(name, device, threads)
    device, record = torch_device(device), home() / "default-lm.txt"
    kept = record.read_text("utf-8").strip() if record.exists() else ""
    if kept and not (retry and kept in (PREFERRED_LM, FALLBACK_LM)):
        lm = MaskedLM(kept, device, threads)
    else:
        try:
            model_folder(PREFERRED_LM, refresh=retry)
            lm = MaskedLM(PREFERRED_LM, device, threads)
        except AsrfixError as error:
            log.warning("%s", error)
            model_folder(FALLBACK_LM, refresh=retry)
            lm = MaskedLM(FALLBACK_LM, device, threads)
        if lm.name != kept:
            write_atomically(record, lm.name.encode())
    if lm.name == FALLBACK_LM:
        log.warning("The Japanese BERT (%s) is not in use. `asrfix download` tries to get it again.", PREFERRED_LM)
    return lm

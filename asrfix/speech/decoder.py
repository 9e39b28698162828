"""Whisper's decoder as a judge: how likely each of many texts is, given one clip's encoder output."""

import threading
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file
from tokenizers import Tokenizer
from transformers import WhisperConfig
from transformers.models.whisper.modeling_whisper import WhisperDecoder

from asrfix.models.devices import has_bfloat16, torch_device
from asrfix.speech.audio import Audio

_MOST_OPENING_TOKENS = 228  # a prompt of 223, which is the most that Whisper was trained with
_START = ("<|startoftranscript|>", "<|ja|>", "<|transcribe|>", "<|notimestamps|>")


class Decoder:
    def __init__(self, source: Path, device: str = "cpu") -> None:
        self._device = torch_device(device)
        self._tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
        self._tokenizer.encode_special_tokens = True  # a literal <|endoftext|> is text
        self._special = {token.content: i for i, token in self._tokenizer.get_added_tokens_decoder().items()}
        config = WhisperConfig.from_pretrained(source, attn_implementation="sdpa")
        with torch.device("meta"):
            decoder = WhisperDecoder(config)
        weights = {
            name.removeprefix("model.decoder."): tensor
            for path in source.glob("model*.safetensors")
            for name, tensor in load_file(path).items()
            if name.startswith("model.decoder.")
        }
        decoder.load_state_dict(weights, assign=True)
        self._decoder = decoder.to(self._device, torch.bfloat16 if has_bfloat16(self._device) else torch.float32).eval()
        self._most_tokens: int = config.max_target_positions
        self._lock = threading.Lock()

    def tokens(self, text: str, *, is_whole: bool = False) -> list[int]:
        end = [self._special["<|endoftext|>"]] if is_whole else []
        return self._tokenizer.encode(text, add_special_tokens=False).ids + end

    def has_room(self, prompt: str, text: str) -> bool:
        """For the text with any one of the prompt's terms put in."""
        opening, longest = len(self.opening(prompt)), max(len(self.tokens(term)) for term in prompt.split("、"))
        return opening <= _MOST_OPENING_TOKENS and opening + len(self.tokens(text)) + longest + 8 <= self._most_tokens

    def opening(self, prompt: str = "") -> list[int]:
        """What stands before a transcript's first token."""
        earlier = [self._special["<|startofprev|>"], *self.tokens(f" {prompt}")]
        return [*(earlier if prompt else ()), *(self._special[name] for name in _START)]

    def log_probabilities(self, states: Audio, rows: Sequence[tuple[list[int], int]]) -> list[NDArray[np.float32]]:
        """For each row of tokens, those of its tokens from the given place on.

        All rows go through in one pass, as a tree: what they have in common at their start is computed once.
        """
        nodes: dict[tuple[int, int], int] = {}  # by parent and token
        depths: list[int] = []
        asked: list[tuple[int, int]] = []
        for tokens, first in rows:
            node = -1
            for depth, token in enumerate(tokens[:-1]):
                if (node := nodes.setdefault((node, token), len(nodes))) == len(depths):
                    depths.append(depth)
                if depth + 1 >= first:
                    asked.append((node, tokens[depth + 1]))
        sees = np.eye(len(nodes), dtype=np.bool_)
        for (parent, _), node in nodes.items():
            if parent >= 0:
                sees[node] |= sees[parent]
        places, row_of = np.unique([node for node, _ in asked], return_inverse=True)
        decoder, device = self._decoder, self._device
        with self._lock, torch.inference_mode():
            hidden = decoder(
                input_ids=torch.tensor([[token for _, token in nodes]], device=device),
                position_ids=torch.tensor([depths], device=device),
                attention_mask=torch.from_numpy(sees)[None, None].to(device),
                encoder_hidden_states=torch.from_numpy(states)[None].to(device, decoder.dtype),
                use_cache=False,
            ).last_hidden_state[0, places]
            scores = (hidden @ decoder.embed_tokens.weight.T).float().log_softmax(-1)
            answers = scores[row_of, [token for _, token in asked]].cpu().numpy()
        return np.split(answers, np.cumsum([len(tokens) - first for tokens, first in rows])[:-1])

"""Whisper on CTranslate2, in int8."""

import os
from collections.abc import Sequence
from typing import Any

import ctranslate2
import faster_whisper
import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer

from asrfix.models.devices import on_ctranslate2_device
from asrfix.speech.audio import Audio
from asrfix.speech.conversion import ctranslate2_folder
from asrfix.speech.engines import FRAMES_PER_S, FULL_WINDOW_S, MOST_TOKENS, Decoded, Encoded, Token, Word, padded

_LEAST_PROBABILITY = 1e-30


class FasterWhisper:
    def __init__(self, model: str, device: str = "cpu", *, workers: int = 1, threads: int = 0) -> None:
        folder = ctranslate2_folder(model)

        def load(device: str) -> faster_whisper.WhisperModel:
            kind, _, index = device.partition(":")
            whisper = faster_whisper.WhisperModel(
                str(folder),
                device=kind,
                device_index=int(index or 0),
                compute_type="int8",
                cpu_threads=threads or max(1, min(8, (os.cpu_count() or 1) // workers)),
                num_workers=workers,
            )
            if kind != "cpu":
                whisper.encode(np.zeros((1, whisper.model.n_mels, FRAMES_PER_S), np.float32))
            return whisper

        self._whisper = on_ctranslate2_device(device, load)
        self._whisper.hf_tokenizer.encode_special_tokens = True  # a literal <|endoftext|> is text
        self.mel_bins, self.languages = self._whisper.model.n_mels, self._whisper.supported_languages
        self._extract = FeatureExtractor(self.mel_bins)

    def _tokenizer(self, language: str) -> Any:
        return Tokenizer(self._whisper.hf_tokenizer, True, task="transcribe", language=language)

    def encode(self, clips: Sequence[Audio], window_s: int = FULL_WINDOW_S) -> Encoded:
        mels = np.stack([self._extract(padded(clip, window_s))[:, : window_s * FRAMES_PER_S] for clip in clips])
        # A CPU gains nothing from more than a full window at once, and attention's memory would grow.
        size = FULL_WINDOW_S // window_s if self._whisper.model.device == "cpu" else len(mels)
        states = (self._whisper.encode(mels[at : at + size]) for at in range(0, len(mels), size))
        on_cpu = (each.to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32) for each in states)
        return Encoded(mels, np.concatenate([np.array(each) for each in on_cpu]))

    def decode(self, encoded: Encoded, language: str, beam_size: int, most_tokens: int = MOST_TOKENS) -> list[Decoded]:
        tokenizer = self._tokenizer(language)
        results = self._whisper.model.generate(
            _stored(encoded),
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]] * len(encoded.mels),
            beam_size=beam_size,
            max_length=2 * most_tokens,  # CTranslate2 generates at most half of this
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            Decoded(tokenizer.decode(r.sequences_ids[0]), r.sequences_ids[0], r.scores[0], r.no_speech_prob)
            for r in results
        ]

    def language_odds(self, encoded: Encoded) -> dict[str, float]:
        return {token[2:-2]: odds for token, odds in self._whisper.model.detect_language(_stored(encoded))[0]}

    def align(self, encoded: Encoded, decoded: Decoded, language: str, seconds: float) -> list[Word]:
        tokenizer = self._tokenizer(language)
        tokens = [token for token in decoded.tokens if token < tokenizer.eot]
        [words] = self._whisper.find_alignment(tokenizer, [tokens], _stored(encoded), int(seconds * FRAMES_PER_S))
        return [Word(w["word"], float(w["start"]), float(w["end"]), float(w["probability"])) for w in words]

    def tokens(self, text: str) -> list[Token]:
        encoding = self._whisper.hf_tokenizer.encode(text, add_special_tokens=False)
        return [Token(token, *span) for token, span in zip(encoding.ids, encoding.offsets, strict=True)]

    def log_probabilities(self, encoded: Encoded, prompt: Sequence[int], tokens: Sequence[int]) -> Audio:
        """Only `align` gives them. Its times are not wanted, so it gets few frames to spend time on."""
        tokenizer = self._tokenizer("ja")
        opening = [tokenizer.sot_prev, *prompt, *tokenizer.sot_sequence]
        [result] = self._whisper.model.align(_stored(encoded), opening, [list(tokens)], 4, median_filter_width=1)
        return np.log(np.maximum(result.text_token_probs, _LEAST_PROBABILITY), dtype=np.float32)


def _stored(encoded: Encoded) -> ctranslate2.StorageView:
    return ctranslate2.StorageView.from_array(encoded.states)

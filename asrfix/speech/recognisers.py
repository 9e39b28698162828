"""Whisper on short clips, through either engine."""

import math
import os
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from asrfix.errors import missing_extra
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio
from asrfix.speech.checkpoints import ctranslate2_folder, openai_checkpoint

FULL_WINDOW_S = 30
_SHORTEST_WINDOW_S = 4
_FRAMES_PER_S = 100
_TOKENS_PER_S = 12  # more than speech needs, so that only a loop is cut short
_LARGE_V3_MEL_BINS = 128


class Recogniser(Protocol):
    def recognise(self, clips: Sequence[Audio]) -> list[str]:
        """The Japanese text of each clip, decoded greedily. Clips last at most 30 s, and are best of one length."""
        ...


def _window_s(clip: Audio, shortest_s: int) -> int:
    """The encoder's cost follows the window's length. Without silence at its end, Whisper does not stop."""
    return min(FULL_WINDOW_S, max(shortest_s, math.ceil(len(clip) / SAMPLE_RATE_HZ + 1)))


def _padded(clip: Audio, window_s: int) -> Audio:
    samples = window_s * SAMPLE_RATE_HZ
    return np.pad(clip[:samples], (0, max(0, samples - len(clip))))


class _WindowedWhisper:
    def __init__(self, mel_bins: int, full_windows: bool) -> None:
        # The large-v3 family loops on a short window.
        full_windows = full_windows or mel_bins == _LARGE_V3_MEL_BINS
        self._shortest_s = FULL_WINDOW_S if full_windows else _SHORTEST_WINDOW_S

    def recognise(self, clips: Sequence[Audio]) -> list[str]:
        window_s = max(_window_s(clip, self._shortest_s) for clip in clips)
        return [text.strip() for text in self._decode([_padded(clip, window_s) for clip in clips], window_s)]

    def _decode(self, clips: list[Audio], window_s: int) -> list[str]:
        raise NotImplementedError


class FasterWhisper(_WindowedWhisper):
    def __init__(self, model: str, *, full_windows: bool = False, workers: int = 1, threads: int = 0) -> None:
        from faster_whisper import WhisperModel
        from faster_whisper.tokenizer import Tokenizer

        self._whisper = WhisperModel(
            str(ctranslate2_folder(model)),
            device="cpu",
            compute_type="int8",
            cpu_threads=threads or max(1, min(8, (os.cpu_count() or 1) // workers)),
            num_workers=workers,
        )
        self._tokenizer = Tokenizer(self._whisper.hf_tokenizer, True, task="transcribe", language="ja")
        super().__init__(self._whisper.model.n_mels, full_windows)

    def _decode(self, clips: list[Audio], window_s: int) -> list[str]:
        mels = [self._whisper.feature_extractor(clip)[:, : window_s * _FRAMES_PER_S] for clip in clips]
        prompt = [*self._tokenizer.sot_sequence, self._tokenizer.no_timestamps]
        results = self._whisper.model.generate(
            self._whisper.encode(np.stack(mels)),
            [prompt] * len(clips),
            beam_size=1,
            # CTranslate2 generates at most half of this.
            max_length=min(448, 2 * _TOKENS_PER_S * window_s),
        )
        return [self._tokenizer.decode(result.sequences_ids[0]) for result in results]


class OpenAIWhisper(_WindowedWhisper):
    def __init__(self, model: str, *, full_windows: bool = False) -> None:
        try:
            import whisper
        except ImportError as error:
            raise missing_extra("--engine openai-whisper", "openai-whisper") from error
        self._library = whisper
        self._whisper = whisper.load_model(str(openai_checkpoint(model)))
        self._positions = self._whisper.encoder.positional_embedding
        super().__init__(self._whisper.dims.n_mels, full_windows)

    def _decode(self, clips: list[Audio], window_s: int) -> list[str]:
        import torch

        model = self._whisper
        mels = torch.stack([self._library.log_mel_spectrogram(clip, model.dims.n_mels) for clip in clips])
        # The encoder insists on input as long as its table of positions.
        model.encoder.positional_embedding = self._positions[: mels.shape[-1] // 2]
        options = self._library.DecodingOptions(
            language="ja",
            without_timestamps=True,
            fp16=model.device.type == "cuda",
            sample_len=min(224, _TOKENS_PER_S * window_s),
        )
        return [result.text for result in model.decode(mels.to(model.device), options)]


def load_recogniser(engine: str, model: str, workers: int = 1, threads: int = 0) -> Recogniser:
    return (
        OpenAIWhisper(model) if engine == "openai-whisper" else FasterWhisper(model, workers=workers, threads=threads)
    )

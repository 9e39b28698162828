"""Whisper through either engine, step by step, so that one encoder output can serve several questions."""

import json
import os
import threading
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from asrfix.errors import missing_extra
from asrfix.models.devices import on_ctranslate2_device, torch_device
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio
from asrfix.speech.checkpoints import ctranslate2_folder, openai_checkpoint, source_folder

FULL_WINDOW_S = 30
MOST_TOKENS = 224
_FRAMES_PER_S = 100


class Encoded(NamedTuple):
    """Clips as the encoder saw them, in the engine's own form."""

    mels: Any
    states: Any


class Decoded(NamedTuple):
    text: str
    tokens: list[int]
    mean_log_probability: float
    no_speech_probability: float


class Word(NamedTuple):
    """A word as Whisper cuts it: in Japanese, a token or a few. Times are in seconds."""

    word: str
    start: float
    end: float
    probability: float


class Engine(Protocol):
    mel_bins: int
    languages: list[str]

    def encode(self, clips: Sequence[Audio], window_s: int = FULL_WINDOW_S) -> Encoded: ...

    def decode(self, encoded: Encoded, language: str, beam_size: int, most_tokens: int = MOST_TOKENS) -> list[Decoded]:
        """Without time stamps, which a tuned model no longer writes."""
        ...

    def language_odds(self, encoded: Encoded) -> dict[str, float]:
        """Of the first clip, as in `align` and `states`."""
        ...

    def align(self, encoded: Encoded, decoded: Decoded, language: str, seconds: float) -> list[Word]: ...

    def states(self, encoded: Encoded) -> Audio: ...


def _padded(clip: Audio, window_s: int) -> Audio:
    samples = window_s * SAMPLE_RATE_HZ
    return np.pad(clip[:samples], (0, max(0, samples - len(clip))))


class FasterWhisper:
    def __init__(self, model: str, device: str = "cpu", *, workers: int = 1, threads: int = 0) -> None:
        from faster_whisper import WhisperModel

        folder = ctranslate2_folder(model)

        def load(device: str) -> WhisperModel:
            kind, _, index = device.partition(":")
            whisper = WhisperModel(
                str(folder),
                device=kind,
                device_index=int(index or 0),
                compute_type="int8",
                cpu_threads=threads or max(1, min(8, (os.cpu_count() or 1) // workers)),
                num_workers=workers,
            )
            if kind != "cpu":
                whisper.encode(np.zeros((1, whisper.model.n_mels, _FRAMES_PER_S), np.float32))
            return whisper

        self._whisper = on_ctranslate2_device(device, load)
        self.mel_bins, self.languages = self._whisper.model.n_mels, self._whisper.supported_languages

    def _tokenizer(self, language: str) -> Any:
        from faster_whisper.tokenizer import Tokenizer

        return Tokenizer(self._whisper.hf_tokenizer, True, task="transcribe", language=language)

    def encode(self, clips: Sequence[Audio], window_s: int = FULL_WINDOW_S) -> Encoded:
        extract = self._whisper.feature_extractor
        mels = np.stack([extract(_padded(clip, window_s))[:, : window_s * _FRAMES_PER_S] for clip in clips])
        return Encoded(mels, self._whisper.encode(mels))

    def decode(self, encoded: Encoded, language: str, beam_size: int, most_tokens: int = MOST_TOKENS) -> list[Decoded]:
        tokenizer = self._tokenizer(language)
        results = self._whisper.model.generate(
            encoded.states,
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
        return {token[2:-2]: odds for token, odds in self._whisper.model.detect_language(encoded.states)[0]}

    def align(self, encoded: Encoded, decoded: Decoded, language: str, seconds: float) -> list[Word]:
        tokenizer = self._tokenizer(language)
        tokens = [token for token in decoded.tokens if token < tokenizer.eot]
        [words] = self._whisper.find_alignment(tokenizer, [tokens], encoded.states, int(seconds * _FRAMES_PER_S))
        return [Word(w["word"], float(w["start"]), float(w["end"]), float(w["probability"])) for w in words]

    def states(self, encoded: Encoded) -> Audio:
        import ctranslate2

        return np.array(encoded.states.to_device(ctranslate2.Device.cpu).to(ctranslate2.DataType.float32))[0]


class OpenAIWhisper:
    def __init__(self, model: str, device: str = "cpu") -> None:
        try:
            import whisper
        except ImportError as error:
            raise missing_extra("--engine openai-whisper", "openai-whisper") from error
        import torch

        self._library = whisper
        self._whisper = whisper.load_model(str(openai_checkpoint(model)), torch_device(device))
        self._positions = self._whisper.encoder.positional_embedding
        self._lock = threading.Lock()  # it keeps its cache in hooks on the shared model
        self.mel_bins = self._whisper.dims.n_mels
        self.languages = list(whisper.tokenizer.LANGUAGES)[: self._whisper.num_languages]
        # A .pt file does not say which attention heads follow time.
        source = source_folder(model)
        settings = source and source / "generation_config.json"
        if settings and settings.is_file() and (heads := json.loads(settings.read_bytes()).get("alignment_heads")):
            mask = torch.zeros(self._whisper.alignment_heads.shape, dtype=torch.bool)
            mask[tuple(zip(*heads, strict=True))] = True
            self._whisper.alignment_heads = mask.to_sparse()

    def encode(self, clips: Sequence[Audio], window_s: int = FULL_WINDOW_S) -> Encoded:
        import torch

        mels = [self._library.log_mel_spectrogram(_padded(clip, window_s), self.mel_bins) for clip in clips]
        stacked = torch.stack(mels).to(self._whisper.device)
        with self._lock, torch.inference_mode():
            # The encoder insists on input as long as its table of positions.
            self._whisper.encoder.positional_embedding = self._positions[: stacked.shape[-1] // 2]
            return Encoded(stacked, self._whisper.encoder(stacked))

    def decode(self, encoded: Encoded, language: str, beam_size: int, most_tokens: int = MOST_TOKENS) -> list[Decoded]:
        options = self._library.DecodingOptions(
            language=language,
            without_timestamps=True,
            fp16=False,
            sample_len=most_tokens,
            beam_size=beam_size if beam_size > 1 else None,
        )
        # It knows an encoder output only by the full window's shape, and would encode a shorter one again.
        task = self._library.decoding.DecodingTask(self._whisper, options)
        task._get_audio_features = lambda states: states
        with self._lock:
            results = task.run(encoded.states.clone())
        return [Decoded(task.tokenizer.decode(r.tokens), r.tokens, r.avg_logprob, r.no_speech_prob) for r in results]

    def language_odds(self, encoded: Encoded) -> dict[str, float]:
        with self._lock:
            return self._whisper.detect_language(encoded.states)[1][0]

    def align(self, encoded: Encoded, decoded: Decoded, language: str, seconds: float) -> list[Word]:
        model = self._whisper
        tokenizer = self._library.tokenizer.get_tokenizer(
            True, num_languages=model.num_languages, language=language, task="transcribe"
        )
        tokens, frames = [token for token in decoded.tokens if token < tokenizer.eot], int(seconds * _FRAMES_PER_S)
        with self._lock:
            words = self._library.timing.find_alignment(model, tokenizer, tokens, encoded.mels[0], frames)
        return [Word(w.word, float(w.start), float(w.end), float(w.probability)) for w in words]

    def states(self, encoded: Encoded) -> Audio:
        return encoded.states[0].cpu().numpy()


def load_engine(engine: str, model: str, device: str = "cpu", *, workers: int = 1, threads: int = 0) -> Engine:
    if engine == "openai-whisper":
        return OpenAIWhisper(model, device)
    return FasterWhisper(model, device, workers=workers, threads=threads)

"""Whisper on torch, through OpenAI's own package."""

import json
import threading
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

from asrfix.errors import missing_extra
from asrfix.models.devices import torch_device
from asrfix.speech.audio import Audio
from asrfix.speech.checkpoints import source_folder
from asrfix.speech.conversion import openai_checkpoint
from asrfix.speech.engines import FRAMES_PER_S, FULL_WINDOW_S, MOST_TOKENS, Decoded, Encoded, Token, Word, padded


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
            if max(layer for layer, _ in heads) < len(mask):  # a distilled model may name its teacher's
                mask[tuple(zip(*heads, strict=True))] = True
                self._whisper.alignment_heads = mask.to_sparse()

    def encode(self, clips: Sequence[Audio], window_s: int = FULL_WINDOW_S) -> Encoded:
        import torch

        mels = [self._library.log_mel_spectrogram(padded(clip, window_s), self.mel_bins) for clip in clips]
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
        model, tokenizer = self._whisper, self._tokenizer(language)
        tokens, frames = [token for token in decoded.tokens if token < tokenizer.eot], int(seconds * FRAMES_PER_S)
        with self._lock:
            words = self._library.timing.find_alignment(model, tokenizer, tokens, encoded.mels[0], frames)
        return [Word(w.word, float(w.start), float(w.end), float(w.probability)) for w in words]

    def tokens(self, text: str) -> list[Token]:
        encoding = self._tokenizer("ja").encoding
        ids = encoding.encode(text, disallowed_special=())
        owners = [at for at, character in enumerate(text) for _ in character.encode()]
        ends = list(accumulate(map(len, encoding.decode_tokens_bytes(ids))))
        return [Token(i, owners[a], owners[b - 1] + 1) for i, (a, b) in zip(ids, pairwise([0, *ends]), strict=True)]

    def log_probabilities(self, encoded: Encoded, prompt: Sequence[int], tokens: Sequence[int]) -> Audio:
        import torch

        tokenizer = self._tokenizer("ja")
        opening = [tokenizer.sot_prev, *prompt, *tokenizer.sot_sequence_including_notimestamps]
        with self._lock, torch.inference_mode():
            [logits] = self._whisper.logits(
                torch.tensor([[*opening, *tokens]]).to(self._whisper.device), encoded.states
            )
            scores = logits[len(opening) - 1 : -1, : tokenizer.eot].log_softmax(-1)
            return scores[range(len(tokens)), list(tokens)].cpu().numpy()

    def _tokenizer(self, language: str) -> Any:
        languages = self._whisper.num_languages
        return self._library.tokenizer.get_tokenizer(
            True, num_languages=languages, language=language, task="transcribe"
        )

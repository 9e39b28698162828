"""Samples as the trainer takes them: sound as mel frames, and text as labels."""

import functools
import math
import random
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import soxr
import torch
from transformers import WhisperConfig, WhisperFeatureExtractor

from asrfix.finetune.corpus import Sample
from asrfix.finetune.everyday import GENERAL_SHARE
from asrfix.finetune.synthesis import speak, through_channel
from asrfix.speech.audio import SAMPLE_RATE_HZ, Audio
from asrfix.speech.conversion import load_tokenizer
from asrfix.speech.engines import FULL_WINDOW_S, MOST_TOKENS
from asrfix.speech.sources import read_audio
from asrfix.speech.voices import Voice

IGNORED = -100
_WINDOW_SAMPLES = FULL_WINDOW_S * SAMPLE_RATE_HZ
_JOINED_SHARE = 0.75
_JOINED_S = 28
_TIMED_SHARE = 0.2
_TIME_STEP_S = 0.02
_TAKES_KEPT = 400


class Labels:
    def __init__(self, source: Path) -> None:
        self.tokenizer = load_tokenizer(source, WhisperConfig.from_pretrained(source).vocab_size)
        *self._opening, self._no_times = self.tokenizer.convert_tokens_to_ids(
            ["<|ja|>", "<|transcribe|>", "<|notimestamps|>"]
        )

    def of(self, text: str) -> list[int]:
        """Without the start token: the model puts that in front when it shifts the labels."""
        return [*self._opening, self._no_times, *self._tokens(text), self.tokenizer.eos_token_id]

    def timed(self, texts: Sequence[str], seconds: Sequence[float]) -> list[int]:
        marks = [self._no_times + 1 + int(time / _TIME_STEP_S) for time in np.cumsum([0, *seconds])]
        body = [token for i, text in enumerate(texts) for token in (marks[i], *self._tokens(text), marks[i + 1])]
        return [*self._opening, *body, self.tokenizer.eos_token_id]

    def count(self, text: str) -> int:
        return len(self.of(text))

    def _tokens(self, text: str) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True)


class Windows(torch.utils.data.Dataset):
    """One 30 s window for each sample. Its chance parts follow from the epoch, so a resumed run sees the same."""

    def __init__(
        self,
        samples: Sequence[Sample],
        labels: Labels,
        voices: Sequence[Voice],
        *,
        for_training: bool,
        general: Sequence[Sample] = (),
    ) -> None:
        self._own, self._general = samples, general
        self.begin(0)
        self._labels, self._voices, self._for_training = labels, voices, for_training
        self._take = functools.lru_cache(_TAKES_KEPT)(self._speak)

    def begin(self, epoch: int) -> None:
        """Each epoch has other general speech, while there is any, so that it is not learnt by heart."""
        count = min(len(self._general), math.ceil(GENERAL_SHARE * len(self._own)))
        self._epoch = epoch
        self.samples = [*self._own, *islice(cycle(self._general), epoch * count, (epoch + 1) * count)]

    def __len__(self) -> int:
        return len(self.samples)

    def __getitem__(self, index: int) -> tuple[Audio, list[int]]:
        draw = random.Random(f"{self._epoch}/{index}")
        texts, clips = [self.samples[index].text], [self._sound(self.samples[index], draw)]
        # Tuned on single sentences, Whisper learns to stop after one. And a full window costs no more.
        while self._for_training and draw.random() < _JOINED_SHARE:
            other = draw.choice(self.samples)
            room = _JOINED_S * SAMPLE_RATE_HZ - sum(map(len, clips))
            fits = other.seconds * SAMPLE_RATE_HZ <= room and other.text not in texts
            if not fits or self._labels.count("".join([*texts, other.text])) > MOST_TOKENS:
                break
            if len(clip := self._sound(other, draw)) <= room:
                texts, clips = [*texts, other.text], [*clips, clip]
        label = self._labels.of("".join(texts))
        # Other programs decode with time stamps, which a model forgets unless it keeps seeing some.
        if self._for_training and len(label) <= MOST_TOKENS and draw.random() < _TIMED_SHARE:
            label = self._labels.timed(texts, [len(clip) / SAMPLE_RATE_HZ for clip in clips])
        return np.concatenate(clips), label

    def _sound(self, sample: Sample, draw: random.Random) -> Audio:
        if sample.path:
            return read_audio(sample.path, FULL_WINDOW_S)
        audio = through_channel(self._take(sample.text, self._epoch), draw)
        return soxr.resample(audio, len(audio), _WINDOW_SAMPLES) if len(audio) > _WINDOW_SAMPLES else audio

    def _speak(self, text: str, epoch: int) -> Audio:
        draw = random.Random(f"{epoch}/{text}")
        return speak(text, draw.choice(self._voices), draw)


class Collator:
    def __init__(self, source: Path) -> None:
        self._extractor = WhisperFeatureExtractor(WhisperConfig.from_pretrained(source).num_mel_bins)

    def __call__(self, windows: Sequence[tuple[Audio, list[int]]]) -> dict[str, Any]:
        mels = self._extractor([audio for audio, _ in windows], sampling_rate=SAMPLE_RATE_HZ, return_tensors="pt")
        labels = torch.nn.utils.rnn.pad_sequence([torch.tensor(label) for _, label in windows], True, IGNORED)
        return {"input_features": mels.input_features, "labels": labels}

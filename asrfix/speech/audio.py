"""Waveforms at Whisper's rate, and the channels that they pass through."""

import numpy as np
import soxr
from numpy.typing import NDArray

Audio = NDArray[np.float32]

SAMPLE_RATE_HZ = 16_000
_TELEPHONE_RATE_HZ = 8_000
_TELEPHONE_BAND_HZ = (300, 3_400)
_MU = 255
_SILENCE_LEVEL = 0.01
_MARGIN_SAMPLES = SAMPLE_RATE_HZ // 10


def prepare(waveform: NDArray[np.floating], rate_hz: float) -> Audio:
    """A voice's output at 16 kHz and an even level, with a tenth of a second of silence at each end."""
    audio = soxr.resample(np.asarray(waveform, np.float32), rate_hz, SAMPLE_RATE_HZ)
    peak = np.abs(audio).max(initial=0)
    if not peak:
        return audio
    audio *= 0.8 / peak
    loud = np.flatnonzero(np.abs(audio) > _SILENCE_LEVEL)
    return np.pad(audio[loud[0] : loud[-1] + 1], _MARGIN_SAMPLES)


def telephone(audio: Audio) -> Audio:
    """The sound after a telephone line: its band, 8 kHz, and 8-bit μ-law."""
    spectrum = np.fft.rfft(audio)
    frequencies = np.fft.rfftfreq(len(audio), 1 / SAMPLE_RATE_HZ)
    spectrum[(frequencies < _TELEPHONE_BAND_HZ[0]) | (frequencies > _TELEPHONE_BAND_HZ[1])] = 0
    narrow = soxr.resample(np.fft.irfft(spectrum, len(audio)), SAMPLE_RATE_HZ, _TELEPHONE_RATE_HZ).clip(-1, 1)
    levels = np.round(127 * np.log1p(_MU * np.abs(narrow)) / np.log1p(_MU)) / 127
    restored = np.sign(narrow) * np.expm1(levels * np.log1p(_MU)) / _MU
    return soxr.resample(restored.astype(np.float32), _TELEPHONE_RATE_HZ, SAMPLE_RATE_HZ)

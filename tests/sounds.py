"""Recordings for tests, spoken by the real voice."""

import functools
import wave

import av
import numpy as np

from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.voices import OpenJTalk


@functools.cache
def spoken(text):
    return OpenJTalk().speak(text)


def silence(seconds):
    return np.zeros(int(seconds * SAMPLE_RATE_HZ), np.float32)


def track(seconds, *sentences):
    """Silence, with each (start, text) spoken into it."""
    audio = silence(seconds)
    for start, text in sentences:
        at = int(start * SAMPLE_RATE_HZ)
        audio[at : at + len(spoken(text))] = spoken(text)
    return audio


def pcm(*channels):
    return (np.stack(channels, axis=1).clip(-1, 1) * 32767).astype("<i2").tobytes()


def write_wav(path, *channels):
    with wave.open(str(path), "wb") as file:
        file.setparams((len(channels), 2, SAMPLE_RATE_HZ, 0, "NONE", ""))
        file.writeframes(pcm(*channels))
    return path


def write_encoded(path, audio, codec, rate_hz, form=None):
    with av.open(str(path), "w", form) as container:
        stream = container.add_stream(codec, rate_hz, layout="mono")
        frame = av.AudioFrame.from_ndarray(audio[None], format="flt", layout="mono")
        frame.sample_rate = SAMPLE_RATE_HZ
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return path

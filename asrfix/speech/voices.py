"""Synthetic voices: text in, waveform out."""

import contextlib
import importlib.util
import logging
import os
import sys
import threading
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Protocol
from unittest import mock

import regex

from asrfix.errors import AsrfixError, ModelUnavailableError, missing_extra
from asrfix.speech.audio import Audio, prepare

log = logging.getLogger(__name__)

TACOTRON2_MODEL = "tts_models/ja/kokoro/tacotron2-DDC"
# Far below OpenJTalk's 16,384 bytes, because long runs of one kana crash it sooner.
MAX_SPOKEN_CHARS = 200
# Its filter diverges on a sound that is held for seconds, so it draws breath in one.
_HELD_SOUND = regex.compile(r"([ぁ-おゐ-んァ-オヰ-ンーｦ-ｫｰ-ｵﾝ〜～]{8})(?=[ぁ-おゐ-んァ-オヰ-ンｦ-ｫｱ-ｵﾝ])")
_LONG_DASH = regex.compile("(?<=[ーｰ〜～っッｯ]{4})[ーｰ〜～っッｯ]+")


class Voice(Protocol):
    name: str

    def speak(self, text: str, speed: float = 1.0) -> Audio: ...


class OpenJTalk:
    name = "openjtalk"

    def __init__(self, voice_file: Path | None = None) -> None:
        # It prints notices when imported, and standard output is for results.
        with contextlib.redirect_stdout(sys.stderr):
            import pyopenjtalk

        self._library = pyopenjtalk
        self._voice_file = os.fsencode(voice_file) if voice_file else pyopenjtalk.DEFAULT_HTS_VOICE
        self._per_thread = threading.local()  # its shared engine would let one thread speak at a time

    def reading(self, text: str) -> str:
        _check_length(text)
        return "".join(word["read"] for word in self._library.run_frontend(text))

    def can_say(self, text: str) -> bool:
        return regex.search(r"[\p{L}\p{N}]", text) is not None and bool(self._labels(text[:MAX_SPOKEN_CHARS]))

    def _labels(self, text: str) -> list[str]:
        text = _HELD_SOUND.sub(r"\1、", _LONG_DASH.sub("", text))
        return self._library.extract_fullcontext(text)[1:-1]  # the silences at the ends cost as much as speech

    def speak(self, text: str, speed: float = 1.0, semitones: float = 0.0) -> Audio:
        _check_length(text)
        if not (labels := self._labels(text)):
            raise AsrfixError("the voice found nothing to say")
        if not hasattr(self._per_thread, "engine"):
            self._per_thread.engine = self._library.HTSEngine(self._voice_file)
        engine = self._per_thread.engine
        engine.set_speed(speed)
        engine.add_half_tone(semitones)
        return prepare(engine.synthesize(labels), engine.get_sampling_frequency())


class Tacotron2:
    """Coqui's Japanese Tacotron2, or the checkpoint in the folder that ASRFIX_TACOTRON2 names."""

    name = "tacotron2"
    # A decoder that misses its stop token babbles up to this cap, so it follows the text's length.
    _DECODER_STEPS_PER_CHAR = 20

    def __init__(self) -> None:
        try:
            from TTS.api import TTS
        except ImportError as error:
            raise missing_extra("The Tacotron2 voice", "tacotron2") from error
        folder = os.environ.get("ASRFIX_TACOTRON2")
        try:
            with contextlib.redirect_stdout(sys.stderr):
                if folder:
                    self._tts = TTS(**_checkpoint_paths(Path(folder)))
                else:
                    self._tts = _cached_first(lambda: TTS(TACOTRON2_MODEL))
        except Exception as error:  # Coqui passes on whatever its download or its loader raised.
            raise ModelUnavailableError(
                f"The Tacotron2 weights ({folder or TACOTRON2_MODEL}) could not be loaded. Check the network, "
                "set ASRFIX_TACOTRON2 to a folder with model.pth and config.json, or use --voice openjtalk."
            ) from error

    def speak(self, text: str, speed: float = 1.0) -> Audio:
        _check_length(text)
        synthesizer = self._tts.synthesizer
        synthesizer.tts_model.decoder.max_decoder_steps = self._DECODER_STEPS_PER_CHAR * len(text)
        waveform = self._tts.tts(text.removesuffix("。") + "。", split_sentences=False)
        # Tacotron2 has no control of speed, so the clip is played faster or slower.
        return prepare(waveform, synthesizer.output_sample_rate * speed)


def _checkpoint_paths(folder: Path) -> dict[str, str]:
    """Coqui pairs a model with its vocoder only when it downloads both."""
    paths = {"model_path": folder / "model.pth", "config_path": folder / "config.json"}
    if (vocoder := folder / "vocoder").is_dir():
        paths |= {"vocoder_path": vocoder / "model.pth", "vocoder_config_path": vocoder / "config.json"}
    else:
        log.warning("%s is not there, so Tacotron2 speaks without its vocoder, and less clearly.", vocoder)
    return {name: str(path) for name, path in paths.items()}


def _cached_first(load: Callable[[], Any]) -> Any:
    """Coqui asks the hub at every start, even for weights that it has."""
    with contextlib.suppress(OSError), mock.patch("huggingface_hub.constants.HF_HUB_OFFLINE", True):
        return load()
    return load()


def _check_length(text: str) -> None:
    if len(text) > MAX_SPOKEN_CHARS:
        raise AsrfixError(f"a voice speaks at most {MAX_SPOKEN_CHARS} characters at once")


def load_voices(names: Sequence[str] = ()) -> list[Voice]:
    """The named voices, or else every installed voice whose weights can be had."""
    if names:
        return [Tacotron2() if name == Tacotron2.name else OpenJTalk() for name in dict.fromkeys(names)]
    voices: list[Voice] = [OpenJTalk()]
    if importlib.util.find_spec("TTS"):
        try:
            voices.append(Tacotron2())
        except AsrfixError as error:
            log.warning("Skipping Tacotron2. %s", error)
    return voices

"""Coqui's real loading and synthesis, on a randomly initialised checkpoint of the Japanese model's kind."""

import socket
from pathlib import Path

import numpy as np
import pytest

from asrfix.dictionary.dictfile import read_dictionary
from asrfix.errors import ModelUnavailableError
from asrfix.speech.audio import SAMPLE_RATE_HZ
from asrfix.speech.voices import Tacotron2, load_voices

pytestmark = pytest.mark.tacotron2


@pytest.fixture
def checkpoint(tmp_path, monkeypatch):
    import torch
    from TTS.tts.configs.tacotron2_config import Tacotron2Config
    from TTS.tts.models import setup_model

    torch.manual_seed(0)
    config = Tacotron2Config(use_phonemes=True, phoneme_language="ja-jp", text_cleaner="basic_cleaners")
    config.audio.griffin_lim_iters = 10
    model = setup_model(config)
    torch.nn.init.constant_(model.decoder.stopnet[1].linear_layer.bias, -50)  # it never stops by itself
    torch.save({"model": model.state_dict(), "r": config.r}, tmp_path / "model.pth")
    model.config.save_json(tmp_path / "config.json")
    monkeypatch.setenv("ASRFIX_TACOTRON2", str(tmp_path))


def test_it_speaks_at_whispers_rate_and_is_made_to_stop(checkpoint):
    voice = Tacotron2()
    slow, fast = voice.speak("次はケイレンです"), voice.speak("次はケイレンです", speed=2)
    assert 1 < len(slow) / SAMPLE_RATE_HZ < 6 and np.abs(slow).max() == pytest.approx(0.8)
    assert len(fast) < 0.65 * len(slow)


def test_a_folder_with_a_vocoder_speaks_through_it(checkpoint, tmp_path, caplog):
    import torch
    from TTS.vocoder.configs import HifiganConfig
    from TTS.vocoder.models import setup_model

    assert Tacotron2()._tts.synthesizer.vocoder_model is None and "without its vocoder" in caplog.text
    config = HifiganConfig()
    config.generator_model_params["upsample_initial_channel"] = 32
    (folder := tmp_path / "vocoder").mkdir()
    torch.save({"model": setup_model(config).state_dict()}, folder / "model.pth")
    config.save_json(folder / "config.json")
    voice = Tacotron2()
    assert voice._tts.synthesizer.vocoder_model is not None and len(voice.speak("次はケイレンです"))


def test_the_classic_stack_runs_and_noise_teaches_nothing(checkpoint, run):
    Path("terms.txt").write_text("痙攣\n", "utf-8")
    result = run("build-dict", "terms.txt", "--voice", "tacotron2", "--engine", "openai-whisper", "--model", "tiny")
    assert result.exit_code == 0 and result.stdout == ""
    [entry] = read_dictionary(Path("asrfix-dict.txt"))
    assert entry.heard == "痙攣" and entry.take.startswith("tacotron2/openai-whisper/tiny@")


def test_every_installed_voice_is_used(checkpoint):
    assert [voice.name for voice in load_voices()] == ["openjtalk", "tacotron2"]


def test_without_weights_it_is_skipped_unless_named(monkeypatch, caplog):
    monkeypatch.setenv("ASRFIX_TACOTRON2", "nowhere")
    assert [voice.name for voice in load_voices()] == ["openjtalk"] and "Skipping Tacotron2" in caplog.text
    with pytest.raises(ModelUnavailableError):
        load_voices(["tacotron2"])


def test_cached_weights_load_without_the_network(checkpoint, tmp_path, monkeypatch):
    from TTS.utils.manage import ModelManager

    def without_vocoder(self, name, real=ModelManager._set_model_item):
        item, *names = real(self, name)
        return item | {"repo_id": "tests/voice", "default_vocoder": None}, *names

    def look_up(host, *_, **__):
        asked.append(host)
        raise socket.gaierror

    asked, cached = [], tmp_path / "hub/models--tests--voice"
    (snapshot := cached / "snapshots" / ("0" * 40)).mkdir(parents=True)
    (cached / "refs").mkdir()
    (cached / "refs/main").write_text(snapshot.name)
    for name in ("model.pth", "config.json"):
        (tmp_path / name).rename(snapshot / name)
    monkeypatch.delenv("ASRFIX_TACOTRON2")
    monkeypatch.setenv("TTS_HOME", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cached.parent))
    monkeypatch.setattr(ModelManager, "_set_model_item", without_vocoder)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    assert len(Tacotron2().speak("次はケイレンです")) and not asked

"""Whispers as people publish and save them, each on `tiny`'s real weights."""

import fnmatch
import json
import shutil
from pathlib import Path

import pytest
from sounds import spoken, write_wav

from asrfix import AsrfixError, Transcriber
from asrfix.models import hub
from asrfix.speech.checkpoints import model_for_recordings, whisper_folder
from asrfix.speech.conversion import ctranslate2_folder


def copy_of(source, *left_out):
    return Path(shutil.copytree(source, "model", ignore=shutil.ignore_patterns(*left_out)))


def change(path, **fields):
    path.write_text(json.dumps(json.loads(path.read_bytes()) | fields))


def assert_it_hears(model, engine="faster-whisper"):
    path = write_wav("a.wav", spoken("今日はとてもいい天気ですね。"))
    transcriber = Transcriber.load(model, engine=engine, correct=False)
    [segment] = transcriber.transcribe(path, word_times=True, language="auto")
    assert "今日" in segment.text and len(segment.words) > 3


@pytest.mark.parametrize("engine", ["faster-whisper", "openai-whisper"])
def test_alignment_heads_of_layers_that_it_lacks(engine):
    change(copy_of(whisper_folder("tiny")) / "generation_config.json", alignment_heads=[[2, 0], [25, 5]])
    assert_it_hears("model", engine)


def test_a_converted_model_with_such_heads_and_no_tokenizer():
    change(copy_of(ctranslate2_folder("tiny"), "tokenizer.json") / "config.json", alignment_heads=[[25, 5]])
    assert_it_hears("model")


def test_a_folder_without_tokenizer_json():
    assert_it_hears(copy_of(whisper_folder("tiny"), "tokenizer.json"))


@pytest.mark.parametrize("with_processor", [True, False], ids=["with its processor", "a trainer's checkpoint"])
def test_a_folder_saved_by_transformers(with_processor):
    import transformers

    transformers.WhisperForConditionalGeneration.from_pretrained(whisper_folder("tiny")).save_pretrained("model")
    if with_processor:
        transformers.WhisperProcessor.from_pretrained(whisper_folder("tiny")).save_pretrained("model")
    else:
        Path("model/generation_config.json").unlink()
    assert_it_hears("model")


def test_a_folder_without_weights_is_refused():
    with pytest.raises(AsrfixError, match="cannot be loaded"):
        Transcriber.load(copy_of(whisper_folder("tiny"), "*.safetensors"), correct=False)


@pytest.fixture
def published(monkeypatch, tmp_path):
    """A hub that serves the folders in this dictionary."""
    repositories = {}

    def snapshot_download(name, revision, allow_patterns, local_files_only):
        if not local_files_only:
            repositories.setdefault("asked", []).append(name)
        target = tmp_path / "cache" / name
        for file in () if local_files_only else repositories[name].iterdir():
            if any(fnmatch.fnmatch(file.name, pattern) for pattern in allow_patterns):
                target.mkdir(parents=True, exist_ok=True)
                shutil.copy(file, target)
        return target

    def publish(**folders):
        monkeypatch.setattr("huggingface_hub.snapshot_download", snapshot_download)
        monkeypatch.setenv("ASRFIX_HOME", str(tmp_path / "home"))
        repositories.update(folders)
        return repositories

    return publish


def files(*names):
    (folder := Path(f"repository-{len(list(Path().iterdir()))}")).mkdir()
    for name in names:
        (folder / name).write_text("{}")
    return folder


def test_a_hub_name_in_faster_whispers_form(published):
    published(**{"Systran/faster-whisper-tiny": ctranslate2_folder("tiny")})
    assert_it_hears("Systran/faster-whisper-tiny")


def test_only_one_copy_of_the_weights_is_fetched(published):
    others = ["model.fp32-00001-of-00002.safetensors", "pytorch_model.bin", "pytorch_model.fp32-00001-of-00002.bin"]
    published(**{"a/large": files("config.json", "model.safetensors", *others)})
    assert {file.name for file in hub.model_folder("a/large").iterdir()} == {"config.json", "model.safetensors"}


def test_recordings_get_the_larger_model_unless_the_machine_holds_only_the_smaller(published, caplog):
    repositories = published(**{"openai/whisper-small": files("model.safetensors")})
    with pytest.raises(AsrfixError, match="large-v3-turbo"):
        model_for_recordings()
    hub.model_folder("openai/whisper-small")
    assert model_for_recordings() == "small" and "asrfix download" in caplog.text
    hub.pin("openai/whisper-small")
    repositories |= {"openai/whisper-large-v3-turbo": files("model.safetensors"), "asked": []}
    assert model_for_recordings() == "small" and not repositories["asked"]
    hub.pin("openai/whisper-large-v3-turbo")
    assert model_for_recordings() == "large-v3-turbo"
    assert [Transcriber.load(correct=False).model(live=live) for live in (False, True)] == ["large-v3-turbo", "small"]

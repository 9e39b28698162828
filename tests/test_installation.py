"""What asrfix asks of a machine: its packages, and a GPU if there is one."""

import ast
import importlib.metadata
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import ctranslate2
import faster_whisper
import pytest
from sounds import spoken, write_wav

from asrfix import AsrfixError, Transcriber

ROOT = Path(__file__).parent.parent
NOT_INSTALLED_HERE = {"TTS": "coqui-tts"} | dict.fromkeys(
    ["pywintypes", "win32api", "win32file", "win32security"], "pywin32"
)


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = (each for name, extra in project["optional-dependencies"].items() if name != "dev" for each in extra)
    declared = {re.match(r"[\w-]+", requirement)[0] for requirement in [*project["dependencies"], *extras]}
    modules, sources = set(), set(ROOT.glob("asrfix/**/*.py")) - {ROOT / "asrfix/training/confidence.py"}
    for node in (node for path in sources for node in ast.walk(ast.parse(path.read_bytes()))):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        modules.update(
            name.partition(".")[0] for name in ([node.module] if isinstance(node, ast.ImportFrom) else names)
        )
    packages = importlib.metadata.packages_distributions()
    needed = {
        NOT_INSTALLED_HERE.get(module) or packages[module][0].lower().replace("_", "-")
        for module in modules - {"asrfix", *sys.stdlib_module_names}
    }
    assert "torch" in needed and needed <= declared


def test_correcting_and_calibrating_load_neither_lightgbm_nor_torch(corrector):
    program = """
import sys, asrfix, asrfix.training.calibrate
assert asrfix.Corrector.load().correct("心筋高速の疑いです。").applied
assert not {"lightgbm", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.fixture
def gpu_without_cublas(monkeypatch):
    """As CTranslate2 behaves beside CUDA 13: the model loads, and fails when it first runs."""

    class Whisper(faster_whisper.WhisperModel):
        def __init__(self, folder, device, **options):
            super().__init__(folder, device="cpu", **options)
            self.is_on_gpu = device == "cuda"

        def encode(self, features):
            if self.is_on_gpu:
                raise RuntimeError("Library libcublas.so.12 is not found or cannot be loaded")
            return super().encode(features)

    monkeypatch.setattr(ctranslate2, "get_cuda_device_count", lambda: 1)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(faster_whisper, "WhisperModel", Whisper)


def test_auto_leaves_a_gpu_that_does_not_work_and_says_what_to_install(gpu_without_cublas, caplog):
    [segment] = Transcriber.load("tiny", correct=False).transcribe(write_wav("a.wav", spoken("今日はいい天気ですね。")))
    assert segment.text.startswith("今日は") and 'pip install ".[cuda]"' in caplog.text


@pytest.mark.parametrize(
    ("device", "message"), [("cuda", r"\[cuda\]"), ("cuda:1", "not there"), ("gpu", "not a device")]
)
def test_a_named_device_that_does_not_work_is_refused_at_once(gpu_without_cublas, device, message):
    with pytest.raises(AsrfixError, match=message):
        Transcriber.load("tiny", correct=False, device=device)

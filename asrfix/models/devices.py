"""Choosing the processor that a model runs on. A GPU counts only once it has done some work."""

import contextlib
import ctypes
import functools
import importlib.metadata
import logging
import re
from collections.abc import Callable
from typing import TypeVar

from asrfix.errors import AsrfixError

log = logging.getLogger(__name__)

Loaded = TypeVar("Loaded")

_TORCH_CURE = "Install a build of torch for this GPU and its driver, from pytorch.org"
_CTRANSLATE2_CURE = 'It needs cuBLAS 12. In the asrfix folder: pip install ".[cuda]"'
_CUBLAS = re.compile(r"libcublas(Lt)?\.so\.12|cublas(Lt)?64_12\.dll")


@functools.cache
def torch_device(device: str) -> str:
    def tried(device: str) -> str:
        if device != "cpu":
            import torch

            ones = torch.ones(2, 2, device=device)  # a build may see a GPU that it has no code for
            (ones @ ones).sum().item()
        return device

    return _on_working_device(device, tried, "torch", _TORCH_CURE)


def on_ctranslate2_device(device: str, load: Callable[[str], Loaded]) -> Loaded:
    """`load` has to run its model once on a GPU, because CTranslate2 looks for cuBLAS only then."""

    def tried(device: str) -> Loaded:
        if device != "cpu":
            _load_cublas()
        return load(device)

    return _on_working_device(device, tried, "faster-whisper", _CTRANSLATE2_CURE)


def _on_working_device(device: str, load: Callable[[str], Loaded], library: str, cure: str) -> Loaded:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise AsrfixError(f"“{device}” is not a device. Give auto, cpu, cuda or cuda:N.")
    if device == "cpu" or (device == "auto" and not _gpu_count()):
        return load("cpu")
    try:
        return load("cuda" if device == "auto" else device)
    except (RuntimeError, AssertionError, ValueError) as error:  # a torch with no CUDA asserts
        cause = str(error).strip().partition("\n")[0].rstrip(".")
    if int(device.partition(":")[2] or 0) >= _gpu_count():
        raise AsrfixError(f"--device {device} needs a GPU that is not there. Use --device cpu.")
    fault = f"{library} cannot use the GPU ({cause}). {'Free its memory' if 'out of memory' in cause else cure}"
    if device != "auto":
        raise AsrfixError(f"{fault}, or use --device cpu.")
    log.warning("%s. Until then it runs on the CPU.", fault)
    return load("cpu")


def _gpu_count() -> int:
    import ctranslate2  # asked in place of torch, which takes seconds to import

    return ctranslate2.get_cuda_device_count()


def _load_cublas() -> None:
    """pip puts it where the system does not look. Once it is in the process, CTranslate2 finds it by name."""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError, OSError):
        files = [file for file in importlib.metadata.files("nvidia-cublas-cu12") or () if _CUBLAS.fullmatch(file.name)]
        for file in sorted(files, key=lambda file: "Lt" not in file.name):  # the other needs this one
            ctypes.CDLL(str(file.locate()))


def has_bfloat16(device: str) -> bool:
    """Without the processor's own support, it is several times slower than float32."""
    import torch

    return torch.cpu._is_avx512_bf16_supported() if device == "cpu" else torch.cuda.is_bf16_supported(False)

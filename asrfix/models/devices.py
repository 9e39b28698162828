"""Choosing the processor that a model runs on."""

from asrfix.errors import AsrfixError


def chosen_device(device: str) -> str:
    import ctranslate2

    # CTranslate2 is asked first because torch takes seconds to import.
    if device == "cpu" or (device == "auto" and not ctranslate2.get_cuda_device_count()):
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda" if device == "auto" else device
    if device != "auto":
        raise AsrfixError(f"--device {device} needs a GPU that torch can use, and there is none. Use --device cpu.")
    return "cpu"


def has_bfloat16(device: str) -> bool:
    """Without the processor's own support, it is several times slower than float32."""
    import torch

    return torch.cpu._is_avx512_bf16_supported() if device == "cpu" else torch.cuda.is_bf16_supported(False)

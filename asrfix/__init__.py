"""Repair the medical terms that a speech recogniser got wrong in Japanese text."""

import importlib
from typing import TYPE_CHECKING

from asrfix.errors import AsrfixError

if TYPE_CHECKING:
    from asrfix.correct.corrector import Conversation, Corrector
    from asrfix.text.edits import Edit, Result

__version__ = "0.1.0"
__all__ = ["AsrfixError", "Conversation", "Corrector", "Edit", "Result"]


def __getattr__(name: str) -> type:
    # Imported on first use, so that `import asrfix` and `asrfix --help` stay quick.
    if name not in __all__:
        raise AttributeError(f"module 'asrfix' has no attribute {name!r}")
    module = "asrfix.text.edits" if name in ("Edit", "Result") else "asrfix.correct.corrector"
    return getattr(importlib.import_module(module), name)

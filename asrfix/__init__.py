"""Repair the medical terms that a speech recogniser got wrong in Japanese text."""

import importlib
from typing import TYPE_CHECKING

from asrfix import telemetry
from asrfix.errors import AsrfixError

if TYPE_CHECKING:
    from asrfix.correct.corrector import Conversation, Corrector
    from asrfix.text.edits import Edit, Result
    from asrfix.transcribe.segments import Segment
    from asrfix.transcribe.transcriber import Transcriber

__version__ = "0.1.0"
__all__ = ["AsrfixError", "Conversation", "Corrector", "Edit", "Result", "Segment", "Transcriber"]
_MODULES = {
    "Conversation": "correct.corrector",
    "Corrector": "correct.corrector",
    "Edit": "text.edits",
    "Result": "text.edits",
    "Segment": "transcribe.segments",
    "Transcriber": "transcribe.transcriber",
}

telemetry.turn_off()


def __getattr__(name: str) -> type:
    # Imported on first use, so that `import asrfix` and `asrfix --help` stay quick.
    if name not in _MODULES:
        raise AttributeError(f"module 'asrfix' has no attribute {name!r}")
    return getattr(importlib.import_module(f"asrfix.{_MODULES[name]}"), name)

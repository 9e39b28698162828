"""Each fault that the page can meet has a code, and each code a Japanese message."""

import ast
import json
from pathlib import Path

import regex

import asrfix

PACKAGE = Path(asrfix.__file__).parent
MESSAGES = json.loads((PACKAGE / "server/page/messages.js").read_text("utf-8").partition("MESSAGES =")[2].strip("; \n"))
REACHED = (
    "server",
    "review",
    "io",
    "transcripts",
    "transcribe",
    "dictionary",
    "correct/flow",
    "speech/sources",
    "speech/tracks",
)
# Only a command, or the service's start, meets these. A list that breaks later is named by /healthz.
NOT_REACHED = ("transcripts/re", "dictionary/lexicon", "dictionary/profile", "dictionary/termlist")


def raised():
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE).as_posix()
        if name.startswith(REACHED) and not name.startswith(NOT_REACHED) and name != "server/refusals.py":
            calls = (node for node in ast.walk(ast.parse(path.read_bytes())) if isinstance(node, ast.Call))
            for call in (
                c for c in calls if getattr(c.func, "id", "") in ("AsrfixError", "ConflictError", "HTTPException")
            ):
                code = getattr(call.args[1], "value", None) if call.args[1:] else None
                yield f"{name}:{call.lineno}", code, {keyword.arg for keyword in call.keywords}


def test_no_message_is_missing():
    faults = list(raised())
    assert len(faults) > 80 and [place for place, code, _ in faults if code not in MESSAGES] == []
    assert [
        place for place, code, details in faults if set(regex.findall(r"\{(\w+)\}", MESSAGES[code])) - details
    ] == []
    assert MESSAGES.keys() - {code for _, code, _ in faults} == {"offline", "llm_failing"}


def test_the_messages_are_japanese_and_name_no_option():
    assert all(
        regex.search("[ぁ-ゖ]", text) and not regex.search(r"--|[a-z]+ [a-z]+", text) for text in MESSAGES.values()
    )

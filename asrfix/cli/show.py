"""Edits for a person to read: --diff and --explain."""

from collections.abc import Iterator

import click
import regex

from asrfix.text.edits import Result

_CONTEXT_CHARS = 30


def _harmless(text: str) -> str:
    """A transcript's control characters must not drive the terminal."""
    return regex.sub(r"[\p{Cc}\p{Bidi_Control}]", " ", text)


def diff(where: str, result: Result) -> str:
    """The line with [-heard-]{+term+} for an edit, [?heard→term?] for a suggestion and [!heard!] for a flag, if any."""
    parts, at = [], 0
    for edit in result.marks:
        between = _harmless(result.original[at : edit.start])
        parts.append(
            between if len(between) <= 2 * _CONTEXT_CHARS else f"{between[:_CONTEXT_CHARS]}…{between[-_CONTEXT_CHARS:]}"
        )
        heard, term = _harmless(edit.heard), _harmless(edit.term)
        if edit.action == "apply":
            parts += [click.style(f"[-{heard}-]", fg="red"), click.style(f"{{+{term}+}}", fg="green")]
        elif edit.action == "flag":
            parts.append(click.style(f"[!{heard}!]", fg="magenta"))
        else:
            parts.append(click.style(f"[?{heard}→{term}?]", fg="yellow"))
        at = max(at, edit.end)
    return (
        f"{_harmless(where)}: {''.join(parts)}{_harmless(result.original[at : at + _CONTEXT_CHARS])}" if parts else ""
    )


def explanations(where: str, result: Result) -> Iterator[str]:
    for edit in sorted(result.edits, key=lambda edit: edit.start):
        yield _harmless(
            f"{where}: {edit.heard} → {edit.term}: {edit.action} ({edit.confidence:.2f}), {edit.reason} [{edit.source}]"
        )
        yield _harmless(f"    top words: {' '.join(edit.top_words)}")
    for flag in result.flags:
        yield _harmless(f"{where}: {flag.heard}: flag, {flag.reason}")

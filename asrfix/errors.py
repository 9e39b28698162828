"""The errors that a user can cure."""

from collections.abc import Sequence


class AsrfixError(Exception):
    """A fault in the input or the set-up. The message names the cause and the cure."""

    def __init__(self, message: str, code: str = "bad_request", **details: str | int) -> None:
        """The review page has a Japanese message for each code, which the details fill in."""
        super().__init__(message)
        self.code, self.details = code, details


class ModelUnavailableError(AsrfixError):
    """A model is neither on this machine nor to be had from its hub."""


def missing_extra(feature: str, extra: str) -> AsrfixError:
    return AsrfixError(f'{feature} needs the "{extra}" extra. In the asrfix folder: pip install ".[{extra}]"')


def some_of(numbers: Sequence[int], most: int = 5) -> str:
    return ", ".join(map(str, numbers[:most])) + (f" and {len(numbers) - most:,} more" if numbers[most:] else "")


def in_file(name: object, error: AsrfixError) -> AsrfixError:
    """The error, naming the file if it does not yet."""
    return error if str(name) in str(error) else AsrfixError(f"{name}: {error}", error.code, **error.details)

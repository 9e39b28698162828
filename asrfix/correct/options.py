"""How to correct: what a user may choose, and the thresholds."""

from dataclasses import dataclass

from asrfix.errors import AsrfixError

DEFAULT_TOP_K = 10


@dataclass(frozen=True)
class Options:
    top_k: int = DEFAULT_TOP_K
    threshold: float | None = None  # the calibrated one
    suggest_only: bool = False
    explain: bool = False  # even a candidate that was dismissed early carries the language model's top words

    def __post_init__(self) -> None:
        if self.top_k < 1 or not (self.threshold is None or 0 <= self.threshold <= 1):
            raise AsrfixError("top_k must be at least 1, and threshold must lie between 0 and 1.")


@dataclass(frozen=True)
class Thresholds:
    """The least confidence for each step."""

    apply: float = 0.8
    suggest: float = 0.3
    homophone: float = 0.25  # to be compared with a real word by a language model that may raise it
    audio: float = 0.01  # to be scored against the sound
    sure: float = 0.97  # to need no more of the language model than its veto
    clear_lead: float = 1.0  # over a rival, as a logit


@dataclass(frozen=True)
class LlmOptions:
    url: str
    model: str | None = None  # the server's only one
    parallel: int = 4  # requests at once
    timeout_s: float = 120.0  # of a request, with its retries
    deadline_s: float = 3.0  # of a live call's utterance

    def __post_init__(self) -> None:
        if not (self.parallel >= 1 and self.timeout_s > 0 and self.deadline_s > 0):
            raise AsrfixError("The LLM needs at least 1 request at once, and a timeout and a deadline above 0.")

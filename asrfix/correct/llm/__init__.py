"""A large language model as one more source of candidates. Its answer is never written as it stands."""

import contextlib
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

from asrfix.correct.options import LlmOptions
from asrfix.errors import AsrfixError

if TYPE_CHECKING:
    from asrfix.correct.llm.rewriter import Rewriter

log = logging.getLogger(__name__)


def load_rewriter(
    url: str | None, model: str | None, parallel: int, timeout_s: float, deadline_s: float
) -> "Rewriter | None":
    """None unless a server is named."""
    if url is None:
        if model:
            raise AsrfixError("--llm-model needs --llm, the address of its server.")
        return None
    from asrfix.correct.llm.rewriter import Rewriter

    rewriter = Rewriter(LlmOptions(url, model, parallel, timeout_s, deadline_s))
    log.warning("Transcripts will be sent to %s, for the LLM %s.", rewriter.host, rewriter.model)
    return rewriter


@contextlib.contextmanager
def showing_progress(rewriter: "Rewriter | None") -> Iterator[None]:
    from tqdm import tqdm

    with tqdm(desc="Asking the LLM", unit="line", leave=False, disable=None if rewriter else True) as bar:
        if rewriter:
            rewriter.on_progress = bar.update
        yield

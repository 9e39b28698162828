"""The options that say how to correct, as the commands take them."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from asrfix.correct.llm import load_rewriter
from asrfix.correct.options import DEFAULT_TOP_K, LlmOptions, Options
from asrfix.io.paths import identity

if TYPE_CHECKING:
    from asrfix.correct.corrector import Corrector
    from asrfix.correct.llm.rewriter import Rewriter
    from asrfix.dictionary.lexicon import Lexicon

log = logging.getLogger(__name__)


def users_dictionary() -> Path:
    return Path(os.environ.get("ASRFIX_DICT") or "asrfix-dict.txt")


@dataclass(frozen=True)
class Rules:
    dictionaries: Sequence[Path]
    terms: Sequence[Path]
    known: Sequence[Path]
    formulary: Sequence[Path]
    columns: Sequence[str]
    lm: str | None
    device: str
    profile: Path | None = None
    vocabulary: Sequence[str] = ()
    only: bool = False
    top_k: int = DEFAULT_TOP_K
    threshold: float | None = None
    suggest_only: bool = False
    llm: str | None = None
    llm_model: str | None = None
    llm_parallel: int = LlmOptions.parallel
    llm_timeout: float = LlmOptions.timeout_s
    llm_deadline: float = LlmOptions.deadline_s

    def rewriter(self) -> "Rewriter | None":
        return load_rewriter(self.llm, self.llm_model, self.llm_parallel, self.llm_timeout, self.llm_deadline)

    @property
    def dictionary_files(self) -> list[Path]:
        own = users_dictionary()
        is_loaded = not self.only and os.path.lexists(own)
        if os.environ.get("ASRFIX_DICT") and not (self.only or is_loaded):
            log.warning("ASRFIX_DICT names %s, which is not there.", own)
        return list({identity(path): path for path in [*self.dictionaries, *[own] * is_loaded]}.values())

    @property
    def lists(self) -> list[Path]:
        """Every file that holds rules, in use or not."""
        learnt = self.profile.glob("*") if self.profile else ()
        return [*self.dictionaries, *self.terms, *self.known, *self.formulary, *learnt, users_dictionary()]

    def lexicon(self) -> "Lexicon":
        from asrfix.dictionary.lexicon import load_lexicon

        lists = (self.dictionary_files, self.terms, self.known)
        lexicon = load_lexicon(
            *lists, formulary=self.formulary, profile=self.profile, only=self.only, columns=self.columns
        )
        log.info("Loaded %s.", lexicon.summary)
        return lexicon

    def corrector(self, lexicon: "Lexicon | None" = None, *, explain: bool = False) -> "Corrector":
        from asrfix.correct.corrector import Corrector
        from asrfix.models.masked_lm import load_lm

        rewriter, lexicon = self.rewriter(), lexicon or self.lexicon()
        lm = load_lm(self.lm, self.device)
        log.info("Judging with %s.", lm.name)
        return Corrector(lexicon, lm, self.options(explain)).with_vocabulary(self.vocabulary).with_rewriter(rewriter)

    def options(self, explain: bool) -> Options:
        return Options(self.top_k, self.threshold, self.suggest_only, explain)

"""The corrector: propose, score, guard, veto, decide."""

import copy
import dataclasses
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from asrfix import __version__
from asrfix.correct.calibration import Calibration, find_calibration
from asrfix.correct.candidate import Candidate
from asrfix.correct.context import Context
from asrfix.correct.decision import decide
from asrfix.correct.features.audio import AcousticScorer, with_audio
from asrfix.correct.flags import flags_of
from asrfix.correct.flow import Flow
from asrfix.correct.guards import guarded
from asrfix.correct.llm import load_rewriter
from asrfix.correct.llm.checking import with_rewrites
from asrfix.correct.options import DEFAULT_TOP_K, LlmOptions, Options
from asrfix.correct.propose.channel import costs_with, learnt_costs
from asrfix.correct.propose.knowledge import shipped_knowledge
from asrfix.correct.propose.proposer import Proposer
from asrfix.correct.propose.usual_spellings import usual_spellings
from asrfix.correct.scorer import scored, shipped_weights
from asrfix.correct.transcript import correct_texts
from asrfix.correct.veto import with_span_scores
from asrfix.dictionary import bundled
from asrfix.dictionary.call_words import checked
from asrfix.dictionary.lexicon import Lexicon, load_lexicon
from asrfix.models.masked_lm import MaskedLM, load_lm
from asrfix.text.edits import Edit, Result
from asrfix.text.spelling import respelt
from asrfix.transcripts.lines import PlainText

if TYPE_CHECKING:
    from asrfix.correct.llm.rewriter import Rewriter

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


class Corrector:
    """Build one with `load`, and share it between threads."""

    def __init__(
        self, lexicon: Lexicon, lm: MaskedLM, options: Options | None = None, calibration: Calibration | None = None
    ) -> None:
        self.lexicon, self.lm, self.options = lexicon, lm, options or Options()
        self.calibration = calibration or find_calibration(lm.fingerprint)
        self.proposer = _proposer_for(lexicon)
        self.vocabulary: tuple[str, ...] = ()
        self.rewriter: Rewriter | None = None
        if not self.calibration.is_safe:
            log.warning("%s did not meet the limits on harm when it was calibrated, so asrfix only suggests.", lm.name)

    @classmethod
    def load(
        cls,
        dictionaries: Iterable[PathLike] = (),
        terms: Iterable[PathLike] = (),
        *,
        known: Iterable[PathLike] = (),
        formulary: Iterable[PathLike] = (),
        profile: PathLike | None = None,
        only: bool = False,
        columns: Sequence[str] = (),
        lm: str | None = None,
        device: str = "auto",
        top_k: int = DEFAULT_TOP_K,
        threshold: float | None = None,
        suggest_only: bool = False,
        explain: bool = False,
        llm: str | None = None,
        llm_model: str | None = None,
        llm_parallel: int = LlmOptions.parallel,
        llm_timeout: float = LlmOptions.timeout_s,
        llm_deadline: float = LlmOptions.deadline_s,
    ) -> "Corrector":
        """The bundled dictionary and the named files, or with `only` the named files alone.

        With `explain`, even a candidate that was dismissed early carries the language model's top words.
        """
        options = Options(top_k, threshold, suggest_only, explain)
        rewriter = load_rewriter(llm, llm_model, llm_parallel, llm_timeout, llm_deadline)
        lists = map(_paths, (dictionaries, terms, known))
        lexicon = load_lexicon(
            *lists, formulary=_paths(formulary), profile=Path(profile) if profile else None, only=only, columns=columns
        )
        return cls(lexicon, load_lm(lm, device), options).with_rewriter(rewriter)

    @property
    def threshold(self) -> float:
        learnt = self.lexicon.profile.threshold if self.lexicon.profile else None
        return (learnt or self.calibration.threshold) if self.options.threshold is None else self.options.threshold

    def with_threshold(self, threshold: float) -> "Corrector":
        """The same corrector, sharing its models, with another threshold."""
        other = copy.copy(self)
        other.options = dataclasses.replace(self.options, threshold=threshold)
        return other

    def with_lexicon(self, lexicon: Lexicon) -> "Corrector":
        """The same corrector, sharing its models, with other terms and entries."""
        other = copy.copy(self)
        other.lexicon, other.proposer = lexicon, _proposer_for(lexicon).with_vocabulary(self.vocabulary)
        return other

    def with_rewriter(self, rewriter: "Rewriter | None") -> "Corrector":
        """The same corrector, sharing its models, with another LLM or with none."""
        other = copy.copy(self)
        other.rewriter = rewriter
        return other

    def with_vocabulary(self, words: Iterable[str]) -> "Corrector":
        """The same corrector, sharing its models, for one call that is likely to hold these words."""
        other, added = copy.copy(self), checked(words)
        other.vocabulary, other.proposer = (*self.vocabulary, *added), self.proposer.with_vocabulary(added)
        return other

    def correct(self, text: str, *, vocabulary: Iterable[str] = ()) -> Result:
        """Neighbouring lines of the text are context for each other, and a blank line ends the context."""
        return next(self.with_vocabulary(vocabulary).correct_many([text]))

    def correct_many(self, texts: Iterable[str]) -> Iterator[Result]:
        """What `correct` gives for each of many unrelated texts, but faster."""
        remaining, size = iter(texts), self.flow().lines_per_batch
        while batch := list(islice(remaining, size)):
            yield from correct_texts(((text, PlainText()) for text in batch), self.flow())

    def correct_lines(self, lines: Iterable[str]) -> Iterator[Result]:
        """A result for each line of a document of any length. A blank line ends the context."""
        document = PlainText()
        return correct_texts(((line, document) for line in lines), self.flow())

    def conversation(self, *, vocabulary: Iterable[str] = (), live: bool = True) -> "Conversation":
        return Conversation(self.with_vocabulary(vocabulary), live=live)

    def flow(self, *, live: bool = False) -> Flow:
        return Flow(self.proposer, self.edits, self.rewriter, is_live=live)

    @property
    def versions(self) -> dict[str, str]:
        return versions_of(self.lexicon, self.lm, self.rewriter)

    def edits(self, contexts: Sequence[Context]) -> list[list[Edit]]:
        """The whole method, from each piece's proposal to its edits."""
        fields = with_audio(contexts, [scored(context, self.proposer.knowledge) for context in contexts])
        fields = [guarded(field + usual_spellings(each), each) for each, field in zip(contexts, fields, strict=True)]
        fields = [with_rewrites(field, each, self.proposer) for each, field in zip(contexts, fields, strict=True)]
        fields = with_span_scores(contexts, fields, self.lm, self.calibration, self.options.top_k)
        return [self._findings(field, context) for context, field in zip(contexts, fields, strict=True)]

    def _findings(self, field: Sequence[Candidate], context: Context) -> list[Edit]:
        decided = decide(field, self.calibration, self.options, self.threshold)
        return [*(self._edit(candidate, context) for candidate in decided), *flags_of(context, field, decided)]

    def _edit(self, candidate: Candidate, context: Context) -> Edit:
        listed, as_heard = context.lexicon.terms.get(candidate.term), candidate.as_heard
        term, source = (listed.text, listed.source) if listed else (candidate.term, f"{bundled.NAME}/sentences")
        if candidate.entry:
            term, source = candidate.entry.term, candidate.entry.source
        is_named = candidate.by_hand or (listed and context.lexicon.is_users(listed))
        if (profile := context.lexicon.profile) and not is_named and not context.lexicon.drugs.is_listed(term):
            term = respelt(term, profile.spellings)
        if candidate.rule:
            source = f"{bundled.NAME}/{candidate.rule}"
        if candidate.is_rewrite and self.rewriter:
            source = self.rewriter.source
        if self.options.explain and not as_heard:
            [as_heard] = self.lm.judge([context.slot(candidate, candidate.heard)], until_outside=0)
        return Edit(
            *(candidate.start, candidate.end, candidate.heard, term),
            *(candidate.action, round(candidate.confidence, 3), candidate.reason, source),
            as_heard.top_words[: self.options.top_k] if as_heard else (),
        )


class Conversation:
    """A live call: each utterance has the earlier ones as context."""

    def __init__(self, corrector: Corrector, *, live: bool = True) -> None:
        self._flow, self._lock = corrector.flow(live=live), threading.Lock()
        self._document = PlainText(is_one_call=True)

    def correct(self, utterance: str) -> Result:
        with self._lock:
            [result] = correct_texts([(utterance, self._document)], self._flow)
        return result

    def correct_heard(self, lines: Sequence[tuple[str, AcousticScorer | None]]) -> list[Result]:
        """Each line with any window that Whisper heard it in. The lines of one window come in one call."""
        with self._lock:
            for line, audio in lines:
                self._flow.add(line, self._document.context, audio=audio)
            return self._flow.take_all()


def versions_of(lexicon: Lexicon, lm: MaskedLM, rewriter: "Rewriter | None") -> dict[str, str]:
    """What a report records about how its edits were made."""
    return {
        "asrfix": __version__,
        "model": f"{lm.name}@{lm.fingerprint}" + (f" {rewriter.source}" if rewriter else ""),
        "dictionaries": " ".join(f"{source.name}@{source.digest}" for source in lexicon.sources),
    }


def _proposer_for(lexicon: Lexicon) -> Proposer:
    costs = costs_with(lexicon.profile.confusions) if lexicon.profile else learnt_costs()
    return Proposer(lexicon, shipped_knowledge().with_lexicon(lexicon), shipped_weights(), costs)


def _paths(names: Iterable[PathLike]) -> list[Path]:
    if isinstance(names, str | os.PathLike):
        raise TypeError(f"Give a list of files, such as [{os.fspath(names)!r}].")
    return [Path(name) for name in names]

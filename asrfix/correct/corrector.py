"""The corrector: find candidates, weigh them, decide, apply."""

import copy
import dataclasses
import functools
import logging
import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

from filelock import FileLock

from asrfix import __version__
from asrfix.correct.calibration import Calibration, find_calibration, own_calibration_file
from asrfix.correct.candidates import Finder, Sentence
from asrfix.correct.context import Setting, context_evidence
from asrfix.correct.decision import DEFAULT_TOP_K, Policy, Verdict, decide
from asrfix.correct.evidence import local_evidence
from asrfix.correct.examples import right_text, shipped_examples
from asrfix.correct.flow import LINES_PER_BATCH, Flow
from asrfix.correct.listening import LM_WEIGHT, Sound
from asrfix.correct.lm import MaskedLM, load_lm
from asrfix.correct.scan import Scan, screened
from asrfix.correct.trees import chance
from asrfix.correct.weighing import Contender, contenders_of, weigh, worth_weighing
from asrfix.dictionary.lexicon import Lexicon, load_lexicon
from asrfix.errors import AsrfixError
from asrfix.text.edits import Edit, Result, in_order
from asrfix.text.splices import line_spans

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]


class Corrector:
    """Build one with `load`, and share it between threads."""

    def __init__(
        self,
        lexicon: Lexicon,
        lm: MaskedLM,
        calibration: Calibration | None = None,
        *,
        top_k: int = DEFAULT_TOP_K,
        threshold: float | None = None,
        suggest_only: bool = False,
        explain: bool = False,
    ) -> None:
        if top_k < 1 or not (threshold is None or 0 <= threshold <= 1):
            raise AsrfixError("top_k must be at least 1, and threshold must lie between 0 and 1.")
        calibration = calibration or calibration_for(lm)
        self.lexicon, self.lm, self.calibration = lexicon, lm, calibration
        self._finder = Finder(lexicon, right_text(shipped_examples()))
        self._explain, self._is_threshold_given = explain, threshold is not None
        because = "only suggestions were asked for" if suggest_only else ""
        if not calibration.is_safe:
            because = f"{lm.name} did not meet the limits on harm"
            log.warning("%s when it was calibrated, so asrfix only suggests and changes nothing.", because)
        self.policy = Policy(calibration.threshold if threshold is None else threshold, top_k, because)

    @classmethod
    def load(
        cls,
        dictionaries: Iterable[PathLike] = (),
        terms: Iterable[PathLike] = (),
        *,
        only: bool = False,
        columns: Sequence[str] = (),
        lm: str | None = None,
        device: str = "auto",
        top_k: int = DEFAULT_TOP_K,
        threshold: float | None = None,
        suggest_only: bool = False,
        explain: bool = False,
    ) -> "Corrector":
        """The bundled dictionary and the named files, or with `only` the named files alone.

        With `explain`, even a candidate that was dismissed early carries the language model's top words.
        """
        lexicon = load_lexicon(_paths(dictionaries), _paths(terms), only=only, columns=columns)
        model = load_lm(lm, device)
        return cls(lexicon, model, top_k=top_k, threshold=threshold, suggest_only=suggest_only, explain=explain)

    def with_threshold(self, threshold: float) -> "Corrector":
        """The same corrector, sharing its models, with another threshold."""
        other = copy.copy(self)
        other.policy, other._is_threshold_given = dataclasses.replace(self.policy, threshold=threshold), True
        return other

    def with_lexicon(self, lexicon: Lexicon) -> "Corrector":
        """The same corrector, sharing its models, with other terms and entries."""
        other = copy.copy(self)
        other.lexicon, other._finder = lexicon, Finder(lexicon, right_text(shipped_examples()))
        return other

    def correct(self, text: str) -> Result:
        """Neighbouring lines of the text are context for each other, and a blank line ends the context."""
        return next(self.correct_many([text]))

    def correct_many(self, texts: Iterable[str]) -> Iterator[Result]:
        """What `correct` gives for each of many unrelated texts, but faster."""
        remaining = iter(texts)
        while batch := list(islice(remaining, LINES_PER_BATCH)):
            spans = [list(line_spans(text)) for text in batch]
            lines = (
                line for text, own in zip(batch, spans, strict=True) for line in [*(text[a:b] for a, b in own), ""]
            )
            results = self.correct_lines(lines)
            for text, own in zip(batch, spans, strict=True):
                yield _joined(text, own, list(islice(results, len(own) + 1))[:-1])

    def correct_lines(self, lines: Iterable[str]) -> Iterator[Result]:
        """A result for each line of a document of any length. A blank line ends the context."""
        flow, context = self.flow(), 0
        for line in lines:
            context += not line.strip()
            flow.add(line, context)
            yield from flow.take_batch()
        yield from flow.take_all()

    def conversation(self) -> "Conversation":
        return Conversation(self)

    def flow(self) -> Flow:
        return Flow(self.scan, self.judge)

    def scan(self, text: str, wide: bool = False) -> Scan:
        sentence = Sentence(text, self.lexicon)
        found = self._finder.find(sentence)
        evidence = local_evidence(sentence, found, self._finder)
        promises = chance(self.calibration.screen.log_odds(evidence))
        return screened(sentence, found, evidence, promises, self._finder, wide)

    def contenders(self, setting: Setting) -> list[Contender]:
        evidence = context_evidence(setting, setting.scan.open, self._finder.usage)
        return contenders_of(setting, chance(self.calibration.context.log_odds(evidence)))

    def judge(self, settings: Sequence[Setting], sound: Sound | None = None) -> list[list[Edit]]:
        """With a sound, the settings are the pieces of its text."""
        fields, policy = [self.contenders(setting) for setting in settings], self.policy
        if sound:
            sound.reconsider(fields, [setting.scan.sentence.text for setting in settings])
            if not self._is_threshold_given:
                policy = dataclasses.replace(policy, threshold=sound.fit.threshold, text_threshold=policy.threshold)
        weigh([contender for field in fields for contender in worth_weighing(field)], self.lm, self.policy.top_k)
        edits = []
        for setting, field in zip(settings, fields, strict=True):
            confidences = self.calibration.confidences(field, LM_WEIGHT if sound else 1.0)
            verdicts = decide(setting, field, confidences, policy)
            edits.append([self._edit(verdict, setting) for verdict in verdicts])
        return edits

    def _edit(self, verdict: Verdict, setting: Setting) -> Edit:
        candidate = verdict.hopeful.candidate
        listed = self.lexicon.terms[candidate.term]
        as_heard = verdict.contender and verdict.contender.as_heard
        if self._explain and not as_heard:
            [as_heard] = self.lm.judge([setting.slot(verdict.hopeful, candidate.heard)], until_outside=0)
        return Edit(
            candidate.start,
            candidate.end,
            candidate.heard,
            candidate.entry.term if candidate.entry else listed.text,
            verdict.action,
            round(verdict.confidence, 3),
            verdict.reason,
            candidate.entry.source if candidate.entry else listed.source,
            as_heard.top_words[: self.policy.top_k] if as_heard else (),
        )


class Conversation:
    """A live call: each utterance has the earlier ones as context."""

    def __init__(self, corrector: Corrector) -> None:
        self._corrector, self._flow = corrector, corrector.flow()
        self._lock = threading.Lock()

    def correct(self, utterance: str) -> Result:
        return self._through(self._flow, utterance)

    def correct_heard(self, utterance: str, sound: Sound) -> Result:
        """With the clip that Whisper heard it in as evidence."""
        scan = functools.partial(self._corrector.scan, wide=True)
        judge = functools.partial(self._corrector.judge, sound=sound)
        return self._through(self._flow.continued(scan, judge), utterance)

    def _through(self, flow: Flow, utterance: str) -> Result:
        spans = list(line_spans(utterance))
        with self._lock:
            for start, end in spans:
                flow.add(utterance[start:end], context=0)
            return _joined(utterance, spans, flow.take_all())


def versions_of(lexicon: Lexicon, lm: MaskedLM) -> dict[str, str]:
    """What a report records about how its edits were made."""
    return {
        "asrfix": __version__,
        "model": f"{lm.name}@{lm.fingerprint}",
        "dictionaries": " ".join(f"{source.name}@{source.digest}" for source in lexicon.sources),
    }


def calibration_for(lm: MaskedLM) -> Calibration:
    """The model's calibration, fitted now if it has none."""
    if found := find_calibration(lm.fingerprint):
        return found
    from asrfix.correct.calibrate import calibrate

    path = own_calibration_file(lm.fingerprint)
    with FileLock(f"{path}.lock"):
        if found := find_calibration(lm.fingerprint):  # another process was at it
            return found
        log.warning("%s has not been calibrated. That is done once, now, and takes some minutes.", lm.name)
        calibration = calibrate(lm, shipped_examples())
        calibration.save(path)
        return calibration


def _paths(names: Iterable[PathLike]) -> list[Path]:
    if isinstance(names, str | os.PathLike):
        raise TypeError(f"Give a list of files, such as [{os.fspath(names)!r}].")
    return [Path(name) for name in names]


def _joined(text: str, spans: Sequence[tuple[int, int]], results: Sequence[Result]) -> Result:
    edits = [
        dataclasses.replace(edit, start=edit.start + start, end=edit.end + start)
        for (start, _), result in zip(spans, results, strict=True)
        for edit in result.edits
    ]
    return Result(text, in_order(edits))

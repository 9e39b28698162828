"""The corrector in force, rebuilt when a dictionary changes on disk."""

import functools
import logging
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from asrfix.correct.corrector import Corrector
from asrfix.dictionary.lexicon import (
    Lexicon,
    Source,
    complete_formulary,
    dictionary_source,
    formulary_source,
    known_source,
    lexicon_of,
    profile_source,
    term_source,
)
from asrfix.errors import AsrfixError
from asrfix.io.paths import identity
from asrfix.server.watched import Watched

log = logging.getLogger(__name__)

_POLL_S = 0.25


class LiveRules:
    def __init__(
        self,
        build: Callable[[Lexicon], Corrector],
        dictionaries: Sequence[Path] = (),
        terms: Sequence[Path] = (),
        *,
        known: Sequence[Path] = (),
        formulary: Sequence[Path] = (),
        profile: Path | None = None,
        own: Path | None = None,
        only: bool = False,
        columns: Sequence[str] = (),
    ) -> None:
        """`own` is a dictionary that need not be there yet."""
        self._files = [Watched(path, dictionary_source) for path in dictionaries]
        if own and identity(own) not in map(identity, dictionaries):
            self._files.append(Watched(own, dictionary_source, is_optional=True))
        self._files += [Watched(path, functools.partial(term_source, columns=columns)) for path in terms]
        self._files += [Watched(path, functools.partial(known_source, columns=columns)) for path in known]
        self._formularies: list[Watched] = []
        self._formularies = [Watched(path, functools.partial(self._formulary, columns=columns)) for path in formulary]
        self._files += self._formularies
        self._profiles = [profile_source(profile)] if profile else []  # a new one is tried with `eval` first
        self._only, self._lock, self._stopping = only, threading.Lock(), threading.Event()
        self.corrector = build(self._lexicon())
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def faults(self) -> dict[Path, AsrfixError]:
        return {file.path: file.fault for file in self._files if file.fault}

    @property
    def lists(self) -> list[Source]:
        return [file.source for file in self._files if file.source and file.source.terms]

    def fault_in(self, path: Path) -> AsrfixError | None:
        """Of the file as it is now, even if it has only just been saved."""
        self.refresh(at_once=True)
        return self.faults.get(path)

    def refresh(self, *, at_once: bool = False) -> None:
        with self._lock:
            if changed := [file.path for file in self._files if file.refresh(at_once=at_once)]:
                self.corrector = self.corrector.with_lexicon(self._lexicon())
                log.info("Loaded %s again.", ", ".join(map(str, changed)))

    def close(self) -> None:
        self._stopping.set()
        self._watcher.join()

    def _formulary(self, path: Path, columns: Sequence[str]) -> Source:
        """A later save that leaves the whole too small is a bad one."""
        source = formulary_source(path, columns)
        complete_formulary(source if file.path == path else file.source for file in self._formularies if file.source)
        return source

    def _lexicon(self) -> Lexicon:
        return lexicon_of([*(file.source for file in self._files if file.source), *self._profiles], only=self._only)

    def _watch(self) -> None:
        while not self._stopping.wait(_POLL_S):
            self.refresh()

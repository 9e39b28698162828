"""The corrector in force, rebuilt when a dictionary changes on disk. A bad file leaves its last good version."""

import functools
import logging
import threading
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from asrfix.correct.corrector import Corrector
from asrfix.dictionary.entries import Term
from asrfix.dictionary.lexicon import Lexicon, Source, dictionary_source, lexicon_of, term_source
from asrfix.errors import AsrfixError
from asrfix.io.files import read_text
from asrfix.text.splices import lines_of

log = logging.getLogger(__name__)

_POLL_S = 0.25
_SETTLED_S = 0.5
_SETTLED_IF_DOUBTFUL_S = 3.0


class _Watched:
    def __init__(self, path: Path, read: Callable[[Path], Source], *, is_optional: bool = False) -> None:
        self.path, self._read = path, read
        self.fault = ""
        self._stamp = self._judged_stamp = self._stamp_now()
        self._changed_at = time.monotonic()
        self.source = None if is_optional and not path.exists() else read(path)
        self._good_text = self._text() if self.source else ""

    def _stamp_now(self) -> object:
        try:
            status = self.path.stat()
        except OSError:
            return None
        return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino

    def _text(self) -> str | None:
        """None for a workbook, which cannot be read at all when it is half-saved."""
        return None if self.path.suffix.lower() == ".xlsx" else read_text(self.path).text

    def refresh(self, *, at_once: bool) -> bool:
        """Whether there is a new good version. A file is read once it has stopped changing."""
        if (stamp := self._stamp_now()) != self._stamp:
            self._stamp, self._changed_at = stamp, time.monotonic()
        still_s = float("inf") if at_once else time.monotonic() - self._changed_at
        if (stamp == self._judged_stamp and not self.fault) or still_s < _SETTLED_S:
            return False
        try:
            text = self._text()
            if text is not None and self._is_doubtful(text) and still_s < _SETTLED_IF_DOUBTFUL_S:
                return False
            source = self._read(self.path)
        except AsrfixError as error:
            if self.fault != str(error):
                log.warning("%s The last good version stays in force.", error)
            # It is tried again, since a lock that another program holds goes without a change to the file.
            self.fault, self._changed_at = str(error), time.monotonic()
            return False
        if self._stamp_now() != stamp:
            return False
        self.source, self._good_text, self._judged_stamp, self.fault = source, text, stamp, ""
        return True

    def _is_doubtful(self, text: str) -> bool:
        """Whether a save that is still going on could look like this. Raises if nothing else could."""
        good = self._good_text or ""
        if not text.strip() and good.strip():
            raise AsrfixError(f"{self.path} is empty. To clear it, leave a comment line in it.")
        if text.endswith(("\n", "\r")) or not text:
            return good.startswith(text) and good != text
        *others, last = lines_of(text)
        if any(line.startswith(last) and line != last and line not in others for line in lines_of(good)):
            raise AsrfixError(f"{self.path} looks half-saved: its last line is cut. If not, end it with a line break.")
        return True


class LiveRules:
    def __init__(
        self,
        build: Callable[[Lexicon], Corrector],
        dictionaries: Sequence[Path] = (),
        terms: Sequence[Path] = (),
        *,
        own: Path | None = None,
        only: bool = False,
        columns: Sequence[str] = (),
    ) -> None:
        """`own` is a dictionary that need not be there yet."""
        self._files = [_Watched(path, dictionary_source) for path in dictionaries]
        if own and own.resolve() not in (path.resolve() for path in dictionaries):
            self._files.append(_Watched(own, dictionary_source, is_optional=True))
        self._files += [_Watched(path, functools.partial(term_source, columns=columns)) for path in terms]
        self._only, self._lock, self._stopping = only, threading.Lock(), threading.Event()
        self.corrector = build(self._lexicon())
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @property
    def faults(self) -> dict[Path, str]:
        return {file.path: file.fault for file in self._files if file.fault}

    @property
    def listed_terms(self) -> list[Term]:
        return [term for file in self._files if file.source for term in file.source.terms]

    def fault_in(self, path: Path) -> str:
        """Of the file as it is now, even if it has only just been saved."""
        self.refresh(at_once=True)
        return self.faults.get(path, "")

    def refresh(self, *, at_once: bool = False) -> None:
        with self._lock:
            if changed := [file.path for file in self._files if file.refresh(at_once=at_once)]:
                self.corrector = self.corrector.with_lexicon(self._lexicon())
                log.info("Loaded %s again.", ", ".join(map(str, changed)))

    def close(self) -> None:
        self._stopping.set()
        self._watcher.join()

    def _lexicon(self) -> Lexicon:
        return lexicon_of([file.source for file in self._files if file.source], only=self._only)

    def _watch(self) -> None:
        while not self._stopping.wait(_POLL_S):
            self.refresh()

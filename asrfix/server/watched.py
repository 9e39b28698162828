"""A dictionary or a term list that people save while it is in use. A bad save leaves its last good version."""

import contextlib
import logging
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from asrfix.dictionary.changes import removed_entries
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.lexicon import Source
from asrfix.errors import AsrfixError
from asrfix.io.files import read_text
from asrfix.text.splices import lines_of

log = logging.getLogger(__name__)

_SETTLED_S = 0.5
_SETTLED_IF_DOUBTFUL_S = 3.0


class _Line(NamedTuple):
    """An entry or a term, wherever in its file it stands."""

    heard: str
    term: str
    take: str

    @property
    def protects(self) -> bool:
        return self.heard == self.term and not self.take


def _entry_lines(entries: Iterable[Entry]) -> list[_Line]:
    return [_Line(entry.heard, entry.term, entry.take) for entry in entries]


def _lines(source: Source | None) -> dict[_Line, None]:
    """In their order."""
    if source is None:
        return {}
    terms = [*(term.text for term in source.terms), *(source.known or ())]
    return dict.fromkeys([*_entry_lines(source.entries), *(_Line("", term, "") for term in terms)])


class Watched:
    def __init__(self, path: Path, read: Callable[[Path], Source], *, is_optional: bool = False) -> None:
        self.path, self._read = path, read
        self.fault: AsrfixError | None = None
        self._unconfirmed: tuple[str, int] | None = None  # the digest and the time of a save that may have stalled
        self._stamp = self._judged_stamp = self._stamp_now()
        self._changed_at = time.monotonic()
        self.source = None if is_optional and not path.exists() else read(path)
        self._good_text = self._text() if self.source else ""

    def _stamp_now(self) -> tuple[int, ...] | None:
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
            if self._stamp_now() != stamp:
                return False
            if text is not None:
                self._check_losses(source)
        except AsrfixError as error:
            if str(self.fault) != str(error):
                log.warning("%s The last good version stays in force.", error)
            # It is tried again, since a lock that another program holds goes without a change to the file.
            self.fault, self._changed_at = error, time.monotonic()
            return False
        self._unconfirmed = None
        self.source, self._good_text, self._judged_stamp, self.fault = source, text, stamp, None
        return True

    def _is_doubtful(self, text: str) -> bool:
        """Whether a save that is still going on could look like this. Raises if nothing else could."""
        good = self._good_text or ""
        if not text.strip() and good.strip():
            raise AsrfixError(f"{self.path} is empty. To clear it, leave a comment line in it.", "dictionary_empty")
        if text.endswith(("\n", "\r")) or not text:
            return good.startswith(text) and good != text
        *others, last = lines_of(text)
        if any(line.startswith(last) and line != last and line not in others for line in lines_of(good)):
            raise AsrfixError(
                f"{self.path} looks half-saved: its last line is cut. If not, end it with a line break.",
                "dictionary_half_saved",
            )
        return True

    def _check_losses(self, source: Source) -> None:
        """A save that stalls at a line's end looks like a deletion, until the same text is saved a second time."""
        old, new = _lines(self.source), _lines(source)
        lost = old.keys() - new.keys()
        with contextlib.suppress(AsrfixError):  # without its journal, no loss is explained
            lost -= set(_entry_lines(removed_entries(self.path)))
        kept = [line for line in old if line in new]
        # A save goes from top to bottom, so it has ended if the old last line still follows all the others.
        # Known words are not kept in their order.
        has_ended = not source.known and kept[-1:] == list(old)[-1:] and kept == [line for line in new if line in old]
        protections = sum(line.protects for line in lost)
        if lost and not has_ended and (protections or new.keys() <= old.keys()):
            digest, saved_at = self._unconfirmed or ("", 0)
            if digest != source.digest:
                self._unconfirmed = digest, saved_at = source.digest, self._saved_at()
            if saved_at == self._saved_at():
                raise AsrfixError(
                    f"{self.path} has lost {len(lost)} of its lines, as if a save had stalled. "
                    "If you deleted them, save the file once more.",
                    "dictionary_lost_lines",
                )
        if protections:
            log.warning("%d protection(s) were deleted from %s.", protections, self.path)

    def _saved_at(self) -> int:
        return self._stamp[0] if self._stamp else 0

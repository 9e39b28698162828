"""Plain text and Whisper's TSV: formats with one utterance a line."""

import html
import itertools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.io.files import COLOUR_CODE, MAX_LINE_CHARS, TextFile
from asrfix.text.splices import line_spans
from asrfix.transcripts.parts import Located, Part, Utterance, located_part
from asrfix.transcripts.speakers import speaker_prefix

_TIME = r"(?:\d{4}[-/]\d\d?[-/]\d\d?[ T])?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?"
_LEADING_TIME = regex.compile(
    rf"\s*(?:[\[(]\s*((?:{_TIME}|[\d.]+s)(?:\s*(?:-+>|[-~〜])\s*(?:{_TIME}|[\d.]+s))?)\s*[\])]|({_TIME})\s)\s*"
)
_TSV_ROW = regex.compile(r"(-?[\d.]+)\t(-?[\d.]+)\t")
_COLOURS = regex.compile(COLOUR_CODE)
_contexts = itertools.count()  # no two documents share one

Speech = tuple[Utterance, Located]


class Line(NamedTuple):
    number: int
    start: int
    text: str

    @property
    def is_blank(self) -> bool:
        return not self.text.strip().strip("\x1a")


def lines_in(source: str, first_number: int = 1) -> Iterator[Line]:
    for number, (start, end) in enumerate(line_spans(source), first_number):
        if end - start > MAX_LINE_CHARS:
            raise AsrfixError(
                f"line {number} has {end - start:,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it.",
                "too_large",
            )
        # Windows makes CR CR LF of a CR LF that is written as text. It holds no blank line.
        if not (start and source.startswith("\r\r\n", start - 1)):
            yield Line(number, start, source[start:end])


def speech_in(
    source: str,
    line: Line,
    span: slice,
    *,
    context: int = 0,
    time: str = "",
    time_unit_s: float = 1,
    speaker: str = "",
    markup: regex.Pattern[str] = _COLOURS,
) -> Speech:
    """That of a stretch of the line, without its markup and its speaker's label."""
    first, last, _ = span.indices(len(line.text))
    located = Located.read(source, line.start + first, line.start + last, markup, _markup_meaning)
    named, start = speaker_prefix(located.text)
    located = located.after(start)
    columns = [*(at - line.start for at in located.starts), last]
    where = (f"line {line.number}", context, time, named or speaker, bool(time), columns)
    return Utterance(located.text, *where, time_unit_s=time_unit_s), located


def _markup_meaning(markup: str) -> str:
    return html.unescape(markup) if markup.startswith("&") else " " * (markup == r"\h")


class PlainText:
    """A document that is read some lines at a time. A blank line ends the context."""

    def __init__(self, *, is_one_call: bool = False) -> None:
        self._number, self.context, self._is_one_call = 1, next(_contexts), is_one_call

    def speech(self, source: str) -> list[Speech]:
        found, first_number = [], self._number
        self._number += sum(1 for _ in line_spans(source))
        for line in lines_in(source or "\n", first_number):
            if not line.text.strip():
                self.context = self.context if self._is_one_call else next(_contexts)
                continue
            clock = _LEADING_TIME.match(line.text)
            skip, time = (clock.end(), clock[1] or clock[2]) if clock else (0, "")
            found.append(speech_in(source, line, slice(skip, None), context=self.context, time=time))
        return found


def read_plain(blocks: Iterable[TextFile | None]) -> Iterator[Part | None]:
    """None, a pause in a live stream, is passed on."""
    document = PlainText()
    return (located_part(file, document.speech(file.text)) if file else None for file in blocks)


def read_whisper_tsv(file: TextFile) -> Part:
    """Whisper quotes nothing, so a quotation mark in its TSV is text."""
    speech = []
    for line in list(lines_in(file.text))[1:]:
        if times := _TSV_ROW.match(line.text):
            time, unit_s = f"{times[1]} --> {times[2]}", 1 if "." in times[0] else 0.001
            speech.append(speech_in(file.text, line, slice(times.end(), None), time=time, time_unit_s=unit_s))
        elif not line.is_blank:
            raise AsrfixError(
                f"line {line.number}: expected start, end and text, with tabs between.", "ragged_row", line=line.number
            )
    return located_part(file, speech)

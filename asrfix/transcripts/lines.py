"""Plain text, SRT, WebVTT and Whisper's TSV: formats whose speech lies in lines."""

import html
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.io.files import COLOUR_CODE, MAX_LINE_CHARS, TextFile
from asrfix.text.splices import line_spans
from asrfix.transcripts.parts import Located, Part, Utterance, located_part, speaker_prefix

_TIME = r"(?:\d{4}[-/]\d\d?[-/]\d\d?[ T])?\d+:\d\d(?::\d\d)?(?:[.,]\d+)?"
_LEADING_TIME = regex.compile(
    rf"\s*(?:[\[(]\s*((?:{_TIME}|[\d.]+s)(?:\s*(?:-+>|[-~〜])\s*(?:{_TIME}|[\d.]+s))?)\s*[\])]|({_TIME})\s)\s*"
)
_TIMING = regex.compile(rf"\s*({_TIME})\s*-->\s*({_TIME})(?:\s|$)")
_TSV_ROW = regex.compile(r"([\d.]+)\t([\d.]+)\t")
_COLOURS = regex.compile(COLOUR_CODE)
_RUBY_OR_TAG = r"<rt>.*?</rt>|</?[A-Za-z][^<>]*>|<\d[\d:.]*>"
_SRT_MARKUP = regex.compile(rf"{_RUBY_OR_TAG}|\{{\\[^{{}}]*\}}")
_VTT_MARKUP = regex.compile(rf"{_RUBY_OR_TAG}|&#?\w+;")
_VOICE = regex.compile(r"<v(?:\.[^\s>]+)?\s+([^>]*)>")
_VTT_OTHER_BLOCK = regex.compile(r"(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")


class _Line(NamedTuple):
    number: int
    start: int
    end: int
    text: str


def _lines(file: TextFile, first_number: int = 1) -> Iterator[_Line]:
    for number, (start, end) in enumerate(line_spans(file.text), first_number):
        if end - start > MAX_LINE_CHARS:
            raise AsrfixError(
                f"line {number} has {end - start:,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it."
            )
        yield _Line(number, start, end, file.text[start:end])


def _speech(
    file: TextFile,
    line: _Line,
    skip: int,
    context: int,
    time: str,
    speaker: str = "",
    markup: regex.Pattern[str] = _COLOURS,
) -> tuple[Utterance, Located]:
    located = Located.read(file.text, line.start + skip, line.end, markup, _markup_meaning)
    named, start = speaker_prefix(located.text)
    located = located.after(start)
    columns = [*(at - line.start for at in located.starts), line.end - line.start]
    utterance = Utterance(located.text, f"line {line.number}", context, time, named or speaker, bool(time), columns)
    return utterance, located


def _markup_meaning(markup: str) -> str:
    return html.unescape(markup) if markup.startswith("&") else ""


def read_plain(blocks: Iterable[TextFile | None]) -> Iterator[Part | None]:
    """A blank line ends the context. None, a pause in a live stream, is passed on."""
    number, context = 1, 0
    for file in blocks:
        if file is None:
            yield None
            continue
        speech = []
        for line in _lines(file, number):
            number += 1
            if not line.text.strip():
                context += 1
                continue
            time = _LEADING_TIME.match(line.text)
            speech.append(_speech(file, line, time.end() if time else 0, context, (time[1] or time[2]) if time else ""))
        yield located_part(file, speech)


def read_whisper_tsv(file: TextFile) -> Part:
    """Whisper quotes nothing, so a quotation mark in its TSV is text."""
    speech = []
    for line in list(_lines(file))[1:]:
        if times := _TSV_ROW.match(line.text):
            speech.append(_speech(file, line, times.end(), 0, f"{times[1]} --> {times[2]}"))
        elif line.text.strip():
            raise AsrfixError(f"line {line.number}: expected start, end and text, with tabs between.")
    return located_part(file, speech)


def read_srt(file: TextFile) -> Part:
    return located_part(file, list(_cue_speech(file, is_vtt=False)), forbidden="<>{}")


def read_vtt(file: TextFile) -> Part:
    if not file.text.lstrip().startswith("WEBVTT"):
        raise AsrfixError("line 1: a WebVTT file starts with WEBVTT. If this is another format, name it with --format.")
    return located_part(file, list(_cue_speech(file, is_vtt=True)), lambda term: html.escape(term, quote=False))


def _cue_speech(file: TextFile, *, is_vtt: bool) -> Iterator[tuple[Utterance, Located]]:
    for is_blank, group in groupby(_lines(file), key=lambda line: not line.text.strip().strip("\x1a")):
        block = list(group)
        timings = [i for i, line in enumerate(block) if "-->" in line.text]
        if is_blank or (is_vtt and _VTT_OTHER_BLOCK.match(block[0].text) and not timings):
            continue
        if not timings or (timings[0] > 1 and not block[0].text.startswith("WEBVTT")):
            raise AsrfixError(
                f"line {block[0].number}: a broken cue, with no “start --> end” line. Fix it or delete it."
            )
        for at, until in zip(timings, [*timings[1:], len(block)], strict=True):
            if not (timing := _TIMING.match(block[at].text)):
                raise AsrfixError(f"line {block[at].number}: a broken cue, whose times cannot be read. Fix them.")
            speaker = ""
            for line in block[at + 1 : until]:
                if voice := _VOICE.search(line.text):
                    speaker = html.unescape(voice[1])
                markup = _VTT_MARKUP if is_vtt else _SRT_MARKUP
                utterance, located = _speech(file, line, 0, 0, f"{timing[1]} --> {timing[2]}", speaker, markup)
                speaker = utterance.speaker
                yield utterance, located

"""SRT, WebVTT and ASS, read as leniently as players read them."""

import html
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import regex

from asrfix.errors import AsrfixError, some_of
from asrfix.io.files import TextFile
from asrfix.text.kana import has_japanese, is_sentence
from asrfix.transcripts.lines import Line, Speech, lines_in, speech_in
from asrfix.transcripts.parts import Part, located_part

_CLOCK = r"-?\d++(?::-?\d++){1,3}(?:[.,]-?\d*+)?"
_TIMING = regex.compile(rf"[\s\ufeff]*+({_CLOCK})\s*+(?:[-–—=]++ ?>|→)\s*+({_CLOCK}|[!-~]*+)(?:\s++[\w-]++:\S*+)*+\s*+")
_NUMBER = regex.compile(r"[\s\ufeff]*+\d++\s*+")
_NOT_A_CUE = regex.compile(r"\ufeff?(?:WEBVTT|NOTE|STYLE|REGION)(?:\s|$)")
# A ruby's reading ends with its own tag, or with the ruby. If nothing ends it, it cannot be told from the speech.
_READING = r"<r[tp]\b[^<>]*+>(?:(?!</?r(?:[tpb]|uby)\b).)*+(?=</r(?:[tp]|uby)>|<r[tpb]\b)"
_TAG = rf"{_READING}|</?[A-Za-z][^<>]*+>|<\d[\d:.]*+>"
_SRT_MARKUP = regex.compile(rf"{_TAG}|\{{\\[^{{}}]*+\}}")
_VTT_MARKUP = regex.compile(rf"{_TAG}|&#?\w++;")
_ASS_MARKUP = regex.compile(r"\{[^{}]*?\\p[1-9][^{}]*+\}[^{]*+|\{[^{}]*+\}|\\h")  # \p starts a drawing
_ASS_LINE = regex.compile(r"(?:\{[^{}]*+\}|(?!\\[Nn]).)++")
_ASS_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_ASS_OTHER_EVENTS = ("comment", "picture", "sound", "movie", "command")
_VOICE = regex.compile(r"<v(?:\.[^\s<>]++)?\s++([^<>]*+)>")
_MOST_ROLLING_LINES, _MOST_ROLLING_GAP_S = 4, 0.1


@dataclass
class _Cue:
    time: str
    lines: list[Line] = field(default_factory=list)


class _Cues:
    """The cues among some lines, and the numbers of the lines that stand where none should."""

    def __init__(self, lines: Sequence[Line], *, is_vtt: bool) -> None:
        self.cues, self.passed_over, self.adopted = list[_Cue](), list[int](), list[int]()
        self._is_vtt = is_vtt
        # Only an empty line ends a WebVTT cue: YouTube puts a line of one space in its cues.
        blocks: list[list[Line]] = [[]]
        for line in lines:
            if not line.is_blank:
                blocks[-1].append(line)
            elif blocks[-1] and not (is_vtt and line.text and _has_only_times(blocks[-1])):
                blocks.append([])
        for block in filter(None, blocks):
            self._read(block)

    def _read(self, block: list[Line]) -> None:
        timings = {at: match for at, line in enumerate(block) if (match := _TIMING.fullmatch(line.text))}
        first = min(timings, default=len(block))
        if not _NOT_A_CUE.match(block[0].text):
            before = [line for line in block[:first] if not _NUMBER.fullmatch(line.text)]
            is_id = bool(timings) and len(before) == 1 and (self._is_vtt or not is_sentence(before[0].text))
            self._take_strays([] if is_id else before)
        for at, until in pairwise([*timings, len(block)]):
            if not regex.fullmatch(_CLOCK, timings[at][2]):
                self.passed_over.append(block[at].number)
            own = block[at + 1 : until]
            while until < len(block) and own and _NUMBER.fullmatch(own[-1].text):
                own.pop()
            self.cues.append(_Cue(f"{timings[at][1]} --> {timings[at][2]}", own))

    def _take_strays(self, lines: list[Line]) -> None:
        for line in lines:
            if self.cues and has_japanese(line.text):
                self.cues[-1].lines.append(line)
                self.adopted.append(line.number)
            else:
                self.passed_over.append(line.number)


def _has_only_times(block: list[Line]) -> bool:
    return _TIMING.fullmatch(block[-1].text) is not None


def read_cues(file: TextFile, *, is_vtt: bool) -> Part:
    found = _Cues(list(lines_in(file.text)), is_vtt=is_vtt)
    if found.passed_over and not found.cues:
        raise AsrfixError(
            f"line {found.passed_over[0]}: there is no cue with a “start --> end” line. "
            "If this is another format, name it with --format.",
            "no_cues",
        )
    notices = _passed_over(found.passed_over)
    if found.adopted:
        notices.append(f"Text with no times of its own was read with the cue above: line {some_of(found.adopted)}.")
    speech = _with_copies([list(_cue_speech(file, cue, _VTT_MARKUP if is_vtt else _SRT_MARKUP)) for cue in found.cues])
    if is_vtt:
        return located_part(file, speech, lambda term: html.escape(term, quote=False), notices=notices)
    return located_part(file, speech, forbidden="<>{}", notices=notices)


def _passed_over(numbers: Sequence[int]) -> list[str]:
    return [f"What is no cue, or has unreadable times, was passed over: line {some_of(numbers)}."] if numbers else []


def _cue_speech(file: TextFile, cue: _Cue, markup: regex.Pattern[str]) -> Iterator[Speech]:
    speaker = ""
    for line in cue.lines:
        if voice := _VOICE.search(line.text):
            speaker = html.unescape(voice[1])
        utterance, located = speech_in(file.text, line, slice(None), time=cue.time, speaker=speaker, markup=markup)
        speaker = utterance.speaker
        yield utterance, located


def read_ass(file: TextFile) -> Part:
    names, section, cues, broken = _ASS_FIELDS.split(","), "", [], []
    for line in lines_in(file.text):
        kind, colon, rest = line.text.partition(":")
        kind = kind.strip().lower()
        if kind.startswith("[") and not colon:
            section = kind
        elif kind == "format" and section == "[events]":
            names = [name.strip() for name in rest.lower().split(",")]
        elif kind == "dialogue" and len(values := rest.split(",", len(names) - 1)) == len(names):
            cues.append(list(_dialogue(file, line, dict(zip(names, values, strict=True)), len(values[-1]))))
        elif kind == "dialogue" or (
            section == "[events]" and kind not in _ASS_OTHER_EVENTS and not line.is_blank and kind[:1] != ";"
        ):
            broken.append(line.number)
    if not cues and not section and file.text.strip():
        raise AsrfixError(
            "line 1: there is no “Dialogue:” line. If this is another format, name it with --format.", "no_cues"
        )
    return located_part(file, _with_copies(cues), forbidden="{}\\", notices=_passed_over(broken))


def _dialogue(file: TextFile, line: Line, fields: dict[str, str], text_chars: int) -> Iterator[Speech]:
    time = " --> ".join(fields.get(name, "").strip() for name in ("start", "end"))
    speaker, at = fields.get("name", fields.get("actor", "")).strip(), len(line.text) - text_chars
    while at < len(line.text):
        if shown := _ASS_LINE.match(line.text, at):
            yield speech_in(file.text, line, slice(*shown.span()), time=time, speaker=speaker, markup=_ASS_MARKUP)
        at = (shown.end() if shown else at) + len(r"\N")


def _with_copies(cues: Sequence[Sequence[Speech]]) -> list[Speech]:
    """Rolling captions show a line again in the next cue, or let it grow. Its first whole form speaks for all."""
    speech, chains, last = list[Speech](), list[list[int]](), list[list[int]]()
    for cue in cues:
        own = list[list[int]]()
        for line in cue[:_MOST_ROLLING_LINES]:
            speech.append(line)
            chain = next((chain for chain in last if _continues(speech[chain[-1]], speech[-1])), None)
            if chain is None:
                chains.append(chain := [])
            else:
                last.remove(chain)
            chain.append(len(speech) - 1)
            own.append(chain)
        speech += cue[_MOST_ROLLING_LINES:]
        last = own or last
    for chain in chains:
        whole = max(chain, key=lambda at: len(speech[at][0].text.strip()))
        for at in set(chain) - {whole}:
            speech[at] = (replace(speech[at][0], copy_of=whole), speech[at][1])
    return speech


def _continues(before: Speech, after: Speech) -> bool:
    (first, _), (second, _) = before, after
    if (
        not first.text.strip()
        or first.speaker != second.speaker
        or not second.text.strip().startswith(first.text.strip())
    ):
        return False
    end_s, start_s = first.seconds[1], second.seconds[0]
    return end_s is not None and start_s is not None and start_s - end_s <= _MOST_ROLLING_GAP_S

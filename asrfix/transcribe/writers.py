"""Segments as the bytes of a transcript."""

import html
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rapidfuzz.distance import Levenshtein

from asrfix.transcribe.segments import Segment
from asrfix.transcripts.parts import Patch, Rendered
from asrfix.transcripts.report import inert_cell

_NOT_SRT_MARKUP = str.maketrans("<>{}", "＜＞｛｝")


def clock(seconds: float, mark: str = ".") -> str:
    ms = round(seconds * 1000)
    return f"{ms // 3_600_000:02}:{ms // 60_000 % 60:02}:{ms // 1000 % 60:02}{mark}{ms % 1000:03}"


def speaker_name(segment: Segment) -> str:
    return f"話者{segment.speaker}" if segment.speaker else ""


def whole_text(segments: Iterable[Segment]) -> str:
    """Japanese needs no space between segments. Other languages do."""
    return "".join(s.text if s.language == "ja" else f" {s.text.strip()}" for s in segments).strip()


def segment_fields(number: int, segment: Segment) -> dict[str, Any]:
    fields = {"id": number, "start": round(segment.start, 3), "end": round(segment.end, 3), "text": segment.text}
    words = [
        {"word": w.word, "start": round(w.start, 3), "end": round(w.end, 3), "probability": round(w.probability, 3)}
        for w in segment.words
    ]
    optional = {"language": segment.language, "speaker": speaker_name(segment), "words": words}
    return fields | {key: value for key, value in optional.items() if value}


def _entry(form: str, number: int, segment: Segment) -> str:
    text, name = segment.text.strip(), speaker_name(segment)
    named = f"{name}: {text}" if name else text
    if form == "srt":
        times = f"{clock(segment.start, ',')} --> {clock(segment.end, ',')}"
        return f"{number + 1}\n{times}\n{named.translate(_NOT_SRT_MARKUP)}\n\n"
    if form == "vtt":
        voice = f"<v {name}>" if name else ""
        return f"{clock(segment.start)} --> {clock(segment.end)}\n{voice}{html.escape(text, quote=False)}\n\n"
    if form == "tsv":
        cells = [round(segment.start * 1000), round(segment.end * 1000), *[name] * bool(name), inert_cell(text)]
        return "\t".join(map(str, cells)) + "\n"
    if form == "jsonl":
        return json.dumps(segment_fields(number, segment), ensure_ascii=False) + "\n"
    return named + "\n"


def _document(segments: Sequence[Segment]) -> str:
    fields = {
        "text": whole_text(segments),
        "language": main_language(segments),
        "segments": [segment_fields(number, segment) for number, segment in enumerate(segments)],
    }
    return json.dumps(fields, ensure_ascii=False) + "\n"


def main_language(segments: Sequence[Segment]) -> str:
    languages = [segment.language for segment in segments]
    return max(dict.fromkeys(languages), key=languages.count, default="ja")


def written(
    segments: Iterable[Segment], form: str, *, speakers: bool = False
) -> Iterator[tuple[Sequence[Segment], Rendered]]:
    """The transcript in parts, each with its segments and the patches that lead back to the first pass."""
    if form == "json":
        everything = list(segments)
        yield everything, _rendered(_document(everything), _document([s.uncorrected() for s in everything]))
        return
    head = {"vtt": "WEBVTT\n\n", "tsv": "start\tend\t" + "speaker\t" * speakers + "text\n"}.get(form, "")
    for number, segment in enumerate(segments):
        yield [segment], _rendered(*(head + _entry(form, number, s) for s in (segment, segment.uncorrected())))
        head = ""
    if head:
        yield [], _rendered(head, head)


def _rendered(corrected: str, first_pass: str) -> Rendered:
    patches, offset, at = [], 0, 0
    for step in Levenshtein.opcodes(corrected, first_pass, score_hint=64):
        if step.tag != "equal":
            offset, at = offset + len(corrected[at : step.src_start].encode()), step.src_start
            new, old = corrected[step.src_start : step.src_end], first_pass[step.dest_start : step.dest_end]
            patches.append(Patch(offset, new.encode(), old.encode()))
    return Rendered(corrected.encode(), first_pass.encode(), patches)

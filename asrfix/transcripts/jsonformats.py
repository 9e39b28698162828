"""JSON from openai-whisper, faster-whisper, WhisperX and whisper.cpp, and JSONL with a text field."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from asrfix.errors import AsrfixError
from asrfix.io.files import TextFile, decode
from asrfix.io.wordlists import words_in_field
from asrfix.text.edits import Result
from asrfix.text.splices import Splice, line_spans
from asrfix.transcripts.jsontree import Node, parse
from asrfix.transcripts.jsonwords import moved_onto, splices_for_words
from asrfix.transcripts.parts import Part, Selection, Utterance, safe_names, speaker_prefix, text_part


@dataclass(frozen=True)
class _Segment:
    holder: Node
    text: Node
    utterance: Utterance


@dataclass(frozen=True)
class _Record:
    """Segments, and the object around them that may repeat their text."""

    segments: list[_Segment]
    whole: Node | None = None
    whole_text: Node | None = None


def read_json(data: bytes, name: str, selection: Selection) -> Part:
    if b'"systeminfo"' in data and b'"transcription"' in data and data.startswith(b"{"):
        # whisper.cpp writes a token's bytes as they are, even half a character.
        file = TextFile(name, data, data.decode("utf-8", "surrogateescape"), "utf_8")
    else:
        file = decode(data, name)
    root = parse(file.text, 0, len(file.text))
    roots = root.children if root.kind == "array" else [root]
    if roots and not any(_has_vocabulary(each, selection) for each in roots):
        raise _no_vocabulary(selection)
    if root.kind != "array":
        return _part(file, [_record(root, "", 0, selection)])
    records = []
    for i, item in enumerate(root.children):
        # A list with times is one recording's segments. Any other is a table.
        is_timed = item.get("start") and not selection.group_by
        records.append(_record(item, f"[{i}]", 0 if is_timed else _group(item, f"[{i}]", selection), selection))
    return _part(file, records)


def read_json_lines(blocks: Iterable[TextFile | None], selection: Selection) -> Iterator[Part | None]:
    number, has_vocabulary = 0, set()
    for file in blocks:
        if file is None:
            yield None
            continue
        records = []
        for start, end in line_spans(file.text):
            number += 1
            if file.text.startswith("[", start):
                raise AsrfixError(f"line {number}: expected one JSON object a line. For an array, use --format json.")
            if file.text[start:end].strip():
                root, place = parse(file.text, start, end, number), f"line {number}"
                has_vocabulary.add(_has_vocabulary(root, selection))
                records.append(_record(root, place, _group(root, place, selection), selection))
        yield _part(file, records)
    if has_vocabulary == {False}:
        raise _no_vocabulary(selection)


def _group(record: Node, place: str, selection: Selection) -> Hashable:
    if not selection.group_by:
        return None
    if not (member := record.get(selection.group_by)):
        raise AsrfixError(f"{place} has no “{selection.group_by}” for --group-by.")
    return None if member.value in (None, "") else ("group", str(member.value))


def _record(root: Node, place: str, context: Hashable, selection: Selection) -> _Record:
    key = next((key for key in ("segments", "transcription") if root.get(key, "array")), "")
    items, column = root.items(key), selection.column
    words = _vocabulary(root, place, selection)
    if not key or (root.get(column) and not any(item.get(column) for item in items)):
        return _Record(_segment(root, place or column, context, column, words, is_cue=bool(root.get("start"))))
    own, segments = ("record", place) if context is None else context, []
    for i, item in enumerate(items):
        segments += _segment(
            item, f"{place} {key}[{i}]".strip(), own, column, words + _vocabulary(item, place, selection), is_cue=True
        )
    return _Record(segments, root, root.get(column, "string"))


def _vocabulary(holder: Node, place: str, selection: Selection) -> tuple[str, ...]:
    if not (selection.vocabulary and (field := holder.get(selection.vocabulary))):
        return ()
    return words_in_field(json.loads(field.source[field.start : field.end]), place or selection.vocabulary)


def _has_vocabulary(root: Node, selection: Selection) -> bool:
    """True too where none was asked for."""
    holders = [root, *root.items("segments")]
    return not selection.vocabulary or any(holder.get(selection.vocabulary) for holder in holders)


def _no_vocabulary(selection: Selection) -> AsrfixError:
    """Any record may leave the field out. If all do, its name is misspelt."""
    return AsrfixError(f"no record has “{selection.vocabulary}” for --vocabulary-column.")


def _segment(
    holder: Node, place: str, context: Hashable, column: str, vocabulary: Sequence[str], *, is_cue: bool = False
) -> list[_Segment]:
    text = holder.get(column)
    if not text or text.kind in ("object", "array"):
        names = safe_names([key.value for key in holder.children[::2] if holder.kind == "object"])
        raise AsrfixError(f"{place} has no “{column}” field with text. Its fields: {names}. Choose one with --column.")
    if text.kind != "string":
        return []
    clock = holder.get("timestamps", "object") or holder
    times = [node.value for key in ("start", "from", "end", "to") if (node := clock.get(key))]
    speaker, value = holder.get("speaker"), text.value
    named, skip = speaker_prefix(value)
    utterance = Utterance(
        value[skip:],
        place,
        context,
        " --> ".join(map(str, times)),
        str(speaker.value) if speaker and speaker.value is not None else named,
        is_cue,
        range(skip, len(value) + 1),
        vocabulary,
    )
    return [_Segment(holder, text, utterance)]


def _part(file: TextFile, records: Sequence[_Record]) -> Part:
    def splices(results: Sequence[Result]) -> Iterator[Splice]:
        remaining = iter(results)
        for record in records:
            own = list(islice(remaining, len(record.segments)))
            if any(result.applied for result in own):
                yield from _record_splices(record, own)

    # JSON can escape any character, so its encoding bars none.
    part = text_part(
        file, [s.utterance for record in records for s in record.segments], lambda r: _escaped(splices(r), file)
    )
    return Part(part.utterances, part.render, encoding=part.encoding)


def _escaped(splices: Iterable[Splice], file: TextFile) -> Iterator[Splice]:
    for splice in splices:
        unfit = {c for c in splice.text if not file.can_hold(c) and not "\udc80" <= c <= "\udcff"}
        yield splice._replace(text=splice.text.translate({ord(c): json.dumps(c)[1:-1] for c in unfit}))


def _record_splices(record: _Record, results: Sequence[Result]) -> Iterator[Splice]:
    texts, everything, length = [], [], 0
    ascii_only = all(s.text.source[s.text.start : s.text.end].isascii() for s in record.segments)
    for segment, result in zip(record.segments, results, strict=True):
        skip, text = segment.utterance.columns[0], segment.text.value
        changes = [Splice(edit.start + skip, edit.end + skip, edit.term) for edit in result.applied]
        yield from _string_splices(segment.text, changes, ascii_only)
        yield from splices_for_words(segment.holder, text, changes, ascii_only=ascii_only)
        everything += [Splice(start + length, end + length, term) for start, end, term in changes]
        texts.append(text)
        length += len(text)
    if record.whole:
        yield from splices_for_words(record.whole, "".join(texts), everything, ascii_only=ascii_only)
        if whole := record.whole_text:
            yield from _string_splices(whole, moved_onto(whole.value, "".join(texts), everything), ascii_only)


def _string_splices(string: Node, changes: Sequence[Splice], ascii_only: bool) -> Iterator[Splice]:
    located = string.located()
    for start, end, term in changes:
        yield Splice(located.starts[start], located.ends[end - 1], json.dumps(term, ensure_ascii=ascii_only)[1:-1])

"""JSON and JSONL: records, each a recogniser's result or a row of a table."""

import json
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from asrfix.errors import AsrfixError
from asrfix.io.files import TextFile, decode
from asrfix.io.wordlists import words_in_field
from asrfix.text.edits import Result
from asrfix.text.kana import is_sentence
from asrfix.text.splices import Splice, line_spans
from asrfix.transcripts.jsonedits import RecordEdits
from asrfix.transcripts.jsonrecords import Reading, Record, only_speech_field, shown
from asrfix.transcripts.jsontree import Field, Node, parse, value_at, written
from asrfix.transcripts.parts import Part, Rendered, Selection, Utterance, rendered
from asrfix.transcripts.speakers import speaker_prefix


class _Placed(NamedTuple):
    record: Record
    place: str
    source: str  # what it was parsed from
    offset: int = 0  # of that, in the file's text


class _Reader:
    """What one record settles holds for the file's later ones."""

    def __init__(self, selection: Selection, *, is_array: bool = False) -> None:
        self._selection, self._is_array, self._column = selection, is_array, selection.column
        self._has_speech = self._has_records = False
        self._unseen = dict.fromkeys(selection.copies, "--copy")
        if selection.vocabulary:
            self._unseen[selection.vocabulary] = "--vocabulary-column"

    def part(self, file: TextFile, records: Sequence[_Placed]) -> Part:
        readings, notices = [placed.record.read(self._column) for placed in records], []
        if not (self._column or self._has_speech or any(readings)) and (
            name := only_speech_field(r.record for r in records)
        ):
            self._column, readings = name, [placed.record.read(name) for placed in records]
            notices.append(f"The speech was taken from “{shown(Field(tuple(name.split('.'))))}”.")
        self._has_speech |= any(readings)
        spoken = [self._utterances(*each) for each in zip(records, readings, strict=True)]

        def render(results: Sequence[Result]) -> Rendered:
            remaining, splices, found = iter(results), [], list(notices)
            for placed, reading, utterances in zip(records, readings, spoken, strict=True):
                changes = list(map(_changes, utterances, islice(remaining, len(utterances))))
                if reading and any(changes):
                    edits = RecordEdits(placed.source, placed.record, reading, changes, self._selection.copies)
                    splices += [_in_file(splice, file, placed.offset) for splice in edits.splices]
                    found += edits.notices
            return rendered(file, splices, list(dict.fromkeys(found)))

        # JSON can escape any character, so its encoding bars none.
        return Part([utterance for own in spoken for utterance in own], render, encoding=file.encoding)

    def finish(self) -> None:
        """Any record may leave such a field out. If all do, its name is misspelt."""
        for name, option in self._unseen.items() if self._has_records else ():
            raise AsrfixError(f"no record has “{name}” for {option}.", "no_such_column", name=name)

    def _utterances(self, placed: _Placed, reading: Reading | None) -> list[Utterance]:
        record, place, root = placed.record, placed.place, placed.record.root
        self._has_records = True
        self._unseen = {
            path: option for path, option in self._unseen.items() if option != "--copy" or not record.at(path)
        }
        words, group = self._vocabulary(root, place), self._group(root, place)
        if not reading:
            if record.is_silent(self._column):
                return []
            raise _no_speech(place or "it", self._column or "text", record)
        _refuse_gaps(placed, reading)
        utterances = []
        for string in reading.speech:
            holder = string.parent if string.parent and isinstance(string.key, str) else string
            inner = written(holder.path(root))
            time, unit_s, speaker = _time_and_speaker(string, root, reading)
            own = (
                ("record", place) if inner else 0 if self._is_array and time else None
            )  # a list with times is one call
            named, skip = speaker_prefix(string.value)
            utterances.append(
                Utterance(
                    string.value[skip:],
                    f"{place} {inner}".strip() or str(string.key),
                    group or own,
                    time,
                    speaker or named,
                    reading.shape.is_cut_by_clock and bool(inner or time),
                    range(skip, len(string.value) + 1),
                    words + (self._vocabulary(holder, place) if inner else ()),
                    unit_s,
                )
            )
        return utterances

    def _group(self, root: Node, place: str) -> Hashable:
        if not (name := self._selection.group_by) or not place:
            return None
        value = _member(root, name)
        if value is None and not (isinstance(root.value, dict) and name in root.value):
            raise AsrfixError(f"{place} has no “{name}” for --group-by.", "no_such_column", name=name)
        return None if value in (None, "") else ("group", str(value))

    def _vocabulary(self, holder: Node, place: str) -> tuple[str, ...]:
        if not (name := self._selection.vocabulary):
            return ()
        value = _member(holder, name)
        if value is not None or (isinstance(holder.value, dict) and name in holder.value):
            self._unseen.pop(name, None)
        return words_in_field(value, place or name)


def read_json(data: bytes, name: str, selection: Selection) -> Part:
    if b'"systeminfo"' in data and b'"transcription"' in data and data.startswith(b"{"):
        # whisper.cpp writes a token's bytes as they are, even half a character.
        file = TextFile(name, data, data.decode("utf-8", "surrogateescape"), "utf_8")
    else:
        file = decode(data, name)
    root = parse(file.text)
    if is_array := isinstance(root.value, list):
        records = [_Placed(Record(Node(item, root, at)), f"[{at}]", file.text) for at, item in enumerate(root.value)]
    else:
        records = [_Placed(Record(root), "", file.text)]
    reader = _Reader(selection, is_array=is_array)
    part = reader.part(file, records)
    reader.finish()
    return part


def read_json_lines(blocks: Iterable[TextFile | None], selection: Selection) -> Iterator[Part | None]:
    number, reader = 0, _Reader(selection)
    for file in blocks:
        if file is None:
            yield None
            continue
        records = []
        for start, end in line_spans(file.text):
            number += 1
            if (line := file.text[start:end]).startswith("["):
                raise AsrfixError(
                    f"line {number}: expected one JSON object a line. For an array, use --format json.",
                    "bad_json",
                    line=number,
                )
            if line.strip():
                records.append(_Placed(Record(parse(line, number)), f"line {number}", line, start))
        yield reader.part(file, records)
    reader.finish()


def _member(holder: Node, path: str) -> Any:
    return (
        holder.value[path] if isinstance(holder.value, dict) and path in holder.value else value_at(holder.value, path)
    )


def _no_speech(place: str, column: str, record: Record) -> AsrfixError:
    names = record.field_names()
    return AsrfixError(
        f"{place} has no “{column}” field with text. Its fields: {names}. Choose one with --column.",
        "no_column",
        columns=names,
    )


def _refuse_gaps(placed: _Placed, reading: Reading) -> None:
    """A segment that keeps its speech under another key would be passed over in silence."""
    key, holder = reading.speech[0].key, reading.speech[0].parent
    if holder and holder is not placed.record.root and (array := holder.parent) and isinstance(array.value, list):
        for at, item in enumerate(array.value if isinstance(key, str) else ()):
            if (
                isinstance(item, dict)
                and key not in item
                and any(isinstance(v, str) and is_sentence(v) for v in item.values())
            ):
                gap = Node(item, array, at)
                raise _no_speech(
                    f"{placed.place} {written(gap.path(placed.record.root))}".strip(), str(key), Record(gap)
                )


def _time_and_speaker(string: Node, root: Node, reading: Reading) -> tuple[str, float, str]:
    holders, shape = [node.value for node in string.lineage(root) if isinstance(node.value, dict)], reading.shape

    def near(paths: str) -> Any:
        values = (value_at(holder, path) for holder in holders for path in paths.split())
        return next((value for value in values if isinstance(value, str | int | float)), None)

    start, duration, speaker = near(shape.start), near(shape.duration), near(shape.speaker)
    is_sum = all(isinstance(each, int | float) and abs(each) < 1e18 for each in (start, duration))
    times = [] if start is None else [start, start + duration if is_sum else near(shape.end)]
    unit_s = 1 if shape.time_unit_s == 0.001 and isinstance(start, float) else shape.time_unit_s  # ms come whole
    return (
        " --> ".join(str(time) for time in times if time is not None),
        unit_s,
        "" if speaker is None else str(speaker),
    )


def _changes(utterance: Utterance, result: Result) -> list[Splice]:
    skip = utterance.columns[0]
    return [Splice(edit.start + skip, edit.end + skip, edit.term) for edit in result.applied]


def _in_file(splice: Splice, file: TextFile, offset: int) -> Splice:
    unfit = {c for c in splice.text if not file.can_hold(c)}
    return Splice(
        splice.start + offset, splice.end + offset, splice.text.translate({ord(c): json.dumps(c)[1:-1] for c in unfit})
    )

"""A site's records: each a note, a call or a row, in any format that asrfix reads."""

import logging
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

import regex
from tqdm import tqdm

from asrfix.errors import AsrfixError
from asrfix.metrics.pairs import CALL_COLUMN, read_calls
from asrfix.text.kana import fold, has_japanese
from asrfix.text.spacing import Spacing
from asrfix.transcripts.formats import transcripts_in, utterances_in
from asrfix.transcripts.parts import Selection, Utterance

log = logging.getLogger(__name__)

MOST_CHARS = 20_000_000
_LEAST_RECORDS, _MOST_RECORD_CHARS = 10, 50_000
_UNPRINTABLE = regex.compile(r"[\p{Cc}\p{Cs}\p{Cf}\uffff]")
# A label that is followed by a person's name, and that the readers take for a speaker.
NAME_FIELD = r"氏名|名前|患者名|[フふ][リり][ガが][ナな]|担当[者医]?|主治医|記[載録入]者|署名|相談者名|Dr\.?"
_NAME_FIELD = regex.compile(f".*(?:{NAME_FIELD})")


class Record(NamedTuple):
    lines: tuple[str, ...]
    people: tuple[str, ...] = ()  # its speakers
    heard: tuple[str, ...] = ()  # of a checked call, what the recogniser wrote for each line

    @property
    def chars(self) -> int:
        return sum(map(len, self.lines))


def plain(text: str) -> str:
    return _UNPRINTABLE.sub("", fold(Spacing(text).closed_up(text))).strip()


def read_checked_calls(path: Path, group_by: str | None) -> list[Record]:
    calls = read_calls(path, [*filter(None, [group_by]), CALL_COLUMN])
    return [
        Record(tuple(plain(p.reference) for p in c.pairs), (), tuple(plain(p.text) for p in c.pairs)) for c in calls
    ]


def read_records(inputs: Sequence[Path], selection: Selection, is_other: Callable[[Path], bool]) -> list[Record]:
    """In a folder, a file that `is_other` is left out, and one that cannot be read is reported."""
    paths = [p for each in inputs for p in (filterfalse(is_other, transcripts_in(each)) if each.is_dir() else [each])]
    groups, chars = list[list[Utterance]](), 0
    for path in tqdm(paths, "Reading", unit="file", disable=None if paths[1:] else True):
        by_context: dict[Hashable, list[Utterance]] = defaultdict(list)
        try:
            for number, utterance in enumerate(utterances_in(path, selection)):
                if (chars := chars + len(utterance.text)) > MOST_CHARS:
                    break
                slim = Utterance(plain(utterance.text), "", None, speaker=utterance.speaker)
                by_context[("row", number) if utterance.context is None else utterance.context].append(slim)
        except AsrfixError as error:
            if path in inputs:
                raise
            log.warning("Skipped %s", error)
            continue
        if chars > MOST_CHARS:
            raise AsrfixError(f"One run takes {MOST_CHARS:,} characters. Give the records in parts, with one -o.")
        groups += by_context.values()
    if is_by_line := 0 < len(groups) < _LEAST_RECORDS and sum(map(len, groups)) >= 5 * _LEAST_RECORDS:
        log.warning("Few blank lines or groups part the records, so each line is taken for one.")
    return [record for group in groups for record in _records(group, is_by_line=is_by_line)]


def _records(group: Sequence[Utterance], *, is_by_line: bool) -> Iterator[Record]:
    is_by_line |= sum(len(each.text) for each in group) > _MOST_RECORD_CHARS
    for own in [[each] for each in group] if is_by_line else [group]:
        lines = (f"{u.speaker}:{u.text}" if _NAME_FIELD.fullmatch(u.speaker) else u.text for u in own)
        if kept := tuple(filter(has_japanese, lines)):
            yield Record(kept, tuple({fold(each.speaker) for each in own if each.speaker}))

"""Writing edits into a JSON record: into its speech, and into every copy of that."""

import functools
import json
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

from asrfix.text.spacing import Spacing
from asrfix.text.splices import Splice, shares, spliced
from asrfix.transcripts.copies import EditedSpeech
from asrfix.transcripts.jsonrecords import Reading, Record, shown
from asrfix.transcripts.jsontree import Field, Node
from asrfix.transcripts.jsonwords import spanning, whole_words


class RecordEdits:
    """`splices` are the changes to the source. `notices` name the fields that may still hold the old text."""

    def __init__(
        self, source: str, record: Record, reading: Reading, changes: Sequence[Sequence[Splice]], copies: Sequence[str]
    ) -> None:
        """`changes` has those of each string of the speech, and `copies` are further paths to keep in step."""
        self._source, self._record, self._shape = source, record, reading.shape
        self._changes = dict(zip(reading.speech, changes, strict=True))
        self._is_escaped = source.isascii()
        self._speech_within: dict[Node, list[Node]] = defaultdict(list)
        for string in reading.speech:
            for holder in string.lineage(record.root):
                self._speech_within[holder].append(string)
        self._speech_of = functools.cache(self._edited_speech)
        self._as_written: dict[tuple[str, str], str] = {}  # by the heard words with their spaces, and the term
        self._merged: set[tuple[str, ...]] = set()
        self.splices = [splice for string, own in self._changes.items() for splice in self._written(string, own)]
        self.notices: list[str] = []
        declared = record.copies(reading) | {field for path in copies for field in record.at(path)}
        spoken = record.ending_in(self._shape.as_spoken)
        for field in sorted(record.fields.keys() - spoken, key=lambda field: (len(field.keys), field)):
            is_rewritten = any(field.keys[:length] in self._merged for length in range(1, len(field.keys) + 1))
            self._keep_in_step(field, is_declared=field in declared and not is_rewritten)
        if self._shape.merges_words:
            self._drop_token_ids()

    def _edited_speech(self, holder: Node) -> EditedSpeech | None:
        """All the speech within it, with each term as ordinary writing has it."""
        strings, changes, at = self._speech_within[holder], [], 0
        for string in strings:
            if own := self._changes[string]:
                spacing = Spacing(string.value)
                for start, end, term in own:
                    changes.append(Splice(start + at, end + at, spacing.closed_up(term)))
                    if (heard := string.value[start:end]).split()[1:]:
                        self._as_written[heard, changes[-1].text] = term
            at += len(string.value)
        return EditedSpeech("".join(string.value for string in strings), changes) if changes else None

    def _keep_in_step(self, field: Field, *, is_declared: bool) -> None:
        by_holder, is_stale = defaultdict(list), False
        for string in self._record.fields[field]:
            if string not in self._changes:
                by_holder[next(n for n in string.lineage(self._record.root) if n in self._speech_within)].append(string)
        for holder, strings in by_holder.items():
            if not (speech := self._speech_of(holder)):
                continue
            mark = self._shape.word_ends_at
            texts = [string.value.partition(mark)[0] if mark else string.value for string in strings]
            if not is_declared:
                is_stale = is_stale or bool(speech.carried_to("".join(texts), needs_context=True).changes)
            elif self._shape.merges_words and (items := _items_of(strings, holder)):
                is_stale |= self._merge(strings, items, texts, speech)
                self._merged.add(field.keys if items[0] is strings[0] else field.keys[:-1])
            else:
                is_stale |= self._share(strings, texts, speech)
        if is_stale:
            cure = "Check it." if is_declared else "If it is a copy of the speech, name it with --copy."
            self.notices.append(f"“{shown(field)}” still holds text that was corrected. {cure}")

    def _share(self, strings: Sequence[Node], texts: Sequence[str], speech: EditedSpeech) -> bool:
        copy, bounds = "".join(texts), list(accumulate(map(len, texts), initial=0))
        carried, changes = speech.carried_to(copy), defaultdict(list)
        spacing_of = functools.cache(lambda at: Spacing(texts[at]))
        for start, end, term in carried.changes:
            places = range(bisect_right(bounds, start) - 1, bisect_left(bounds, end))
            spans = {
                at: span for at in places if (span := _filled(copy, max(start, bounds[at]), min(end, bounds[at + 1])))
            }
            words = ["".join(copy[first:last].split()) for first, last in spans.values()]
            own = shares("".join(words), term, list(accumulate(map(len, words)))[:-1])
            for (at, (first, last)), share in zip(spans.items(), own, strict=True):
                heard = copy[first:last]
                if (spread := self._as_written.get((heard, share)) or spacing_of(at).spread(heard, share)) != heard:
                    changes[at].append(Splice(first - bounds[at], last - bounds[at], spread))
        self.splices += [splice for at, own in changes.items() for splice in self._written(strings[at], own)]
        return carried.is_in_doubt

    def _merge(
        self, strings: Sequence[Node], items: Sequence[Node], texts: Sequence[str], speech: EditedSpeech
    ) -> bool:
        places, words = zip(*whole_words(texts, speech.text), strict=True)
        copy, bounds = "".join(words), list(accumulate(map(len, words), initial=0))
        carried, runs = speech.carried_to(copy), list[tuple[int, int, list[Splice]]]()
        for change in carried.changes:
            first, last = bisect_right(bounds, change.start) - 1, bisect_left(bounds, change.end)
            if runs and first < runs[-1][1]:
                runs[-1] = (runs[-1][0], last, [*runs[-1][2], change])
            else:
                runs.append((first, last, [change]))
        for first, last, own in runs:
            at, start, stop = bounds[first], places[first].start, places[last - 1].stop
            spelling = spliced(copy[at : bounds[last]], (Splice(c.start - at, c.end - at, c.text) for c in own))
            is_object = items[start] is not strings[start]
            word = (
                spanning([i.value for i in items[start:stop]]) | {strings[start].key: spelling}
                if is_object
                else spelling
            )
            span = items[start].span(self._source)[0], items[stop - 1].span(self._source)[1]
            self.splices.append(Splice(*span, json.dumps(word, ensure_ascii=self._is_escaped)))
        return carried.is_in_doubt

    def _drop_token_ids(self) -> None:
        """They stand for text that is no longer there."""
        for holder in self._speech_within:
            ids = holder.value.get("tokens") if isinstance(holder.value, dict) else None
            if ids and isinstance(ids, list) and all(isinstance(each, int) for each in ids) and self._speech_of(holder):
                self.splices.append(Splice(*holder.spans(self._source)["tokens"], "[]"))

    def _written(self, string: Node, changes: Sequence[Splice]) -> Iterator[Splice]:
        if changes:
            located = string.located(self._source)
            for start, end, term in changes:
                escaped = json.dumps(term, ensure_ascii=self._is_escaped)[1:-1]
                yield Splice(located.starts[start], located.ends[end - 1], escaped)


def _items_of(strings: Sequence[Node], holder: Node) -> list[Node]:
    """The words that these strings are, or belong to, if they fill one list that holds no speech."""
    items = [string if isinstance(string.key, int) else string.parent or string for string in strings]
    is_list = all(
        item.key == at and item.parent is items[0].parent and item is not holder for at, item in enumerate(items)
    )
    is_alike = len({item is string for item, string in zip(items, strings, strict=True)}) == 1
    return items if is_list and is_alike and items[0].parent is not holder else []


def _filled(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The range without the spaces at its ends."""
    part = text[start:end]
    return (start + len(part) - len(part.lstrip()), start + len(part.rstrip())) if part.strip() else None

"""What every format is read into."""

from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import regex

from asrfix.errors import AsrfixError
from asrfix.io.files import MAX_LINE_CHARS, TextFile
from asrfix.text.edits import Edit, Result, divided
from asrfix.text.splices import Splice

_CLOCK = regex.compile(r"(-?)(?:(?:(\d{1,3}):)?(\d{1,3}):)?(\d{1,15}(?:[.,]\d+)?)s?")
_BETWEEN_TIMES = regex.compile(r"-+>|(?<=[\ds]\s*)[-~〜]")


@dataclass(frozen=True)
class Selection:
    """Which columns of a table matter."""

    column: str = ""  # none is `text`, a recogniser's own field, or the only one that holds speech
    group_by: str | None = None
    vocabulary: str | None = None
    copies: tuple[str, ...] = ()  # paths of JSON fields that repeat the speech


@dataclass(frozen=True)
class Utterance:
    text: str  # the speech alone: no speaker, time or markup
    place: str
    context: Hashable  # utterances with the same one are neighbours. None has no neighbours.
    time: str = ""
    speaker: str = ""
    is_cue: bool = False  # its ends were set by the clock, and may cut a word
    columns: Sequence[int] = ()  # where each character starts in its line or field, if not at its own index
    vocabulary: Collection[str] = ()  # of its row or its call
    time_unit_s: float = 1
    copy_of: int | None = None  # the place in its part of an utterance that starts with the same words

    def __post_init__(self) -> None:
        if len(self.text) > MAX_LINE_CHARS:
            raise AsrfixError(
                f"{self.place} has {len(self.text):,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it.",
                "too_large",
            )

    @property
    def seconds(self) -> tuple[float | None, float | None]:
        """Its start and its end, as far as its time gives them."""
        start, end, *_ = (*map(self._in_seconds, _BETWEEN_TIMES.split(self.time)), None)
        return start, None if start is None else end

    def _in_seconds(self, time: str) -> float | None:
        if not (clock := _CLOCK.fullmatch(time.strip())):
            return None
        hours, minutes, rest = int(clock[2] or 0), int(clock[3] or 0), float(clock[4].replace(",", "."))
        return 0 if clock[1] else round(3600 * hours + 60 * minutes + self.time_unit_s * rest, 6)


class Patch(NamedTuple):
    """Bytes of the output, and what the input had there."""

    offset: int
    new: bytes
    old: bytes


class Rendered(NamedTuple):
    data: bytes
    original: bytes  # what it would be with no edit
    patches: Sequence[Patch] = ()
    notices: Sequence[str] = ()  # what was passed over, or may be stale. They quote no speech.


class Corrected(NamedTuple):
    utterances: Sequence[Utterance]
    results: list[Result]  # one for each utterance
    rendered: Rendered
    encoding: str | None
    is_draft: bool = False  # the next part takes its place


@dataclass(frozen=True)
class Part:
    """A whole file, or some lines of a streamed one."""

    utterances: Sequence[Utterance]
    render: Callable[[Sequence[Result]], Rendered]  # takes one result for each utterance
    can_hold: Callable[[str], bool] = lambda term: True
    encoding: str | None = None  # None if it is not text
    document: Hashable = 0  # where parts of several are corrected together
    is_context: bool = False  # it was corrected before, and only comes ahead of the next part


@dataclass(frozen=True)
class Located:
    """Text, with the span of the source that each of its characters came from."""

    text: str
    starts: Sequence[int]
    ends: Sequence[int]

    @classmethod
    def read(
        cls, source: str, start: int, end: int, special: regex.Pattern[str], meaning: Callable[[str], str]
    ) -> "Located":
        """source[start:end], with each match of `special` (an escape, or markup) replaced by its meaning."""
        text, starts, ends, at = [], list[int](), list[int](), start
        for first, last in [*(match.span() for match in special.finditer(source, start, end)), (end, end)]:
            meant = meaning(source[first:last]) if last > first else ""
            text += [source[at:first], meant]
            starts += [*range(at, first), *[first] * len(meant)]
            ends += [*range(at + 1, first + 1), *[last] * len(meant)]
            at = last
        return cls("".join(text), starts, ends)

    def after(self, count: int) -> "Located":
        return Located(self.text[count:], self.starts[count:], self.ends[count:])

    def splices(self, edits: Sequence[Edit], escape: Callable[[str], str] = str) -> Iterator[Splice]:
        """The edits as changes to the source. Markup inside an edit stays where it is."""
        for edit in edits:
            gaps = [at for at in range(edit.start + 1, edit.end) if self.ends[at - 1] < self.starts[at]]
            for start, end, part in divided(edit, gaps):
                yield Splice(self.starts[start], self.ends[end - 1], escape(part))


def copied(whole: Result, text: str) -> Result:
    """The applied edits of an utterance in a copy of it, as far as a line that is still growing shows them."""
    shift, edits = indent_of(text) - indent_of(whole.original), []
    shown = len(text.rstrip()) - shift
    for edit in (edit for edit in whole.applied if -shift <= edit.start < shown):
        start, end, term = divided(edit, [shown] if shown < edit.end else [])[0]
        if (term or not edit.term) and term != (heard := whole.original[start:end]):
            edits.append(replace(edit, start=start + shift, end=end + shift, heard=heard, term=term))
    return Result.of(text, edits)


def indent_of(text: str) -> int:
    return len(text) - len(text.lstrip())


def rendered(file: TextFile, splices: Iterable[Splice], notices: Sequence[str] = ()) -> Rendered:
    changes, patches, growth = sorted(splices), [], 0
    for (start, end), change in zip(file.byte_spans(changes), changes, strict=True):
        patches.append(Patch(start + growth, file.encode(change.text), file.data[start:end]))
        growth += len(patches[-1].new) - (end - start)
    return Rendered(file.spliced(changes), file.data, patches, notices)


def located_part(
    file: TextFile,
    speech: Sequence[tuple[Utterance, Located]],
    escape: Callable[[str], str] = str,
    forbidden: str = "",
    notices: Sequence[str] = (),
) -> Part:
    """A part that is rendered by splicing its source. No term with a `forbidden` character can be written."""

    def render(results: Sequence[Result]) -> Rendered:
        pairs = zip(speech, results, strict=True)
        return rendered(file, (s for (_, located), r in pairs for s in located.splices(r.applied, escape)), notices)

    def can_hold(term: str) -> bool:
        return file.can_hold(term) and set(term).isdisjoint(forbidden)

    return Part([utterance for utterance, _ in speech], render, can_hold, file.encoding)

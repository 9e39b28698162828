"""What every format is read into."""

from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex
from rapidfuzz.distance import Levenshtein

from asrfix.errors import AsrfixError
from asrfix.io.files import MAX_LINE_CHARS, TextFile
from asrfix.text.edits import Edit, Result
from asrfix.text.splices import Splice

# 名前: or [名前] or 【名前】, but not the colon of a time or a URL.
_SPEAKER = regex.compile(
    r"\s*+(?:-\s*+)?(?:(?<name>[^:：。？?\[【\n\t]{1,40}?) ?(?:[(（\[][\d:]+[)）\]])? ?"
    r"(?:(?<!\d)[:：]|[:：](?!\d)|\t(?=\s*\S))(?!//)"
    r"|[\[【(（](?<name>[^\]】)）\n]{1,20})[\]】)）]\s*[:：]?)\s*"
)
_COLUMN_NAME = regex.compile(
    "[a-z][A-Za-z_]{0,19}|ID|Text|(?:本文|発[話言]|テキスト|内容|話?者|時[刻間]|日時|通話|番号|結果|認識)+"
)
_CLAUSE = regex.compile(r"[、]|\p{Han}[はがをに]\p{Han}|です|ま[すしせ]|について|ので")


@dataclass(frozen=True)
class Selection:
    """Which columns of a table matter."""

    column: str = "text"
    group_by: str | None = None
    vocabulary: str | None = None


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

    def __post_init__(self) -> None:
        if len(self.text) > MAX_LINE_CHARS:
            raise AsrfixError(
                f"{self.place} has {len(self.text):,} characters, over the limit of {MAX_LINE_CHARS:,}. Split it."
            )


class Patch(NamedTuple):
    """Bytes of the output, and what the input had there."""

    offset: int
    new: bytes
    old: bytes


class Rendered(NamedTuple):
    data: bytes
    original: bytes  # what it would be with no edit
    patches: Sequence[Patch] = ()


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
    document: int = 0  # where parts of several are corrected together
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


def divided(edit: Edit, cuts: Sequence[int]) -> list[Splice]:
    """The edit cut at places in the original, each piece with its share of the term."""
    steps = Levenshtein.opcodes(edit.heard, edit.term)

    def in_term(at: int) -> int:
        step = next(step for step in steps if step.src_start <= at < step.src_end)
        return min(step.dest_end, step.dest_start + at - step.src_start)

    places = [edit.start, *cuts, edit.end]
    shares = [0, *(in_term(cut - edit.start) for cut in cuts), len(edit.term)]
    return [Splice(places[i], places[i + 1], edit.term[shares[i] : shares[i + 1]]) for i in range(len(cuts) + 1)]


def safe_names(names: Sequence[str]) -> str:
    """Column names for a message. A file with no header has patients' words there, so only plain names are shown."""
    return ", ".join(name if _COLUMN_NAME.fullmatch(name) else "…" for name in names) or "none"


def speaker_prefix(text: str) -> tuple[str, int]:
    """The speaker named at the start of the text, and where the speech starts."""
    match = _SPEAKER.match(text)
    # A long clause before a colon is speech.
    if not match or (len(match["name"]) > 6 and _CLAUSE.search(match["name"])):
        return "", 0
    return match["name"], match.end()


def text_part(
    file: TextFile,
    utterances: Sequence[Utterance],
    splices: Callable[[Sequence[Result]], Iterator[Splice]],
    forbidden: str = "",
) -> Part:
    """A part that is rendered by splicing its source. No term with a `forbidden` character can be written."""

    def render(results: Sequence[Result]) -> Rendered:
        changes = sorted(splices(results))
        patches, growth = [], 0
        for (start, end), change in zip(file.byte_spans(changes), changes, strict=True):
            patches.append(Patch(start + growth, file.encode(change.text), file.data[start:end]))
            growth += len(patches[-1].new) - (end - start)
        return Rendered(file.spliced(changes), file.data, patches)

    return Part(utterances, render, lambda term: file.can_hold(term) and not set(term) & set(forbidden), file.encoding)


def located_part(
    file: TextFile, speech: Sequence[tuple[Utterance, Located]], escape: Callable[[str], str] = str, forbidden: str = ""
) -> Part:
    def splices(results: Sequence[Result]) -> Iterator[Splice]:
        for (_, located), result in zip(speech, results, strict=True):
            yield from located.splices(result.applied, escape)

    return text_part(file, [utterance for utterance, _ in speech], splices, forbidden)

"""Correcting a transcript of any format, part by part."""

import bisect
import dataclasses
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice

import regex

from asrfix.correct.flow import Flow
from asrfix.text.edits import Edit, Result, divided
from asrfix.text.kana import KANJI, KATAKANA
from asrfix.text.splices import line_spans
from asrfix.transcripts.lines import PlainText
from asrfix.transcripts.parts import Corrected, Part, Rendered, Utterance, copied, indent_of

_INSIDE_WORD = regex.compile(f"[{KANJI}{KATAKANA}]{{2}}")
_MOST_JOINED = 8

_Run = list[tuple[Utterance, Part]]


def correct_parts(
    parts: Iterable[Part | None],
    flow: Flow,
    *,
    context: bool = True,
    progress: Callable[[int], None] = lambda count: None,
) -> Iterator[Corrected]:
    """Each part in turn. At a None, all that has come is finished. `progress` hears how many utterances are."""
    waiting_parts: deque[tuple[Part, int]] = deque()  # each with how many results it waits for
    waiting_runs: deque[_Run] = deque()
    done: deque[Result] = deque()
    speakers: defaultdict[Hashable, set[str]] = defaultdict(set)  # by document
    run: _Run = []
    finished_count = 0

    def close_run() -> None:
        if run:
            vocabulary = [word for utterance, _ in run for word in utterance.vocabulary]
            text, (first, part) = "".join(text for _, text in _trimmed(run)), run[0]
            flow.add(text, first.context, vocabulary, is_alone=not context, is_context=part.is_context)
            waiting_runs.append(run.copy())
            run.clear()

    def finished(results: Sequence[Result]) -> Iterator[Corrected]:
        nonlocal finished_count
        for result in results:
            joined = waiting_runs.popleft()
            finished_count += len(joined)
            done.extend(_shared_out(result, joined, speakers[joined[0][1].document]))
        progress(finished_count)
        while waiting_parts and len(done) >= waiting_parts[0][1]:
            part, count = waiting_parts.popleft()
            own = _with_copies(part, [done.popleft() for _ in range(count)])
            yield Corrected(part.utterances, own, part.render(own), part.encoding)

    for part in chain(parts, [None]):
        if part is None:
            close_run()
            yield from finished(flow.take_all())
            continue
        originals = [utterance for utterance in part.utterances if utterance.copy_of is None]
        waiting_parts.append((part, len(originals)))
        speakers[part.document].update(name for utterance in part.utterances for name in utterance.speaker.split())
        for utterance in originals:
            if not (context and run and len(run) < _MOST_JOINED and _may_cut_a_word(run[-1][0], utterance)):
                close_run()
            run.append((utterance, part))
            yield from finished(flow.take_batch())


def correct_together(documents: Sequence[Sequence[Part]], flow: Flow) -> list[list[Corrected]]:
    """What `correct_parts` gives for each of several unrelated documents, but in shared batches."""

    def apart(number: int, part: Part) -> Part:
        own = [u if u.context is None else dataclasses.replace(u, context=(number, u.context)) for u in part.utterances]
        return dataclasses.replace(part, utterances=own, document=number)

    done = correct_parts((apart(i, part) for i, parts in enumerate(documents) for part in parts), flow)
    return [list(islice(done, len(parts))) for parts in documents]


def correct_texts(texts: Iterable[tuple[str, PlainText]], flow: Flow) -> Iterator[Result]:
    """What the command gives for each text, as the next lines of its document."""
    waiting: deque[str] = deque()

    def parts() -> Iterator[Part]:
        for text, document in texts:
            waiting.append(text)
            utterances = [utterance for utterance, _ in document.speech(text)]
            yield Part(utterances, lambda results: Rendered(b"", b""), document=document)

    return (as_one(waiting.popleft(), part) for part in correct_parts(parts(), flow))


def as_one(text: str, part: Corrected) -> Result:
    """The results for the lines of a plain text, at their places in it. Markup inside an edit stays where it is."""
    starts, edits = [start for start, end in line_spans(text) if text[start:end].strip()], []
    for start, utterance, result in zip(starts, part.utterances, part.results, strict=True):
        columns = utterance.columns
        for edit in result.findings:
            inner = range(edit.start + 1, edit.end) if edit.action == "apply" else ()
            for first, last, term in divided(edit, [at for at in inner if columns[at - 1] + 1 < columns[at]]):
                first, last = start + columns[first], start + columns[last - 1] + 1
                edits.append(dataclasses.replace(edit, start=first, end=last, heard=text[first:last], term=term))
    return Result.of(text, edits, (fault for result in part.results for fault in result.llm_faults))


def _with_copies(part: Part, originals: Sequence[Result]) -> list[Result]:
    """A result for each utterance, from those of the ones that are no copy."""
    places = (at for at, utterance in enumerate(part.utterances) if utterance.copy_of is None)
    results = dict(zip(places, originals, strict=True))
    return [
        results[at] if utterance.copy_of is None else copied(results[utterance.copy_of], utterance.text)
        for at, utterance in enumerate(part.utterances)
    ]


def _may_cut_a_word(before: Utterance, after: Utterance) -> bool:
    same_turn = before.context is not None and (before.context, before.speaker) == (after.context, after.speaker)
    seam = before.text.rstrip()[-1:] + after.text.lstrip()[:1]
    return same_turn and before.is_cue and after.is_cue and _INSIDE_WORD.fullmatch(seam) is not None


def _trimmed(run: _Run) -> list[tuple[int, str]]:
    """Each utterance without the spaces around it, and how many went from its start."""
    return [(indent_of(utterance.text), utterance.text.strip()) for utterance, _ in run]


def _shared_out(result: Result, run: _Run, speakers: set[str]) -> list[Result]:
    """The result for some joined cues, as one result for each."""
    trimmed = _trimmed(run)
    starts = [0, *accumulate(len(text) for _, text in trimmed)]
    edits: list[list[Edit]] = [[] for _ in run]
    for edit in result.findings:
        pieces = divided(edit, [at for at in starts if edit.start < at < edit.end])
        pieces = [piece._replace(text=piece.text.strip()) for piece in pieces] if pieces[1:] else pieces
        if edit.action == "flag" and edit.heard in speakers:
            continue
        if edit.action != "keep" and edit.heard in speakers:
            edit = dataclasses.replace(edit, action="keep", reason="it is a speaker's name")
        elif edit.action == "apply" and not all(part.can_hold(edit.term) for _, part in run):
            edit = dataclasses.replace(
                edit, action="suggest", reason="the file's encoding or format cannot hold the term"
            )
        elif edit.action == "apply" and not all(piece.text for piece in pieces):
            edit = dataclasses.replace(edit, action="suggest", reason="it runs on into the next cue")
        elif edit.action == "apply" and pieces[1:]:
            edit = dataclasses.replace(
                edit,
                reason=f"{edit.reason}; part of {edit.term}, which a cue's end cuts",
                whole=(edit.heard, edit.term),
            )
        for start, end, term in pieces if edit.action == "apply" else [pieces[0]._replace(text=edit.term)]:
            i = bisect.bisect_right(starts, start) - 1
            heard, shift = (
                result.original[start:end] if edit.action == "apply" else edit.heard,
                trimmed[i][0] - starts[i],
            )
            if heard != term:
                edits[i].append(dataclasses.replace(edit, start=start + shift, end=end + shift, heard=heard, term=term))
    return [Result.of(utterance.text, own, result.llm_faults) for (utterance, _), own in zip(run, edits, strict=True)]

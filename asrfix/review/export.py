"""Finished calls as corrected files, their report, an audit of every decision, and pairs."""

import csv
import dataclasses
import io
import json
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path, PurePosixPath

from asrfix.errors import AsrfixError
from asrfix.review.choices import with_choices
from asrfix.review.events import choices_of
from asrfix.review.reading import read_stored
from asrfix.review.spots import readable
from asrfix.review.store import Call, Store
from asrfix.transcripts.report import Account, inert_cell, report_header, report_line

_REPORT, _AUDIT, _PAIRS = "report.csv", "audit.csv", "pairs.jsonl"
_AUDIT_FIELDS = (
    "file",
    "call",
    "event",
    "time",
    "reviewer",
    "action",
    "over",
    "place",
    "start",
    "end",
    "heard",
    "text",
)


def is_export(path: Path, folder: Path) -> bool:
    """Whether it lies in an export that someone saved inside the queue's folder."""
    parents = [parent for parent in path.parents if parent.is_relative_to(folder)]
    exports = (parent for parent in parents if all((parent / name).exists() for name in (_REPORT, _AUDIT, _PAIRS)))
    return any(path.relative_to(each).parts[0] in ("corrected", _AUDIT, _PAIRS) for each in exports)


def exported(store: Store) -> Iterator[tuple[str, bytes]]:
    """Each file's name and bytes. In a table, the rows of calls that are not finished stay as they were."""
    report, audit, pairs = [report_header(Path(_REPORT))], list[Sequence[object]]([_AUDIT_FIELDS]), []
    summaries = sorted(
        store.summaries("finished_at IS NOT NULL"), key=lambda row: (row["name"], row["file"], row["id"])
    )
    for (file, is_outdated), rows in groupby(summaries, lambda row: (row["file"], row["is_outdated"])):
        document, calls = read_stored(store, file), [store.call(row["id"]) for row in rows]
        texts = [readable(utterance.text) for utterance, _ in document.utterances]
        if any(texts[at : at + 1] != [line["text"]] for c in calls for at, line in zip(c.places, c.lines, strict=True)):
            raise AsrfixError(f"{document.name} is no longer read as it was when it was reviewed.", "internal")
        path = PurePosixPath(document.name)
        has_successor = is_outdated and store.rows("SELECT 1 FROM files WHERE name = ? AND id > ?", document.name, file)
        name = str(path.with_stem(f"{path.stem}.v{file}") if has_successor else path)
        choices = (
            dataclasses.replace(choice, utterance=call.places[choice.utterance])
            for call in calls
            for choice in choices_of(call.lines, call.events)
        )
        parts = list(with_choices(document.parts, document.form, choices))
        yield f"corrected/{name}", b"".join(part.rendered.data for part in parts)
        account = Account(name, document.form, calls[0].versions)
        records = [record for part in parts for record in account.records(part)]
        report += [report_line(Path(_REPORT), record | {"original": account.original}) for record in records]
        results = [result for part in parts for result in part.results]
        for call in calls:
            audit += _audit_rows(name, call)
            own = (results[at] for at, line in zip(call.places, call.lines, strict=True) if not line["is_copy"])
            label = f"{name}#{call.label}" if call.label else name
            pairs += [{"call": label, "text": r.original, "reference": r.text} for r in own if r.text.strip()]
    table = io.StringIO()
    csv.writer(table).writerows([inert_cell(str(cell)) for cell in row] for row in audit)
    yield _REPORT, b"".join(report)
    yield _AUDIT, table.getvalue().encode("utf-8-sig")
    yield _PAIRS, readable("".join(json.dumps(pair, ensure_ascii=False) + "\n" for pair in pairs)).encode()


def _audit_rows(name: str, call: Call) -> Iterator[Sequence[object]]:
    for event in call.events:
        common = (name, call.label, event.id, event.time, event.reviewer)
        over = " ".join(event.over) * (event.kind != "finish")
        if not event.decisions:
            yield *common, event.kind, over
        for each in event.decisions:
            line = call.lines[each.line]
            heard = line["text"][each.start : each.end]
            action = "keep" if each.text == heard else "change" if each.text else "delete"
            yield *common, action, over, line["place"], each.start, each.end, heard, each.text

"""The routes that show and change the hand-written entries."""

import functools
import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, TypeVar

from fastapi import APIRouter, Header, Response
from pydantic import BaseModel, Field

from asrfix.dictionary import changes
from asrfix.dictionary.changes import Change
from asrfix.dictionary.dictfile import comment_in, entry_from, format_entry, line_number, parse_dictionary
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.review import Reviewer, check_dictionary
from asrfix.dictionary.store import open_dictionary
from asrfix.errors import AsrfixError
from asrfix.server.fields import Body
from asrfix.server.refusals import Refused
from asrfix.server.service import Service, TheService
from asrfix.text.kana import fold
from asrfix.text.splices import lines_of

router = APIRouter(tags=["dictionary"])

_CHANGES_SHOWN = 200

Made = TypeVar("Made")


class EntryIn(Body):
    """With `heard` and `term` equal, it protects the word."""

    heard: str = Field(min_length=1, max_length=200)
    term: str = Field(min_length=1, max_length=200)
    reading: str = Field("", max_length=400)


class ListedEntryIn(EntryIn):
    line: int | None = Field(None, description="As listed. Its words find it, and this tells duplicates apart.")


class EntryOut(BaseModel):
    line: int
    heard: str
    term: str
    reading: str
    comment: str
    heading: str = Field(description="The comment lines just above.")


class FindingOut(BaseModel):
    line: int
    level: str
    message: str


class DictionaryOut(BaseModel):
    name: str | None
    editable: bool
    entries: list[EntryOut] = []
    findings: list[FindingOut] = Field(default=[], description="What `asrfix dict check` says.")
    changes: list[Change] = Field(default=[], description="The latest, newest first.")
    lost: list[Change] = Field(default=[], description="Changes that a later save of the file has wiped out.")


class ForceIn(Body):
    force: bool = Field(False, description="Do it even if it may turn one drug into another.")


class ChangeIn(ForceIn):
    """`add` alone adds an entry, `remove` alone removes one, and both replace one."""

    add: EntryIn | None = None
    remove: ListedEntryIn | None = None
    overrule: bool = Field(False, description="Remove what contradicts `add`: a protection of its word, or entries.")


class ChangeOut(BaseModel):
    change: Change | None = Field(description="Null if the dictionary already was as asked.")
    warnings: list[str] = []
    overruled: list[Change] = []


@router.get("/v1/dictionary", response_model=DictionaryOut, responses={304: {}})
def show(
    service: TheService, response: Response, if_none_match: Annotated[str, Header()] = ""
) -> DictionaryOut | Response:
    if not (path := service.settings.dictionary):
        return DictionaryOut(name=None, editable=False)
    file, journal = open_dictionary(path), changes.changes_of(path)
    response.headers["ETag"] = f'"{hashlib.sha256(file.data).hexdigest()[:16]}-{len(journal)}"'
    if if_none_match == response.headers["ETag"]:
        return Response(status_code=304)
    dictionary = parse_dictionary(file)
    return DictionaryOut(
        name=path.name,
        editable=service.settings.allow_edits,
        entries=list(_listed(dictionary.entries, lines_of(file.text))),
        findings=[
            FindingOut(line=line_number(finding.source), level=finding.level, message=finding.message)
            for finding in check_dictionary(dictionary, service.rules.lists)
        ],
        changes=journal[::-1][:_CHANGES_SHOWN],
        lost=changes.lost_changes(path, dictionary.entries),
    )


def _listed(entries: Sequence[Entry], lines: Sequence[str]) -> Iterator[EntryOut]:
    by_line, heading = {line_number(entry.source): entry for entry in entries}, ""
    for number, line in enumerate(lines, 1):
        if not (entry := by_line.get(number)):
            heading = f"{heading} {comment_in(line)}".strip()
            continue
        if entry.by_hand:
            words = {"heard": entry.heard, "term": entry.term, "reading": entry.reading}
            yield EntryOut(line=number, **words, comment=comment_in(line), heading=heading)
        heading = ""


@router.post("/v1/dictionary/changes")
def change(asked: ChangeIn, service: TheService) -> ChangeOut:
    """It is in force when the answer comes."""
    path = _editable(service)
    new = entry_from(**asked.add.model_dump()) if asked.add else None
    old = Entry(**asked.remove.model_dump(exclude={"line"})) if asked.remove else None
    if not (old or new):
        raise AsrfixError("Give an entry to add, one to remove, or both.", "bad_request")
    warnings, overruled = [], []
    if new:
        others = _others(path, [old] if old else [])
        new = replace(new, is_forced=_swaps_drugs(new, service, asked))
        rivals = _contradictions(new, others, may_stand=asked.overrule)
        overruled = [_changed(service, functools.partial(changes.change_entry, path, each, None)) for each in rivals]
        findings = Reviewer([each for each in others if each not in rivals], service.rules.lists).findings(new)
        warnings = [finding.message for finding in findings]
    made = _changed(service, lambda: changes.change_entry(path, old, new, asked.remove.line if asked.remove else None))
    return ChangeOut(change=made, warnings=warnings if made else [], overruled=list(filter(None, overruled)))


@router.post("/v1/dictionary/changes/{number}/undo")
def undo_change(number: int, service: TheService, asked: ForceIn | None = None) -> ChangeOut:
    """For a change that was lost, this accepts the loss."""
    path, change, is_lost = _numbered(number, service)
    for entry in () if is_lost else changes.entries_in(change.before):
        _swaps_drugs(entry, service, asked)
        _contradictions(entry, _others(path, changes.entries_in(change.after)), may_stand=False)
    return ChangeOut(change=_changed(service, lambda: changes.undo(path, number)))


@router.post("/v1/dictionary/changes/{number}/redo")
def redo_change(number: int, service: TheService) -> ChangeOut:
    """Puts back a change that was lost."""
    path, change, _ = _numbered(number, service)
    for entry in changes.entries_in(change.after):
        _contradictions(entry, _others(path, changes.entries_in(change.before)), may_stand=False)
    return ChangeOut(change=_changed(service, lambda: changes.redo(path, number)))


def _numbered(number: int, service: Service) -> tuple[Path, Change, bool]:
    """With whether it was lost. Then the file's missing lines are no sign of a save that has stalled."""
    path = _editable(service, but_for="dictionary_lost_lines")
    change = _changed(service, lambda: changes.change_numbered(path, number))
    is_lost = change in changes.lost_changes(path, _others(path, []))
    return path if is_lost else _editable(service), change, is_lost


def _others(path: Path, leaving: Sequence[Entry]) -> list[Entry]:
    gone = set(map(format_entry, leaving))
    return [entry for entry in parse_dictionary(open_dictionary(path)).entries if format_entry(entry) not in gone]


def _swaps_drugs(entry: Entry, service: Service, asked: ForceIn | None) -> bool:
    if (swaps := Reviewer([], service.rules.lists).swaps_drugs(entry)) and not (asked and asked.force):
        message = f"{entry.heard} is, or may be, a real drug other than {entry.term}. If sure, set force."
        raise Refused(409, AsrfixError(message, "drug_swap", heard=entry.heard, term=entry.term))
    return swaps


def _contradictions(new: Entry, others: Sequence[Entry], *, may_stand: bool) -> list[Entry]:
    found = [e for e in others if e.by_hand and fold(e.heard) == fold(new.heard) and e.protects != new.protects]
    if found and not may_stand:
        message = f"{new.heard} would be both protected and replaced. Remove the other line, or set overrule."
        raise Refused(409, AsrfixError(message, "contradiction", heard=new.heard, term=found[0].term))
    return found


def _editable(service: Service, but_for: str = "") -> Path:
    path = service.settings.dictionary
    if not (path and service.settings.allow_edits):
        message = "Changing the dictionary is off. Start the service with --allow-edits."
        raise Refused(403, AsrfixError(message, "edits_off"))
    # Adding to a half-saved file would make it look whole.
    if (fault := service.rules.fault_in(path)) and fault.code != but_for:
        raise Refused(409, fault)
    return path


def _changed(service: Service, make: Callable[[], Made]) -> Made:
    try:
        made = make()
    except AsrfixError as error:
        raise Refused(409, error) from error
    service.rules.refresh(at_once=True)
    return made

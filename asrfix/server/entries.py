"""The routes that show and change the hand-written entries."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from asrfix.dictionary.changes import Change, change_entry, changes_of, undo
from asrfix.dictionary.dictfile import entry_from, line_number, parse_dictionary
from asrfix.dictionary.entries import Entry
from asrfix.dictionary.review import Reviewer, check_dictionary
from asrfix.dictionary.store import open_dictionary
from asrfix.errors import AsrfixError
from asrfix.server.fields import Body
from asrfix.server.service import Service, TheService

router = APIRouter(tags=["dictionary"])

_CHANGES_SHOWN = 200


class DrugSwapError(AsrfixError):
    """The caller can overrule it with `force`."""


class EntryIn(Body):
    """With `heard` and `term` equal, it protects the word."""

    heard: str = Field(min_length=1, max_length=200)
    term: str = Field(min_length=1, max_length=200)
    reading: str = Field("", max_length=400)


class ListedEntryIn(EntryIn):
    line: int | None = Field(None, description="So that an entry can be sent back as listed. Its words find it.")


class EntryOut(BaseModel):
    line: int
    heard: str
    term: str
    reading: str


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


class ChangeIn(Body):
    """`add` alone adds an entry, `remove` alone removes one, and both replace one."""

    add: EntryIn | None = None
    remove: ListedEntryIn | None = None
    force: bool = Field(False, description="Add it even if it may turn one drug into another.")


class ChangeOut(BaseModel):
    change: Change | None = Field(description="Null if the dictionary already was as asked.")
    warnings: list[str] = []


@router.get("/v1/dictionary")
def show(service: TheService) -> DictionaryOut:
    if not (path := service.settings.dictionary):
        return DictionaryOut(name=None, editable=False)
    dictionary = parse_dictionary(open_dictionary(path))
    return DictionaryOut(
        name=path.name,
        editable=service.settings.allow_edits,
        entries=[
            EntryOut(line=line_number(entry.source), heard=entry.heard, term=entry.term, reading=entry.reading)
            for entry in dictionary.entries
            if entry.by_hand
        ],
        findings=[
            FindingOut(line=line_number(finding.source), level=finding.level, message=finding.message)
            for finding in check_dictionary(dictionary, service.rules.lists)
        ],
        changes=changes_of(path)[::-1][:_CHANGES_SHOWN],
    )


@router.post("/v1/dictionary/changes")
def change(asked: ChangeIn, service: TheService) -> ChangeOut:
    """It is in force when the answer comes."""
    path = _editable(service)
    new = entry_from(**asked.add.model_dump()) if asked.add else None
    old = Entry(**asked.remove.model_dump(exclude={"line"})) if asked.remove else None
    if not (old or new):
        raise AsrfixError("Give an entry to add, one to remove, or both.")
    warnings = []
    if new:
        present = parse_dictionary(open_dictionary(path)).entries
        others = [entry for entry in present if not old or (entry.heard, entry.term) != (old.heard, old.term)]
        reviewer = Reviewer(others, service.rules.lists)
        if reviewer.swaps_drugs(new) and not asked.force:
            raise DrugSwapError(f"{new.heard} is, or may be, a real drug other than {new.term}. If sure, set force.")
        new = replace(new, is_forced=reviewer.swaps_drugs(new))
        warnings = [finding.message for finding in reviewer.findings(new)]
    made = _changed(service, lambda: change_entry(path, old, new))
    return ChangeOut(change=made, warnings=warnings if made else [])


@router.post("/v1/dictionary/changes/{number}/undo")
def undo_change(number: int, service: TheService) -> ChangeOut:
    path = _editable(service)
    return ChangeOut(change=_changed(service, lambda: undo(path, number)))


def _editable(service: Service) -> Path:
    path = service.settings.dictionary
    if not (path and service.settings.allow_edits):
        raise HTTPException(403, "Changing the dictionary is off. Start the service with --allow-edits.")
    # Adding to a half-saved file would make it look whole.
    if fault := service.rules.fault_in(path):
        raise HTTPException(409, fault)
    return path


def _changed(service: Service, make: Callable[[], Change | None]) -> Change | None:
    try:
        made = make()
    except AsrfixError as error:
        raise HTTPException(409, str(error)) from error
    service.rules.refresh(at_once=True)
    return made

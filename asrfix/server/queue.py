"""The routes of the review queue. All need the token."""

import io
import zipfile
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Path, Response
from fastapi.responses import FileResponse, JSONResponse
from pydantic import Field

from asrfix.errors import AsrfixError
from asrfix.review.desk import Desk
from asrfix.review.events import Decision, Event
from asrfix.review.export import exported
from asrfix.review.store import gone
from asrfix.server.fields import Body
from asrfix.server.refusals import Refused
from asrfix.server.service import TheService
from asrfix.server.uploads import A_FILE

router = APIRouter(prefix="/v1/queue", tags=["queue"])

Name = Annotated[str, Field(pattern=r"^[^\x00-\x20][^\x00-\x1f]*$", max_length=40)]
Word = Annotated[str, Field(max_length=10_000)]
CallId = Annotated[int, Path(ge=0, lt=2**62)]


class DecisionIn(Body):
    line: int
    start: int
    end: int
    text: Word


class EventIn(Body):
    id: str = Field(pattern="^[0-9a-zA-Z-]{8,64}$", description="The caller's own. An event is taken only once.")
    kind: Literal["decide", "undo", "finish", "reopen"]
    reviewer: Name
    decisions: list[DecisionIn] = Field([])
    over: list[Word] = Field([], description="The events in force that it replaces, undoes, or signs off.")
    lines: int = Field(0, description="To finish: how many lines the reviewer saw.")

    def as_event(self) -> Event:
        return Event(self.id, self.kind, self.reviewer, [Decision(**vars(each)) for each in self.decisions], self.over)


class LookIn(Body):
    reviewer: Name


class AlikeIn(Body):
    heard: Word
    text: Word


async def _desk(service: TheService) -> Desk:
    if not service.desk:
        raise Refused(404, AsrfixError("There is no queue. Start the service with --review FOLDER.", "no_queue"))
    return service.desk


TheDesk = Annotated[Desk, Depends(_desk)]


def _state(desk: Desk, call: int) -> dict[str, Any]:
    if not (summaries := desk.summaries("calls.id = ?", call)):
        raise gone()
    events = [vars(event) | {"decisions": list(map(vars, event.decisions))} for event in desk.store.events(call)]
    return {"call": summaries[0], "events": events}


@router.get("")
def queue(desk: TheDesk) -> Response:
    """The calls in the order to take them, the files that could not be read, and how many are still to be taken in."""
    return JSONResponse({"calls": desk.summaries(), "faults": desk.faults(), "preparing": desk.intake.files_waiting})


@router.get("/calls/{call}")
def show(call: CallId, desk: TheDesk) -> Response:
    return JSONResponse({"lines": desk.store.call(call).lines, **_state(desk, call)})


@router.post("/calls/{call}/look")
def look(call: CallId, asked: LookIn, desk: TheDesk) -> Response:
    """Says who has the call open, and gives its events."""
    desk.look(call, asked.reviewer)
    return JSONResponse(_state(desk, call))


@router.post("/calls/{call}/events")
def record(call: CallId, asked: EventIn, desk: TheDesk) -> Response:
    """It is on disk when the answer comes. 409 if the call is no longer as `over` says."""
    desk.record(call, asked.as_event(), asked.lines)
    return JSONResponse(_state(desk, call))


@router.post("/calls/{call}/check", status_code=204)
def check(call: CallId, asked: EventIn, desk: TheDesk) -> None:
    """Refuses decisions that the call's file could not hold, and records nothing."""
    desk.refuse_unfit(call, asked.as_event())


@router.get("/calls/{call}/recording", response_class=Response, responses=A_FILE)
def recording(call: CallId, desk: TheDesk) -> Response:
    summary = _state(desk, call)["call"]
    if not (path := desk.intake.recording_of(summary["name"], summary["label"])) or not path.is_file():
        raise Refused(404, AsrfixError("The call has no recording.", "no_recording"))
    return FileResponse(path, media_type="application/octet-stream")


@router.post("/alike")
def alike(asked: AlikeIn, desk: TheDesk) -> Response:
    """The undecided spots of waiting calls that offer this edit."""
    return JSONResponse({"spots": desk.alike(asked.heard, asked.text)})


@router.get("/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def export(desk: TheDesk) -> Response:
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in exported(desk.store):
            archive.writestr(name, data)
    return Response(stream.getvalue(), media_type="application/zip", headers={"Content-Disposition": "attachment"})

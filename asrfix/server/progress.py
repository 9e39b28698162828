"""Slow work, answered as lines of JSON: its progress, and then its result or its fault."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from fastapi.responses import StreamingResponse
from pydantic import BaseModel
from starlette.exceptions import HTTPException

from asrfix.errors import AsrfixError
from asrfix.server.lanes import Lane
from asrfix.server.refusals import error_in, problem

_EVERY_S = 0.25

Report = Callable[[float], None]  # takes the share that is done


def with_progress(lane: Lane[Callable[[], Any], Any], work: Callable[[Report], BaseModel]) -> StreamingResponse:
    """The work stops at its next report once the caller has gone."""
    done, is_wanted = 0.0, True

    def report(share: float) -> None:
        nonlocal done
        if not is_wanted:
            raise AsrfixError("The caller has gone.", "bad_request")
        done = share

    async def lines() -> AsyncIterator[str]:
        nonlocal is_wanted
        answer = asyncio.ensure_future(lane.answer(lambda: work(report)))
        try:
            while not (await asyncio.wait([answer], timeout=_EVERY_S))[0]:
                yield json.dumps({"progress": round(done, 3)}) + "\n"
            yield f'{{"result": {answer.result().model_dump_json()}}}\n'
        except HTTPException as error:
            yield json.dumps({"error": problem(error.status_code, error_in(error))}) + "\n"
        except AsrfixError as error:
            yield json.dumps({"error": problem(400, error)}) + "\n"
        finally:
            is_wanted = False
            answer.cancel()

    return StreamingResponse(lines(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})

"""The application: its routes, its page, and how a fault becomes an answer."""

import logging
import mimetypes
import sys
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartParser

from asrfix import __version__
from asrfix.errors import AsrfixError
from asrfix.review.events import ConflictError
from asrfix.server import entries, queue, recordings, reviews, texts, uploads
from asrfix.server.fields import refuse_query
from asrfix.server.gate import REALTIME_PATH, Gate
from asrfix.server.metrics import Timing
from asrfix.server.realtime.session import realtime
from asrfix.server.refusals import error_in, refusal
from asrfix.server.service import Service, TheService

_PAGE = Path(__file__).parent / "page"
_status = APIRouter(tags=["status"])


class Problem(BaseModel):
    message: str
    type: str
    code: str
    details: dict[str, str | int]


class Refusal(BaseModel):
    error: Problem


class LlmHealth(BaseModel):
    """Lines since the start. Those that it did not answer got the ordinary correction."""

    model: str
    answered_lines: int
    unanswered_lines: int


class Health(BaseModel):
    """A fault may quote a dictionary, so its cause needs the token."""

    status: str
    has_queue: bool = False
    faults: list[str] = []
    codes: list[str] = []
    versions: dict[str, str] = {}
    llm: LlmHealth | None = None


@_status.get("/healthz", response_model_exclude_none=True)
async def health(request: Request, service: TheService) -> Health:
    """`degraded` while a dictionary on disk is bad and its last good version is in force, the LLM is failing, or live
    calls are behind."""
    faults, corrector = service.rules.faults, service.rules.corrector
    rewriter = corrector.rewriter
    others = [rewriter.fault] if rewriter and rewriter.fault else []
    others += ["Live calls are behind, and new ones are refused."] * service.load.is_behind
    status = "degraded" if faults or others else "ok"
    if request.scope["has_token"]:
        causes = list(map(str, faults.values()))
    elif request.scope["is_local"]:
        causes = [f"{path.name} as it now is on disk is not in force. The log says why." for path in faults]
    else:
        return Health(status=status, has_queue=bool(service.desk))
    codes = [fault.code for fault in faults.values()] + ["llm_failing"] * bool(rewriter and rewriter.fault)
    health = Health(
        status=status, has_queue=bool(service.desk), faults=causes + others, codes=codes, versions=corrector.versions
    )
    if rewriter:
        lines = rewriter.lines
        health.llm = LlmHealth(
            model=rewriter.model, answered_lines=lines["answered"], unanswered_lines=lines["unanswered"]
        )
    return health


@_status.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
async def metrics(service: TheService) -> Response:
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@_status.get("/", include_in_schema=False)
async def page() -> FileResponse:
    return FileResponse(_PAGE / "index.html")


async def _refuse(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error_in(error), error.headers)
    if isinstance(error, RequestValidationError):  # its own answer would quote the input
        faults = (f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}." for fault in error.errors()[:5])
        return refusal(422, AsrfixError(" ".join(faults), "bad_request"))
    assert isinstance(error, AsrfixError)
    return refusal(409 if isinstance(error, ConflictError) else 503 if error.code == "store_failed" else 400, error)


def create_app(service: Service) -> FastAPI:
    _keep_uploads_private()
    mimetypes.add_type("text/javascript", ".js")  # the Windows registry may say otherwise
    refusals: dict[int | str, dict[str, Any]] = {status: {"model": Refusal} for status in ("4XX", 422, 503)}
    app = FastAPI(
        title="asrfix",
        version=__version__,
        docs_url=None,  # these pages load their scripts from other sites
        redoc_url=None,
        responses=refusals,
        dependencies=[Depends(HTTPBearer(auto_error=False))],  # for OpenAPI: Gate checks it
        exception_handlers=dict.fromkeys((HTTPException, RequestValidationError, AsrfixError), _refuse),
        # OpenTelemetry would record rejected bodies and exceptions' messages.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.service = service
    for router in (texts.router, uploads.router, reviews.router, entries.router, queue.router):
        app.include_router(router, dependencies=[Depends(refuse_query)])
    app.include_router(recordings.router)  # OpenAI's clients send fields that mean nothing here
    app.include_router(_status)
    app.router.add_websocket_route(REALTIME_PATH, realtime)
    app.mount("/page", StaticFiles(directory=_PAGE))
    app.add_middleware(Gate, service.settings)
    app.add_middleware(Timing, service.metrics)
    return app


def _keep_uploads_private() -> None:
    MultiPartParser.spool_max_size = sys.maxsize  # past this, an upload would go to a temporary file
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # it quotes from a malformed body

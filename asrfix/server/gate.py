"""What every request passes first: who may ask, how much they may send, and what may be said of a failure."""

import ipaddress
import logging
import secrets
import traceback
from collections.abc import Mapping

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from asrfix.server.lanes import busy
from asrfix.server.service import Settings

log = logging.getLogger(__name__)

AUDIO_PATH = "/v1/audio/transcriptions"
REALTIME_PATH = "/v1/realtime"
_OPEN = {"/healthz", "/openapi.json"}
# These read and change nothing that is stored. Every route that is not listed needs the token.
_CORRECTING = {"/v1/correct", "/v1/correct/batch", "/v1/correct/file", "/v1/review", "/v1/review/file", AUDIO_PATH}
_OPEN_ON_LOOPBACK = {*_CORRECTING, REALTIME_PATH, "/metrics"}
_MOST_HELD_BODIES = 16  # of the largest size, in memory at once
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; img-src 'self' data:; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def refusal(status: int, message: str, headers: Mapping[str, str] | None = None, code: str = "") -> JSONResponse:
    """In OpenAI's shape, so that its clients show the message."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    readable = message.encode("utf-8", "replace").decode()
    return JSONResponse({"error": {"message": readable, "type": kind, "code": code or None}}, status, headers)


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._token, self._is_loopback_open = app, settings.token.encode(), settings.is_loopback_open
        self._most_text_bytes, self._most_audio_bytes = settings.most_text_bytes, settings.most_audio_bytes
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        limit = self._most_audio_bytes if scope["path"] == AUDIO_PATH else self._most_text_bytes
        received, has_answered = 0, False

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._held_bytes += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            if self._held_bytes > _MOST_HELD_BODIES * max(self._most_audio_bytes, self._most_text_bytes):
                raise busy()
            return message

        async def with_headers(message: Message) -> None:
            nonlocal has_answered
            if message["type"] in ("http.response.start", "websocket.accept", "websocket.http.response.start"):
                has_answered = True
                message.setdefault("headers", [])
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._admit(scope, limit)
            if (scope["type"] == "websocket") != (scope["path"] == REALTIME_PATH):
                raise HTTPException(400, f"{REALTIME_PATH}, and nothing else, is a WebSocket.")
            await self._app(scope, limited, with_headers)
        except HTTPException as error:
            await refusal(error.status_code, error.detail, error.headers)(scope, receive, with_headers)
        except Exception as error:
            # An exception's message may quote the transcript, so only its kind and its place are logged.
            log.error("%s in a request:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not has_answered:
                await refusal(500, "asrfix failed. Its log says where.")(scope, receive, with_headers)
        finally:
            self._held_bytes -= received

    def _admit(self, scope: Scope, limit: int) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        is_page = scope.get("method") in ("GET", "HEAD") and (path == "/" or path.startswith("/page/"))
        if not is_page and _is_from_another_site(headers):
            raise HTTPException(403, "Another site's page may not use this service.")
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode("latin-1"), self._token)
        host = headers.get("host", "")
        # A site can point its own name at this machine, and is then no other site to the browser.
        is_local = self._is_loopback_open and is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0])
        if self._is_loopback_open and not (is_local or has_token or is_page):
            raise HTTPException(403, "Without the token, the service answers only as localhost or 127.0.0.1.")
        scope.update(has_token=has_token, is_local=is_local)
        if not (has_token or is_page or path in _OPEN or (is_local and path in _OPEN_ON_LOOPBACK)):
            raise HTTPException(401, "Send the token as “Authorization: Bearer …”.", {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length") or 0) > limit:
            raise _too_large(limit)


def _is_from_another_site(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The body is over the limit of {limit / 10**6:g} MB. Split it.")

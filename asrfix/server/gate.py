"""What every request passes first: who may ask, how much they may send, and what may be said of a failure."""

import ipaddress
import logging
import secrets
import traceback

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from asrfix.errors import AsrfixError
from asrfix.server.lanes import busy
from asrfix.server.refusals import Refused, error_in, refusal
from asrfix.server.service import Settings

log = logging.getLogger(__name__)

AUDIO_PATH = "/v1/audio/transcriptions"
REVIEW_RECORDING_PATH = "/v1/review/recording"
REALTIME_PATH = "/v1/realtime"
_OPEN = {"/healthz", "/openapi.json"}
# These read and change nothing that is stored. Every route that is not listed needs the token.
_CORRECTING = {"/v1/correct", "/v1/correct/batch", "/v1/correct/file", "/v1/review", "/v1/review/file"}
_OPEN_ON_LOOPBACK = {*_CORRECTING, AUDIO_PATH, REVIEW_RECORDING_PATH, REALTIME_PATH, "/metrics"}
_ROOM_FOR_EDITS_BYTES = 1 << 21  # so that any file that could be opened can be downloaded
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


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._token, self._is_loopback_open = app, settings.token.encode(), settings.is_loopback_open
        self._most_text_bytes, file_bytes = (
            settings.most_text_bytes,
            max(settings.most_text_bytes, settings.most_file_bytes),
        )
        self._most_bytes = {
            **dict.fromkeys([AUDIO_PATH, REVIEW_RECORDING_PATH], settings.most_audio_bytes),
            **dict.fromkeys(["/v1/correct/file", "/v1/review"], file_bytes),
            "/v1/review/file": file_bytes + _ROOM_FOR_EDITS_BYTES,
        }
        self._held_bytes = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
            return
        limit = self._most_bytes.get(scope["path"], self._most_text_bytes)
        received, has_answered = 0, False

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._held_bytes += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            if self._held_bytes > _MOST_HELD_BODIES * max(self._most_bytes.values()):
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
                raise Refused(400, AsrfixError(f"{REALTIME_PATH}, and nothing else, is a WebSocket.", "bad_request"))
            await self._app(scope, limited, with_headers)
        except HTTPException as error:
            await refusal(error.status_code, error_in(error), error.headers)(scope, receive, with_headers)
        except Exception as error:
            # An exception's message may quote the transcript, so only its kind and its place are logged.
            log.error("%s in a request:\n%s", type(error).__name__, "".join(traceback.format_tb(error.__traceback__)))
            if not has_answered:
                await refusal(500, AsrfixError("asrfix failed. Its log says where.", "internal"))(
                    scope, receive, with_headers
                )
        finally:
            self._held_bytes -= received

    def _admit(self, scope: Scope, limit: int) -> None:
        headers, path = Headers(scope=scope), scope["path"]
        is_page = scope.get("method") in ("GET", "HEAD") and (path == "/" or path.startswith("/page/"))
        if not is_page and _is_from_another_site(headers):
            raise Refused(403, AsrfixError("Another site's page may not use this service.", "other_site"))
        scheme, _, given = headers.get("authorization", "").partition(" ")
        has_token = scheme.lower() == "bearer" and secrets.compare_digest(given.strip().encode("latin-1"), self._token)
        host = headers.get("host", "")
        # A site can point its own name at this machine, and is then no other site to the browser.
        is_local = self._is_loopback_open and is_loopback(host if host.endswith("]") else host.rsplit(":", 1)[0])
        if self._is_loopback_open and not (is_local or has_token or is_page):
            message = "Without the token, the service answers only as localhost or 127.0.0.1."
            raise Refused(403, AsrfixError(message, "needs_token"))
        scope.update(has_token=has_token, is_local=is_local)
        if not (has_token or is_page or path in _OPEN or (is_local and path in _OPEN_ON_LOOPBACK)):
            error = AsrfixError("Send the token as “Authorization: Bearer …”.", "needs_token")
            raise Refused(401, error, {"WWW-Authenticate": "Bearer"})
        if int(headers.get("content-length") or 0) > limit:
            raise _too_large(limit)


def _is_from_another_site(headers: Headers) -> bool:
    if site := headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    return "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host")


def _too_large(limit: int) -> Refused:
    return Refused(413, AsrfixError(f"The body is over the limit of {limit / 10**6:g} MB. Split it.", "too_large"))

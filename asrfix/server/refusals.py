"""How a fault becomes an answer. Each has a code, by which the page says it in Japanese."""

from collections.abc import Mapping

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse

from asrfix.errors import AsrfixError
from asrfix.review.spots import readable


class Refused(HTTPException):
    """FastAPI lets only an HTTPException out of reading a body."""

    def __init__(self, status: int, error: AsrfixError, headers: Mapping[str, str] | None = None) -> None:
        super().__init__(status, str(error), headers)
        self.error = error


def refusal(status: int, error: AsrfixError, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": problem(status, error)}, status, headers)


def problem(status: int, error: AsrfixError) -> dict[str, object]:
    """In OpenAI's shape, so that its clients show the message."""
    kind = "invalid_request_error" if status < 500 else "server_error"
    details = {name: readable(value) if isinstance(value, str) else value for name, value in error.details.items()}
    return {"message": readable(str(error)), "type": kind, "code": error.code, "details": details}


def error_in(exception: HTTPException) -> AsrfixError:
    return exception.error if isinstance(exception, Refused) else AsrfixError(exception.detail, "bad_request")

"""A field that a route does not know is an error. Passed over, `suggest_only` would get the caller edited text."""

from collections.abc import Awaitable, Callable, Iterable

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid")


async def refuse_query(request: Request) -> None:
    _refuse("query", request.query_params)


def form_of(*known: str) -> Callable[[Request], Awaitable[None]]:
    async def check(request: Request) -> None:
        _refuse("body", (name for name in await request.form() if name not in known))

    return check


def _refuse(where: str, names: Iterable[str]) -> None:
    if faults := [{"loc": (where, name), "msg": "Extra inputs are not permitted"} for name in names]:
        raise RequestValidationError(faults)

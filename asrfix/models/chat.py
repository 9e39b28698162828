"""A client for any OpenAI-compatible chat server, that sends nothing anywhere else."""

import asyncio
import json
import logging
import os
import threading
import weakref
from collections.abc import Coroutine, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import regex

from asrfix.errors import AsrfixError, missing_extra
from asrfix.models.chat_address import KEY_VARIABLE, Address

try:
    import httpx2
    import openai
except ModuleNotFoundError as error:
    raise missing_extra("--llm", "llm") from error

log = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")
Message = dict[str, str]

TOO_SLOW = "the LLM did not answer in time"
_CONNECT_S, _GREETING_S = 5.0, 30.0
_REASONING_TOKENS = 8192
_GREETING = [{"role": "user", "content": "Reply with the word OK."}]
# The client would add whatever the OPENAI_* variables hold, which is meant for another host.
_HEADERS_SENT = {"host", "accept", "accept-encoding", "content-type", "content-length", "user-agent"}
# Some chat templates open the tag themselves, so only its end is in the answer.
_REASONING = regex.compile(
    r"(?s)\A.*(?:</think(?:ing)?>|\[/THINK\]|<\|channel\|>final<\|message\|>)|\A\s*(?:<think(?:ing)?>|\[THINK\]).*"
)


class ChatError(Exception):
    """A request failed. The message never quotes the server, which might quote the transcript or the key."""

    def __init__(self, cause: str, status: int = 0, *, is_misdirected: bool = False) -> None:
        super().__init__(cause)
        self.status, self.is_misdirected = status, is_misdirected


class Reply(NamedTuple):
    text: str  # without any reasoning
    is_cut_off: bool


@dataclass
class _Dialect:
    """What the server's answers have shown."""

    is_strict: bool = False  # OpenAI's reasoning models refuse `temperature` and `max_tokens`
    reasons: bool = False


class Chat:
    """Requests run on a loop of their own, so that one past its time is closed, and the server stops working on it."""

    def __init__(self, url: str, model: str | None, *, timeout_s: float) -> None:
        """Raises if the address, the key or the model's name is wrong. No transcript is sent to find that out."""
        self.address, self.timeout_s, self._dialect = Address.parse(url), timeout_s, _Dialect()
        self.address.refuse_if_exposed()
        self._client = _client_for(self.address, os.environ.get(KEY_VARIABLE, "").strip())
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=_serve, args=(self._loop, self._client), daemon=True).start()
        weakref.finalize(self, self._loop.call_soon_threadsafe, self._loop.stop).atexit = False
        self.model = model or self.run(self._only_model())
        self.run(self._greet())

    def run(self, work: Coroutine[Any, Any, Outcome]) -> Outcome:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # at Ctrl+C

    async def reply(self, messages: Sequence[Message], most_tokens: int, timeout_s: float | None = None) -> Reply:
        """The client tries twice more after a lost connection, 408, 409, 429 or 5xx, and waits as Retry-After says."""
        most_tokens += _REASONING_TOKENS * self._dialect.reasons
        settings: dict[str, Any] = {"temperature": 0, "max_tokens": most_tokens}
        if self._dialect.is_strict:
            settings = {"max_completion_tokens": most_tokens}
        question = {"model": self.model, "messages": messages, **settings}
        request = self._client.post("/chat/completions", body=question, cast_to=bytes)
        body = await self._json(request, timeout_s or self.timeout_s)
        try:
            choice = body["choices"][0]
            message, details = choice["message"], (body.get("usage") or {}).get("completion_tokens_details") or {}
            text, thoughts = _REASONING.subn("", message.get("content") or "")
        except (LookupError, TypeError, AttributeError):
            raise _no_chat_server() from None
        if thoughts or message.get("reasoning_content") or message.get("reasoning") or details.get("reasoning_tokens"):
            self._dialect.reasons = True
        return Reply(text, choice.get("finish_reason") in ("length", "content_filter"))

    async def _json(self, request: Coroutine[Any, Any, bytes], timeout_s: float) -> Any:
        try:
            async with asyncio.timeout(timeout_s):  # the client's own starts anew with every byte
                return json.loads(await request)
        except TimeoutError:
            raise ChatError(TOO_SLOW) from None
        except (openai.APIConnectionError, AsrfixError):
            raise ChatError("the LLM could not be reached", is_misdirected=True) from None
        except openai.APIStatusError as error:
            raise _refusal(error.status_code) from None
        except (openai.APIError, ValueError, RecursionError):
            raise _no_chat_server() from None

    async def _only_model(self) -> str:
        try:
            listing = await self._json(self._client.get("/models", cast_to=bytes), _GREETING_S)
            names = [str(each["id"]) for each in listing["data"]]
        except ChatError as error:
            raise self._unusable(error, "or name the model with --llm-model") from None
        except (LookupError, TypeError):
            names = []
        if len(names) != 1:
            offered = "".join(filter(str.isprintable, ", ".join(names[:8]))) or "none"
            raise AsrfixError(f"Name the model with --llm-model. {self.address.url} offers {offered}.")
        return names[0]

    async def _greet(self) -> None:
        """llama.cpp lists its model to anyone, so only a real request proves the key."""
        for self._dialect.is_strict in (False, True):
            try:
                await self.reply(_GREETING, 16, min(self.timeout_s, _GREETING_S))
            except ChatError as error:
                if error.status in (400, 422) and not self._dialect.is_strict:
                    continue
                if error.is_misdirected or error.status in (400, 422):
                    raise self._unusable(error, f"and the model's name, {self.model}") from None
                log.warning("At the start, %s. A line that it fails on gets the ordinary correction.", error)
            return

    def _unusable(self, error: ChatError, more: str) -> AsrfixError:
        cure = f"Check {KEY_VARIABLE}" if error.status in (401, 403) else f"Check the address, {more}"
        return AsrfixError(f"{self.address.url}: {error}. {cure}.")


def _client_for(address: Address, key: str) -> openai.AsyncOpenAI:
    if not (key.isascii() and key.isprintable()):
        raise AsrfixError(f"{KEY_VARIABLE} is sent in a header, so it can hold only ASCII letters, digits and signs.")

    async def before_sending(request: httpx2.Request) -> None:
        await asyncio.to_thread(address.refuse_if_exposed)  # the name may stand for another machine by now
        for name in set(request.headers) - _HEADERS_SENT:
            del request.headers[name]
        if key:
            request.headers["authorization"] = f"Bearer {key}"

    # With a transport of its own, the client takes no proxy from the environment.
    transport = httpx2.AsyncHTTPTransport() if address.is_local() else None
    http = httpx2.AsyncClient(transport=transport, follow_redirects=False, event_hooks={"request": [before_sending]})
    timeout = httpx2.Timeout(None, connect=_CONNECT_S)
    return openai.AsyncOpenAI(base_url=address.url, api_key="unused", http_client=http, timeout=timeout)


def _serve(loop: asyncio.AbstractEventLoop, client: openai.AsyncOpenAI) -> None:
    loop.run_forever()
    loop.run_until_complete(client.close())
    loop.close()


def _refusal(status: int) -> ChatError:
    what = "redirected the request" if status < 400 else "refused the key" if status in (401, 403) else "failed"
    is_misdirected = status < 400 or status in (401, 403, 404, 405, 407, 410, 501)
    return ChatError(f"the LLM {what} (HTTP {status})", status, is_misdirected=is_misdirected)


def _no_chat_server() -> ChatError:
    return ChatError("the LLM's answer was not a chat server's", is_misdirected=True)

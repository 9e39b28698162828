"""Counts for Prometheus. No label comes from a request."""

import time
from collections.abc import Iterable, Mapping
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from asrfix.server.lanes import Lane
from asrfix.server.rules import LiveRules
from asrfix.text.edits import Result

_SECONDS = (0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300)


class Metrics:
    def __init__(self) -> None:
        self.registry = own = CollectorRegistry()
        ProcessCollector(registry=own)
        self.requests = Counter("asrfix_requests", "Requests answered.", ["route", "status"], registry=own)
        self.seconds = Histogram("asrfix_request_seconds", "Time to answer.", ["route"], registry=own, buckets=_SECONDS)
        self.batch_requests = Histogram(
            "asrfix_batch_requests", "Requests that shared a batch.", registry=own, buckets=(1, 2, 4, 8, 16, 32, 64)
        )
        self._edits = Counter("asrfix_edits", "Edits applied and suggested, and flags.", ["action"], registry=own)

    def watch(self, lanes: Mapping[str, Lane[Any, Any]], rules: LiveRules) -> None:
        waiting = Gauge("asrfix_waiting_requests", "Requests in a queue.", ["lane"], registry=self.registry)
        for name, lane in lanes.items():
            waiting.labels(name).set_function(lane.waiting)
        broken = Gauge("asrfix_broken_dictionaries", "Files whose last good version is in use.", registry=self.registry)
        broken.set_function(lambda: len(rules.faults))

    def count_marks(self, results: Iterable[Result]) -> None:
        for mark in (mark for result in results for mark in result.marks):
            self._edits.labels(mark.action).inc()


class Timing:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self._app, self._metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def counted(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "path", "other")
                self._metrics.requests.labels(route, message["status"]).inc()
                self._metrics.seconds.labels(route).observe(time.perf_counter() - start)
            await send(message)

        await self._app(scope, receive, counted)

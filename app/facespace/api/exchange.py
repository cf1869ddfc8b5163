"""What surrounds every request: its id, the safe headers, its line in the log and its metrics."""

import asyncio
import logging
import re
import secrets
import time
from dataclasses import dataclass

from fastapi import Request
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facespace import logs, metrics
from facespace.api import problems
from facespace.errors import UnavailableError

_log = logging.getLogger(__name__)

_REQUEST_ID = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_UNLESS_SET = {
    b"cache-control": b"no-store",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"no-referrer",
    b"content-security-policy": b"default-src 'none'; frame-ancestors 'none'",
}
# Swagger UI starts from a script in its page, and styles its elements one by one.
_FOR_API_DOCS = {
    b"content-security-policy": b"default-src 'self' 'unsafe-inline' data: blob:; "
    b"base-uri 'none'; frame-ancestors 'none'"
}
_POLLED = ("healthz", "readyz", "get_metrics")
_STOPPED = UnavailableError("stopping", "The server stopped before it could answer. Try again.")


@dataclass
class Exchange:
    """What the routes note about a request, for when it ends."""

    key_id: str | None = None
    body_bytes: int = 0


def exchange_of(request: Request) -> Exchange:
    exchange: Exchange = request.state.exchange
    return exchange


def observed(app: ASGIApp) -> ASGIApp:
    """It goes around the whole application, so that it sees the reply to a fault too."""

    async def around(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await app(scope, receive, send)
        start, status = time.perf_counter(), 0
        scope["state"]["exchange"] = exchange = Exchange()
        given = Headers(scope=scope).get("x-request-id", "")
        own_id = given if _REQUEST_ID.fullmatch(given) else secrets.token_hex(8)
        logs.request_id.set(own_id)

        async def with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                added = _UNLESS_SET | (_FOR_API_DOCS if scope["path"] == "/docs" else {})
                added[b"x-request-id"] = own_id.encode()
                for name, _ in message["headers"]:
                    added.pop(name, None)
                message["headers"] = [*message["headers"], *added.items()]
            await send(message)

        try:
            await app(scope, receive, with_headers)
        except asyncio.CancelledError:  # the time for a graceful stop is over
            if not status:
                await problems.reply_to(Request(scope), _STOPPED)(scope, receive, with_headers)
        finally:
            scope["state"]["capacity"].hold_bytes(-exchange.body_bytes)
            _record(scope, exchange, status, time.perf_counter() - start)

    return around


def _record(scope: Scope, exchange: Exchange, status: int, seconds: float) -> None:
    """By the route's name, since a path or a query can hold a label."""
    route = getattr(scope.get("route"), "name", None) or "unknown"
    metrics.requests.labels(route, status).inc()
    metrics.request_seconds.labels(route).observe(seconds)
    if route not in _POLLED or status != 200:
        fields = {"method": scope["method"], "route": route, "status": status}
        fields |= {"code": scope["state"].get("code"), "key_id": exchange.key_id}
        _log.info("request", extra={"fields": fields | {"duration_ms": round(1000 * seconds, 1)}})

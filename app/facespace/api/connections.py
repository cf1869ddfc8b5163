"""Limits that uvicorn leaves open: on a request's head, and on a client that stalls."""

import asyncio
import math
from typing import Any

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from facespace.api.capacity import Capacity

_MOST_HEAD_BYTES = 65_536


class Connection(HttpToolsProtocol):
    """All of this comes before the key is known. `bodies.chunks` times the body."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._capacity: Capacity = self.app_state["capacity"]
        self._head_bytes = 0
        self._timers: dict[str, asyncio.TimerHandle] = {}

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._await_head(self.timeout_keep_alive)

    def connection_lost(self, exc: Exception | None) -> None:
        for what in list(self._timers):
            self._got(what)
        super().connection_lost(exc)

    def data_received(self, data: bytes | memoryview) -> None:
        self._head_bytes += len(data)  # the parser's calls below take back what was no head
        super().data_received(data)
        if self._head_bytes > _MOST_HEAD_BYTES and not self.transport.is_closing():
            self.send_400_response(f"The headers are over {_MOST_HEAD_BYTES:,} bytes.")

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._await_head(self._capacity.client_timeout)

    def on_headers_complete(self) -> None:
        self._head_bytes = 0
        self._got("head")
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._head_bytes = 0
        super().on_body(body)

    def on_response_complete(self) -> None:
        if not self.pipeline and not self.transport.is_closing():
            # Uvicorn's own timer ends with any byte, such as one of a body that was refused.
            self._await_head(self.timeout_keep_alive + 1)
        super().on_response_complete()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._watch_reader(math.inf)

    def resume_writing(self) -> None:
        self._got("reader")
        super().resume_writing()

    def shutdown(self) -> None:
        self._capacity.stopping = True
        super().shutdown()

    def _watch_reader(self, unsent_before: float) -> None:
        if (unsent := self.transport.get_write_buffer_size()) >= unsent_before:
            self.transport.abort()
            return
        seconds = self._capacity.client_timeout
        self._timers["reader"] = self.loop.call_later(seconds, self._watch_reader, unsent)

    def _await_head(self, seconds: float) -> None:
        self._got("head")
        self._timers["head"] = self.loop.call_later(seconds, self.transport.abort)

    def _got(self, what: str) -> None:
        if timer := self._timers.pop(what, None):
            timer.cancel()

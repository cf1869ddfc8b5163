"""How much work one worker takes on. What is beyond that gets a 503 at once."""

import time
from collections.abc import Callable

from anyio import CapacityLimiter, to_thread
from fastapi import Request

from facespace import metrics
from facespace.errors import overloaded
from facespace.settings import Settings

_LOOKUP_THREADS = 4


class Lane:
    """Threads, and the queue for them."""

    def __init__(self, threads: CapacityLimiter, longest_queue: int) -> None:
        self._threads, self._longest_queue = threads, longest_queue
        self._taken = 0

    def require_room(self) -> None:
        # The limiter hears of a task only a turn of the event loop later, so a burst would pass.
        waiting = self._taken - self._threads.total_tokens
        if max(waiting, self._threads.statistics().tasks_waiting) >= self._longest_queue:
            raise overloaded(f"{self._longest_queue} requests are waiting")

    async def run[Result](self, work: Callable[[], Result]) -> Result:
        def timed() -> Result:
            metrics.observe("queue", time.perf_counter() - queued)
            return work()

        self.require_room()
        queued = time.perf_counter()
        self._taken += 1
        try:
            return await to_thread.run_sync(timed, limiter=self._threads)
        except MemoryError:
            raise overloaded("it is out of memory") from None
        finally:
            self._taken -= 1


class Capacity:
    """Only `general` work waits for the database's writer, so a long write stops no identify."""

    def __init__(self, settings: Settings, threads: int) -> None:
        self.images = Lane(CapacityLimiter(2 * threads), settings.max_queue)
        self.measuring = Lane(CapacityLimiter(1), settings.max_queue)  # with a training's memory
        self.general = Lane(to_thread.current_default_thread_limiter(), settings.max_queue)
        self._lookups = CapacityLimiter(_LOOKUP_THREADS)
        self.client_timeout = settings.client_timeout_seconds
        self.stopping = False
        self._most_bytes, self._bytes = settings.max_queue_bytes, 0

    async def look_up[Result](self, work: Callable[[], Result]) -> Result:
        """For a single query, such as that for a key, which must not wait behind other work."""
        return await to_thread.run_sync(work, limiter=self._lookups)

    def require_bytes(self, more: int, own: int) -> None:
        """For a request that holds `own` bytes of its body. One that is alone always has room."""
        if self._bytes > own and self._bytes + more > self._most_bytes:
            raise overloaded("other uploads fill its memory")

    def hold_bytes(self, change: int) -> None:
        self._bytes += change


def capacity_of(request: Request) -> Capacity:
    capacity: Capacity = request.state.capacity
    return capacity

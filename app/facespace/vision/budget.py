"""The memory that the images of all requests share while they are decoded."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from facespace import memory, metrics
from facespace.errors import TooLargeError

_SIDE_BY_SIDE = 300_000_000
_SLIGHT = 20_000_000  # an image that needs less never waits, and the threads bound their number
_LARGE = 100_000_000


class Budget:
    """An image waits until it fits beside the others, or until it is alone."""

    def __init__(self, most: int) -> None:
        self._most, self._shared, self._used = most, min(most, _SIDE_BY_SIDE), 0
        self._changed = threading.Condition()
        self._first_in_line = threading.Lock()  # or smaller images would always slip past

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """A thread must hold one share at most, or two could wait for each other."""
        if size > self._most:
            raise TooLargeError(
                "image_too_large",
                f"Decoding the image would take {size:,} bytes of memory and the budget is "
                f"{self._most:,}. Scale it down, save it as a baseline JPEG, or raise "
                "FACESPACE_MAX_DECODE_BYTES.",
            )
        if size < _SLIGHT:
            yield
            return
        with metrics.stage("queue"), self._first_in_line, self._changed:
            self._changed.wait_for(lambda: not self._used or self._used + size <= self._shared)
            self._used += size
        try:
            yield
        finally:
            if size > _LARGE:
                memory.release_freed()
            with self._changed:
                self._used -= size
                self._changed.notify()

"""What a process does between requests, so that no request has to."""

import logging
import threading
from contextlib import suppress

from facespace.errors import NotFoundError, UnavailableError
from facespace.services.context import Context
from facespace.storage import faces, galleries

_log = logging.getLogger(__name__)

_POLL_SECONDS, _RETRY_SECONDS = 0.5, 30
_LOADED_AT_START = 10_000  # faces; a smaller gallery loads in a blink at its first request


def keep_up(context: Context, stopping: threading.Event) -> None:
    """A thread's whole life. While the database is away, each request reports that itself."""
    step = _load_large_galleries
    while not stopping.is_set():
        try:
            with suppress(NotFoundError, UnavailableError):
                step(context)
        except Exception:
            _log.exception("A gallery could not be read. This is tried again shortly.")
            stopping.wait(_RETRY_SECONDS)
        step = _follow_the_database
        stopping.wait(_POLL_SECONDS)


def _load_large_galleries(context: Context) -> None:
    with context.database.read() as tx:
        large = [g.name for g in galleries.every(tx) if faces.count(tx, g.id) >= _LOADED_AT_START]
    for name in large:
        with context.views.open(name):
            pass


def _follow_the_database(context: Context) -> None:
    context.database.finish_scrub()
    context.views.refresh_all()

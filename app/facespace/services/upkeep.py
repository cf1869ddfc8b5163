"""What a process does between requests, so that no request has to."""

import logging
import threading
from contextlib import suppress

from facespace.errors import NotFoundError, UnavailableError
from facespace.services.context import Context
from facespace.storage import faces, galleries

_log = logging.getLogger(__name__)

_POLL_SECONDS, _RETRY_SECONDS = 0.5, 30.0
_LOADED_AT_START = 10_000  # faces; a smaller gallery loads in a blink at its first request


def keep_up(context: Context, stopping: threading.Event) -> None:
    """A thread's whole life. While the database is away, each request reports that itself."""
    step = _start
    while not stopping.is_set():
        try:
            with suppress(NotFoundError, UnavailableError):
                step(context)
            pause = _POLL_SECONDS
        except Exception:
            _log.exception("A gallery could not be read. This is tried again shortly.")
            pause = _RETRY_SECONDS
        context.started.set()
        step = _follow_the_database
        stopping.wait(pause)


def _start(context: Context) -> None:
    context.database.scrub_due = True  # a crash may have come between a deletion and its scrub
    _follow_the_database(context)
    with context.database.read() as tx:
        large = [g.name for g in galleries.every(tx) if faces.count(tx, g.id) >= _LOADED_AT_START]
    for name in large:
        with context.views.open(name):
            pass
    context.networks.get()


def _follow_the_database(context: Context) -> None:
    context.views.refresh_all()
    database = context.database
    if database.scrub_due and not database.held_up():
        database.scrub()

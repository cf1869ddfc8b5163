"""Whether this process can work, and what it has to do."""

from facespace.errors import UnavailableError
from facespace.services.context import Context
from facespace.services.galleries import DEFAULT
from facespace.storage import jobs


def require_ready(context: Context) -> None:
    context.views.gallery(DEFAULT)
    if not context.started.is_set():
        raise UnavailableError("starting", "The server is still loading. Try again shortly.")


def jobs_by_kind(context: Context) -> dict[str, int]:
    """Empty while the database is away, when the other metrics are needed most."""
    try:
        with context.database.glance() as tx:
            return jobs.counts(tx)
    except UnavailableError:
        return {}

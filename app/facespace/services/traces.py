"""See that a write which deletes leaves no trace: in files, in memory, or in a fitted model."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from facespace.errors import NotFoundError, UnavailableError
from facespace.services.context import Context
from facespace.services.galleries import DEFAULT
from facespace.storage import galleries, jobs, models
from facespace.storage.database import Transaction


@contextmanager
def erasing(context: Context, name: str) -> Iterator[Transaction]:
    """A write to this gallery. What takes long is left to a job, which is stored with the write.

    The default gallery has the job of one that is gone.
    """
    with context.database.write() as tx:
        yield tx
        gallery = galleries.find(tx, name) or galleries.get(tx, DEFAULT)
        in_training = "running" in jobs.states(tx, gallery.id, "train") and gallery.name == name
        if (
            in_training
            or context.database.slow_to_scrub
            or models.holding_erased_faces(tx, gallery.id)
        ):
            queue_cleaning(tx, gallery.id)
    context.database.scrub()
    forget(context, name)
    context.wake_workers()


def queue_cleaning(tx: Transaction, gallery_id: str) -> None:
    """One queued job serves any number of deletions."""
    if "queued" not in jobs.states(tx, gallery_id, "clean"):
        jobs.add(tx, gallery_id, "clean")


def forget(context: Context, name: str) -> None:
    """Rid this process's memory of what was deleted. Upkeep does so for the others."""
    with suppress(UnavailableError):  # the write stands, so its caller must not hear otherwise
        try:
            context.views.refresh(name)
        except NotFoundError:
            context.views.forget(name)

"""Background work as rows. A worker holds a job by a lease, so a dead worker's job resumes."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Literal, get_args

from sqlalchemy import ColumnElement, Double, and_, func, literal_column, or_, select

from facespace.storage.database import Transaction
from facespace.storage.rows import add_row
from facespace.storage.tables import jobs

Kind = Literal["train", "clean", "evaluate"]

_NOW = {
    "sqlite": "(julianday('now') - julianday('1970-01-01')) * 86400",
    "postgresql": "date_part('epoch', clock_timestamp())",
}


@dataclass(frozen=True)
class Job:
    """`attempts` also identifies the lease: whoever takes the job over raises it."""

    id: str
    gallery_id: str
    kind: Kind
    model_id: str | None
    options: dict[str, Any]
    attempts: int


def add(
    tx: Transaction, gallery_id: str, kind: Kind, model_id: str | None = None, **options: object
) -> str:
    fresh = {"progress": 0.0, "attempts": 0, "options": options}
    return add_row(tx, jobs, gallery_id=gallery_id, kind=kind, model_id=model_id, **fresh)


def states(tx: Transaction, gallery_id: str, kind: Kind) -> set[Literal["queued", "running"]]:
    query = select(jobs.c.leased_until).where(jobs.c.gallery_id == gallery_id, jobs.c.kind == kind)
    return {"queued" if lease is None else "running" for lease in tx.execute(query).scalars()}


def counts(tx: Transaction) -> dict[str, int]:
    """How many of each kind are queued or running, in all galleries."""
    found = tx.execute(select(jobs.c.kind, func.count()).group_by(jobs.c.kind))
    return dict.fromkeys(get_args(Kind), 0) | dict(found.all())


def next_free(tx: Transaction, kinds: Collection[Kind]) -> Job | None:
    """The oldest that nobody holds. A gallery's jobs of these kinds run singly, in order."""
    queued = select(func.min(jobs.c.seq)).where(jobs.c.kind.in_(kinds))
    first_of_gallery = queued.group_by(jobs.c.gallery_id).correlate(None)
    query = select(
        jobs.c.id, jobs.c.gallery_id, jobs.c.kind, jobs.c.model_id, jobs.c.options, jobs.c.attempts
    ).where(
        jobs.c.seq.in_(first_of_gallery),
        or_(jobs.c.leased_until.is_(None), jobs.c.leased_until < _now(tx)),
    )
    row = tx.execute(query.order_by(jobs.c.seq).limit(1)).first()
    return Job(*row) if row else None


def update(tx: Transaction, job: Job, lease_seconds: float | None, **values: float) -> bool:
    """With no lease it goes back to the queue. Return False if it was cancelled or taken over."""
    until = None if lease_seconds is None else _now(tx) + lease_seconds
    change = jobs.update().where(_held(job)).values(leased_until=until, **values)
    return tx.execute(change).rowcount == 1


def is_held(tx: Transaction, job: Job) -> bool:
    return tx.execute(select(jobs.c.id).where(_held(job))).first() is not None


def finish(tx: Transaction, job: Job) -> bool:
    """Return False if the job was cancelled or taken over."""
    return tx.execute(jobs.delete().where(_held(job))).rowcount == 1


def _held(job: Job) -> ColumnElement[bool]:
    return and_(jobs.c.id == job.id, jobs.c.attempts == job.attempts)


def _now(tx: Transaction) -> ColumnElement[float]:
    """In seconds, by the database's clock, since those of the replicas may differ."""
    return literal_column(f"({_NOW[tx.dialect.name]})", Double)

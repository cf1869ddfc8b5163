"""Evaluations: what was asked, and once done, the outcome or why there is none."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, select

from facespace.errors import NotFoundError
from facespace.storage.database import Transaction
from facespace.storage.rows import Cursor, Page, add_row, paged
from facespace.storage.tables import evaluations, jobs

_EVALUATIONS = select(
    evaluations.c.seq,
    evaluations.c.id,
    evaluations.c.created_at,
    evaluations.c.specs,
    evaluations.c.protocol,
    evaluations.c.outcome,
    evaluations.c.error,
    jobs.c.progress,
).outerjoin_from(evaluations, jobs, jobs.c.id == evaluations.c.job_id)


@dataclass(frozen=True)
class Evaluation:
    seq: int
    id: str
    created_at: float
    specs: list[dict[str, Any]]
    protocol: dict[str, Any]
    outcome: dict[str, Any] | None
    error: dict[str, Any] | None
    progress: float | None


def get(tx: Transaction, gallery_id: str, evaluation_id: str) -> Evaluation:
    return _one(tx, evaluations.c.gallery_id == gallery_id, evaluations.c.id == evaluation_id)


def of_job(tx: Transaction, job_id: str) -> Evaluation:
    return _one(tx, evaluations.c.job_id == job_id)


def page(tx: Transaction, gallery_id: str, cursor: Cursor) -> Page[Evaluation]:
    query = _EVALUATIONS.where(evaluations.c.gallery_id == gallery_id)
    return paged(tx, query, cursor, lambda row: Evaluation(*row))


def add(
    tx: Transaction,
    gallery_id: str,
    job_id: str,
    specs: list[dict[str, Any]],
    protocol: dict[str, Any],
) -> str:
    asked = {"specs": specs, "protocol": protocol}
    return add_row(tx, evaluations, gallery_id=gallery_id, job_id=job_id, **asked)


def update(tx: Transaction, evaluation_id: str, values: dict[str, Any]) -> None:
    tx.execute(evaluations.update().where(evaluations.c.id == evaluation_id), values)


def delete(tx: Transaction, evaluation_id: str) -> None:
    """With its job, if that is still there."""
    this = evaluations.c.id == evaluation_id
    tx.execute(jobs.delete().where(jobs.c.id.in_(select(evaluations.c.job_id).where(this))))
    tx.execute(evaluations.delete().where(this))


def _one(tx: Transaction, *conditions: ColumnElement[bool]) -> Evaluation:
    row = tx.execute(_EVALUATIONS.where(*conditions)).first()
    if row is None:
        raise NotFoundError(
            "evaluation_not_found",
            "This gallery has no evaluation with that id. See its /evaluations.",
        )
    return Evaluation(*row)

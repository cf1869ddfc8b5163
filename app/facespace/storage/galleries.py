"""Galleries and their revision log."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, select

from facespace.errors import NotFoundError
from facespace.storage.database import Transaction
from facespace.storage.rows import Cursor, Page, add_row, paged
from facespace.storage.tables import changes, galleries

_LOG_LENGTH = 2000  # a process that is further behind than this loads the gallery afresh

_BY_NAME = select(galleries).where(galleries.c.name == bindparam("name"))
_UPDATE = galleries.update().where(galleries.c.id == bindparam("gallery"))
_RAISE_REVISION = _UPDATE.values(revision=galleries.c.revision + 1).returning(galleries.c.revision)
_TRIM_LOG = changes.delete().where(
    changes.c.gallery_id == bindparam("gallery"), changes.c.revision <= bindparam("oldest")
)


@dataclass(frozen=True)
class Gallery:
    seq: int
    id: str
    created_at: float
    name: str
    revision: int
    settings: dict[str, Any]
    active_model_id: str | None


def find(tx: Transaction, name: str) -> Gallery | None:
    row = tx.execute(_BY_NAME, {"name": name}).first()
    return Gallery(*row) if row else None


def get(tx: Transaction, name: str) -> Gallery:
    if (gallery := find(tx, name)) is None:
        raise NotFoundError(
            "gallery_not_found",
            f"There is no gallery named {name}. Create it with PUT /v1/galleries/{name}.",
        )
    return gallery


def by_id(tx: Transaction, gallery_id: str) -> Gallery:
    row = tx.execute(select(galleries).where(galleries.c.id == gallery_id)).first()
    if row is None:
        raise NotFoundError("gallery_not_found", "The gallery was deleted.")
    return Gallery(*row)


def every(tx: Transaction) -> list[Gallery]:
    return [Gallery(*row) for row in tx.execute(select(galleries))]


def page(tx: Transaction, cursor: Cursor, name: str | None) -> Page[Gallery]:
    query = select(galleries) if name is None else _BY_NAME.params(name=name)
    return paged(tx, query, cursor, lambda row: Gallery(*row))


def add(tx: Transaction, name: str) -> str:
    return add_row(tx, galleries, name=name, revision=0, settings={})


def set_settings(tx: Transaction, gallery_id: str, settings: dict[str, Any]) -> None:
    tx.execute(_UPDATE, {"gallery": gallery_id, "settings": settings})
    log(tx, gallery_id, "settings")


def activate(tx: Transaction, gallery_id: str, model_id: str | None) -> None:
    """None stands for the built-in model."""
    tx.execute(_UPDATE, {"gallery": gallery_id, "active_model_id": model_id})
    log(tx, gallery_id, "activate")


def delete(tx: Transaction, gallery_id: str) -> None:
    tx.execute(galleries.delete().where(galleries.c.id == gallery_id))


def log(tx: Transaction, gallery_id: str, kind: str, person_ids: Iterable[str] = ()) -> None:
    """Raise the revision, and record which people an index has to read again."""
    revision = tx.execute(_RAISE_REVISION, {"gallery": gallery_id}).scalar_one()
    entry = {"revision": revision, "kind": kind, "person_ids": list(person_ids)}
    tx.execute(changes.insert(), {"gallery_id": gallery_id, **entry})
    if revision % 100 == 0:
        tx.execute(_TRIM_LOG, {"gallery": gallery_id, "oldest": revision - _LOG_LENGTH})


def restart_log(tx: Transaction, gallery_id: str) -> None:
    """Everything changed. With no entry to catch up on, each process loads the gallery afresh."""
    revision = tx.execute(_RAISE_REVISION, {"gallery": gallery_id}).scalar_one()
    tx.execute(_TRIM_LOG, {"gallery": gallery_id, "oldest": revision})


def people_changed(tx: Transaction, gallery: Gallery, since: int) -> set[str] | None:
    """Who changed after revision `since`, or None if the log no longer reaches back that far."""
    query = select(changes.c.person_ids).where(
        changes.c.gallery_id == gallery.id, changes.c.revision > since
    )
    entries = tx.execute(query).scalars().all()
    if len(entries) < gallery.revision - since:
        return None
    return {person_id for entry in entries for person_id in entry}

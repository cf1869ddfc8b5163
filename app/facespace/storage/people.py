"""People."""

import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import bindparam, func, select

from facespace.errors import NotFoundError
from facespace.storage.database import Transaction
from facespace.storage.rows import Cursor, Page, add_row, paged
from facespace.storage.tables import faces, people

_FACE_COUNT = select(func.count()).where(faces.c.person_id == people.c.id).scalar_subquery()
_FIRST_FACE = select(faces.c.id).where(faces.c.person_id == people.c.id).order_by(faces.c.seq)
_PEOPLE = select(
    people.c.seq,
    people.c.id,
    people.c.created_at,
    people.c.label,
    people.c.metadata,
    _FACE_COUNT,
    _FIRST_FACE.limit(1).scalar_subquery(),
)
_IN_GALLERY = _PEOPLE.where(people.c.gallery_id == bindparam("gallery"))
_BY_ID = _IN_GALLERY.where(people.c.id == bindparam("person"))
_BY_LABEL = _IN_GALLERY.where(people.c.label_key == bindparam("key"))


@dataclass(frozen=True)
class Person:
    seq: int
    id: str
    created_at: float
    label: str
    metadata: dict[str, Any]
    face_count: int
    first_face_id: str | None


def label_key(label: str) -> str:
    """Equal for labels that differ only in case, normal form or surrounding space."""
    decomposed = unicodedata.normalize("NFKD", label)
    return unicodedata.normalize("NFKC", decomposed.casefold()).strip()


def find(tx: Transaction, gallery_id: str, label: str) -> Person | None:
    row = tx.execute(_BY_LABEL, {"gallery": gallery_id, "key": label_key(label)}).first()
    return Person(*row) if row else None


def get(tx: Transaction, gallery_id: str, person_id: str) -> Person:
    row = tx.execute(_BY_ID, {"gallery": gallery_id, "person": person_id}).first()
    if row is None:
        raise NotFoundError(
            "person_not_found", "This gallery has no person with that id. See its /people."
        )
    return Person(*row)


def page(
    tx: Transaction, gallery_id: str, cursor: Cursor, label: str | None, search: str | None
) -> Page[Person]:
    query = _PEOPLE.where(people.c.gallery_id == gallery_id)
    if label is not None:
        query = query.where(people.c.label_key == label_key(label))
    for word in label_key(search or "").split():
        query = query.where(people.c.label_key.contains(word, autoescape=True))
    return paged(tx, query, cursor, lambda row: Person(*row))


def labels(tx: Transaction, person_ids: Collection[str]) -> dict[str, str]:
    """By id, for the people who still exist."""
    query = select(people.c.id, people.c.label).where(people.c.id.in_(list(person_ids)))
    return dict(tx.execute(query).all())


def all_labels(tx: Transaction, gallery_id: str) -> list[str]:
    query = select(people.c.label).where(people.c.gallery_id == gallery_id).order_by(people.c.seq)
    return list(tx.execute(query).scalars())


def count(tx: Transaction, gallery_id: str) -> int:
    return tx.execute(select(func.count()).where(people.c.gallery_id == gallery_id)).scalar_one()


def add(tx: Transaction, gallery_id: str, label: str, metadata: dict[str, Any]) -> str:
    return add_row(
        tx,
        people,
        gallery_id=gallery_id,
        label=label,
        label_key=label_key(label),
        metadata=metadata,
    )


def update(tx: Transaction, person_id: str, label: str, metadata: dict[str, Any]) -> None:
    values = {"label": label, "label_key": label_key(label), "metadata": metadata}
    tx.execute(people.update().where(people.c.id == person_id), values)


def delete(tx: Transaction, person_id: str) -> None:
    tx.execute(people.delete().where(people.c.id == person_id))


def delete_all(tx: Transaction, gallery_id: str) -> int:
    return tx.execute(people.delete().where(people.c.gallery_id == gallery_id)).rowcount

"""Faces and their crops."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Boolean, and_, bindparam, exists, func, or_, select

from facespace.errors import NotFoundError
from facespace.storage.database import Transaction
from facespace.storage.people import label_key
from facespace.storage.rows import Cursor, Page, add_row, batches, paged, rising_id
from facespace.storage.tables import crops, faces, people

_FACES = select(
    faces.c.seq,
    faces.c.id,
    faces.c.created_at,
    faces.c.person_id,
    people.c.label,
    faces.c.located,
    faces.c.flaw,
).join_from(faces, people)
_BY_ID = _FACES.where(faces.c.id == bindparam("face"), faces.c.gallery_id == bindparam("gallery"))
_BY_DIGEST = select(faces.c.id).where(
    faces.c.person_id == bindparam("person"), faces.c.digest == bindparam("digest")
)
_CROP = select(crops.c.image, crops.c.media_type, crops.c.landmarks).where(
    crops.c.face_id == bindparam("face")
)
USABLE = and_(
    faces.c.located.in_(bindparam("located", expanding=True)),
    or_(faces.c.flaw.is_(None), bindparam("flawed_too", type_=Boolean)),
)


@dataclass(frozen=True)
class Face:
    seq: int
    id: str
    created_at: float
    person_id: str
    label: str
    located: str
    flaw: str | None

    @property
    def low_quality(self) -> bool:
        return self.flaw is not None


class Usable(NamedTuple):
    """The faces that a model can use, and the key of their features in the cache."""

    key: str
    located: tuple[str, ...]
    flawed_too: bool


class StoredCrop(NamedTuple):
    image: bytes
    media_type: str
    landmarks: Any


def get(tx: Transaction, gallery_id: str, face_id: str) -> Face:
    row = tx.execute(_BY_ID, {"gallery": gallery_id, "face": face_id}).first()
    if row is None:
        raise NotFoundError(
            "face_not_found", "This gallery has no face with that id. See its /faces."
        )
    return Face(*row)


def among(tx: Transaction, gallery_id: str, face_ids: Collection[str]) -> list[Face]:
    """Those of the ids that are this gallery's."""
    # With the gallery in the query, SQLite would walk all of its faces.
    query = _FACES.add_columns(faces.c.gallery_id).order_by(faces.c.seq)
    return [
        Face(*row[:-1])
        for some in batches(face_ids)
        for row in tx.execute(query.where(faces.c.id.in_(some)))
        if row.gallery_id == gallery_id
    ]


def find_repeat(tx: Transaction, person_id: str, digest: str) -> str | None:
    return tx.execute(_BY_DIGEST, {"person": person_id, "digest": digest}).scalar()


def page(
    tx: Transaction, gallery_id: str, cursor: Cursor, person_id: str | None, label: str | None
) -> Page[Face]:
    # Naming the gallery on the side that is filtered lets the planner start from that side.
    filtered = faces if person_id is None and label is None else people
    query = _FACES.where(filtered.c.gallery_id == gallery_id)
    if person_id is not None:
        query = query.where(people.c.id == person_id)
    if label is not None:
        query = query.where(people.c.label_key == label_key(label))
    return paged(tx, query, cursor, lambda row: Face(*row))


def numbered(
    tx: Transaction, gallery_id: str, person_id: str | None, skip: int, limit: int
) -> list[Face]:
    """Oldest first, by position. The faces that are skipped are only counted, in an index."""
    own = faces.c.gallery_id == gallery_id if person_id is None else faces.c.person_id == person_id
    wanted = select(faces.c.seq).where(own).order_by(faces.c.seq).offset(skip).limit(limit)
    query = _FACES.where(faces.c.seq.in_(wanted.correlate(None))).order_by(faces.c.seq)
    return [Face(*row) for row in tx.execute(query)]


def count(tx: Transaction, gallery_id: str, after_seq: int = 0) -> int:
    query = select(func.count()).where(faces.c.gallery_id == gallery_id, faces.c.seq > after_seq)
    return tx.execute(query).scalar_one()


def sizes(tx: Transaction, gallery_id: str, usable: Usable) -> list[int]:
    """How many usable faces each person has who has any."""
    query = select(func.count()).where(faces.c.gallery_id == gallery_id, USABLE)
    return list(tx.execute(query.group_by(faces.c.person_id), usable._asdict()).scalars())


def some_people(tx: Transaction, gallery_id: str, usable: Usable, limit: int) -> list[str]:
    """People with a usable face. Ids are random, so the smallest are a fair and steady sample."""
    has_one = exists().where(faces.c.person_id == people.c.id, USABLE)
    query = select(people.c.id).where(people.c.gallery_id == gallery_id, has_one)
    return list(tx.execute(query.order_by(people.c.id).limit(limit), usable._asdict()).scalars())


def owners(tx: Transaction, face_ids: Collection[str]) -> dict[str, set[str]]:
    """The people to whom these faces now belong, by gallery id."""
    query = select(faces.c.gallery_id, faces.c.person_id).where(faces.c.id.in_(list(face_ids)))
    found: dict[str, set[str]] = {}
    for gallery_id, person_id in tx.execute(query):
        found.setdefault(gallery_id, set()).add(person_id)
    return found


def people_of(tx: Transaction, face_ids: Collection[str]) -> dict[str, str]:
    """Each face's person, for the faces that still exist."""
    query = select(faces.c.id, faces.c.person_id).where(faces.c.id.in_(list(face_ids)))
    return dict(tx.execute(query).all())


def add(
    tx: Transaction,
    gallery_id: str,
    person_id: str,
    located: str,
    digest: str,
    flaw: str | None,
    crop: StoredCrop,
) -> str:
    ids = {"id": rising_id(), "gallery_id": gallery_id, "person_id": person_id}
    face_id = add_row(tx, faces, **ids, located=located, digest=digest, flaw=flaw)
    tx.execute(crops.insert(), {"face_id": face_id, **crop._asdict()})
    return face_id


def crop(tx: Transaction, face_id: str) -> StoredCrop | None:
    row = tx.execute(_CROP, {"face": face_id}).first()
    return StoredCrop(*row) if row else None


def set_flaw(tx: Transaction, face_id: str, flaw: str | None) -> None:
    tx.execute(faces.update().where(faces.c.id == face_id), {"flaw": flaw})


def move(tx: Transaction, face_id: str, person_id: str) -> None:
    tx.execute(faces.update().where(faces.c.id == face_id), {"person_id": person_id})


def move_all(tx: Transaction, from_person_id: str, person_id: str) -> None:
    tx.execute(
        faces.update().where(faces.c.person_id == from_person_id).values(person_id=person_id)
    )


def delete(tx: Transaction, face_ids: Collection[str]) -> None:
    for some in batches(face_ids):
        tx.execute(faces.delete().where(faces.c.id.in_(some)))

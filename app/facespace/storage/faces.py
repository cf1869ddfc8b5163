"""Faces, their crops, and the cache of features derived from those."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sqlalchemy import Boolean, LargeBinary, String, and_, bindparam, exists, func, or_, select

from facespace.errors import NotFoundError
from facespace.storage.database import Transaction
from facespace.storage.people import label_key
from facespace.storage.rows import BATCH, Cursor, Page, add_row, batches, paged, rising_id
from facespace.storage.tables import crops, faces, features, people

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
_CACHED = and_(features.c.face_id == faces.c.id, features.c.extractor == bindparam("key"))
_USABLE = and_(
    faces.c.located.in_(bindparam("located", expanding=True)),
    or_(faces.c.flaw.is_(None), bindparam("flawed_too", type_=Boolean)),
)
_WITH_FEATURES = (
    select(
        faces.c.seq, faces.c.id, faces.c.person_id, people.c.label, faces.c.flaw, features.c.data
    )
    .join_from(faces, people)
    .outerjoin(features, _CACHED)
    .where(_USABLE)
    .order_by(faces.c.seq)
)
_OF_GALLERY = _WITH_FEATURES.where(faces.c.gallery_id == bindparam("gallery"))
_OF_PEOPLE = _WITH_FEATURES.where(faces.c.person_id.in_(bindparam("people", expanding=True)))
_BY_PERSON = (
    select(people.c.id, people.c.label, faces.c.id, features.c.data)
    .join_from(people, faces)
    .outerjoin(features, _CACHED)
    .where(_USABLE)
    .order_by(people.c.seq, faces.c.seq)
)
_EVERYONE = _BY_PERSON.where(people.c.gallery_id == bindparam("gallery")).execution_options(
    yield_per=BATCH
)
_SOME_PEOPLE = _BY_PERSON.where(people.c.id.in_(bindparam("people", expanding=True)))
# Selecting from `faces` skips a face that was deleted while its features were computed.
_CACHE = features.insert().from_select(
    ["face_id", "extractor", "data"],
    select(faces.c.id, bindparam("key", type_=String), bindparam("blob", type_=LargeBinary)).where(
        faces.c.id == bindparam("face"), ~exists().where(_CACHED).correlate(faces)
    ),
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


class FeatureRow(NamedTuple):
    """`data` is None where the cache has nothing for the extractor."""

    seq: int
    face_id: str
    person_id: str
    label: str
    flaw: str | None
    data: bytes | None


PersonRow = tuple[str, str, str, bytes | None]
"""The person's id and label, then the face's id and its features."""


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
    query = select(func.count()).where(faces.c.gallery_id == gallery_id, _USABLE)
    return list(tx.execute(query.group_by(faces.c.person_id), usable._asdict()).scalars())


def some_people(tx: Transaction, gallery_id: str, usable: Usable, limit: int) -> list[str]:
    """People with a usable face. Ids are random, so the smallest are a fair and steady sample."""
    has_one = exists().where(faces.c.person_id == people.c.id, _USABLE)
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


def with_features(
    tx: Transaction,
    gallery_id: str,
    usable: Usable,
    person_ids: Collection[str] | None,
    most: int | None = None,
) -> list[FeatureRow]:
    """The usable faces, oldest first: of these people, or of the whole gallery."""
    common = usable._asdict()
    if person_ids is None:
        rows = tx.execute(_OF_GALLERY.limit(most), {**common, "gallery": gallery_id})
    else:
        rows = tx.execute(_OF_PEOPLE, {**common, "people": list(person_ids)})
    return [FeatureRow(*row) for row in rows]


def by_person(
    tx: Transaction, gallery_id: str, usable: Usable, person_ids: Collection[str] | None
) -> Iterator[Sequence[PersonRow]]:
    """Like `with_features`, as a stream of batches that each hold whole people."""
    if person_ids is not None:
        for some in batches(person_ids):
            yield tx.execute(_SOME_PEOPLE, {**usable._asdict(), "people": some}).all()
        return
    held: list[PersonRow] = []
    with tx.execute(_EVERYONE, {**usable._asdict(), "gallery": gallery_id}) as result:
        for rows in result.partitions():
            last = rows[-1][0]
            if not (held and held[-1][0] == last):
                start = next(i for i, row in enumerate(rows) if row[0] == last)
                yield [*held, *rows[:start]]
                held, rows = [], rows[start:]
            held += rows
    yield held


def without_features(
    tx: Transaction, key: str, *, gallery_id: str | None = None, among: list[str] | None = None
) -> list[str]:
    """The ids of the faces for which the cache has nothing under this key."""
    query = select(faces.c.id).where(~exists().where(_CACHED).correlate(faces))
    if gallery_id is not None:
        query = query.where(faces.c.gallery_id == gallery_id)
    if among is not None:
        query = query.where(faces.c.id.in_(among))
    return list(tx.execute(query, {"key": key}).scalars())


def cached_features(tx: Transaction, key: str, face_id: str) -> bytes | None:
    query = select(features.c.data).join_from(faces, features, _CACHED)
    return tx.execute(query.where(faces.c.id == face_id), {"key": key}).scalar()


def cache_features(tx: Transaction, key: str, by_face: Mapping[str, bytes]) -> None:
    if by_face:
        tx.execute(_CACHE, [{"face": f, "key": key, "blob": data} for f, data in by_face.items()])


def drop_features(tx: Transaction, gallery_id: str, keep: Collection[str]) -> None:
    """Empty the gallery's cache for all extractors but these."""
    in_gallery = features.c.face_id.in_(select(faces.c.id).where(faces.c.gallery_id == gallery_id))
    tx.execute(features.delete().where(in_gallery, features.c.extractor.not_in(keep)))

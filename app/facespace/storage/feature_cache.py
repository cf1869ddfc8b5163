"""The features that were derived from each crop, by the key of their extractor."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import LargeBinary, String, and_, bindparam, exists, select

from facespace.storage.database import Transaction
from facespace.storage.faces import USABLE, Usable
from facespace.storage.rows import BATCH, batches
from facespace.storage.tables import faces, features, people

_CACHED = and_(features.c.face_id == faces.c.id, features.c.extractor == bindparam("key"))
_WITH_FEATURES = (
    select(
        faces.c.seq, faces.c.id, faces.c.person_id, people.c.label, faces.c.flaw, features.c.data
    )
    .join_from(faces, people)
    .outerjoin(features, _CACHED)
    .where(USABLE)
    .order_by(faces.c.seq)
)
_OF_GALLERY = _WITH_FEATURES.where(faces.c.gallery_id == bindparam("gallery"))
_OF_PEOPLE = _WITH_FEATURES.where(faces.c.person_id.in_(bindparam("people", expanding=True)))
_BY_PERSON = (
    select(people.c.id, people.c.label, faces.c.id, features.c.data)
    .join_from(people, faces)
    .outerjoin(features, _CACHED)
    .where(USABLE)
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

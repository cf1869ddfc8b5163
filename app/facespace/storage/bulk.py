"""A whole gallery's rows, read and written as streams, with their own ids and times."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from sqlalchemy import RowMapping, select, text

from facespace.storage import tables
from facespace.storage.database import Transaction
from facespace.storage.rows import BATCH, batches
from facespace.storage.tables import crops, evaluations, faces, features, jobs, models, people


def all_people(tx: Transaction, gallery_id: str) -> Iterable[RowMapping]:
    query = select(people).where(people.c.gallery_id == gallery_id).order_by(people.c.seq)
    return tx.execute(query.execution_options(yield_per=BATCH)).mappings()


def all_faces(tx: Transaction, gallery_id: str) -> Iterator[tuple[RowMapping, dict[str, bytes]]]:
    """Oldest first, each with its cached features by extractor."""
    query = (
        select(faces, crops.c.landmarks, crops.c.media_type, features.c.extractor, features.c.data)
        .join_from(faces, crops)
        .outerjoin(features, features.c.face_id == faces.c.id)
        .where(faces.c.gallery_id == gallery_id)
        .order_by(faces.c.seq)
        .execution_options(yield_per=BATCH)
    )
    for _, group in groupby(tx.execute(query).mappings(), lambda row: row["seq"]):
        rows = list(group)
        yield rows[0], {row["extractor"]: row["data"] for row in rows if row["extractor"]}


def all_crops(tx: Transaction, gallery_id: str) -> Iterable[tuple[str, str, bytes]]:
    """Each face's id, media type and image."""
    query = select(faces.c.id, crops.c.media_type, crops.c.image).join_from(faces, crops)
    query = query.where(faces.c.gallery_id == gallery_id).order_by(faces.c.seq)
    return tx.execute(query.execution_options(yield_per=BATCH))


def face_seqs(tx: Transaction, gallery_id: str) -> Sequence[int]:
    query = select(faces.c.seq).where(faces.c.gallery_id == gallery_id).order_by(faces.c.seq)
    return tx.execute(query).scalars().all()


def any_in_use(tx: Transaction, ids: Collection[str]) -> bool:
    """Whether a person, a face or a model of any gallery has one of these ids."""
    return any(
        tx.execute(select(table.c.id).where(table.c.id.in_(some)).limit(1)).first()
        for some in batches(ids)
        for table in (people, faces, models)
    )


def clear(tx: Transaction, gallery_id: str) -> None:
    """Delete all that the gallery holds, but not the gallery or its keys."""
    for table in (evaluations, jobs, models, people):
        tx.execute(table.delete().where(table.c.gallery_id == gallery_id))


def insert(tx: Transaction, table: str, rows: Iterable[dict[str, Any]]) -> None:
    """Keys that are not the table's columns are left out."""
    into = tables.metadata.tables[table]
    for batch in batches(rows):
        columns = [name for name in batch[0] if name in into.c]
        tx.execute(into.insert(), [{name: row[name] for name in columns} for row in batch])


def analyse(tx: Transaction) -> None:
    """PostgreSQL would plan for the tables as they were until its own analysis comes round."""
    if tx.dialect.name == "postgresql":
        tx.execute(text("ANALYZE people, faces, crops, features, model_faces"))

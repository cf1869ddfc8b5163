"""What the listed tables share: new rows' identity, paging and batches."""

import time
import uuid
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from sqlalchemy import Row, Select, Table

from facespace.storage.database import Transaction

BATCH = 500


@dataclass(frozen=True)
class Cursor:
    """A page's size, and the `seq` of the last row on the page before it."""

    limit: int
    after: int = 0


@dataclass(frozen=True)
class Page[Item]:
    items: list[Item]
    next_after: int | None


def batches[Item](items: Iterable[Item]) -> Iterator[list[Item]]:
    stream = iter(items)
    while batch := list(islice(stream, BATCH)):
        yield batch


def add_row(tx: Transaction, table: Table, **values: object) -> str:
    """Insert with the present time and, unless one is given, a random id. Return the id."""
    row = {"id": str(uuid.uuid4()), "created_at": time.time(), **values}
    tx.execute(table.insert(), row)
    return str(row["id"])


def rising_id() -> str:
    """A UUID of version 7, which begins with the time. Rows of one age share their index pages."""
    time_part, random_part = f"{time.time_ns() // 10**6:012x}", uuid.uuid4().hex[13:]
    return str(uuid.UUID(f"{time_part}7{random_part}"))


def paged[Item](
    tx: Transaction,
    query: Select[*tuple[Any, ...]],
    cursor: Cursor,
    build: Callable[[Row[*tuple[Any, ...]]], Item],
) -> Page[Item]:
    """Oldest first. Rows added or deleted between pages move no other row."""
    seq = query.selected_columns.seq
    rows = tx.execute(query.where(seq > cursor.after).order_by(seq).limit(cursor.limit + 1)).all()
    items = [build(row) for row in rows[: cursor.limit]]
    return Page(items, rows[-2].seq if len(rows) > cursor.limit else None)

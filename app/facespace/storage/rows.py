"""What the listed tables share: new rows' identity, and paging."""

import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from sqlalchemy import Row, Select, Table

from facespace.storage.database import Transaction

Item = TypeVar("Item")


@dataclass(frozen=True)
class Cursor:
    """A page's size, and the `seq` of the last row on the page before it."""

    limit: int
    after: int = 0


@dataclass(frozen=True)
class Page(Generic[Item]):
    items: list[Item]
    next_after: int | None


def add_row(tx: Transaction, table: Table, **values: object) -> str:
    """Insert with a new id and the present time, and return the id."""
    new_id = str(uuid.uuid4())
    tx.execute(table.insert(), {"id": new_id, "created_at": time.time(), **values})
    return new_id


def paged(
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

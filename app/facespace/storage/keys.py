"""API keys, of which only a digest is kept."""

from dataclasses import dataclass
from typing import Literal

from sqlalchemy import bindparam, select

from facespace.errors import NotFoundError
from facespace.storage.database import Transaction
from facespace.storage.rows import Cursor, Page, add_row, paged
from facespace.storage.tables import galleries, keys

Role = Literal["admin", "enrol", "identify", "monitor"]

_KEYS = select(
    keys.c.seq, keys.c.id, keys.c.created_at, keys.c.name, keys.c.role, galleries.c.name
).outerjoin_from(keys, galleries)
_BY_DIGEST = _KEYS.where(keys.c.digest == bindparam("digest"))


@dataclass(frozen=True)
class Key:
    """`gallery` names the only one that it opens, if it is bound."""

    seq: int
    id: str
    created_at: float
    name: str
    role: Role
    gallery: str | None


def find(tx: Transaction, digest: str) -> Key | None:
    row = tx.execute(_BY_DIGEST, {"digest": digest}).first()
    return Key(*row) if row else None


def page(tx: Transaction, cursor: Cursor) -> Page[Key]:
    return paged(tx, _KEYS, cursor, lambda row: Key(*row))


def add(tx: Transaction, digest: str, name: str, role: Role, gallery_id: str | None) -> Key:
    add_row(tx, keys, digest=digest, name=name, role=role, gallery_id=gallery_id)
    return Key(*tx.execute(_BY_DIGEST, {"digest": digest}).one())


def delete(tx: Transaction, key_id: str) -> None:
    if not tx.execute(keys.delete().where(keys.c.id == key_id)).rowcount:
        raise NotFoundError("key_not_found", "There is no key with that id. See /v1/keys.")

"""Make, check and revoke API keys."""

import hashlib

from facespace.admin_key import new_secret
from facespace.services.context import Context
from facespace.storage import galleries, keys
from facespace.storage.keys import Key, Role
from facespace.storage.rows import Cursor, Page


def create(context: Context, name: str, role: Role, gallery: str | None) -> tuple[Key, str]:
    """Return the key and its secret, which cannot be read again."""
    secret = new_secret()
    with context.database.write() as tx:
        gallery_id = gallery and galleries.get(tx, gallery).id
        return keys.add(tx, _digest(secret.encode()), name, role, gallery_id), secret


def find(context: Context, secret: bytes) -> Key | None:
    with context.database.glance() as tx:
        return keys.find(tx, _digest(secret))


def page(context: Context, cursor: Cursor) -> Page[Key]:
    with context.database.read() as tx:
        return keys.page(tx, cursor)


def revoke(context: Context, key_id: str) -> None:
    with context.database.write() as tx:
        keys.delete(tx, key_id)


def _digest(secret: bytes) -> str:
    """A secret has 256 random bits, so a slow or salted hash would add nothing."""
    return hashlib.sha256(secret).hexdigest()

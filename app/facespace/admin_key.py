"""The admin key, which lives outside the database so that the first other key can be made."""

import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path

from facespace import private
from facespace.errors import InvalidError
from facespace.settings import Settings


def new_secret() -> str:
    return f"fs_{secrets.token_urlsafe(32)}"


def key_file(settings: Settings) -> Path:
    return settings.data_dir / "admin.key"


def admin_key(settings: Settings) -> str:
    """The key from the settings or else from the data folder, where the first call makes one."""
    if settings.api_key is not None:
        return settings.api_key.get_secret_value()
    if settings.on_postgres:
        raise InvalidError(
            "invalid_setting",
            "Replicas on PostgreSQL must accept one admin key. Set FACESPACE_API_KEY to the same "
            "value on each, such as one from `openssl rand -hex 32`.",
        )
    path = key_file(settings)
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Linking a finished private file means that nobody reads half a key, or a loser's key.
        with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft, suppress(FileExistsError):
            print(new_secret(), file=draft, flush=True)
            os.fsync(draft.fileno())
            path.hardlink_to(draft.name)
    private.restrict(path)
    if not (key := path.read_text().strip()):
        raise InvalidError("invalid_setting", f"{path} is empty. Delete it to have a key made.")
    return key

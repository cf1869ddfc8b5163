"""Open the database that the settings name."""

from pathlib import Path

from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from facespace.errors import InvalidError
from facespace.settings import Settings
from facespace.storage.database import Database
from facespace.storage.postgres import Postgres
from facespace.storage.sqlite import Sqlite


def connect(settings: Settings) -> Database:
    if settings.database_url is None:
        return Sqlite(settings.data_dir / "facespace.db")
    try:
        url = make_url(settings.database_url.get_secret_value().strip())
    except ArgumentError, ValueError:
        url = URL.create("unknown")
    kind = url.get_backend_name().lower()
    if settings.on_postgres and kind != "unknown":
        return Postgres(url)
    if kind != "sqlite" or not url.database or url.database == ":memory:":
        raise InvalidError(
            "invalid_setting",
            "FACESPACE_DATABASE_URL must name a SQLite file, as in sqlite:////srv/faces.db, or a "
            "PostgreSQL database, as in postgresql://USER:PASSWORD@HOST/NAME.",
        )
    return Sqlite(Path(url.database))

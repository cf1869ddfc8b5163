"""Connections, transactions and migrations."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.util import CommandError
from sqlalchemy import URL, Connection, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DatabaseError, OperationalError

from facespace.errors import InvalidError, UnavailableError
from facespace.settings import Settings

Transaction = Connection

_BUSY_MILLISECONDS = 30_000
_PRAGMAS = (
    f"busy_timeout = {_BUSY_MILLISECONDS}",
    "journal_mode = WAL",  # readers keep their snapshot while one writer works
    "synchronous = FULL",  # an acknowledged write survives a power cut
    "foreign_keys = ON",
    "secure_delete = ON",  # freed pages are overwritten with zeros
    "temp_store = MEMORY",
)


class Database:
    def __init__(self, settings: Settings) -> None:
        path = _path(settings)
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal files the same mode
        self._engine = create_engine(
            URL.create("sqlite", database=str(path)),
            hide_parameters=True,  # keeps labels and images out of tracebacks
            pool_size=16,
            max_overflow=-1,
            pool_use_lifo=True,
        )
        event.listen(self._engine, "connect", _configure)
        # SQLite makes a waiting writer sleep and retry. Queueing here wakes it at once.
        self._writer = threading.Lock()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """A consistent snapshot."""
        with self._transaction("BEGIN") as transaction:
            yield transaction

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """The only writer until the block ends. An exception undoes all of it."""
        with self._writer, self._transaction("BEGIN IMMEDIATE") as transaction:
            yield transaction

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except OperationalError as error:
            raise UnavailableError(
                "storage_unavailable",
                f"The database answered: {error.orig}. Nothing was changed. "
                "Check the server's disk, then try again.",
            ) from error

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds the old pages of deleted rows."""
        with self._writer, self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").all()

    def migrate(self) -> None:
        """Bring the schema up to date, in one transaction."""
        try:
            with self.write() as connection:
                config = Config(attributes={"connection": connection})
                config.set_main_option("script_location", _migrations().replace("%", "%%"))
                command.upgrade(config, "head")
        except CommandError as error:
            raise UnavailableError(
                "unknown_schema",
                f"The database was written by a newer Facespace ({error}). Upgrade this one.",
            ) from error
        except DatabaseError as error:
            raise UnavailableError(
                "storage_unavailable", f"The database cannot be opened: {error.orig}."
            ) from error

    def close(self) -> None:
        self._engine.dispose()


def _path(settings: Settings) -> Path:
    if settings.database_url is None:
        return settings.data_dir / "facespace.db"
    try:
        url = make_url(settings.database_url)
    except ArgumentError:
        url = URL.create("unknown")
    if url.get_backend_name() != "sqlite" or not url.database or url.database == ":memory:":
        raise InvalidError(
            "invalid_setting",
            "FACESPACE_DATABASE_URL must name a SQLite file, as in sqlite:////srv/faces.db.",
        )
    return Path(url.database)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # the driver must not decide when a transaction begins
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _migrations() -> str:
    """A wheel carries the migrations inside the package; a checkout has them at its root."""
    package = Path(__file__).parents[1]
    packaged = package / "migrations"
    return str(packaged if packaged.is_dir() else package.parents[1] / "migrations")

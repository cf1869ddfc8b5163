"""SQLite: one private file, for the workers of one machine."""

import sqlite3
import time
from pathlib import Path

from sqlalchemy import URL, create_engine, event, exc

from facespace.errors import FacespaceError, UnavailableError
from facespace.storage.database import WAIT_FOR_WRITER_SECONDS, Database, cannot_open

_WAIT = f"busy_timeout = {1000 * WAIT_FOR_WRITER_SECONDS}"
_WAIT_FOR_READERS = "busy_timeout = 2000"  # a scrub holds up every write meanwhile
_PRAGMAS = (
    _WAIT,
    "synchronous = FULL",  # an acknowledged write survives a power cut
    "foreign_keys = ON",
    "secure_delete = ON",  # freed pages are overwritten with zeros
    "temp_store = MEMORY",
)


class Sqlite(Database):
    _BEGIN_READ = "BEGIN"
    _BEGIN_WRITE = "BEGIN IMMEDIATE"

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)  # SQLite gives its journal files the same mode
        url = URL.create("sqlite", database=str(path))
        super().__init__(create_engine(url, pool_size=16, max_overflow=-1, pool_use_lifo=True))
        event.listen(self._engine, "connect", _configure)
        self._unscrubbed = True  # a crash may have come between a deletion and its scrub

    def check(self) -> None:
        try:
            self._engine.connect().close()
        except exc.DatabaseError as error:
            raise cannot_open(error.orig) from error

    def scrub(self) -> None:
        """Empty the write-ahead log, which still holds the old pages of deleted rows."""
        with self._writer, self.glance() as connection:
            self._unscrubbed = True
            connection.exec_driver_sql(f"PRAGMA {_WAIT_FOR_READERS}")
            try:
                busy, *_ = connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()
            finally:
                connection.exec_driver_sql(f"PRAGMA {_WAIT}")
            self._unscrubbed = bool(busy)

    def finish_scrub(self) -> None:
        if not self._unscrubbed or self._writer.locked():
            return
        with self.glance() as connection:  # this kind of checkpoint makes nobody wait
            busy, pages, copied = connection.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()
        if not busy and pages == copied:
            self.scrub()

    def _refusal(self, error: exc.DBAPIError) -> FacespaceError | None:
        if not isinstance(error, exc.OperationalError):
            return None
        return UnavailableError(
            "storage_unavailable",
            f"The database answered: {error.orig}. Nothing was changed. "
            "Check the server's disk, then try again.",
        )


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")
    # With a write-ahead log, readers keep their snapshot while one writer works. Of two processes
    # that switch a new file to it at once, SQLite turns one away without waiting.
    deadline = time.monotonic() + WAIT_FOR_WRITER_SECONDS
    while True:
        try:
            connection.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)

"""SQLite: one private file, for the workers of one machine."""

import logging
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from sqlalchemy import URL, create_engine, event, exc

from facespace import metrics, private
from facespace.errors import FacespaceError, UnavailableError
from facespace.storage.database import WAIT_FOR_WRITER_SECONDS, Database, Transaction, cannot_open
from facespace.storage.pages import Pages

_log = logging.getLogger(__name__)

_WAIT = f"busy_timeout = {1000 * WAIT_FOR_WRITER_SECONDS}"
_WAIT_FOR_READERS_SECONDS = 2  # a scrub holds up every write meanwhile
_PRAGMAS = (
    _WAIT,
    "synchronous = FULL",  # an acknowledged write survives a power cut
    "foreign_keys = ON",
    "secure_delete = ON",  # deleted rows and freed pages are overwritten with zeros
    "temp_store = MEMORY",
)
_PERSONAL_TREES = (
    "SELECT rootpage FROM sqlite_master WHERE tbl_name = 'people' "
    "OR name IN ('faces', 'crops', 'features', 'model_arrays')"
)
_QUICK_SCRUB_BYTES = 50_000_000


class _HeldUpError(Exception):
    """A reader still needs the write-ahead log."""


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
        self._path = path.resolve()  # the journal lies beside the target of a link
        self._scrubbing = threading.Lock()

    def check(self) -> None:
        try:
            self._engine.connect().close()
        except exc.DatabaseError as error:
            raise cannot_open(error.orig) from error

    def adopt(self) -> None:
        private.restrict(self._path, self._beside("wal"), self._beside("shm"))
        # With a write-ahead log, readers keep their snapshot while one writer works. Of two
        # processes that switch a new file to it at once, SQLite turns one away without waiting.
        deadline = time.monotonic() + WAIT_FOR_WRITER_SECONDS
        with self.glance() as tx:
            while True:
                try:
                    tx.exec_driver_sql("PRAGMA journal_mode = WAL")
                    return
                except exc.OperationalError as error:
                    if _cause(error) != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    @property
    def slow_to_scrub(self) -> bool:
        return self._path.stat().st_size > _QUICK_SCRUB_BYTES

    def scrub(self, *, thorough: bool = False) -> bool:
        """The write-ahead log holds the old pages, and the file can hold copies within a page."""
        try:
            with metrics.stage("scrub"):
                if not self.slow_to_scrub:
                    self._wipe(None)
                elif thorough:
                    self._wipe_large_file()
                else:
                    with self._all_in_the_file():
                        pass
        except (_HeldUpError, UnavailableError, OSError) as error:
            if not self.scrub_due and not isinstance(error, _HeldUpError):
                _log.warning("Deleted rows cannot be overwritten yet. Check the disk.")
            self.scrub_due = True
            return False
        return True

    def held_up(self) -> bool:
        with self.glance() as tx:  # this kind of checkpoint makes nobody wait
            busy, pages, copied = tx.exec_driver_sql("PRAGMA wal_checkpoint(PASSIVE)").one()
        return bool(busy or pages != copied)

    def close(self) -> None:
        super().close()
        if "_pages" in vars(self):
            self._pages.close()

    def _wipe_large_file(self) -> None:
        """Writes go on while the pages are searched."""
        with self._scrubbing:
            with self._all_in_the_file() as tx:
                numbers = self._personal_pages(tx)
            suspects = self._pages.with_leftovers(numbers)
        if suspects:
            self._wipe(suspects)

    def _wipe(self, suspects: set[int] | None) -> None:
        with self._scrubbing, self._all_in_the_file() as tx:
            numbers = self._personal_pages(tx)
            found = self._pages.with_leftovers(numbers) if suspects is None else numbers & suspects
            if found:
                self._pages.wipe(sorted(found))
                # A cached page would bring the bytes back. Any write empties the others' caches.
                tx.exec_driver_sql("PRAGMA shrink_memory")
                tx.exec_driver_sql("PRAGMA user_version = 0")

    @contextmanager
    def _all_in_the_file(self) -> Iterator[Transaction]:
        """A write that begins with an empty log, so that no checkpoint can touch the file."""
        with self._writer, self.glance() as tx:
            deadline = time.monotonic() + _WAIT_FOR_READERS_SECONDS
            while not self._begin_on_an_empty_log(tx):
                if time.monotonic() > deadline:
                    raise _HeldUpError
                time.sleep(0.005)
            self.scrub_due = False
            yield tx

    def _begin_on_an_empty_log(self, tx: Transaction) -> bool:
        tx.exec_driver_sql(f"PRAGMA busy_timeout = {1000 * _WAIT_FOR_READERS_SECONDS}")
        try:
            busy = tx.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
        finally:
            tx.exec_driver_sql(f"PRAGMA {_WAIT}")
        if busy:
            return False
        tx.exec_driver_sql(self._BEGIN_WRITE)
        if overtaken := self._beside("wal").stat().st_size:  # by another process
            tx.exec_driver_sql("ROLLBACK")
        return not overtaken

    def _personal_pages(self, tx: Transaction) -> set[int]:
        roots = tx.exec_driver_sql(_PERSONAL_TREES).scalars().all()
        return {number for root in roots for number in self._pages.under(root)}

    @cached_property
    def _pages(self) -> Pages:
        with self.glance() as tx:
            return Pages(self._path, tx.exec_driver_sql("PRAGMA page_size").scalar_one())

    def _beside(self, suffix: str) -> Path:
        return Path(f"{self._path}-{suffix}")

    def _refusal(self, error: exc.DBAPIError) -> FacespaceError | None:
        if not isinstance(error, exc.OperationalError):
            return None
        remedy = "Check the server's disk, then try again."
        if _cause(error) == sqlite3.SQLITE_FULL:
            remedy = "Make room on the server's disk, then try again."
        elif _cause(error) == sqlite3.SQLITE_BUSY:
            remedy = "A long write, such as a restore, holds it. Try again shortly."
        return UnavailableError(
            "storage_unavailable",
            f"The database answered: {error.orig}. Nothing was changed. {remedy}",
        )


def _cause(error: exc.DBAPIError) -> int | None:
    return getattr(error.orig, "sqlite_errorcode", None)


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None
    for pragma in _PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")

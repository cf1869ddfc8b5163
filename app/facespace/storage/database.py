"""Transactions, with the same guarantees on every kind of database."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import ClassVar

from sqlalchemy import Connection, Engine, exc

from facespace import metrics
from facespace.errors import FacespaceError, UnavailableError

Transaction = Connection

WAIT_FOR_WRITER_SECONDS = 30


class Database(ABC):
    """The engine's driver must leave it to these statements when a transaction begins."""

    _BEGIN_READ: ClassVar[str]
    _BEGIN_WRITE: ClassVar[str]

    def __init__(self, engine: Engine) -> None:
        engine.hide_parameters = True  # keeps labels and images out of tracebacks
        self._engine = engine
        # SQLite makes a waiting writer sleep and retry. Queueing here wakes it at once.
        self._writer = threading.Lock()
        self.scrub_due = False  # set while a scrub of this process awaits another try

    def glance(self) -> AbstractContextManager[Transaction]:
        """For a single query, which needs no snapshot."""
        return self._transaction(None)

    def read(self) -> AbstractContextManager[Transaction]:
        """A consistent snapshot."""
        return self._transaction(self._BEGIN_READ)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """The only writer of all processes until the block ends. An exception undoes all of it."""
        with metrics.stage("write"), self._writer, self._transaction(self._BEGIN_WRITE) as tx:
            yield tx

    @contextmanager
    def _transaction(self, begin: str | None) -> Iterator[Transaction]:
        try:
            with self._engine.begin() as connection:
                if begin:
                    connection.exec_driver_sql(begin)
                yield connection
        except exc.TimeoutError as error:
            raise UnavailableError(
                "storage_unavailable", "All database connections are busy. Try again shortly."
            ) from error
        except exc.DBAPIError as error:
            if refusal := self._refusal(error):
                raise refusal from error
            raise

    @abstractmethod
    def _refusal(self, error: exc.DBAPIError) -> FacespaceError | None:
        """What to tell the caller, unless the error is a fault of this program."""

    @abstractmethod
    def check(self) -> None:
        """Tell the operator why the database cannot be used, if it cannot."""

    @abstractmethod
    def adopt(self) -> None:
        """Set the database up for this release, once it is known not to be a newer one's."""

    @property
    def slow_to_scrub(self) -> bool:
        """Whether a scrub leaves part of its work to a thorough one."""
        return False

    def scrub(self, *, thorough: bool = False) -> bool:
        """Overwrite what the files hold of deleted rows, if a client can. False if it must wait."""
        self.scrub_due = False
        return True

    def held_up(self) -> bool:
        """Whether a long read would keep a scrub, and so all writers, waiting."""
        return False

    def close(self) -> None:
        self._engine.dispose()


def cannot_open(cause: object) -> UnavailableError:
    line = str(cause).partition("\n")[0].rstrip(".")
    return UnavailableError("storage_unavailable", f"The database cannot be opened: {line}.")

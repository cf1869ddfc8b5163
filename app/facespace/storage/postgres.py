"""PostgreSQL: one database for replicas on many machines."""

from typing import Any

from sqlalchemy import URL, create_engine, event, exc

from facespace.errors import FacespaceError, InvalidError, UnavailableError
from facespace.storage.database import WAIT_FOR_WRITER_SECONDS, Database, cannot_open

_WRITE_LOCK = int.from_bytes(b"facespac")
_CONNECTIONS, _CONNECTIONS_KEPT = 16, 8
# The URL can override these. A server that has gone silent is given up within half a minute.
_CONNECTION = {
    "application_name": "facespace",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "25000",
}
_SESSION = (
    f"lock_timeout = '{WAIT_FOR_WRITER_SECONDS}s'",
    # Every query has an index. A scan planned for an empty table would be kept as it fills.
    "enable_seqscan = off",
    "jit = off",
)
_BAD_VALUE, _PAST_A_LIMIT, _LOCK_TIMEOUT = "22", "54", "55P03"  # how SQLSTATE codes begin


class Postgres(Database):
    _BEGIN_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
    # Each statement after the lock sees all earlier writes. A frozen replica loses the lock.
    _BEGIN_WRITE = (
        "BEGIN ISOLATION LEVEL READ COMMITTED; "
        "SET LOCAL idle_in_transaction_session_timeout = '60s'; "
        f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
    )

    def __init__(self, url: URL) -> None:
        try:
            engine = create_engine(
                url.set(drivername="postgresql+psycopg", query={**_CONNECTION, **url.query}),
                connect_args={"autocommit": True},
                pool_size=_CONNECTIONS_KEPT,
                max_overflow=_CONNECTIONS - _CONNECTIONS_KEPT,
                pool_use_lifo=True,
                pool_pre_ping=True,  # the first request after a restart of the database succeeds
                use_native_hstore=False,
            )
        except ImportError:
            raise InvalidError(
                "invalid_setting",
                'PostgreSQL needs its driver. In the clone, run: pip install ".[postgres]"',
            ) from None
        super().__init__(engine)
        event.listen(engine, "connect", _configure)

    def check(self) -> None:
        try:
            with self._engine.connect() as connection:
                encoding = connection.exec_driver_sql("SHOW server_encoding").scalar()
        except exc.DBAPIError as error:
            raise cannot_open(error.orig) from error
        if encoding != "UTF8":
            raise cannot_open(f"its encoding is {encoding}. Create it with ENCODING 'UTF8'")

    def adopt(self) -> None:
        """Each connection sets itself up."""

    def _refusal(self, error: exc.DBAPIError) -> FacespaceError | None:
        """The driver's own words can name the host and the user, or quote a label."""
        state = getattr(error.orig, "sqlstate", None) or ""
        if isinstance(error, exc.DataError) or state.startswith((_BAD_VALUE, _PAST_A_LIMIT)):
            return InvalidError(
                "invalid_request", "A text holds a NUL or is too long for the database. Change it."
            )
        if state == _LOCK_TIMEOUT:
            return UnavailableError(
                "storage_unavailable",
                "A long write, such as a restore, holds the database. Nothing was changed. "
                "Try again shortly.",
            )
        if isinstance(error, exc.OperationalError | exc.InternalError | exc.InterfaceError):
            cause = f"answered {type(error.orig).__name__}" if state else "cannot be reached"
            return UnavailableError(
                "storage_unavailable", f"The database {cause}. Try again shortly."
            )
        return None


def _configure(connection: Any, _record: object) -> None:
    connection.execute("; ".join(f"SET {setting}" for setting in _SESSION))

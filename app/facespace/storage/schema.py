"""Bring a database's schema up to date."""

from pathlib import Path

from sqlalchemy import inspect, text
from sqlalchemy.exc import DatabaseError

from facespace.errors import UnavailableError
from facespace.storage.database import Database, Transaction, cannot_open


def migrate(database: Database) -> None:
    """In one transaction, so that of processes that start together, one does it."""
    database.check()
    try:
        with database.read() as tx:
            if _is_current(tx):  # and so a start need not wait for another process's long write
                return
        with database.write() as tx:
            _upgrade(tx)
    except DatabaseError as error:
        raise cannot_open(error.orig) from error


def _is_current(tx: Transaction) -> bool:
    if not inspect(tx).has_table("alembic_version"):
        return False
    newest = max(path.name for path in (_migrations() / "versions").glob("[0-9]*.py"))
    return newest.startswith(f"{tx.scalar(text('SELECT version_num FROM alembic_version'))}_")


def _upgrade(tx: Transaction) -> None:
    # Alembic is slow to import, and most starts do not need it.
    from alembic import command
    from alembic.config import Config
    from alembic.util import CommandError

    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(_migrations()).replace("%", "%%"))
    try:
        command.upgrade(config, "head")
    except CommandError as error:
        raise UnavailableError(
            "unknown_schema",
            f"The database was written by a newer Facespace ({error}). Upgrade this one.",
        ) from error


def _migrations() -> Path:
    """A wheel carries the migrations inside the package; a checkout has them at its root."""
    package = Path(__file__).parents[1]
    packaged = package / "migrations"
    return packaged if packaged.is_dir() else package.parents[1] / "migrations"

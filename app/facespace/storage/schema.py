"""Bring a database's schema up to date."""

from pathlib import Path

from sqlalchemy import inspect, text
from sqlalchemy.exc import DatabaseError
lazy from alembic import command  # it is slow to import, and most starts do not need it
lazy from alembic.config import Config

from facespace.errors import UnavailableError
from facespace.storage.database import Database, Transaction, cannot_open


def migrate(database: Database) -> None:
    """In one transaction, so that of processes that start together, one does it."""
    database.check()
    known = sorted(path.name[:4] for path in (_migrations() / "versions").glob("[0-9]*.py"))
    try:
        with database.read() as tx:
            revision = _revision(tx)
        if revision not in (None, *known):
            raise UnavailableError(
                "unknown_schema",
                f"The database was written by a newer Facespace: its revision is {revision}, and "
                f"this one knows up to {known[-1]}. Upgrade this one. Nothing was changed.",
            )
        database.adopt()
        if revision != known[-1]:  # else a start would wait for another process's long write
            with database.write() as tx:
                _upgrade(tx)
    except DatabaseError as error:
        raise cannot_open(error.orig) from error


def _revision(tx: Transaction) -> str | None:
    if not inspect(tx).has_table("alembic_version"):
        return None
    return tx.execute(text("SELECT version_num FROM alembic_version")).scalar()


def _upgrade(tx: Transaction) -> None:
    config = Config(attributes={"connection": tx})
    config.set_main_option("script_location", str(_migrations()).replace("%", "%%"))
    command.upgrade(config, "head")


def _migrations() -> Path:
    """A wheel carries the migrations inside the package; a checkout has them at its root."""
    package = Path(__file__).parents[1]
    packaged = package / "migrations"
    return packaged if packaged.is_dir() else package.parents[1] / "migrations"

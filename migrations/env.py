"""Alembic's entry point, for the service at start-up and for the `alembic` command."""

from alembic import context
from sqlalchemy import Connection

from facespace.settings import Settings
from facespace.storage.connect import connect
from facespace.storage.tables import metadata


def _run(connection: Connection) -> None:
    context.configure(connection=connection, target_metadata=metadata, render_as_batch=True)
    context.run_migrations()


if given := context.config.attributes.get("connection"):
    _run(given)
else:
    with connect(Settings()).write() as opened:
        _run(opened)

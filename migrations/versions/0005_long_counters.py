"""Count rows and revisions in 64 bits on PostgreSQL, as SQLite always does."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    if op.get_bind().dialect.name != "postgresql":
        return
    for table in ("galleries", "people", "faces", "models", "jobs", "evaluations", "keys"):
        op.alter_column(table, "seq", type_=sa.BigInteger())
        op.execute(f"ALTER SEQUENCE {table}_seq_seq AS bigint")
    for table in ("galleries", "changes"):
        op.alter_column(table, "revision", type_=sa.BigInteger())

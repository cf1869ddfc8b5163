"""Record why a face gives no trustworthy embedding."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("faces", sa.Column("flaw", sa.String(16)))

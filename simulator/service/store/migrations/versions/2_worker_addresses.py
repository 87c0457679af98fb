"""Where each worker takes the collector's requests, and when one last failed to reach it."""

import sqlalchemy as sa
from alembic import op

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("ringtest_workers", sa.Column("url", sa.String))
    op.add_column("ringtest_workers", sa.Column("missed_at", sa.Double))

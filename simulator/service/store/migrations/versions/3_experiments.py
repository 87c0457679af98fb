"""An experiment's kind and budget, so that a list of runs can show them without reading their documents."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("ringtest_runs", sa.Column("experiment", sa.String))
    op.add_column("ringtest_runs", sa.Column("budget", sa.Integer))

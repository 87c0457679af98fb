"""Which kind of experiment a run is, so that a list of runs can say so without reading their documents."""

import sqlalchemy as sa
from alembic import op

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.add_column("ringtest_runs", sa.Column("experiment", sa.String))

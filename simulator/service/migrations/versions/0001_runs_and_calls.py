"""Runs and their calls."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "ringtest_runs",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("status", sa.String, nullable=False, index=True),
        sa.Column("created_at", sa.DateTime(timezone=True), nullable=False),
        sa.Column("plan", sa.Text, nullable=False),
        sa.Column("conclusion", sa.Text),
        sa.Column("idempotency_key", sa.String, unique=True),
        sa.Column("request_hash", sa.String, nullable=False),
    )
    op.create_table(
        "ringtest_calls",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("run_id", sa.String, sa.ForeignKey("ringtest_runs.id"), nullable=False),
        sa.Column("position", sa.Integer, nullable=False),
        sa.Column("result", sa.Text, nullable=False),
        sa.Column("settled", sa.Boolean, nullable=False),
    )
    op.create_index("ix_ringtest_calls_run_id", "ringtest_calls", ["run_id", "settled"])

"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "1"
down_revision = None

_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "ringtest_settings",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "ringtest_workers",
        sa.Column("id", sa.String, primary_key=True),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    op.create_table(
        "ringtest_dial_turns",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("next_at", sa.Double, nullable=False),
    )
    op.create_table(
        "ringtest_runs",
        sa.Column("number", _Serial, primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("status", sa.String, nullable=False, index=True),
        sa.Column("verdict", sa.String),
        sa.Column("target", sa.String, nullable=False),
        sa.Column("schedule", sa.String, index=True),
        sa.Column("labels", sa.Text, nullable=False),
        sa.Column("created_at", sa.Double, nullable=False),
        sa.Column("ended_at", sa.Double, index=True),
        sa.Column("planned_calls", sa.Integer, nullable=False),
        sa.Column("ended_calls", sa.Integer, nullable=False),
        sa.Column("first_dial_at", sa.Double),
        sa.Column("first_answer_at", sa.Double),
        sa.Column("last_call_at", sa.Double),
        sa.Column("wants_scores", sa.Boolean, nullable=False),
        sa.Column("is_enqueued", sa.Boolean, nullable=False),
        sa.Column("is_cancelled", sa.Boolean, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("warnings", sa.Text),
        sa.Column("idempotency_key", sa.String, unique=True),
        sa.Column("request_hash", sa.String),
        sa.Column("document", sa.Text, nullable=False),
        sa.Column("plan", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "ringtest_calls",
        sa.Column("run_id", sa.String, sa.ForeignKey("ringtest_runs.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("position", sa.Integer, primary_key=True),
        sa.Column("id", sa.String, nullable=False, unique=True),
        sa.Column("attempt", sa.Integer, nullable=False),
        sa.Column("state", sa.String, nullable=False),
        sa.Column("worker", sa.String, nullable=False),
        sa.Column("sequence", sa.Integer),
        sa.Column("verdict", sa.String),
        sa.Column("result", sa.Text),
    )
    op.create_index("ix_ringtest_calls_sequence", "ringtest_calls", ["run_id", "sequence"], unique=True)
    op.create_table(
        "ringtest_posts",
        sa.Column("id", _Serial, primary_key=True),
        sa.Column("kind", sa.String, nullable=False),
        sa.Column("receiver", sa.String, nullable=False),
        sa.Column(
            "run_id", sa.String, sa.ForeignKey("ringtest_runs.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("subject", sa.String, nullable=False, index=True),
        sa.Column("status", sa.String, nullable=False, index=True),
        sa.Column("due_at", sa.Double, index=True),
        sa.Column("not_before", sa.Double, nullable=False),
        sa.Column("since", sa.Double, nullable=False),
        sa.Column("worker", sa.String),
        sa.Column("delivery", sa.Text, nullable=False),
        sa.Column("alert", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "ringtest_schedules",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("definition", sa.Text),
        sa.Column("last_tick", sa.Double, nullable=False),
        sa.Column("skipped_ticks", sa.Integer, nullable=False),
        sa.Column("run_id", sa.String),
        sa.Column("waiting_since", sa.Double, nullable=False),
        sa.Column("standing", sa.Text, nullable=False),
    )
    op.create_table(
        "ringtest_clips",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("used_at", sa.Double, nullable=False),
    )
    op.create_table(
        "ringtest_rulings",
        sa.Column("id", _Serial, primary_key=True),
        sa.Column(
            "run_id", sa.String, sa.ForeignKey("ringtest_runs.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("call_id", sa.String, nullable=False),
        sa.Column("finding", sa.Integer, nullable=False),
        sa.Column("ruling", sa.Text, nullable=False),
        sa.UniqueConstraint("call_id", "finding"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "ringtest_failures",
        sa.Column("id", _Serial, primary_key=True),
        sa.Column(
            "run_id", sa.String, sa.ForeignKey("ringtest_runs.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("target", sa.String, nullable=False),
        sa.Column("subject", sa.Text, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
        sa.Column("sighting", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )

"""Sign-ins that can be ended, rulings that no longer stand, and the replies to requests that may come again."""

import sqlalchemy as sa
from alembic import op

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.create_table(
        "ringtest_sign_ins",
        sa.Column("digest", sa.String, primary_key=True),
        sa.Column("expires_at", sa.Double, nullable=False),
    )
    op.create_table(
        "ringtest_past_rulings",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer, "sqlite"), primary_key=True),
        sa.Column(
            "run_id", sa.String, sa.ForeignKey("ringtest_runs.id", ondelete="CASCADE"), nullable=False, index=True
        ),
        sa.Column("call_id", sa.String, nullable=False, index=True),
        sa.Column("ruling_id", sa.BigInteger, nullable=False, index=True),
        sa.Column("ruling", sa.Text, nullable=False),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "ringtest_receipts",
        sa.Column("key_digest", sa.String, primary_key=True),
        sa.Column("request_digest", sa.String, nullable=False),
        sa.Column("location", sa.String, nullable=False),
        sa.Column("reply", sa.Text),
        sa.Column("created_at", sa.Double, nullable=False),
    )

"""A run's scenarios and its outcome, so that lists can show them and filter by them without reading documents."""

import json

import sqlalchemy as sa
from alembic import op

revision = "5"
down_revision = "4"

_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_AT_A_TIME = 50  # a plan can be megabytes


def upgrade() -> None:
    scenarios = op.create_table(
        "ringtest_run_scenarios",
        sa.Column("name", sa.String, primary_key=True),
        sa.Column(
            "run_number",
            _Serial,
            sa.ForeignKey("ringtest_runs.number", ondelete="CASCADE"),
            primary_key=True,
            index=True,
        ),
        sa.Column("position", sa.Integer, nullable=False),
    )
    _fill_from_the_plans(scenarios)
    op.add_column("ringtest_runs", sa.Column("outcome", sa.Text))
    lacks_one = sa.text("outcome IS NULL")
    op.create_index(
        "ix_ringtest_runs_without_outcome",
        "ringtest_runs",
        ["number"],
        sqlite_where=lacks_one,
        postgresql_where=lacks_one,
    )
    op.add_column("ringtest_failures", sa.Column("scenarios", sa.Text))
    op.create_index("ix_ringtest_failures_subject", "ringtest_failures", ["target", "subject", "seen_at"])


def _fill_from_the_plans(scenarios: sa.Table) -> None:
    connection, after = op.get_bind(), 0
    query = sa.text("SELECT number, plan FROM ringtest_runs WHERE number > :after ORDER BY number LIMIT :limit")
    while runs := connection.execute(query, {"after": after, "limit": _AT_A_TIME}).all():
        rows = []
        for number, stored in runs:
            plan = json.loads(stored)
            names = dict.fromkeys(each["name"] for each in plan.get("sources") or plan["scenarios"])
            rows += [{"name": json.dumps(name), "run_number": number, "position": at} for at, name in enumerate(names)]
        if rows:
            connection.execute(scenarios.insert(), rows)
        after = runs[-1].number

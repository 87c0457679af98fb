"""The service's tables. A change here needs a migration beside it."""

from sqlalchemy import Boolean, Column, DateTime, ForeignKey, Index, Integer, MetaData, String, Table, Text

metadata = MetaData()

runs = Table(
    "ringtest_runs",
    metadata,
    Column("id", String, primary_key=True),
    Column("status", String, nullable=False, index=True),
    Column("created_at", DateTime(timezone=True), nullable=False),
    Column("plan", Text, nullable=False),
    Column("conclusion", Text),  # the result, less its calls, once the run has ended
    Column("idempotency_key", String, unique=True),
    Column("request_hash", String, nullable=False),
)

calls = Table(
    "ringtest_calls",
    metadata,
    Column("id", String, primary_key=True),
    Column("run_id", String, ForeignKey(runs.c.id), nullable=False),
    Column("position", Integer, nullable=False),
    Column("result", Text, nullable=False),
    Column("settled", Boolean, nullable=False),  # every backend has been tried once
    Index("ix_ringtest_calls_run_id", "run_id", "settled"),
)

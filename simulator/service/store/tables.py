"""The service's tables. A change here needs a migration beside it. Times are seconds since 1970."""

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)

# A migration can drop or change only a constraint that has a name, and SQLite makes none up.
metadata = MetaData(
    naming_convention={
        "ix": "ix_%(column_0_label)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# Cursors hold these. Without sqlite_autoincrement, SQLite gives a deleted row's number to the next.
_Serial = BigInteger().with_variant(Integer, "sqlite")

settings = Table(
    "ringtest_settings",
    metadata,
    Column("name", String, primary_key=True),
    Column("value", Text, nullable=False),
)

workers = Table(
    "ringtest_workers",
    metadata,
    Column("id", String, primary_key=True),
    Column("seen_at", Double, nullable=False),
)

dial_turns = Table(
    "ringtest_dial_turns",
    metadata,
    Column("name", String, primary_key=True),
    Column("next_at", Double, nullable=False),
)

runs = Table(
    "ringtest_runs",
    metadata,
    Column("number", _Serial, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("status", String, nullable=False, index=True),
    Column("verdict", String),
    Column("target", String, nullable=False),
    Column("schedule", String, index=True),
    Column("labels", Text, nullable=False),  # a JSON pair on each line
    Column("created_at", Double, nullable=False),
    Column("ended_at", Double, index=True),
    Column("planned_calls", Integer, nullable=False),
    Column("ended_calls", Integer, nullable=False),
    Column("first_dial_at", Double),
    Column("first_answer_at", Double),
    Column("last_call_at", Double),
    Column("wants_scores", Boolean, nullable=False),
    Column("is_enqueued", Boolean, nullable=False),
    Column("is_cancelled", Boolean, nullable=False),
    Column("error", Text),  # JSON, as is all free text, since PostgreSQL's text holds no NUL
    Column("warnings", Text),
    Column("idempotency_key", String, unique=True),
    Column("request_hash", String),
    Column("document", Text, nullable=False),  # the result, less its calls
    Column("plan", Text, nullable=False),
    sqlite_autoincrement=True,
)

calls = Table(
    "ringtest_calls",
    metadata,
    Column("run_id", String, ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("id", String, nullable=False, unique=True),
    Column("attempt", Integer, nullable=False),
    Column("state", String, nullable=False),  # live, again or ended
    Column("worker", String, nullable=False),
    Column("sequence", Integer),  # in which the run's calls ended
    Column("verdict", String),
    Column("result", Text),
    Index("ix_ringtest_calls_sequence", "run_id", "sequence", unique=True),
)

# What is owed to the outside: a call to a backend, or an alert to a channel.
posts = Table(
    "ringtest_posts",
    metadata,
    Column("id", _Serial, primary_key=True),
    Column("kind", String, nullable=False),  # delivery or alert
    Column("receiver", String, nullable=False),
    Column("run_id", String, ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("subject", String, nullable=False, index=True),  # the call's id, or the schedule's name
    Column("status", String, nullable=False, index=True),
    Column("due_at", Double, index=True),  # null once nothing more is to be done
    Column("not_before", Double, nullable=False),  # by the receiver's Retry-After
    Column("since", Double, nullable=False),  # when it was first due, or was delivered
    Column("worker", String),
    Column("delivery", Text, nullable=False),
    Column("alert", Text),
    sqlite_autoincrement=True,
)

schedules = Table(
    "ringtest_schedules",
    metadata,
    Column("name", String, primary_key=True),
    Column("definition", Text),  # null for one of the config file
    Column("last_tick", Double, nullable=False),
    Column("skipped_ticks", Integer, nullable=False),
    Column("run_id", String),  # while it is unfinished
    Column("waiting_since", Double, nullable=False),  # for its next verdict
    Column("standing", Text, nullable=False),
)

clips = Table(
    "ringtest_clips",
    metadata,
    Column("digest", String, primary_key=True),
    Column("used_at", Double, nullable=False),
)

rulings = Table(
    "ringtest_rulings",
    metadata,
    Column("id", _Serial, primary_key=True),
    Column("run_id", String, ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("call_id", String, nullable=False),
    Column("finding", Integer, nullable=False),
    Column("ruling", Text, nullable=False),
    UniqueConstraint("call_id", "finding"),
    sqlite_autoincrement=True,
)

failures = Table(
    "ringtest_failures",
    metadata,
    Column("id", _Serial, primary_key=True),
    Column("run_id", String, ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("target", String, nullable=False),
    Column("subject", Text, nullable=False),  # the scenario and the metric
    Column("seen_at", Double, nullable=False),
    Column("sighting", Text, nullable=False),
    sqlite_autoincrement=True,
)

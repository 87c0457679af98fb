"""The service's tables. A change here needs a migration beside it. Times are seconds since 1970."""

import sqlalchemy as sa

# A migration can drop or change only a constraint that has a name, and SQLite makes none up.
metadata = sa.MetaData(
    naming_convention={
        "ix": "ix_%(column_0_label)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "pk": "pk_%(table_name)s",
    }
)

# Cursors hold these. Without sqlite_autoincrement, SQLite gives a deleted row's number to the next.
_Serial = sa.BigInteger().with_variant(sa.Integer, "sqlite")
_NO_OUTCOME = sa.text("outcome IS NULL")

settings = sa.Table(
    "ringtest_settings",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("value", sa.Text, nullable=False),
)

workers = sa.Table(
    "ringtest_workers",
    metadata,
    sa.Column("id", sa.String, primary_key=True),
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("url", sa.String),  # at which the other processes reach it
    sa.Column("missed_at", sa.Double),  # when a request for the collector last failed to reach it
)

dial_turns = sa.Table(
    "ringtest_dial_turns",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("next_at", sa.Double, nullable=False),
)

runs = sa.Table(
    "ringtest_runs",
    metadata,
    sa.Column("number", _Serial, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("status", sa.String, nullable=False, index=True),
    sa.Column("verdict", sa.String),
    sa.Column("target", sa.String, nullable=False),
    sa.Column("schedule", sa.String, index=True),
    sa.Column("labels", sa.Text, nullable=False),  # a JSON pair on each line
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
    sa.Column("error", sa.Text),  # JSON, as is all free text, since PostgreSQL's text holds no NUL
    sa.Column("warnings", sa.Text),
    sa.Column("idempotency_key", sa.String, unique=True),
    sa.Column("request_hash", sa.String),
    sa.Column("document", sa.Text, nullable=False),  # the result, less its calls
    sa.Column("plan", sa.Text, nullable=False),
    sa.Column("experiment", sa.String),
    sa.Column("budget", sa.Integer),
    sa.Column("outcome", sa.Text),  # a worker draws it for any run that has ended without one
    sa.Index("ix_ringtest_runs_without_outcome", "number", sqlite_where=_NO_OUTCOME, postgresql_where=_NO_OUTCOME),
    sqlite_autoincrement=True,
)

run_scenarios = sa.Table(
    "ringtest_run_scenarios",
    metadata,
    sa.Column("name", sa.String, primary_key=True),  # JSON
    sa.Column("run_number", _Serial, sa.ForeignKey(runs.c.number, ondelete="CASCADE"), primary_key=True, index=True),
    sa.Column("position", sa.Integer, nullable=False),
)

calls = sa.Table(
    "ringtest_calls",
    metadata,
    sa.Column("run_id", sa.String, sa.ForeignKey(runs.c.id, ondelete="CASCADE"), primary_key=True),
    sa.Column("position", sa.Integer, primary_key=True),
    sa.Column("id", sa.String, nullable=False, unique=True),
    sa.Column("attempt", sa.Integer, nullable=False),
    sa.Column("state", sa.String, nullable=False),  # see calls.py
    sa.Column("worker", sa.String, nullable=False),
    sa.Column("sequence", sa.Integer),  # in which the run's calls ended
    sa.Column("verdict", sa.String),
    sa.Column("result", sa.Text),
    sa.Index("ix_ringtest_calls_sequence", "run_id", "sequence", unique=True),
)

# The outbox. Each row is a call to a backend, or an alert to a channel.
posts = sa.Table(
    "ringtest_posts",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    sa.Column("kind", sa.String, nullable=False),  # delivery or alert
    sa.Column("receiver", sa.String, nullable=False),
    sa.Column("run_id", sa.String, sa.ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("subject", sa.String, nullable=False, index=True),  # the call's id, or the schedule's name
    sa.Column("status", sa.String, nullable=False, index=True),
    sa.Column("due_at", sa.Double, index=True),  # null once nothing more is to be done
    sa.Column("not_before", sa.Double, nullable=False),  # by the receiver's Retry-After
    sa.Column("since", sa.Double, nullable=False),  # when it was first due, or was delivered
    sa.Column("worker", sa.String),
    sa.Column("delivery", sa.Text, nullable=False),
    sa.Column("alert", sa.Text),
    sqlite_autoincrement=True,
)

schedules = sa.Table(
    "ringtest_schedules",
    metadata,
    sa.Column("name", sa.String, primary_key=True),
    sa.Column("definition", sa.Text),  # null for one of the config file
    sa.Column("last_tick", sa.Double, nullable=False),
    sa.Column("skipped_ticks", sa.Integer, nullable=False),
    sa.Column("run_id", sa.String),  # while it is unfinished
    sa.Column("waiting_since", sa.Double, nullable=False),  # for its next verdict
    sa.Column("standing", sa.Text, nullable=False),
)

clips = sa.Table(
    "ringtest_clips",
    metadata,
    sa.Column("digest", sa.String, primary_key=True),
    sa.Column("used_at", sa.Double, nullable=False),
)

rulings = sa.Table(
    "ringtest_rulings",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    sa.Column("run_id", sa.String, sa.ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("call_id", sa.String, nullable=False),
    sa.Column("finding", sa.Integer, nullable=False),
    sa.Column("ruling", sa.Text, nullable=False),
    sa.UniqueConstraint("call_id", "finding"),
    sqlite_autoincrement=True,
)

# Rulings that were replaced or withdrawn, and the withdrawals.
past_rulings = sa.Table(
    "ringtest_past_rulings",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    sa.Column("run_id", sa.String, sa.ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("call_id", sa.String, nullable=False, index=True),
    sa.Column("ruling_id", sa.BigInteger, nullable=False, index=True),  # its id while it stood, which pages go by
    sa.Column("ruling", sa.Text, nullable=False),
    sqlite_autoincrement=True,
)

sign_ins = sa.Table(
    "ringtest_sign_ins",
    metadata,
    sa.Column("digest", sa.String, primary_key=True),  # of the cookie and the token
    sa.Column("expires_at", sa.Double, nullable=False),
)

# For requests with an Idempotency-Key, other than those for a run, whose row holds its key.
receipts = sa.Table(
    "ringtest_receipts",
    metadata,
    sa.Column("key_digest", sa.String, primary_key=True),
    sa.Column("request_digest", sa.String, nullable=False),
    sa.Column("location", sa.String, nullable=False),  # of what the request makes
    sa.Column("reply", sa.Text),  # null until that is made
    sa.Column("created_at", sa.Double, nullable=False),
)

failures = sa.Table(
    "ringtest_failures",
    metadata,
    sa.Column("id", _Serial, primary_key=True),
    sa.Column("run_id", sa.String, sa.ForeignKey(runs.c.id, ondelete="CASCADE"), nullable=False, index=True),
    sa.Column("target", sa.String, nullable=False),
    sa.Column("subject", sa.Text, nullable=False),  # the same for a fault in every run
    sa.Column("seen_at", sa.Double, nullable=False),
    sa.Column("sighting", sa.Text, nullable=False),
    sa.Column("scenarios", sa.Text),  # a JSON list
    sa.Index("ix_ringtest_failures_subject", "target", "subject", "seen_at"),
    sqlite_autoincrement=True,
)

"""Alembic runs this with the connection that the store gives it."""

from alembic import context

from simulator.service.store.tables import metadata

# The metadata gives each constraint its name.
context.configure(
    connection=context.config.attributes["connection"], target_metadata=metadata, version_table="ringtest_version"
)
with context.begin_transaction():
    context.run_migrations()

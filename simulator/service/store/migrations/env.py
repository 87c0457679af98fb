"""Alembic runs this with the connection that the store gives it."""

from alembic import context

context.configure(connection=context.config.attributes["connection"], version_table="ringtest_version")
with context.begin_transaction():
    context.run_migrations()

"""Alembic's entry point. `models.store.schema.migrate` supplies the connection and owns the transaction."""

from alembic import context

context.configure(connection=context.config.attributes["connection"])
context.run_migrations()

"""Alembic runs this file, on the connection that the store hands it."""

from alembic import context

from skill_md.store.schema import versions

context.configure(connection=context.config.attributes["connection"], version_table=versions.name)
context.run_migrations()

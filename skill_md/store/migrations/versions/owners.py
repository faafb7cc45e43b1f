"""Whose conversation or answer it is, so that a user can be forgotten."""

from alembic import op
from sqlalchemy import Column, String

revision = "5"
down_revision = "4"


def upgrade() -> None:
    op.add_column("skill_md_conversations", Column("owner", String(64)))
    op.add_column("skill_md_answers", Column("owner", String(64)))

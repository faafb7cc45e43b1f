"""Whose turn it was, in which conversation, and whether it went badly."""

from alembic import op
from sqlalchemy import Column, String

revision = "4"
down_revision = "3"


def upgrade() -> None:
    op.add_column("skill_md_turns", Column("owner", String(64)))
    op.add_column("skill_md_turns", Column("conversation", String(64)))
    op.add_column("skill_md_turns", Column("trouble", String(16)))
    op.create_index("ix_skill_md_turns_conversation", "skill_md_turns", ["conversation"])

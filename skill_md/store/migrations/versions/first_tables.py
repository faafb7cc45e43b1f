"""Conversations, answers and the turn log."""

from alembic import op
from sqlalchemy import Boolean, Column, Double, Integer, String, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "skill_md_conversations",
        Column("key", String(64), primary_key=True),
        Column("state", Text),
        Column("saved_at", Double, nullable=False, index=True),
        Column("holder", String(32)),
        Column("held_until", Double, nullable=False),
        Column("open_turns", Integer, nullable=False),
        Column("running", Text),
    )
    op.create_table(
        "skill_md_answers",
        Column("key", String(64), primary_key=True),
        Column("turn", Text, nullable=False),
        Column("saved_at", Double, nullable=False, index=True),
    )
    op.create_table(
        "skill_md_turns",
        Column("trace_id", String(32), primary_key=True),
        Column("at", Double, nullable=False, index=True),
        Column("status", String(16), nullable=False),
        Column("skill", Text),
        Column("version", Text),
        Column("error", Text),
        Column("llm_calls", Integer, nullable=False),
        Column("milliseconds", Double, nullable=False),
        Column("unmatched", Boolean, nullable=False),
        Column("text", Text, nullable=False),
        Column("details", Text, nullable=False),
    )

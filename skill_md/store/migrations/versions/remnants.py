"""What is still known of a conversation once it has expired."""

from alembic import op
from sqlalchemy import Column, Text

revision = "2"
down_revision = "1"


def upgrade() -> None:
    op.add_column("skill_md_conversations", Column("remnant", Text))

"""The files that open requests hold."""

from alembic import op
from sqlalchemy import Column, LargeBinary, String

revision = "3"
down_revision = "2"


def upgrade() -> None:
    op.create_table(
        "skill_md_files",
        Column("conversation", String(64), primary_key=True),
        Column("sha256", String(64), primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )

"""The tables as they are today. A change here needs a migration, and a new REVISION."""

from sqlalchemy import Boolean, Column, Double, Integer, LargeBinary, MetaData, String, Table, Text

REVISION = "5"
metadata = MetaData()
# The prefix lets the tables share a database with others. Times are seconds since 1970.
versions = Table("skill_md_version", MetaData(), Column("version_num", String(32)))

conversations = Table(
    "skill_md_conversations",
    metadata,
    Column("key", String(64), primary_key=True),
    Column("state", Text),
    Column("saved_at", Double, nullable=False, index=True),
    Column("holder", String(32)),
    Column("held_until", Double, nullable=False),
    Column("open_turns", Integer, nullable=False),  # more than one after a turn that never ended
    Column("running", Text),  # the write that has begun and whose end is not stored
    Column("remnant", Text),  # stands in for the state once that has expired
    Column("owner", String(64)),  # a digest of the user's id, since revision 5
)

answers = Table(
    "skill_md_answers",
    metadata,
    Column("key", String(64), primary_key=True),
    Column("turn", Text, nullable=False),
    Column("saved_at", Double, nullable=False, index=True),
    Column("owner", String(64)),
)

files = Table(
    "skill_md_files",
    metadata,
    Column("conversation", String(64), primary_key=True),  # its key
    Column("sha256", String(64), primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

turns = Table(
    "skill_md_turns",
    metadata,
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
    # Digests, since a user's id or a conversation's name may be a contact. Rows from before revision 4 have none.
    Column("owner", String(64)),
    Column("conversation", String(64), index=True),
    Column("trouble", String(16)),
)

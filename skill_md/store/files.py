"""The bytes of the files that a conversation's open requests hold. Its state has only references to them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field

from sqlalchemy import Connection, select

from skill_md.store.schema import files


@dataclass(frozen=True)
class Changes:
    """What a turn does to its conversation's files, each known by its SHA-256."""

    added: Mapping[str, bytes] = field(default_factory=dict)
    dropped: Set[str] = frozenset()

    def apply(self, connection: Connection, conversation: str) -> None:
        # A turn that was taken back may have left the very file that is added now.
        if gone := [*self.dropped, *self.added]:
            connection.execute(files.delete().where(files.c.conversation == conversation, files.c.sha256.in_(gone)))
        for sha256, content in self.added.items():
            connection.execute(files.insert().values(conversation=conversation, sha256=sha256, content=content))


def read(connection: Connection, conversation: str, sha256: str) -> bytes | None:
    own = (files.c.conversation == conversation) & (files.c.sha256 == sha256)
    content: bytes | None = connection.scalar(select(files.c.content).where(own))
    return content


def drop_all(connection: Connection, conversation: str) -> None:
    connection.execute(files.delete().where(files.c.conversation == conversation))

"""Reads what git prints for `ls-tree` and `cat-file`, so that a commit's files are read without a checkout."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

LIST_TREE = ("ls-tree", "-r", "-z", "-l", "--full-tree")
READ_BLOBS = ("cat-file", "--batch")


class TreeEntry(NamedTuple):
    name: bytes
    mode: bytes
    object_id: bytes
    size: int | None
    """None for a submodule, and for a blob that the repository lacks."""

    @property
    def is_link(self) -> bool:
        return self.mode == b"120000"


def tree_entries(listing: bytes) -> Iterator[TreeEntry]:
    """The entries in the output of LIST_TREE."""
    for line in listing.split(b"\0")[:-1]:
        facts, _, name = line.partition(b"\t")
        mode, _, object_id, size = facts.split()
        yield TreeEntry(name, mode, object_id, int(size) if size.isdigit() else None)


def blob_request(entries: Iterable[TreeEntry]) -> bytes:
    """The input that asks READ_BLOBS for these entries."""
    return b"".join(entry.object_id + b"\n" for entry in entries)


def blob_contents(output: bytes, entries: Iterable[TreeEntry]) -> Iterator[tuple[TreeEntry, bytes]]:
    """Each entry with its content, from the output of READ_BLOBS for them: a header line, the bytes, a line break."""
    position = 0
    for entry in entries:
        start = output.index(b"\n", position) + 1
        end = start + (entry.size or 0)
        yield entry, output[start:end]
        position = end + 1

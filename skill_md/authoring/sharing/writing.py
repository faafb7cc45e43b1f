"""Writes all of some files, or none."""

import os
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from secrets import token_hex
from typing import NamedTuple

from skill_md.authoring.sharing.words import SharingError
from skill_md.catalog.discovery import FILE_NAME


class Write(NamedTuple):
    """A file's new content, and what it is expected to hold now, which is None if it does not exist."""

    path: Path
    old: bytes | None
    new: bytes


def write_all(writes: Sequence[Write]) -> None:
    """Write all of the files or none. Raises SharingError if one has changed since it was read.

    Each is written under a hidden name, and then all are renamed. Any failure, or Ctrl-C, undoes both.
    """
    for path, old, _ in writes:
        if (path.read_bytes() if os.path.lexists(path) else None) != old:
            raise SharingError("changed", name=path)
    drafts, backups = {}, []
    with ExitStack() as undo:
        for path, _, new in writes:
            for folder in reversed([each for each in path.parents if not each.exists()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            drafts[path] = draft = path.with_name(f".{token_hex(8)}.new")
            undo.callback(draft.unlink, missing_ok=True)
            draft.write_bytes(new)
        # A running chat takes up a SKILL.md at once, so its tools go first.
        for path, old, _ in sorted(writes, key=lambda write: write.path.name.lower() == FILE_NAME):
            if old is not None:
                drafts[path].chmod(path.stat().st_mode)
                backups.append(path.rename(drafts[path].with_suffix(".old")))
                undo.callback(backups[-1].replace, path)
            undo.callback(path.unlink, missing_ok=True)
            drafts[path].replace(path)
        undo.pop_all()
    for backup in backups:
        backup.unlink()

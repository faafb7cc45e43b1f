"""The SQLite file on disk, which an operator may move, replace or delete while processes have it open."""

from contextlib import suppress
from pathlib import Path


class SqliteFile:
    """Notices when the path no longer leads to the file that was opened.

    A connection follows its file wherever that goes, so it would part from those that are opened by the path later.
    SQLite finds the write-ahead log and its index by the path too, and must never pair them with another file.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._sidecars = [path.with_name(f"{path.name}-{ending}") for ending in ("wal", "shm")]
        self._inodes: dict[Path, int | None] = {}

    def create(self) -> None:
        """Make an empty file if there is none, and delete the log and index that an earlier one left."""
        if self._path.exists():
            return
        self._path.parent.mkdir(parents=True, exist_ok=True)
        left_behind = [each for each in self._sidecars if each.exists()]
        with suppress(FileExistsError):  # another process was first
            self._path.touch(0o600, exist_ok=False)  # it holds what users said
            for each in left_behind:
                each.unlink(missing_ok=True)

    def note_opened(self) -> None:
        self._inodes = {each: _inode(each) for each in (self._path, *self._sidecars)}

    def has_moved(self) -> bool:
        return _inode(self._path) != self._inodes[self._path]

    def unlink_sidecars(self) -> None:
        """Unlink the log and index of the file that was opened. Its connections can still use them."""
        for each in self._sidecars:
            if _inode(each) == self._inodes[each]:
                each.unlink(missing_ok=True)


def _inode(path: Path) -> int | None:
    try:
        return path.stat().st_ino
    except FileNotFoundError:
        return None

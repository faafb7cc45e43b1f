"""The names and sizes that may travel. A name has to mean the same file on every system."""

import os
import re
import unicodedata
from collections.abc import Iterable
from pathlib import Path

import regex

from skill_md.authoring.sharing.words import SharingError

MAX_MEGABYTES, MAX_FILES, MAX_DEPTH = 50, 10_000, 30
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
MAX_NAME_BYTES = 200
_LITTER = {"__macosx", "__pycache__", "node_modules", ".ds_store", "thumbs.db", "desktop.ini"}
# Windows drops a final dot or space, and reads CON as a device and SKILLS~1 as another folder's short name.
_UNPORTABLE = regex.compile(
    r'[\p{Cc}\p{Cf}\p{Cs}<>:"|?*\\]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|^[^.]{1,6}~\d(?:\.|$)', regex.I
)


def refuse_excess(files: int, size: int) -> None:
    """Raise SharingError if this many files or bytes are too much for a pack."""
    if files > MAX_FILES or size > MAX_BYTES:
        raise SharingError("too_large", megabytes=MAX_MEGABYTES, files=f"{MAX_FILES:,}")


def is_litter(name: str) -> bool:
    """Whether a path is, or lies in, something that a system or a tool leaves behind."""
    return any(part.lower() in _LITTER or part.startswith("._") for part in name.split("/"))


def inside(name: str) -> str:
    """An archive's name for a file, as a path that stays in the archive's folder."""
    parts = [part for part in unicodedata.normalize("NFC", name).replace("\\", "/").split("/") if part not in ("", ".")]
    if re.match(r"[/\\]|[A-Za-z]:", name) or ".." in parts:
        raise SharingError("escapes", name=name)
    return "/".join(parts)


def folded(name: str) -> str:
    """A name as a file system compares it that ignores case."""
    return unicodedata.normalize("NFC", name).casefold()


def normalised(path: Path) -> Path:
    """The path without `.` and `..`. Unlike `resolve`, this follows no link."""
    return Path(os.path.normpath(path))


def refuse_unportable(files: Iterable[str]) -> None:
    """Raise SharingError if some system could not store one of these files, or would take two paths for one."""
    seen: dict[str, tuple[str, bool]] = {}  # by folded path: its first spelling, and whether that was a file
    for name in files:
        parts = name.split("/")
        if len(parts) > MAX_DEPTH or not all(map(_is_portable, parts)):
            raise SharingError("unportable", name=name)
        for length in range(1, len(parts) + 1):
            path, is_file = "/".join(parts[:length]), length == len(parts)
            earlier = seen.get(folded(path))
            # Only a folder may come again, and only in the same spelling.
            if earlier and (is_file or earlier != (path, False)):
                raise SharingError("collides", name=path, other=earlier[0])
            seen[folded(path)] = path, is_file


def _is_portable(part: str) -> bool:
    return bool(part) and not _UNPORTABLE.search(part) and len(part.encode()) <= MAX_NAME_BYTES

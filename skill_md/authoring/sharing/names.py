"""The names and sizes that may travel. A name has to mean the same file on every system."""

import re
import unicodedata
from collections.abc import Iterable

import regex

from skill_md.authoring.sharing.words import SharingError

MAX_MEGABYTES, MAX_FILES, MAX_DEPTH = 50, 10_000, 30
MAX_BYTES = MAX_MEGABYTES * 1024 * 1024
_LITTER = {"__macosx", "__pycache__", "node_modules", ".ds_store", "thumbs.db", "desktop.ini"}
# Windows drops a final dot or space, and reads CON as a device and SKILLS~1 as another folder's short name.
_UNPORTABLE = regex.compile(
    r'[\p{Cc}\p{Cf}\p{Cs}<>:"|?*\\]|[. ]$|^(?:con|prn|aux|nul|com\d|lpt\d)(?:\.|$)|^[^.]{1,6}~\d(?:\.|$)', regex.I
)


def refuse_excess(files: int, size: int) -> None:
    if files > MAX_FILES or size > MAX_BYTES:
        raise SharingError("too_large", megabytes=MAX_MEGABYTES, files=f"{MAX_FILES:,}")


def is_litter(name: str) -> bool:
    return any(part.lower() in _LITTER or part.startswith("._") for part in name.split("/"))


def inside(name: str) -> str:
    """An archive's name for a file, as a path that stays in the archive's folder."""
    parts = [part for part in unicodedata.normalize("NFC", name).replace("\\", "/").split("/") if part not in ("", ".")]
    if re.match(r"[/\\]|[A-Za-z]:", name) or ".." in parts:
        raise SharingError("escapes", name=name)
    return "/".join(parts)


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def refuse_unportable(files: Iterable[str]) -> None:
    seen: dict[str, tuple[str, bool]] = {}
    for name in files:
        parts = name.split("/")
        if len(parts) > MAX_DEPTH or any(not p or _UNPORTABLE.search(p) or len(p.encode()) > 200 for p in parts):
            raise SharingError("unportable", name=name)
        for length in range(1, len(parts) + 1):
            path = "/".join(parts[:length]), length == len(parts)
            first = seen.setdefault(folded(path[0]), path)
            if first is not path and (first != path or path[1]):
                raise SharingError("collides", name=path[0], other=first[0])

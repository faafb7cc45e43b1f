"""A file that a user attaches, and the JSON that stands for it wherever its bytes must not go."""

import hashlib
import mimetypes
import re
import unicodedata
from functools import cached_property
from typing import Any

Reference = dict[str, Any]
"""A file's name, media type, size and SHA-256."""

UNNAMED = "file"
MAX_NAME_BYTES = 200
# Python's own table lacks these, and the machine may have none.
_MEDIA_TYPES = {
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "webp": "image/webp",
    "md": "text/markdown",
    "ofd": "application/ofd",
    "gz": "application/gzip",
}


class File:
    """What a tool gets for a parameter of type `file`.

    It is no dataclass, so that nothing which turns a result into JSON or text can take the bytes along.
    """

    def __init__(self, name: str, content: bytes) -> None:
        self.name = _harmless(name)
        """The file's name, with no folder and no control character."""
        self.content = bytes(content)

    @property
    def media_type(self) -> str:
        """The media type that the name's ending stands for. Nothing has checked that the bytes agree."""
        ending = self.name.rpartition(".")[2].lower() if "." in self.name else ""
        return _MEDIA_TYPES.get(ending) or mimetypes.guess_type(f"a.{ending}")[0] or "application/octet-stream"

    @property
    def size(self) -> int:
        return len(self.content)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, File) and (self.name, self.content) == (other.name, other.content)

    def __hash__(self) -> int:
        return hash((self.name, self.content))

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"File({self.name!r}, <{self.size} bytes>)"


def reference_to(file: File) -> Reference:
    return {"name": file.name, "media_type": file.media_type, "size": file.size, "sha256": file.sha256}


def is_reference(value: Any) -> bool:
    """Whether a value has the shape of a reference, which says nothing of whether there is such a file."""
    return isinstance(value, dict) and value.keys() == {"name", "media_type", "size", "sha256"}


def _harmless(name: str) -> str:
    """The name as one line that can't pass for a path or hide its ending, and that any file system has room for."""
    words = " ".join(re.split(r"[/\\]", name)[-1][-1000:].split())
    shown = unicodedata.normalize("NFC", "".join(each for each in words if each.isprintable()))
    stem, dot, ending = shown.rpartition(".")
    if len(shown.encode()) > MAX_NAME_BYTES:
        tail = f"{dot}{ending}"[-12:] if stem else ""
        shown = shown.encode()[: MAX_NAME_BYTES - len(tail.encode())].decode(errors="ignore") + tail
    return shown if shown.strip(". ") else UNNAMED

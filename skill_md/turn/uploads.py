"""Takes in the files of a message or a call, in each form that a caller may give, and holds them to the limits."""

import base64
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from skill_md.config import Limits
from skill_md.contract.model import Contract
from skill_md.execution.attached import Attached
from skill_md.locales import say
from skill_md.support.files import UNNAMED, File, Reference
from skill_md.values.files import size_in_words
from skill_md.values.types import ValueType
from skill_md.values.validation import each_file

_OPENINGS = {b"%PDF-": "pdf", b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif"}


class Unusable(Exception):
    """Why a caller's files are refused: a key under `input` in chat.toml, and the facts for that sentence."""

    def __init__(self, why: str, **facts: Any) -> None:
        super().__init__(why)
        self._why, self._facts = why, facts

    def message(self, language: str) -> str:
        sizes = {"size": size_in_words(self._facts["size"], language)} if "size" in self._facts else {}
        return say(language, f"input.{self._why}", **self._facts | sizes)


class Intake:
    """For one message or call. It may read from disk and decodes megabytes, so it belongs on a thread."""

    def __init__(self, attached: Attached, limits: Limits, *, opens_paths: bool) -> None:
        """Only a `Path` object is ever opened, and only with `opens_paths`. A text that spells a path is a text."""
        self._attached, self._limits, self._opens_paths, self._count = attached, limits, opens_paths, 0

    def of_message(self, given: Sequence[Any]) -> list[Reference]:
        files = [self._file(each, UNNAMED, ()) for each in given]
        if not all(isinstance(each, File) for each in files):
            raise Unusable("no_file")
        return [*map(self._attached.referenced, files)]

    def of_call(self, contract: Contract, values: Mapping[str, Any]) -> dict[str, Any]:
        """With a reference in each place for one. What is none stays, for the contract to refuse."""

        def taken(name: str, value_type: ValueType, raw: Any) -> Any:
            file = self._file(raw, name, value_type.endings)
            return self._attached.referenced(file) if isinstance(file, File) else file

        return {
            name: each_file(name, contract.by_name[name].type, raw, taken) if name in contract.with_files else raw
            for name, raw in values.items()
        }

    def _file(self, raw: Any, name: str, endings: Sequence[str]) -> Any:
        self._count += 1
        if self._count > self._limits.files:
            raise Unusable("too_many_files", limit=self._limits.files)
        if isinstance(raw, bytes | bytearray):
            seen = (ending for opening, ending in _OPENINGS.items() if raw.startswith(opening))
            raw = File(".".join([name, *[*seen, *endings][:1]]), bytes(raw))
        elif isinstance(raw, Path) and self._opens_paths:
            raw = self._read(raw)
        elif isinstance(raw, Mapping) and "base64" in raw:
            raw = _decoded(raw)
        if isinstance(raw, File) and not 0 < raw.size <= self._limits.file_bytes:
            raise Unusable("file_too_large" if raw.size else "file_empty", name=raw.name, size=self._limits.file_bytes)
        return raw

    def _read(self, path: Path) -> File:
        try:
            if stat.S_ISREG(path.stat().st_mode):  # a pipe or a device might never end
                with path.open("rb") as opened:
                    return File(path.name, opened.read(self._limits.file_bytes + 1))
        except (OSError, ValueError):
            pass
        raise Unusable("file_unreadable", name=File(path.name, b"").name)


def _decoded(upload: Mapping[str, Any]) -> File:
    if upload.keys() != {"name", "base64"} or not all(isinstance(each, str) for each in upload.values()):
        raise Unusable("no_file")
    try:  # the `base64` command breaks its lines
        return File(upload["name"], base64.b64decode("".join(upload["base64"].split()), validate=True))
    except ValueError:
        raise Unusable("not_base64", name=File(upload["name"], b"").name) from None

"""Takes in the files of a message or a call, in each form that a caller may give, and holds them to the limits."""

import base64
import stat
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skill_md.contract.model import Contract
from skill_md.execution.scope import Scope
from skill_md.locales import say
from skill_md.support.files import UNNAMED, File, Reference
from skill_md.values.files import size_in_words
from skill_md.values.types import ValueType
from skill_md.values.validation import each_file

_SIGNATURES = {b"%PDF-": "pdf", b"\x89PNG": "png", b"\xff\xd8\xff": "jpg", b"GIF8": "gif"}


class Unusable(Exception):
    """A caller's files are refused. Its text says why, in the caller's language."""


class Intake:
    """Takes in the files of one message or call. It may read from disk and decodes megabytes, so run it on a thread."""

    def __init__(self, scope: Scope, *, opens_paths: bool) -> None:
        """Only a `Path` object is ever opened, and only with `opens_paths`. A text that spells a path is a text."""
        self._attached = scope.attached
        self._limits = scope.config.limits
        self._language = scope.language
        self._opens_paths = opens_paths
        self._count = 0

    def of_message(self, given: Sequence[Any]) -> list[Reference]:
        files = [self._file(each, UNNAMED, ()) for each in given]
        if not all(isinstance(each, File) for each in files):
            raise self._refusal("no_file")
        return [*map(self._attached.referenced, files)]

    def of_call(self, contract: Contract, values: Mapping[str, Any]) -> dict[str, Any]:
        """The values with a reference in place of each file. What is no file stays, for the contract to refuse."""

        def taken(name: str, value_type: ValueType, raw: Any) -> Any:
            file = self._file(raw, name, value_type.endings)
            return self._attached.referenced(file) if isinstance(file, File) else file

        return {
            name: each_file(name, contract.by_name[name].type, raw, taken) if name in contract.with_files else raw
            for name, raw in values.items()
        }

    def _file(self, raw: Any, name: str, endings: Sequence[str]) -> Any:
        """The file that a value stands for, or the value itself if it has none of the forms of one."""
        self._count += 1
        if self._count > self._limits.files:
            raise self._refusal("too_many_files", limit=self._limits.files)
        if isinstance(raw, bytes | bytearray):
            recognised = [ending for signature, ending in _SIGNATURES.items() if raw.startswith(signature)]
            ending = next(iter(recognised or endings), None)
            raw = File(f"{name}.{ending}" if ending else name, bytes(raw))
        elif isinstance(raw, Path) and self._opens_paths:
            raw = self._read(raw)
        elif isinstance(raw, Mapping) and "base64" in raw:
            raw = self._decode(raw)
        if isinstance(raw, File) and not 0 < raw.size <= self._limits.file_bytes:
            limit = size_in_words(self._limits.file_bytes, self._language)
            raise self._refusal("file_too_large" if raw.size else "file_empty", name=raw.name, size=limit)
        return raw

    def _read(self, path: Path) -> File:
        with suppress(OSError, ValueError):
            if stat.S_ISREG(path.stat().st_mode):  # a pipe or a device might never end
                with path.open("rb") as opened:
                    return File(path.name, opened.read(self._limits.file_bytes + 1))
        raise self._refusal("file_unreadable", name=File(path.name, b"").name)

    def _decode(self, upload: Mapping[str, Any]) -> File:
        if upload.keys() != {"name", "base64"} or not all(isinstance(each, str) for each in upload.values()):
            raise self._refusal("no_file")
        try:  # the `base64` command breaks its lines
            return File(upload["name"], base64.b64decode("".join(upload["base64"].split()), validate=True))
        except ValueError:
            raise self._refusal("not_base64", name=File(upload["name"], b"").name) from None

    def _refusal(self, why: str, **facts: object) -> Unusable:
        return Unusable(say(self._language, f"input.{why}", **facts))

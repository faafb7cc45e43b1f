"""Opens, saves and adds a project's SKILL.md files, and no others."""

import hashlib
import os
import shutil
import tempfile
import threading
from difflib import SequenceMatcher
from pathlib import Path, PurePosixPath

from skill_md.authoring.project import BOM, LINE_END, name_in, on_disk
from skill_md.authoring.sharing.words import SharingError
from skill_md.authoring.sharing.writing import Write, write_all
from skill_md.catalog.discovery import FILE_NAME
from skill_md.catalog.loader import Loader
from skill_md.config import Config
from skill_md.contract.model import is_skill_id
from skill_md.server.refusals import Refusal

NEW = "new"
"""The version of a file that is yet to be written."""


class Files:
    def __init__(self, root: Path, config: Config) -> None:
        self._root, self._limit = root, config.limits.skill_bytes
        self._folders = config.skills
        self._loader, self._saving = Loader(root, config), threading.Lock()

    def paths(self) -> dict[str, Path]:
        """By the names that findings give them. A request only ever picks from these."""
        found = map(Path, self._loader.look().skills)
        return {name_in(self._root, path): path for path in found if self._is_own(path)}

    def path(self, name: str, version: str = "") -> Path:
        if not (path := self.paths().get(name) or (self._free_place(name) if version == NEW else None)):
            raise Refusal("NOT_FOUND")
        return path

    def name_for(self, skill: str) -> str:
        """Of the file that a new skill gets."""
        return name_in(self._root, self._root.joinpath(*self._folders[:1], on_disk(skill), "SKILL.md"))

    def open(self, name: str) -> tuple[str, str]:
        """The text as a browser holds it, and its version."""
        text = self._read(self.path(name))
        return LINE_END.sub("\n", text.removeprefix(BOM)), _version(text)

    def save(self, name: str, text: str, version: str) -> str:
        """Returns the new version."""
        with self._saving:
            path = self.path(name, version).resolve()
            if not path.exists():
                return self._add(path, text)
            saved = _spelt_like(self._read(path), text)
            self.refuse_too_large(saved)
            if not os.access(path, os.W_OK):
                raise Refusal("FILE_UNUSABLE", problem="read-only")
            try:
                # The engine and git never see half a file.
                with tempfile.TemporaryDirectory(dir=path.parent, prefix=".saving-") as scratch:
                    draft = Path(scratch, "draft")
                    draft.write_bytes(saved.encode())
                    shutil.copymode(path, draft)
                    if _version(self._read(path)) != version:
                        raise Refusal("FILE_CHANGED")
                    draft.replace(path)
            except OSError as error:
                raise Refusal("FILE_UNUSABLE", problem=error.strerror) from None
            return _version(saved)

    def refuse_too_large(self, text: str) -> None:
        if len(text.encode()) > self._limit:
            raise Refusal("FILE_TOO_LARGE", limit=f"{self._limit:,}")

    def _add(self, path: Path, text: str) -> str:
        try:
            write_all([Write(path, None, text.encode())])
        except SharingError:
            raise Refusal("FILE_CHANGED") from None
        except OSError as error:
            raise Refusal("FILE_UNUSABLE", problem=error.strerror) from None
        return _version(text)

    def _free_place(self, name: str) -> Path | None:
        skill = PurePosixPath(name).parent.name
        if not (self._folders and is_skill_id(skill) and name == self.name_for(skill)):
            return None
        path = self._root / on_disk(name)
        return path if Path(os.path.realpath(path)).is_relative_to(self._root) and not os.path.lexists(path) else None

    def _is_own(self, path: Path) -> bool:
        real = Path(os.path.realpath(path))
        return (
            path.name.lower() == real.name.lower() == FILE_NAME and real.is_relative_to(self._root) and real.is_file()
        )

    def _read(self, path: Path) -> str:
        try:
            if path.stat().st_size > self._limit:
                raise Refusal("FILE_TOO_LARGE", limit=f"{self._limit:,}")
            return path.read_bytes().decode()
        except UnicodeDecodeError:
            raise Refusal("FILE_NOT_UTF8") from None
        except OSError as error:
            raise Refusal("FILE_UNUSABLE", problem=error.strerror) from None


def _version(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _spelt_like(old: str, new: str) -> str:
    """With the old text's BOM. A line that stays keeps its ending, and the others get the commonest."""
    endings, lines = LINE_END.findall(old), LINE_END.split(new.removeprefix(BOM))
    chosen = [max(dict.fromkeys(endings), key=endings.count, default="\n")] * (len(lines) - 1)
    if len(set(endings)) > 1:
        matcher = SequenceMatcher(None, LINE_END.split(old.removeprefix(BOM))[:-1], lines[:-1])
        for before, after, count in matcher.get_matching_blocks():
            chosen[after : after + count] = endings[before : before + count]
    text = "".join(line + end for line, end in zip(lines, [*chosen, ""], strict=True))
    return BOM + text if old.startswith(BOM) else text

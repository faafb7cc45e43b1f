"""Opens, saves and adds a project's SKILL.md files, and no others."""

import hashlib
import os
import shutil
import tempfile
import threading
from collections.abc import Sequence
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
    """The files that the editor may touch. A file's version is the hash of its text."""

    def __init__(self, root: Path, config: Config) -> None:
        self._root, self._limit = root, config.limits.skill_bytes
        self._folders = config.skills
        self._loader, self._saving = Loader(root, config), threading.Lock()

    def paths(self) -> dict[str, Path]:
        """Return the editable files, by the names that findings give them. A request only ever picks from these."""
        found = map(Path, self._loader.look().skills)
        return {name_in(self._root, path): path for path in found if self._is_editable(path)}

    def path(self, name: str, version: str = "") -> Path:
        """Return the path of an editable file or, if `version` is NEW, of one that may be added. Refuses all else."""
        path = self.paths().get(name)
        if not path and version == NEW:
            path = self._free_place(name)
        if not path:
            raise Refusal("NOT_FOUND")
        return path

    def name_for(self, skill: str) -> str:
        """Return the name of the file that a new skill gets."""
        return name_in(self._root, self._root.joinpath(*self._folders[:1], on_disk(skill), "SKILL.md"))

    def open(self, name: str) -> tuple[str, str]:
        """Return a file's text as a browser holds it, and its version."""
        text = self._read(self.path(name))
        return as_in_browser(text), _version(text)

    def save(self, name: str, text: str, version: str) -> str:
        """Write a file unless it has changed since `version`, and return its new version."""
        with self._saving:
            path = self.path(name, version).resolve()
            if not path.exists():
                write_or_refuse([Write(path, None, text.encode())])
                return _version(text)
            saved = _with_endings_of(self._read(path), text)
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

    def _free_place(self, name: str) -> Path | None:
        """Return the path for `name` if that is where a new skill's file belongs, and nothing is there yet."""
        skill = PurePosixPath(name).parent.name
        if not (self._folders and is_skill_id(skill) and name == self.name_for(skill)):
            return None
        path = self._root / on_disk(name)
        is_inside = Path(os.path.realpath(path)).is_relative_to(self._root)
        return path if is_inside and not os.path.lexists(path) else None

    def _is_editable(self, path: Path) -> bool:
        """Whether this is a SKILL.md inside the project, also once its links are followed."""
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


def as_in_browser(text: str) -> str:
    """Return a file's text as a textarea holds it, with no BOM and with plain line ends."""
    return LINE_END.sub("\n", text.removeprefix(BOM))


def write_or_refuse(writes: Sequence[Write]) -> None:
    """Write all of these files, or none and raise a Refusal."""
    try:
        write_all(writes)
    except SharingError:
        raise Refusal("FILE_CHANGED") from None
    except OSError as error:
        raise Refusal("FILE_UNUSABLE", problem=error.strerror) from None


def _version(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _with_endings_of(old: str, new: str) -> str:
    """Return `new` with the BOM of `old`. A line that stays keeps its ending, and the others get the commonest."""
    endings, lines = LINE_END.findall(old), LINE_END.split(new.removeprefix(BOM))
    commonest = max(dict.fromkeys(endings), key=endings.count, default="\n")
    chosen = [commonest] * (len(lines) - 1)
    if len(set(endings)) > 1:
        matcher = SequenceMatcher(None, LINE_END.split(old.removeprefix(BOM))[:-1], lines[:-1])
        for before, after, count in matcher.get_matching_blocks():
            chosen[after : after + count] = endings[before : before + count]
    text = "".join(line + end for line, end in zip(lines, [*chosen, ""], strict=True))
    return BOM + text if old.startswith(BOM) else text

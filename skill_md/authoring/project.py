"""A project as the authoring tools read it, and how they spell the names of its files."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from skill_md.catalog.discovery import printable
from skill_md.catalog.skills import Catalog
from skill_md.config import Config

# As the parser counts lines. str.splitlines() would also break at a form feed.
LINE_END = re.compile(r"\r\r?\n|\r|\n")
BOM = "\ufeff"


@dataclass(frozen=True)
class Project:
    """A loaded project, with the text of its files."""

    root: Path
    config: Config
    catalog: Catalog
    _texts: dict[str, str] = field(default_factory=dict, init=False)

    def text(self, file: str) -> str:
        """A file's text, with its BOM and line endings. It is empty for a file that loading could not read either."""
        if file not in self._texts:
            path = self.root / on_disk(file)
            try:
                readable = path.is_file() and path.stat().st_size <= self.config.limits.skill_bytes
                self._texts[file] = path.read_bytes().decode() if readable else ""
            except (OSError, UnicodeDecodeError):
                self._texts[file] = ""
        return self._texts[file]

    def lines(self, file: str) -> dict[int, str]:
        """A file's lines, by their numbers."""
        return dict(enumerate(LINE_END.split(self.text(file).removeprefix(BOM)), 1))


def on_disk(name: str) -> str:
    """A file's name as this system spells it. Findings and packs spell it in UTF-8, whatever the locale."""
    return os.fsdecode(name.encode())


def name_in(root: Path, path: Path) -> str:
    """The name of a path as findings give it: relative to `root`, and printable."""
    return printable(os.path.relpath(path, root))


def line_ending_of(text: str) -> str:
    """The first line ending in a text, which lines that are added to it should share."""
    found = LINE_END.search(text)
    return found[0] if found else "\n"


def with_all_groups(config: Config) -> Config:
    """The config with every group mounted, since an id is taken also where its group is not."""
    return config.model_copy(update={"groups": ()})

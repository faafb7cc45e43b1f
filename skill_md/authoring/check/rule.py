"""A rule is a function that yields faults. Its id finds its words in checks.toml."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.findings import MAX_QUOTE, Finding, Level, closest
from skill_md.locales import did_you_mean, lookup

# As the parser counts lines. str.splitlines() would also break at a form feed.
LINE_END = re.compile(r"\r\r?\n|\r|\n")


@dataclass(frozen=True)
class Project:
    root: Path
    config: Config
    catalog: Catalog
    _texts: dict[str, str] = field(default_factory=dict, init=False)

    def path(self, file: str) -> Path:
        """Findings spell their files in UTF-8, whatever the locale."""
        return self.root / os.fsdecode(file.encode())

    def text(self, file: str) -> str:
        """With its BOM and line endings. Empty for what loading could not read either."""
        if file not in self._texts:
            path = self.path(file)
            try:
                readable = path.is_file() and path.stat().st_size <= self.config.limits.skill_bytes
                self._texts[file] = path.read_bytes().decode() if readable else ""
            except (OSError, UnicodeDecodeError):
                self._texts[file] = ""
        return self._texts[file]


class Fault:
    """With `among`, the fix suggests the one that is closest to the fact `word`."""

    def __init__(self, file: str, line: int, *, among: Iterable[str] = (), **facts: object) -> None:
        self.file, self.line = file, line
        self.facts = {name: _shortened(str(fact)) for name, fact in facts.items()}
        self.meant = closest(self.facts["word"], among) if among else None


Search = Callable[[Project], Iterator[Fault]]


@dataclass(frozen=True)
class Rule:
    id: str
    level: Level
    search: Search

    def findings(self, project: Project, language: str) -> Iterator[Finding]:
        for fault in self.search(project):
            message, fix = (text.format(**fault.facts) for text in lookup(language, "checks", f"rules.{self.id}"))
            fix = did_you_mean(language, fault.meant) + fix
            yield Finding(rule=self.id, level=self.level, file=fault.file, line=fault.line, message=message, fix=fix)


def rule(name: str, level: Level) -> Callable[[Search], Rule]:
    return lambda search: Rule(name, level, search)


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_QUOTE else f"{text[:MAX_QUOTE]}…"

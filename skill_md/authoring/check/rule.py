"""What a rule of `check` is: a function that looks at a project and reports. Its words are in checks.toml."""

import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.findings import Finding, Level, message_and_fix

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

    def lines(self, file: str) -> dict[int, str]:
        """By their numbers."""
        return dict(enumerate(LINE_END.split(self.text(file).removeprefix(BOM)), 1))


Search = Callable[[Project, Reporter], None]


@dataclass(frozen=True)
class CheckRule:
    id: str
    level: Level
    search: Search

    def findings(self, project: Project, language: str) -> list[Finding]:
        found = []

        def report(file: str, line: int, *, among: Iterable[str] = (), **facts: object) -> None:
            message, fix = message_and_fix(language, "checks", f"rules.{self.id}", facts, among)
            found.append(Finding(rule=self.id, level=self.level, file=file, line=line, message=message, fix=fix))

        self.search(project, report)
        return found


def rule(name: str, level: Level) -> Callable[[Search], CheckRule]:
    return lambda search: CheckRule(name, level, search)

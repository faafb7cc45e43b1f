"""What a rule of `check` is: a function that looks at a project and reports. Its words are in checks.toml."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.contract.findings import Finding, Level, message_and_fix

Search = Callable[[Project, Reporter], None]


@dataclass(frozen=True)
class CheckRule:
    """A rule's id and level, and the function that looks for what breaks it."""

    id: str
    level: Level
    search: Search

    def findings(self, project: Project, language: str) -> list[Finding]:
        found = []

        def report(file: str, line: int, *, among: Iterable[str] = (), **facts: object) -> None:
            key = f"wordings.{facts['wording']}" if facts.get("wording") else f"rules.{self.id}"
            message, fix = message_and_fix(language, "checks", key, facts, among)
            found.append(Finding(rule=self.id, level=self.level, file=file, line=line, message=message, fix=fix))

        self.search(project, report)
        return found


def rule(name: str, level: Level) -> Callable[[Search], CheckRule]:
    """Make the decorated function a rule. `run.RULES` collects those of each module.

    The function calls `report(file, line, **facts)` for each finding. The facts fill the rule's message, `among` holds
    the names for a "did you mean", and `wording` picks another message from checks.toml.
    """
    return lambda search: CheckRule(name, level, search)

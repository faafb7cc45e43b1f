"""The tests that a project's files hold, and the shape of their results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.conversations import TEST_RULE
from skill_md.contract.expected import Expectation
from skill_md.contract.findings import Finding, Level
from skill_md.contract.model import Trigger
from skill_md.locales import lookup
from skill_md.support.shortening import shortened

MAX_NAME = 80
MAX_QUOTE = 400


@dataclass(frozen=True)
class TestCase:
    """One test: a conversation, a trigger or a Not for line, or a finding that keeps tests from running."""

    kind: Literal["conversation", "trigger", "not-for", "finding"]
    skill: str | None
    """None for a file that does not load."""
    file: str
    line: int
    name: str
    subject: tuple[Expectation, ...] | Trigger | Finding
    row: str | None = None
    """The id of the Questions row that its trigger is a wording of."""


@dataclass(frozen=True)
class TestResult:
    case: TestCase
    finding: Finding | None
    """Why it did not pass."""
    seconds: float = 0

    @property
    def failure(self) -> Finding | None:
        return self.finding if self.finding and self.finding.level == "error" else None

    @property
    def skip(self) -> Finding | None:
        return None if self.failure else self.finding


class Mismatch(Exception):
    """Stops a test at the first difference. `rule` is a key under `failure` in testing.toml."""

    level: Level = "error"

    def __init__(self, rule: str, /, **facts: object) -> None:
        super().__init__(rule)
        self.rule, self.facts = rule, facts

    def finding(self, file: str, line: int, language: str) -> Finding:
        facts = {name: _excerpt(str(fact), MAX_QUOTE) for name, fact in self.facts.items()}
        message, fix = (text.format(**facts) for text in lookup(language, "testing", f"failure.{self.rule}"))
        return Finding(rule=self.rule, level=self.level, file=file, line=line, message=message, fix=fix.strip())


class Skip(Mismatch):
    """A test can't be settled without an LLM."""

    level = "info"


def collect(catalog: Catalog, only: Sequence[Skill] = ()) -> list[TestCase]:
    """The tests of every skill, or `only` of some, in file order.

    What keeps a test from running is a test that fails, so that it can't pass unseen.
    """
    cases = [case for skill in only or catalog.skills.values() for case in _cases_of(skill)]
    ids = {skill.path: skill.id for skill in only or catalog.loaded}
    cases += [
        TestCase("finding", ids.get(finding.file), finding.file, finding.line, finding.rule, finding)
        for finding in catalog.findings
        if (finding.level == "error" or finding.rule.startswith(TEST_RULE)) and (not only or finding.file in ids)
    ]
    return sorted(cases, key=lambda case: (case.file, case.line))


def _cases_of(skill: Skill) -> Iterator[TestCase]:
    for trigger in skill.contract.triggers:
        yield TestCase("trigger", skill.id, skill.path, trigger.line, _excerpt(trigger.text, MAX_NAME), trigger)
    for row in skill.contract.rows:
        for trigger in row.triggers:
            name = _excerpt(trigger.text, MAX_NAME)
            yield TestCase("trigger", skill.id, skill.path, trigger.line, name, trigger, row.id)
    for trigger in skill.contract.not_for:
        yield TestCase("not-for", skill.id, skill.path, trigger.line, _excerpt(trigger.text, MAX_NAME), trigger)
    for rows in skill.contract.tests:
        if rows[0].ending:
            name = _excerpt(rows[0].title or rows[0].say, MAX_NAME)
            yield TestCase("conversation", skill.id, skill.path, rows[0].line, name, rows)


def labels(cases: Sequence[TestCase]) -> list[str]:
    """A name for each test that no other in its file has, and that outlasts edits above it."""
    seen: dict[tuple[str, str], int] = {}
    names = []
    for case in cases:
        name = f"{case.kind}: {case.name}"
        count = seen[case.file, name] = seen.get((case.file, name), 0) + 1
        names.append(name if count == 1 else f"{name} #{count}")
    return names


def _excerpt(text: str, limit: int) -> str:
    return shortened(" ".join(text.split()), limit)

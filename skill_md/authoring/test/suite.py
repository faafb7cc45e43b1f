"""The tests that a project's files hold, and the shape of their results."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from skill_md.authoring.reports.model import Entry
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.conversations import TEST_RULE
from skill_md.contract.findings import Finding
from skill_md.contract.model import Expectation, Trigger
from skill_md.locales import lookup

MAX_NAME = 80
MAX_QUOTE = 400


@dataclass(frozen=True)
class Case:
    kind: Literal["conversation", "trigger", "not-for", "finding"]
    skill: str | None
    """None for a file that does not load."""
    file: str
    line: int
    name: str
    subject: tuple[Expectation, ...] | Trigger | Finding


@dataclass(frozen=True)
class Result:
    case: Case
    entry: Entry | None
    """Why it did not pass."""
    seconds: float = 0

    @property
    def failure(self) -> Entry | None:
        return self.entry if self.entry and self.entry.level == "error" else None

    @property
    def skip(self) -> Entry | None:
        return None if self.failure else self.entry


class Mismatch(Exception):
    """Why a test fails: a key under `failure` in testing.toml, and the facts for its sentences."""

    def __init__(self, rule: str, /, **facts: object) -> None:
        super().__init__(rule)
        self.rule, self.facts = rule, facts

    def worded(self, language: str) -> tuple[str, str]:
        """The message and the fix."""
        facts = {name: one_line(str(fact), MAX_QUOTE) for name, fact in self.facts.items()}
        message, fix = (text.format(**facts) for text in lookup(language, "testing", f"failure.{self.rule}"))
        return message, fix.strip()


class Skip(Mismatch):
    """A test can't be settled without an LLM."""


def collect(catalog: Catalog, only: Sequence[Skill] = ()) -> list[Case]:
    """In file order. What keeps a test from running is a test that fails, so that it can't pass unseen."""
    cases = [case for skill in only or catalog.skills.values() for case in _cases_of(skill)]
    ids = {skill.path: skill.id for skill in only or catalog.loaded}
    cases += [
        Case("finding", ids.get(finding.file), finding.file, finding.line, finding.rule, finding)
        for finding in catalog.findings
        if (finding.level == "error" or finding.rule.startswith(TEST_RULE)) and (not only or finding.file in ids)
    ]
    return sorted(cases, key=lambda case: (case.file, case.line))


def _cases_of(skill: Skill) -> Iterator[Case]:
    for trigger in skill.contract.triggers:
        yield Case("trigger", skill.id, skill.path, trigger.line, one_line(trigger.text, MAX_NAME), trigger)
    for trigger in skill.contract.not_for:
        yield Case("not-for", skill.id, skill.path, trigger.line, one_line(trigger.text, MAX_NAME), trigger)
    for rows in skill.contract.tests:
        if rows[0].ending:
            name = one_line(rows[0].title or rows[0].say, MAX_NAME)
            yield Case("conversation", skill.id, skill.path, rows[0].line, name, rows)


def labels(cases: Sequence[Case]) -> list[str]:
    """A name for each test that no other in its file has, and that outlasts edits above it."""
    seen: dict[tuple[str, str], int] = {}
    names = []
    for case in cases:
        name = f"{case.kind}: {case.name}"
        count = seen[case.file, name] = seen.get((case.file, name), 0) + 1
        names.append(name if count == 1 else f"{name} #{count}")
    return names


def one_line(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit]}…"

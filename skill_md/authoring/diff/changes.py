"""A change, and the level of each kind. Their words are in diff.toml."""

from dataclasses import dataclass, field
from typing import Any

from skill_md.authoring.reports.model import Level

# A caller who obeyed the old contract could now fail. A higher major version accepts these.
BREAKS = """input-required input-removed input-retyped input-narrowed choice-removed rule-added output-removed
    output-retyped roles-narrowed kind-changed skill-removed step-refuses
    check-added required-when source-added lookup-added"""
# These let a skill do more than it did, so only --accept passes them.
GUARDS = """confirm-dropped writes-dropped writes-started roles-dropped confirm-step-dropped source-dropped
    source-optional lookup-dropped secret-dropped"""
# Nothing passes this one.
BROKEN = "file-broken"
WARNINGS = """default-changed tools-changed action-changed timeout-changed priority-changed setting-changed
    error-removed base-changed words-removed output-filtered roles-widened confirm-added version-lowered
    unconfirmed-write message-moved still-broken encoder-changed step-added step-removed step-condition step-values
    step-range steps-reordered check-removed service-changed prompt-changed output-choices"""
INFOS = """skill-added input-added input-optional input-widened rule-removed output-added error-added triggers-added
    triggers-removed counterexamples-added counterexamples-removed wording-changed version-raised depends
    secret-added"""
# Their line is only near where the thing was, so quoting it would mislead.
GONE = """input-removed output-removed rule-removed error-removed step-removed triggers-removed counterexamples-removed
    check-removed"""

_RULES: dict[Level, str] = {"breaking": f"{BREAKS} {GUARDS} {BROKEN}", "warning": WARNINGS, "info": INFOS}
LEVELS = {rule: level for level, rules in _RULES.items() for rule in rules.split()}


@dataclass(frozen=True)
class Change:
    rule: str
    line: int = 0
    """In the new file. 0 where the model holds none, and then `near` is looked for."""
    facts: dict[str, Any] = field(default_factory=dict)
    near: str = ""


def change(rule: str, line: int = 0, /, near: str = "", **facts: Any) -> Change:
    return Change(rule, line, facts, near)

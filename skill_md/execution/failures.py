"""A tool's error, once a contract has given it a base, a message and an action."""

from collections.abc import Mapping
from typing import Any

from skill_md.contract.model import Contract, ErrorRule
from skill_md.errors import Base, SkillError, base_of
from skill_md.execution.scope import Scope
from skill_md.policy.redaction import for_template
from skill_md.state import Pause
from skill_md.support.templates import TemplateError, render

# These mean that code or a backend needs a look. The other bases are ordinary answers.
FAULTS = (Base.INTERNAL_ERROR, Base.INVALID_OUTPUT, Base.OUTCOME_UNKNOWN, Base.TIMEOUT, Base.UNAVAILABLE)


class Paused(Exception):
    """A run stops to put a question."""

    def __init__(self, pause: Pause) -> None:
        self.pause = pause


class Failed(SkillError):
    """An error with what the Errors section says of it: its base, its message, and what happens next.

    On its way out through the skills that ran each other, the outermost that has a row for it has the last word.
    """

    def __init__(self, error: SkillError) -> None:
        super().__init__(str(error.code), **error.facts)
        self.base = base_of(self.code)
        self.message = ""
        self.ask: str | None = None
        """The parameter to ask for again."""
        self.handoff = False
        self.goes_to: str | None = None
        self.pause: Pause | None = None
        """Where the run can go on from, with another value for `ask`."""
        self.done: list[str] = []
        """The steps that had run."""


def worded(base: Base, message: str) -> Failed:
    """A failure whose message for the user is the engine's own."""
    failed = Failed(SkillError(base))
    failed.message = message
    return failed


def rule_for(contract: Contract, code: str, base: Base | None = None) -> tuple[Base, ErrorRule | None]:
    """A code's base and its row. A row for a base covers that base's codes that have none."""
    if rule := contract.rule_for(code):
        return rule.base, rule
    base = base or base_of(code)
    return base, contract.rule_for(base)


def explained(error: SkillError, contract: Contract, values: Mapping[str, Any], scope: Scope) -> Failed:
    """The error with this contract's row for it applied. It is logged the first time that it is explained."""
    is_new = not isinstance(error, Failed)
    failed = error if isinstance(error, Failed) else Failed(error)
    base, rule = rule_for(contract, failed.code, failed.base)
    if failed.base != Base.OUTCOME_UNKNOWN:  # no row can say that a write whose fate is unknown is safe to repeat
        failed.base = base
    if is_new and base in FAULTS:
        scope.log.error("%s failed with %s", contract.id, error, exc_info=error.__cause__)
    elif is_new:
        scope.log.info("%s answered %s", contract.id, error.__cause__ or error)
    if failed.ask not in contract.user_supplied.by_name:  # an inner skill's parameter, which this one can't ask for
        failed.ask = None
    if not rule:
        return failed
    if rule.code == failed.code or not failed.message:  # a row for the whole base yields to an inner skill's words
        failed.message = _message(rule, failed, contract, values, scope) or failed.message
    failed.ask = rule.ask or failed.ask
    failed.goes_to = rule.goes_to or failed.goes_to
    failed.handoff = failed.handoff or bool(rule.handoff)
    return failed


def _message(rule: ErrorRule, failed: Failed, contract: Contract, values: Mapping[str, Any], scope: Scope) -> str:
    """The row's message, filled in. It is empty if its template fails."""
    try:
        names = for_template(contract, {**values, **failed.facts}, scope.language)
        return render(rule.message.pick(scope.language), names)
    except TemplateError as broken:
        scope.log.error("%s: the message for %s failed: %s", contract.id, failed.code, broken)
        return ""

"""Runs a skill: the rate limit, roles, the cache, its steps, the output check, a fallback, and the reply or error."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract
from skill_md.errors import Base, Failure, SkillError, failure
from skill_md.execution.failures import FAULTS, Failed, explained, rule_for
from skill_md.execution.output import checked_output
from skill_md.execution.replies import listed
from skill_md.execution.scope import Scope
from skill_md.execution.steps import Chain
from skill_md.locales import listing, say
from skill_md.templates import TemplateError, render
from skill_md.values.display import explain
from skill_md.values.types import BadValue
from skill_md.values.validation import validate

FALLS_BACK = (Base.UNAVAILABLE, Base.TIMEOUT, Base.INTERNAL_ERROR, Base.OUTCOME_UNKNOWN)


@dataclass(frozen=True)
class Outcome:
    skill: Skill
    """The one that answered, which may be a fallback."""
    values: Mapping[str, Any]
    reply: str = ""
    output: dict[str, Any] | None = None
    error: Failure | None = None
    ask: str | None = None
    """The parameter to ask for again, by the Errors section."""


class Runner:
    """One turn's run."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._language = scope, scope.language

    async def run(self, skill: Skill, values: Mapping[str, Any]) -> Outcome:
        """The values are valid and complete."""
        scope = self._scope
        try:
            if not scope.runtime.rate_limit.admits((scope.user.get("id"), None if scope.user else scope.conversation)):
                raise SkillError(Base.RATE_LIMITED, "limits.runs_per_minute")
            answer = await self._answer(skill, values, ())
            return Outcome(answer.skill, answer.values, self._reply(answer), answer.output)
        except SkillError as error:
            failed = error if isinstance(error, Failed) else explained(error, skill.contract, values, scope)
        is_fault = failed.base in FAULTS and failed.base != Base.OUTCOME_UNKNOWN
        message = failed.message or say(
            self._language, "failed_after_write" if scope.wrote and is_fault else f"error.{failed.base}"
        )
        may_repeat = not scope.wrote and failed.base != Base.OUTCOME_UNKNOWN
        ask = failed.ask if may_repeat else None
        if failed.done and not ask:
            message += say(self._language, "space") + say(
                self._language, "steps_done", steps=listing(self._language, failed.done)
            )
        shown = failure(failed.base, self._language, message, code=failed.code, wrote=scope.wrote)
        return Outcome(skill, values, message, error=shown, ask=ask)

    async def _answer(self, skill: Skill, values: Mapping[str, Any], trail: tuple[str, ...]) -> Outcome:
        """`trail` names the skills that led here, so that none is the fallback of its own failure."""
        scope, before, trail = self._scope, self._scope.unrepeatable, (*trail, skill.id)

        async def run_step(target: Skill, given: Mapping[str, Any]) -> dict[str, Any]:
            return (await self._answer(target, self._accepted(target.contract, given), trail)).output or {}

        chain = Chain(skill, values, scope, run_step)
        try:
            return Outcome(skill, values, output=await self._output(skill, values, chain))
        except SkillError as error:
            failed = explained(error, skill.contract, values, scope)
            failed.done = [*chain.done, *failed.done]
        _, rule = rule_for(skill.contract, failed.code, failed.base)
        name = (rule and rule.fallback) or (skill.contract.settings.fallback if failed.base in FALLS_BACK else None)
        other = scope.catalog.skills.get(name or "")
        if (
            other
            and not other.writes
            and other.id not in trail
            and scope.unrepeatable == before
            and not (skill.writes and scope.wrote)
        ):
            try:
                scope.log.info("%s falls back to %s", skill.id, other.id)
                return await self._answer(other, self._accepted(other.contract, values), trail)
            except SkillError as error:
                scope.log.warning("The fallback %s failed with %s", other.id, error)
        raise failed

    async def _output(self, skill: Skill, values: Mapping[str, Any], chain: Chain) -> dict[str, Any]:
        scope, contract = self._scope, skill.contract
        if not skill.allows(scope.roles):
            raise SkillError(Base.PERMISSION_DENIED)
        if contract.kind == "free-form" or not (skill.tools or contract.steps or contract.reply):
            raise _worded(Base.UNAVAILABLE, say(self._language, "needs_llm"))
        if not contract.settings.cache or skill.writes:
            return checked_output(contract, await chain.run())
        # Whatever a tool can see is in the key. Callers with no id are told apart by their conversation.
        seen = [scope.user or scope.conversation, sorted(scope.roles), self._language, values]
        key, cache = (
            (scope.user.get("id"), skill.digest, json.dumps(seen, sort_keys=True, default=repr)),
            scope.runtime.cache,
        )
        if (output := cache.get(key)) is None:
            output = checked_output(contract, await chain.run())
            cache.put(key, output, contract.settings.cache)
        return output

    def _accepted(self, contract: Contract, given: Mapping[str, Any]) -> dict[str, Any]:
        """A step's or a fallback's values pass the skill's own table, like any caller's."""
        values = {}
        for name, parameter in contract.by_name.items():
            rivals = (other for rule in contract.one_of if rule.exactly and name in rule.names for other in rule.names)
            raw = given.get(name)
            raw = parameter.default if raw is None and all(given.get(other) is None for other in rivals) else raw
            try:
                if raw is not None:
                    values[name] = validate(parameter.type, raw, self._scope.conventions)
            except BadValue as bad:
                why = explain(bad.problem, parameter.type, parameter.label(self._language), self._language)
                raise _worded(Base.INVALID_PARAMS, why) from None
        rules = [
            *((rule.names, rule.exactly) for rule in contract.one_of),
            *(((p.name,), False) for p in contract.parameters if p.required),
        ]
        for names, exactly in rules:
            if (count := len(values.keys() & names)) == 0 or (exactly and count > 1):
                either = listing(self._language, (contract.by_name[name].label(self._language) for name in names), "or")
                raise _worded(
                    Base.INVALID_PARAMS,
                    say(self._language, "problem.only_one" if count else "problem.missing", either=either),
                )
        return values

    def _reply(self, answer: Outcome) -> str:
        contract, output = answer.skill.contract, answer.output or {}
        returned = {name: value for name, value in output.items() if value is not None or name not in answer.values}
        try:
            reply = render(contract.reply.pick(self._language), {**answer.values, **returned})
        except TemplateError as error:
            if not self._scope.wrote:
                raise SkillError(Base.INTERNAL_ERROR, f"the Reply template failed: {error}") from None
            # An error here would invite the user to write again.
            self._scope.log.error("%s: the Reply template failed: %s", contract.id, error)
            reply = ""
        return reply or listed(contract, output, self._language)


def _worded(base: Base, message: str) -> Failed:
    failed = Failed(SkillError(base))
    failed.message = message
    return failed

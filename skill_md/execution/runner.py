"""Runs a skill: the rate limit, roles, the cache, its steps, the output check, a fallback, and the reply or error."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.obligations import as_shown
from skill_md.contract.output import RESULT
from skill_md.errors import Base, Failure, SkillError, failure
from skill_md.execution.admission import admitted
from skill_md.execution.failures import FAULTS, Failed, explained, rule_for
from skill_md.execution.lookups import Menu, look_up
from skill_md.execution.output import checked_output
from skill_md.execution.pauses import Pause, Paused, Standing
from skill_md.execution.prompting.rounds import Rounds, llm_of
from skill_md.execution.replies import listed
from skill_md.execution.scope import Scope
from skill_md.execution.steps import Chain
from skill_md.locales import listing, say
from skill_md.support.templates import TemplateError, render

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
    handoff: bool = False
    pause: Pause | None = None
    """Where the run goes on from, once the user has answered."""


class Runner:
    """One turn's work."""

    def __init__(self, scope: Scope) -> None:
        self._scope, self._language = scope, scope.language
        self._is_admitted = False

    async def run(self, skill: Skill, values: Mapping[str, Any], standing: Standing | None) -> Outcome:
        """With a `standing`, the dialogue has seen to the values. With none, nobody can be asked."""
        scope = self._scope
        scope.writes += bool(standing and standing.pause and standing.pause.wrote)
        try:
            self._admit(skill)
            values = values if standing else await admitted(skill, values, scope)
            answer = await self._answer(skill, values, (), standing)
            return replace(answer, reply=self._reply(answer))
        except Paused as paused:
            return Outcome(skill, values, pause=paused.pause)
        except SkillError as error:
            return self._failed(skill, values, error)

    async def look_up(self, skill: Skill, name: str, values: Mapping[str, Any]) -> Menu | Outcome:
        parameter = skill.contract.by_name[name]
        try:
            self._admit(skill)
            return await look_up(skill, parameter, skill.lookup_values(parameter, values) or {}, self._scope)
        except SkillError as error:
            failed = explained(error, skill.contract, values, self._scope)
        if answer := await self._fall_back(skill, values, failed, (skill.id,), with_reply=True):
            return answer
        # No step has failed, so the dialogue may ask again whatever earlier steps wrote.
        return replace(self._failed(skill, values, failed), ask=failed.ask, handoff=failed.handoff and not failed.ask)

    def _admit(self, skill: Skill) -> None:
        scope = self._scope
        if not skill.allows(scope.roles):
            raise SkillError(Base.PERMISSION_DENIED)
        caller = scope.user.get("id"), None if scope.user else scope.conversation
        self._is_admitted = self._is_admitted or scope.runtime.rate_limit.admits(caller)
        if not self._is_admitted:
            raise SkillError(Base.RATE_LIMITED, "limits.runs_per_minute")

    def _failed(self, skill: Skill, values: Mapping[str, Any], error: SkillError) -> Outcome:
        scope, language = self._scope, self._language
        failed = error if isinstance(error, Failed) else explained(error, skill.contract, values, scope)
        is_fault = failed.base in FAULTS and failed.base != Base.OUTCOME_UNKNOWN
        message = failed.message or say(
            language, "failed_after_write" if scope.wrote and is_fault else f"error.{failed.base}"
        )
        may_repeat = (failed.pause or not scope.wrote) and failed.base != Base.OUTCOME_UNKNOWN
        ask = failed.ask if may_repeat else None
        # An Else that follows only reads is the skill's answer, and no failure part way.
        is_answer = not scope.wrote and any(step.otherwise == failed.code for step in skill.contract.steps)
        if failed.done and not (ask or is_answer):
            message += say(language, "space") + say(language, "steps_done", steps=listing(language, failed.done))
        shown = failure(failed.base, language, message, code=failed.code, wrote=scope.wrote)
        pause = failed.pause if ask else None
        return Outcome(skill, values, message, error=shown, ask=ask, handoff=failed.handoff and not ask, pause=pause)

    async def _answer(
        self, skill: Skill, values: Mapping[str, Any], trail: tuple[str, ...], standing: Standing | None = None
    ) -> Outcome:
        """`trail` names the skills that led here, so that none is the fallback of its own failure."""
        scope, before, trail = self._scope, self._scope.unrepeatable, (*trail, skill.id)

        async def run_step(target: Skill, given: Mapping[str, Any]) -> dict[str, Any]:
            return (await self._nested(target, given, trail)).output or {}

        chain = Chain(skill, values, scope, run_step, standing)
        rounds = Rounds(skill, values, scope, chain, standing) if skill.contract.prompt else None
        try:
            return Outcome(skill, values, output=await self._output(skill, values, chain, rounds))
        except SkillError as error:
            failed = explained(error, skill.contract, values, scope)
        failed.done = [*chain.done, *(rounds.done if rounds else ()), *failed.done]
        failed.pause = chain.retry_from(failed.ask) if standing and failed.ask else None
        if scope.unrepeatable == before and (answer := await self._fall_back(skill, values, failed, trail)):
            return answer
        raise failed

    async def _nested(self, skill: Skill, given: Mapping[str, Any], trail: tuple[str, ...]) -> Outcome:
        if not skill.allows(self._scope.roles):
            raise explained(SkillError(Base.PERMISSION_DENIED), skill.contract, {}, self._scope)
        return await self._answer(skill, await admitted(skill, given, self._scope), trail)

    async def _fall_back(
        self, skill: Skill, values: Mapping[str, Any], failed: Failed, trail: tuple[str, ...], with_reply: bool = False
    ) -> Outcome | None:
        scope = self._scope
        _, rule = rule_for(skill.contract, failed.code, failed.base)
        name = (rule and rule.fallback) or (skill.contract.settings.fallback if failed.base in FALLS_BACK else None)
        other = scope.catalog.skills.get(name or "")
        if not other or other.writes or other.id in trail or (skill.writes and scope.wrote):
            return None
        try:
            scope.log.info("%s falls back to %s", skill.id, other.id)
            answer = await self._nested(other, values, trail)
            return replace(answer, reply=self._reply(answer)) if with_reply else answer
        except SkillError as error:
            scope.log.warning("The fallback %s failed with %s", other.id, error)
            return None

    async def _output(
        self, skill: Skill, values: Mapping[str, Any], chain: Chain, rounds: Rounds | None
    ) -> dict[str, Any]:
        scope, contract = self._scope, skill.contract

        async def work() -> dict[str, Any]:
            if rounds:
                llm_of(scope)  # before any step runs
                return await rounds.run(await chain.run() if contract.steps and not rounds.follows_up else {})
            return checked_output(contract, await chain.run())

        if not contract.settings.cache or skill.writes or scope.request:  # an answer to a message is not for another
            return await work()
        # Whatever a tool can see is in the key. Callers with no id are told apart by their conversation.
        seen = [scope.user or scope.conversation, sorted(scope.roles), self._language, values]
        key, cache = (
            (scope.user.get("id"), skill.digest, json.dumps(seen, sort_keys=True, default=repr)),
            scope.runtime.cache,
        )
        if (output := cache.get(key)) is None:
            writes = cache.writes
            output = await work()
            if cache.writes == writes:
                cache.put(key, output, contract.settings.cache)
        elif rounds:
            rounds.recall(output)
        return output

    def _reply(self, answer: Outcome) -> str:
        contract, output = answer.skill.contract, answer.output or {}
        returned = {name: value for name, value in output.items() if value is not None or name not in answer.values}
        try:
            reply = render(contract.reply.pick(self._language), as_shown(contract, {**answer.values, **returned}))
        except TemplateError as error:
            if not self._scope.wrote:
                raise SkillError(Base.INTERNAL_ERROR, f"the Reply template failed: {error}") from None
            # An error here would invite the user to write again.
            self._scope.log.error("%s: the Reply template failed: %s", contract.id, error)
            reply = ""
        if contract.prompt and not contract.output:
            return reply or output[RESULT]
        return reply or listed(contract, as_shown(contract, output), self._language)

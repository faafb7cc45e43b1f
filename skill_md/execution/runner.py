"""Runs a skill: the rate limit, roles, the cache, its steps, the output check, a fallback, and the reply or error."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.errors import Base, Failure, SkillError, failure
from skill_md.execution.admission import admitted
from skill_md.execution.failures import FAULTS, Failed, Paused, explained, rule_for
from skill_md.execution.lookups import look_up
from skill_md.execution.output import checked_output, leaving, too_large
from skill_md.execution.prompting.rounds import Rounds, llm_of
from skill_md.execution.replies import reply_for
from skill_md.execution.scope import Mode, Scope
from skill_md.execution.steps import Chain
from skill_md.llm.protocol import Entry
from skill_md.locales import listing, say
from skill_md.state import Menu, Pause

FALLS_BACK = (Base.UNAVAILABLE, Base.TIMEOUT, Base.INTERNAL_ERROR, Base.OUTCOME_UNKNOWN)


@dataclass(frozen=True)
class Outcome:
    """How a run ended: with an output, an error, or a pause."""

    skill: Skill
    """The one that answered, which may be a fallback."""
    values: Mapping[str, Any]
    reply: str = ""
    output: dict[str, Any] | None = None
    error: Failure | None = None
    ask: str | None = None
    """The parameter to ask for again, by the Errors section."""
    handoff: bool = False
    goes_to: str | None = None
    pause: Pause | None = None
    """Where the run goes on from, once the user has answered."""
    thread: tuple[Entry, ...] = ()
    """What an LLM was asked and answered."""


async def run(skill: Skill, values: Mapping[str, Any], scope: Scope, pause: Pause | None = None) -> Outcome:
    """Runs a skill, or goes on from `pause`. Whatever fails comes back in the Outcome.

    The dialogue has seen to the values, unless the skill is run as a step.
    """
    if pause and pause.wrote:
        scope.writes.done += 1
    elif pause and pause.is_stale:  # it has only read, so it can start again
        pause = None
    try:
        _admit(skill, scope)
        values = await admitted(skill, values, scope) if scope.mode is Mode.STEP else values
        return _with_reply(await _answer(skill, values, scope, (), pause), scope)
    except Paused as paused:
        return Outcome(skill, values, pause=paused.pause)
    except SkillError as error:
        return _failed(skill, values, error, scope)


async def run_lookup(skill: Skill, name: str, values: Mapping[str, Any], scope: Scope) -> Menu | Outcome:
    """The menu for the parameter `name`. If its tool fails, the Outcome that the Errors section makes of that."""
    parameter = skill.contract.by_name[name]
    try:
        _admit(skill, scope)
        return await look_up(skill, parameter, skill.lookup_values(parameter, values) or {}, scope)
    except SkillError as error:
        failed = explained(error, skill.contract, values, scope)
    if answer := await _fall_back(skill, values, failed, scope, (skill.id,)):
        with suppress(SkillError):
            return _with_reply(answer, scope)
    # No step has failed, so the dialogue may ask again whatever earlier steps wrote.
    return replace(_failed(skill, values, failed, scope), ask=failed.ask, handoff=failed.handoff and not failed.ask)


def _admit(skill: Skill, scope: Scope) -> None:
    """Raises unless the caller has a role for the skill, and is within the rate limit."""
    if not skill.allows(scope.roles):
        raise SkillError(Base.PERMISSION_DENIED)
    caller = scope.user.get("id"), None if scope.user else scope.conversation
    scope.tally.is_admitted = scope.tally.is_admitted or scope.runtime.rate_limit.admits(caller)
    if not scope.tally.is_admitted:
        raise SkillError(Base.RATE_LIMITED, "limits.runs_per_minute")


def _failed(skill: Skill, values: Mapping[str, Any], error: SkillError, scope: Scope) -> Outcome:
    """The Outcome of an error: its message, and what happens next. A question for a value goes before all else."""
    language = scope.language
    failed = error if isinstance(error, Failed) else explained(error, skill.contract, values, scope)
    is_unknown = failed.base == Base.OUTCOME_UNKNOWN
    is_fault_after_write = scope.wrote and failed.base in FAULTS and not is_unknown
    built_in = "failed_after_write" if is_fault_after_write else f"error.{failed.base}"
    message = scope.redactor.for_user(failed.message) or say(language, built_in)
    may_repeat = (failed.pause or not scope.wrote) and not is_unknown
    ask = failed.ask if may_repeat else None
    # An Else that follows only reads is the skill's answer, and no failure part way.
    is_answer = not scope.wrote and any(step.otherwise == failed.code for step in skill.contract.steps)
    if failed.done and not (ask or is_answer):
        message += say(language, "space") + say(language, "steps_done", steps=listing(language, failed.done))
    shown = failure(failed.base, language, message, code=failed.code, wrote=scope.wrote)
    outcome = Outcome(skill, values, reply=message, error=shown)
    if ask:
        return replace(outcome, ask=ask, pause=failed.pause)
    return replace(outcome, handoff=failed.handoff, goes_to=None if is_unknown else failed.goes_to)


async def _answer(
    skill: Skill, values: Mapping[str, Any], scope: Scope, outer: tuple[str, ...], pause: Pause | None = None
) -> Outcome:
    """The skill's output, or else its fallback's, with no reply yet. Raises Failed or Paused.

    `outer` names the skills that led here, so that none is the fallback of its own failure.
    """
    unrepeatable_before = scope.writes.unrepeatable
    trail = (*outer, skill.id)

    async def run_step(target: Skill, given: Mapping[str, Any], within: Scope) -> dict[str, Any]:
        return (await _nested(target, given, replace(within, feeds_step=True), trail)).output or {}

    chain = Chain(skill, values, scope, run_step, pause)
    rounds = Rounds(skill, values, scope, chain, pause) if skill.contract.prompt else None
    try:
        output = await _output(skill, values, scope, chain, rounds)
        return Outcome(skill, values, output=output, thread=rounds.thread if rounds else ())
    except SkillError as error:
        failed = explained(error, skill.contract, values, scope)
    failed.done = [*chain.done, *(rounds.done if rounds else ()), *failed.done]
    failed.pause = chain.retry_from(failed.ask) if failed.ask and scope.mode is not Mode.STEP else None
    # A fallback never writes, and whatever comes after this skill would go on as if it had.
    is_relied_on = skill.writes and bool(outer or scope.origin.plan)
    may_fall_back = scope.writes.unrepeatable == unrepeatable_before and not is_relied_on
    if may_fall_back and (answer := await _fall_back(skill, values, failed, scope, trail)):
        return answer
    raise failed


async def _nested(skill: Skill, given: Mapping[str, Any], scope: Scope, trail: tuple[str, ...]) -> Outcome:
    """Runs a skill for another one, as its step or its fallback."""
    scope = replace(scope, mode=Mode.STEP)
    if not skill.allows(scope.roles):
        raise explained(SkillError(Base.PERMISSION_DENIED), skill.contract, {}, scope)
    return replace(await _answer(skill, await admitted(skill, given, scope), scope, trail), thread=())


async def _fall_back(
    skill: Skill, values: Mapping[str, Any], failed: Failed, scope: Scope, trail: tuple[str, ...]
) -> Outcome | None:
    """The answer of the skill's fallback. None if it has none for this error, or that one may not run or fails."""
    _, rule = rule_for(skill.contract, failed.code, failed.base)
    name = (rule and rule.fallback) or (skill.contract.settings.fallback if failed.base in FALLS_BACK else None)
    other = scope.catalog.skills.get(name or "")
    if not other or other.writes or other.id in trail or (skill.writes and scope.wrote):
        return None
    try:
        scope.log.info("%s falls back to %s", skill.id, other.id)
        return await _nested(other, values, scope, trail)
    except SkillError as error:
        scope.log.warning("The fallback %s failed with %s", other.id, error)
        return None


async def _output(
    skill: Skill, values: Mapping[str, Any], scope: Scope, chain: Chain, rounds: Rounds | None
) -> dict[str, Any]:
    """The skill's checked output: from the cache, the LLM, or its steps or tools."""
    contract, cache = skill.contract, scope.runtime.cache

    async def work() -> dict[str, Any]:
        if rounds:
            llm_of(scope)  # with no LLM, it fails before any step runs
            found = await chain.run() if contract.steps and not rounds.follows_up else {}
            return await rounds.run(found)
        return checked_output(contract, _within_limit(skill, await chain.run(), scope))

    # An answer to one message is not for another.
    if not contract.settings.cache or skill.writes or scope.origin.request:
        return await work()
    # Whatever a tool can see is in the key. Callers with no id are told apart by their conversation.
    seen = [scope.user or scope.conversation, sorted(scope.roles), scope.language, values]
    key = scope.user.get("id"), skill.digest, json.dumps(seen, sort_keys=True, default=repr)
    if (output := cache.get(key)) is None:
        writes = cache.writes
        output = await work()
        if cache.writes == writes:
            cache.put(key, output, contract.settings.cache)
    elif rounds:
        rounds.recall(output)
    return output


def _within_limit(skill: Skill, fields: dict[str, Any], scope: Scope) -> dict[str, Any]:
    """The fields that fit in `limits.result_bytes`.

    Too large a result fails a read. After a write, an error would invite the user to write again.
    """
    if scope.feeds_step:
        return fields
    limit = scope.config.limits.result_bytes
    output = leaving(skill.contract, fields)
    if not (over := too_large(output, limit)):
        return fields
    why = f"the result is over limits.result_bytes, {limit}, with {', '.join(map(str, over)):.200}"
    if not (scope.wrote or skill.confirms or skill.seems_to_write):
        raise SkillError(Base.INVALID_OUTPUT, why)
    scope.log.warning("%s: %s, which is left out", skill.id, why)
    scope.writes.left_out += over
    return {name: value for name, value in output.items() if name not in over}


def _with_reply(answer: Outcome, scope: Scope) -> Outcome:
    return replace(answer, reply=reply_for(answer.skill.contract, answer.values, answer.output or {}, scope))

"""The one path to a tool, from any entry point, step or fallback: consent, then retries, around the circuit."""

import asyncio
import copy
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Future
from contextvars import ContextVar
from typing import Any

from skill_md.catalog.rest import BODY_LEFT_OUT
from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import Tool
from skill_md.contract.output import RESULT
from skill_md.errors import Base, SkillError
from skill_md.execution.calls import arguments_for, bound, coded, fields_or_raise
from skill_md.execution.failures import rule_for
from skill_md.execution.policies import backoff
from skill_md.execution.scope import Scope
from skill_md.llm.protocol import LlmError
from skill_md.policy.redaction import in_reply
from skill_md.toolkit import Context

OUTAGES = (Base.TIMEOUT, Base.UNAVAILABLE, Base.OUTCOME_UNKNOWN)
MAX_PROGRESS = 200

RunByName = Callable[[str, Mapping[str, Any]], Awaitable[dict[str, Any]]]
# The key of the call whose ctx.run is being served.
_caller: ContextVar[str] = ContextVar("caller", default="")


async def call_tool(
    skill: Skill, tool: Tool, values: Mapping[str, Any], scope: Scope, run: RunByName
) -> dict[str, Any]:
    """Calls a tool with those of the values that it takes, and returns its fields. Raises SkillError.

    `run` serves the tool's `ctx.run`.
    """
    writes = skill.may_write(tool)
    arguments = await scope.attached.opened(arguments_for(tool, values))
    if writes:
        scope.consent.check_write(tool.name)
        scope.writes.has_tried = True
    key = _next_key(scope)
    circuit = scope.runtime.circuits[tool.package.home if tool.package else "", tool.name]
    if not circuit.admits():
        raise SkillError(Base.UNAVAILABLE, f"the circuit of {tool.name} is open")
    retried = 0
    unknown: SkillError | None = None  # from the last try that may have written
    while True:
        unrepeatable_before = scope.writes.unrepeatable
        scope.writes.unrepeatable += writes and not tool.facts.idempotent
        scope.tally.calls[key] = 0  # what it starts through ctx.run gets the same keys at each try
        try:
            with scope.log.span("tool", tool.name):
                fields = await _Call(skill, tool, scope, run, key).make(arguments, writes)
        except SkillError as error:
            base, retries = _retries(skill, error)
            circuit.record(is_outage=base in OUTAGES)
            unknown = _as_unknown(error, base, writes) or unknown
            wait = _retry_after(error)
            is_repeatable = scope.writes.unrepeatable == unrepeatable_before
            may_retry = is_repeatable and retried < retries and wait <= skill.contract.settings.timeout
            if not (may_retry and circuit.admits()):
                if unknown and unknown is not error:  # a later refusal says nothing of the earlier try
                    raise unknown from error
                raise
            scope.log.info("%s failed with %s and is tried again", tool.name, error.code)
            await asyncio.sleep(wait + backoff(retried))
            retried += 1
        else:
            circuit.record(is_outage=False)
            scope.writes.done += writes
            if fields.pop(BODY_LEFT_OUT, False):
                scope.writes.left_out += {RESULT, *in_reply(skill.contract) - values.keys()}
            return fields
        finally:
            if writes:
                scope.runtime.cache.forget(scope.user.get("id"))


def _next_key(scope: Scope) -> str:
    """A call's idempotency key: that of the call that started it, or else the turn's id, and a serial number."""
    caller = _caller.get()
    serial = scope.tally.calls[caller]
    scope.tally.calls[caller] += 1
    return f"{caller or scope.log.trace_id}-{serial}"


def _as_unknown(error: SkillError, base: Base, writes: bool) -> SkillError | None:
    """The error as an OUTCOME_UNKNOWN, if it leaves open whether a write was made."""
    if base == Base.OUTCOME_UNKNOWN:
        return error
    return SkillError(Base.OUTCOME_UNKNOWN, str(error)) if writes and base == Base.TIMEOUT else None


def _retry_after(error: SkillError) -> float:
    """The seconds that the tool or its service has asked us to wait."""
    seconds = error.facts.get("retry_after")
    return seconds if isinstance(seconds, int | float) else 0


def _retries(skill: Skill, error: SkillError) -> tuple[Base, int]:
    """An error's base, and how often the Errors section has it tried again."""
    base, rule = rule_for(skill.contract, error.code)
    if base == Base.OUTCOME_UNKNOWN and not rule:  # to a tool that may be repeated, it is one more outage
        rule = skill.contract.rule_for(Base.TIMEOUT) or skill.contract.rule_for(Base.UNAVAILABLE)
    return base, rule.retries if rule else 0


class _Call:
    """One try, and what its `ctx` asks of the engine while it lasts."""

    def __init__(self, skill: Skill, tool: Tool, scope: Scope, run: RunByName, key: str) -> None:
        self._key = key
        self._settings, self._tool, self._scope, self._run = skill.contract.settings, tool, scope, run
        self._loop = asyncio.get_running_loop()
        self._serving: set[asyncio.Task[Any]] = set()
        self._is_over = False

    async def make(self, arguments: Mapping[str, Any], writes: bool) -> dict[str, Any]:
        scope, tool = self._scope, self._tool
        context = Context(
            user=dict(scope.user),
            language=scope.language,
            config=copy.deepcopy(scope.config.tool_settings.get(tool.name.rpartition(".")[0], {})),
            idempotency_key=self._key,
            logger=scope.log,
            _request=self._request,
        )
        unrepeatable_before = scope.writes.unrepeatable
        try:
            if self._settings.isolate and tool.package:
                return await scope.runtime.workers.call(tool, arguments, context, self._settings.timeout, writes)
            return await self._in_process(arguments, context, writes)
        except SkillError as error:
            has_started_write = scope.writes.unrepeatable > unrepeatable_before  # through ctx.run
            if error.code == Base.TIMEOUT and has_started_write:
                raise SkillError(Base.OUTCOME_UNKNOWN, str(error)) from error
            raise
        finally:
            self._is_over = True
            for task in self._serving:
                task.cancel()

    async def _in_process(self, arguments: Mapping[str, Any], context: Context, writes: bool) -> dict[str, Any]:
        timeout = self._settings.timeout
        try:
            async with asyncio.timeout(timeout):
                result, error = await self._scope.runtime.in_process.call(bound(self._tool, arguments, context))
        except TimeoutError:
            result, error = None, TimeoutError(f"no result in {timeout:g} s")
        if error is None:
            try:
                return fields_or_raise(result)
            except Exception as returned:
                error = returned
        raise coded(error, writes)

    def _request(self, kind: str, *details: Any) -> Future[Any]:
        """Hands a request of the tool's `ctx` to the engine's loop. It is called on the tool's own thread."""
        if self._is_over:  # a thread can't be stopped, but it can be kept from starting anything new
            refused: Future[Any] = Future()
            refused.set_exception(SkillError(Base.TIMEOUT, "the call is over"))
            return refused
        return asyncio.run_coroutine_threadsafe(self._serve(kind, *details), self._loop)

    async def _serve(self, kind: str, text: str, values: Mapping[str, Any] | None = None) -> Any:
        """Does what `ctx.progress`, `ctx.run` or `ctx.llm` asks. `text` is the note, the name or the prompt."""
        scope = self._scope
        if kind == "progress":
            if scope.progress:
                scope.progress(" ".join(scope.redactor.masked(text)[:MAX_PROGRESS].split()))
            return None
        if self._is_over:
            raise SkillError(Base.TIMEOUT, "the call is over")
        if task := asyncio.current_task():
            self._serving.add(task)
        if kind == "run":
            _caller.set(self._key)
            return await self._run(text, values or {})
        if not scope.runtime.llm:
            raise SkillError(Base.UNAVAILABLE, "no LLM is set")
        try:
            return await scope.runtime.llm.complete(scope.redactor.masked(text), scope.usage)
        except LlmError as error:
            raise SkillError(Base.UNAVAILABLE, str(error)) from None

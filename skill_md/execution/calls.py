"""One call of one tool, under a timeout. Whatever goes wrong comes out as a SkillError."""

import asyncio
import inspect
from collections.abc import Awaitable, Mapping
from functools import cache, partial
from typing import Any

from skill_md.background import BackgroundLoop, in_thread
from skill_md.catalog.toolbox import CONTEXT, Tool
from skill_md.errors import CODE, Base, SkillError
from skill_md.execution.output import fields_of
from skill_md.toolkit import Context


async def call(tool: Tool, values: Mapping[str, Any], context: Context, timeout: float, writes: bool) -> dict[str, Any]:
    try:
        async with asyncio.timeout(timeout):
            result, error = await _off_loop(_bound(tool, values, context))
    except TimeoutError:
        result, error = None, TimeoutError(f"no result in {timeout:g} s")
    if error is None:
        fields = fields_of(result)
        if fields.get("success") not in (False, "false"):  # 0 too, as a database gives it
            return fields
        facts = {name: fact for name, fact in fields.items() if isinstance(name, str)}
        error = SkillError(fields.get("error_code") or Base.REJECTED, "returned by the tool", **facts)
    raise _coded(error, writes)


def _bound(tool: Tool, values: Mapping[str, Any], context: Context) -> partial[Any]:
    given = dict.fromkeys(tool.needs) | {name: value for name, value in values.items() if value is not None}
    given[CONTEXT] = context
    by_name = {
        name: value
        for name, value in given.items()
        if name in tool.arguments or (tool.takes_everything and name != CONTEXT)
    }
    in_order = [
        by_name.pop(name, each.default) for name, each in tool.arguments.items() if each.kind == each.POSITIONAL_ONLY
    ]
    return partial(tool.function, *in_order, **by_name)


async def _off_loop(work: partial[Any]) -> tuple[Any, BaseException | None]:
    """A tool's result or error. A tool that blocks, async or not, must not stop the clock that times it."""

    def start() -> tuple[Any, BaseException | None]:
        try:
            return work(), None
        except BaseException as error:  # sys.exit() in a tool ends the call, not the engine
            return None, error

    result, error = start() if inspect.iscoroutinefunction(work) else await asyncio.wrap_future(in_thread(start))
    if inspect.isawaitable(result):
        return await asyncio.wrap_future(_tool_loop().submit(_settled(result)))
    return result, error


async def _settled(work: Awaitable[Any]) -> tuple[Any, BaseException | None]:
    try:
        return await work, None
    except BaseException as error:
        return None, error


@cache
def _tool_loop() -> BackgroundLoop:
    return BackgroundLoop("skill-md tools")


def _coded(error: BaseException, writes: bool) -> SkillError:
    code: str = Base.INTERNAL_ERROR
    facts: dict[str, object] = {}
    if isinstance(error, SkillError):
        spelled = str(getattr(error.code, "value", error.code)).upper().replace("-", "_")
        # A sentence in place of a code is the tool's internal text, and the code is shown to callers.
        code, facts = (spelled, error.facts) if CODE.fullmatch(spelled) else (Base.INTERNAL_ERROR, {})
    elif isinstance(error, TimeoutError):
        code = Base.TIMEOUT
    elif isinstance(error, ConnectionError):
        refused = isinstance(error, ConnectionRefusedError)  # nothing was sent
        code = Base.OUTCOME_UNKNOWN if writes and not refused else Base.UNAVAILABLE
    coded = SkillError(Base.OUTCOME_UNKNOWN if writes and code == Base.TIMEOUT else code, **facts)
    coded.__cause__ = error
    return coded

"""One call of one function, here or in a worker. Whatever goes wrong comes out as a SkillError."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from skill_md.catalog.toolbox import CONTEXT, Tool
from skill_md.errors import CODE, Base, SkillError
from skill_md.execution.output import fields_of
from skill_md.toolkit import Context


def arguments_for(tool: Tool, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that its signature asks for."""
    given = dict.fromkeys(tool.needs) | {name: value for name, value in values.items() if value is not None}
    return {
        name: value
        for name, value in given.items()
        if name != CONTEXT and (name in tool.arguments or tool.takes_everything)
    }


def bound(tool: Tool, arguments: Mapping[str, Any], context: Context) -> partial[Any]:
    by_name = {**arguments, **({CONTEXT: context} if CONTEXT in tool.arguments else {})}
    positional = ((name, each) for name, each in tool.arguments.items() if each.kind == each.POSITIONAL_ONLY)
    in_order = [by_name.pop(name, each.default) for name, each in positional]
    return partial(tool.function, *in_order, **by_name)


def fields_or_raise(result: Any) -> dict[str, Any]:
    """A returned failure is the same as a raised one."""
    fields = fields_of(result)
    if fields.get("success") not in (False, "false"):  # 0 too, as a database gives it
        return fields
    facts = {name: fact for name, fact in fields.items() if isinstance(name, str)}
    raise SkillError(fields.get("error_code") or Base.REJECTED, "returned by the tool", **facts)


def coded(error: BaseException, writes: bool) -> SkillError:
    code: str = Base.INTERNAL_ERROR
    facts: dict[str, object] = {}
    if isinstance(error, SkillError):
        spelled = str(getattr(error.code, "value", error.code)).upper().replace("-", "_")
        # A sentence in place of a code is the tool's internal text, and the code is shown to callers.
        code, facts = (spelled, error.facts) if CODE.fullmatch(spelled) else (Base.INTERNAL_ERROR, {})
    elif _is_a(error, "TimeoutError", "Timeout", "TimeoutException"):
        code = Base.TIMEOUT
    elif _is_a(error, "ConnectionError", "NetworkError", "RemoteProtocolError"):
        unsent = _is_a(error, "ConnectionRefusedError", "ConnectError")
        code = Base.OUTCOME_UNKNOWN if writes and not unsent else Base.UNAVAILABLE
    result = SkillError(Base.OUTCOME_UNKNOWN if writes and code == Base.TIMEOUT else code, **facts)
    result.__cause__ = error
    return result


def _is_a(error: BaseException, *names: str) -> bool:
    """By name, since the errors of requests and httpx derive from neither of Python's own."""
    return any(kind.__name__ in names for kind in type(error).__mro__)

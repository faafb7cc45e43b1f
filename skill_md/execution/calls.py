"""One call of one function, here or in a worker. Whatever goes wrong comes out as a SkillError."""

from collections.abc import Mapping
from functools import partial
from typing import Any
from urllib.error import URLError

from pydantic import ValidationError

from skill_md.catalog.tools import CONTEXT, Tool
from skill_md.errors import CODE, Base, SkillError
from skill_md.execution.output import fields_of
from skill_md.toolkit import Context

# Exceptions by class name, so that no library has to be imported. Python's own come first, then those of requests,
# httpx and aiohttp, which derive from none of them.
TIMED_OUT = {"TimeoutError", "TimeoutExpired", "Timeout", "TimeoutException"}
NEVER_SENT = {"ConnectionRefusedError", "gaierror", "ConnectError", "ClientConnectorError"}
CUT_OFF = {
    "ConnectionError",
    "IncompleteRead",
    "IncompleteReadError",
    "ChunkedEncodingError",
    "NetworkError",
    "RemoteProtocolError",
    "ClientConnectionError",
}


def arguments_for(tool: Tool, values: Mapping[str, Any]) -> dict[str, Any]:
    """The values that the tool's signature asks for, with None for a required argument that has none."""
    given = dict.fromkeys(tool.needs) | {name: value for name, value in values.items() if value is not None}
    return {
        name: value
        for name, value in given.items()
        if name != CONTEXT and (name in tool.arguments or tool.takes_everything)
    }


def bound(tool: Tool, arguments: Mapping[str, Any], context: Context) -> partial[Any]:
    """The tool's function with its arguments, ready to call.

    Validators and default factories are the tool's own code, so they run with it, and not here.
    """
    if tool.defaults or tool.facts.convert:
        return partial(lambda: _with_arguments(tool, _as_declared(tool, arguments), context)())
    return _with_arguments(tool, arguments, context)


def _as_declared(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments converted to their annotations, with the defaults that markers such as `Field(…)` state."""
    values = dict(arguments)
    for name, converter in tool.converters.items():
        try:
            if values.get(name) is not None:
                (values[name],) = converter.validate_python((values[name],), by_name=True)
        except ValidationError as invalid:  # its own text quotes the value, which may be a secret
            first = invalid.errors()[0]
            place = ".".join(map(str, (name, *first["loc"][1:])))
            raise SkillError(Base.INVALID_PARAMS, f"{tool.name} can't take {place}: {first['msg']}") from None
    fills_own_defaults = hasattr(tool.function, "raw_function")  # pydantic's validate_call
    for name, default in tool.defaults.items():
        if not default.is_stated:
            values.setdefault(name, None)  # or Python would pass the marker itself
        elif name not in values and not fills_own_defaults:
            values[name] = default.value(values)
    return values


def _with_arguments(tool: Tool, arguments: Mapping[str, Any], context: Context) -> partial[Any]:
    by_name = {**arguments, **({CONTEXT: context} if CONTEXT in tool.arguments else {})}
    positional = ((name, each) for name, each in tool.arguments.items() if each.kind == each.POSITIONAL_ONLY)
    in_order = [by_name.pop(name, each.default) for name, each in positional]
    return partial(tool.function, *in_order, **by_name)


def fields_or_raise(result: Any) -> dict[str, Any]:
    """The fields of a tool's result. One whose `success` is false is raised, as if the tool had raised it."""
    fields = fields_of(result)
    if fields.get("success") not in (False, "false"):  # 0 too, as a database gives it
        return fields
    facts = {name: fact for name, fact in fields.items() if isinstance(name, str)}
    raise SkillError(fields.get("error_code") or Base.REJECTED, "returned by the tool", **facts)


def coded(error: BaseException, writes: bool) -> SkillError:
    """The SkillError that a tool's exception stands for. A write that may have arrived is OUTCOME_UNKNOWN."""
    code: str = Base.INTERNAL_ERROR
    facts: dict[str, object] = {}
    cause = _unwrapped(error)
    kinds = {kind.__name__ for kind in type(cause).__mro__}
    if isinstance(cause, SkillError):
        spelled = str(getattr(cause.code, "value", cause.code)).upper().replace("-", "_")
        # A sentence in place of a code is the tool's internal text, and the code is shown to callers.
        code, facts = (spelled, cause.facts) if CODE.fullmatch(spelled) else (Base.INTERNAL_ERROR, {})
    elif kinds & TIMED_OUT:
        code = Base.TIMEOUT
    elif kinds & (NEVER_SENT | CUT_OFF):
        # In a group, another task may have been sent.
        is_unsent = kinds & NEVER_SENT and not isinstance(error, BaseExceptionGroup)
        code = Base.OUTCOME_UNKNOWN if writes and not is_unsent else Base.UNAVAILABLE
    elif writes and "CancelledError" in kinds:  # another tool has cancelled every task of the loop
        code = Base.OUTCOME_UNKNOWN
    result = SkillError(Base.OUTCOME_UNKNOWN if writes and code == Base.TIMEOUT else code, **facts)
    result.__cause__ = error
    return result


def _unwrapped(error: BaseException) -> BaseException:
    """The error that tells what happened, without the one that a TaskGroup or urllib puts around it."""
    if isinstance(error, BaseExceptionGroup):
        return _unwrapped(error.exceptions[0])
    return error.reason if isinstance(error, URLError) and isinstance(error.reason, OSError) else error

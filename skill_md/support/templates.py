"""Authors' Jinja templates, sandboxed, with the limits on time and memory that Jinja's own sandbox lacks."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextvars import ContextVar
from datetime import date, timedelta
from functools import cache, lru_cache, wraps
from typing import Any, TypeAlias, cast

import jinja2
from jinja2 import meta, nodes
from jinja2.exceptions import SecurityError
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from skill_md.support.described import Described, plain

MAX_SOURCE = 20_000
MAX_TEXT = 200_000
# One template's budget. Each value that it makes costs its characters, and each round of a loop WORK_PER_LOOP.
MAX_WORK = 5_000_000
WORK_PER_LOOP = 250
LATEST_MINUTE = 99 * 60 + 59  # the most that HH:MM can hold

# Left out are those that can grow a small value without bound, such as center, indent and slice.
FILTERS = """abs capitalize count d default dictsort first float format int items join last length list lower map max
    min reject rejectattr replace reverse round select selectattr sort string sum title trim truncate unique upper"""
METHODS = frozenset(["get", "items", "keys", "values", "lower", "upper", "strip", "split", "startswith", "endswith"])
STATEMENTS = (nodes.Output, nodes.If, nodes.For, nodes.Assign)

_LITERAL = r"true|false|-?(?:0|[1-9][0-9]{0,8})(?:\.[0-9]+)?"
# A condition as a tree: `and`, `or` or `not` with its operands, and a compiled template at each leaf.
_Logic: TypeAlias = "jinja2.Template | tuple[str, list[_Logic]]"
_work_left: ContextVar[int] = ContextVar("work_left")
_mark: ContextVar[Callable[[str], str] | None] = ContextVar("mark", default=None)


class TemplateError(Exception):
    def __init__(self, problem: str, line: int = 1) -> None:
        super().__init__(problem)
        self.line = line


def names_in(source: str) -> set[str]:
    """The values that a template reads. Raises TemplateError when it is not a valid template."""
    if "{" not in source:
        return set()
    if len(source) > MAX_SOURCE:
        raise TemplateError(f"it is longer than {MAX_SOURCE:,} characters")
    try:
        tree = _sandbox().parse(source)
        _refuse_unsupported(tree)
        return meta.find_undeclared_variables(_metered(tree))
    except jinja2.TemplateSyntaxError as error:
        raise TemplateError(error.message or "", error.lineno) from None
    except (RecursionError, ValueError, SyntaxError):
        raise TemplateError("it is nested too deeply or holds too long a number") from None


def _refuse_unsupported(tree: nodes.Template) -> None:
    for node in tree.find_all(nodes.Stmt):
        if not isinstance(node, STATEMENTS) or getattr(node, "recursive", False):
            raise TemplateError("only if, for and set can be used", node.lineno)
    for step in tree.find_all(nodes.Filter):
        if step.name not in _sandbox().filters:
            raise TemplateError(f"there is no filter named {step.name}", step.lineno)
    for test in tree.find_all(nodes.Test):
        if test.name not in _sandbox().tests:
            raise TemplateError(f"there is no test named {test.name}", test.lineno)


def render(source: str, values: Mapping[str, Any], mark: Callable[[str], str] | None = None) -> str:
    """The template's text with the values filled in, each passed through `mark`. Raises TemplateError."""
    if "{" not in source:
        return source
    _mark.set(mark)
    _work_left.set(MAX_WORK)
    try:
        return str(_measure("".join(map(_measure, _compile(source).generate(values))))).strip()
    except Exception as error:
        raise TemplateError(f"{type(error).__name__}: {error}") from error


def names_in_expression(expression: str) -> set[str]:
    """The values that a bare expression reads. Raises TemplateError when it is not valid."""
    if re.search(r"%\}|\}\}", expression):
        raise TemplateError("a condition takes no braces")
    return names_in(f"{{{{ {expression} }}}}")


def syntax_of(source: str) -> nodes.Template:
    """The syntax tree of a template that is known to be valid."""
    return _sandbox().parse(source)


def holds(condition: str, values: Mapping[str, Any], *, strict: bool = False) -> bool | None:
    """Whether a condition is true. None where the answer rests on a part that can't be worked out.

    With `strict`, any such part raises TemplateError.
    """

    def truth(part: _Logic) -> bool | None:
        if isinstance(part, jinja2.Template):
            try:
                return bool(_value_of(part, values))
            except TemplateError:
                if strict:
                    raise
                return None
        operator, operands = part
        answers = [truth(operand) for operand in operands]
        if operator == "not":
            return None if answers[0] is None else not answers[0]
        decisive = operator == "or"  # one true operand decides an `or`, and one false operand an `and`
        if decisive in answers:
            return decisive
        return None if None in answers else not decisive

    _work_left.set(MAX_WORK)
    return truth(_logic_of(condition))


@lru_cache(maxsize=1024)
def _logic_of(condition: str) -> _Logic:
    def split(node: nodes.Node) -> _Logic:
        if isinstance(node, nodes.And | nodes.Or | nodes.Not):
            return node.operator, [split(each) for each in node.iter_child_nodes()]
        assignment = nodes.Template([nodes.Assign(nodes.Name("value", "store"), node)]).set_lineno(1)
        return _sandbox().from_string(_metered(cast(nodes.Template, assignment)))

    try:
        output = next(syntax_of(f"{{{{ {condition} }}}}").iter_child_nodes())
        return split(next(output.iter_child_nodes()))
    except (jinja2.TemplateError, RecursionError, SyntaxError) as error:
        raise TemplateError(f"{type(error).__name__}: {error}") from error


def _value_of(assignment: jinja2.Template | str, values: Mapping[str, Any]) -> Any:
    """What a template of the form `{% set value = … %}` sets."""
    try:
        compiled = _compile(assignment) if isinstance(assignment, str) else assignment
        value = vars(compiled.make_module(dict(values)))["value"]
        if isinstance(value, jinja2.Undefined):
            return None
        return list(value) if isinstance(value, Iterator) else value
    except Exception as error:
        raise TemplateError(f"{type(error).__name__}: {error}") from error


def evaluate(expression: str, values: Mapping[str, Any]) -> Any:
    """An expression's value, as it is rather than as text. What is not there is None."""
    _work_left.set(MAX_WORK)
    return _value_of(f"{{% set value = ({expression}) %}}", values)


def fill(source: str, values: Mapping[str, Any]) -> Any:
    """A template's value. One `{{ expression }}` keeps its type, as does a number or boolean. All else is text."""
    if expression := re.fullmatch(r"\{\{((?:(?!\}\}).)*)\}\}", source):
        return evaluate(expression[1], values)
    return evaluate(source, values) if re.fullmatch(_LITERAL, source) else render(source, values)


@lru_cache(maxsize=1024)
def _compile(source: str) -> jinja2.Template:
    # A tag on a line of its own leaves no blank line. Jinja's trim_blocks would also join a line that ends in a tag.
    trimmed = re.sub(r"(?m)^[ \t]*(\{%(?!-)[^%\n]*%\})[ \t]*\n", r"\1", source)
    return _sandbox().from_string(_metered(_sandbox().parse(trimmed)))


def _spend(work: int) -> None:
    _work_left.set(_work_left.get() - work)
    if _work_left.get() < 0:
        raise SecurityError("the template does too much work")


def _measure(value: Any) -> Any:
    """Charges a value's size to the budget, and returns the value."""
    size = len(str(value)) if isinstance(value, str | int | list | tuple | dict) else 1
    if size > MAX_TEXT:
        raise SecurityError(f"the template makes a value of more than {MAX_TEXT:,} characters")
    _spend(size)
    return value


# Taking the context keeps Jinja from working these out while it compiles.
@jinja2.pass_context
def _measured(_: Context, value: Any) -> Any:
    return _measure(value)


@jinja2.pass_context
def _counted(_: Context, items: Any) -> Iterator[Any]:
    for item in items or ():
        _spend(WORK_PER_LOOP)
        yield item


class _Meter(NodeTransformer):
    """Routes every loop and every computed value through the budget."""

    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> nodes.Node:
        node = super().generic_visit(node)
        if isinstance(node, nodes.For):
            node.iter = self._through("_counted", node.iter)
        computed = nodes.Filter | nodes.Call | nodes.Concat | nodes.BinExpr | nodes.List | nodes.Dict
        if isinstance(node, computed) or (isinstance(node, nodes.Tuple) and node.ctx == "load"):
            return self._through("_measured", node)
        return node

    @staticmethod
    def _through(name: str, node: nodes.Node) -> nodes.Node:
        return nodes.Filter(node, name, [], [], None, None, lineno=node.lineno)


def _metered(tree: nodes.Template) -> nodes.Template:
    _Meter().visit(tree)
    tree.set_environment(_sandbox())
    return tree


def _refuse_wide_format(text: Any) -> None:
    if isinstance(text, str) and re.search(r"%[^a-zA-Z%]{0,9}(\d{3}|\*)|%\(", text):
        raise SecurityError("the format is too wide")


def _settled(value: Any) -> Any:
    """A list in place of an iterator, and a null field as an absent one, so that `default` and `length` take it."""
    if value is None:
        return _Absent()
    return list(value) if isinstance(value, Iterator | range) else value


def _guarded(name: str, step: Callable[..., Any]) -> Callable[..., Any]:
    """The filter, made to refuse a result that is far larger than what goes in before that is made."""

    @wraps(step)
    def guarded(*args: Any, **kwargs: Any) -> Any:
        args = tuple(map(_settled, args))
        given = [*args, *kwargs.values()]
        if name == "format":
            _refuse_wide_format(str(given[0]))
        elif name == "round" and any(isinstance(digits, int) and abs(digits) > 20 for digits in given[1:]):
            raise SecurityError("round takes at most 20 digits")
        elif name in ("join", "replace", "sum"):
            sizes = sorted([1, 1, *(len(str(arg)) for arg in given if isinstance(arg, str | list | tuple | dict))])
            _spend(sizes[-1] * sizes[-2] // 10)
        return _measure(_settled(step(*args, **kwargs)))

    return guarded


class _Days(int):
    """`end - start` is a number, and `(end - start).days` is the same one."""

    @property
    def days(self) -> int:
        return int(self)


def _as_day(value: Any) -> date | None:
    if isinstance(value, str) and re.fullmatch(r"[0-9]{4}-[0-9]{2}-[0-9]{2}", value):
        return date.fromisoformat(value)
    return value if type(value) is date else None


def _as_minutes(value: Any) -> int | None:
    clock = re.fullmatch(r"([0-9]{2}):([0-9]{2})(?::[0-9]{2})?", value) if isinstance(value, str) else None
    return int(clock[1]) * 60 + int(clock[2]) if clock else None


def _date_arithmetic(operator: str, left: Any, right: Any) -> str | int | None:
    """A sum or a difference whose left side is a date or a time of day, or else None."""
    if day := _as_day(left):
        if isinstance(right, int):
            return (day + timedelta(right if operator == "+" else -right)).isoformat()
        if operator == "-" and (other := _as_day(right)):
            return _Days((day - other).days)
    if (minutes := _as_minutes(left)) is not None:
        if isinstance(right, int | float):  # it does not wrap at midnight, so that a late end compares as late
            hours, rest = divmod(
                max(0, min(round(minutes + (right if operator == "+" else -right)), LATEST_MINUTE)), 60
            )
            return f"{hours:02}:{rest:02}"
        if operator == "-" and (earlier := _as_minutes(right)) is not None:
            return minutes - earlier
    return None


class _Absent(jinja2.ChainableUndefined):
    """A missing value, equal to "" and none, since authors write `note != ""` to ask whether there is one."""

    __slots__ = ()
    __hash__ = jinja2.ChainableUndefined.__hash__

    def __eq__(self, other: object) -> bool:
        return other is None or isinstance(other, jinja2.Undefined) or other == ""


class _Sandbox(ImmutableSandboxedEnvironment):
    intercepted_binops = frozenset({"*", "**", "%", "+", "-"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator in ("+", "-") and (result := _date_arithmetic(operator, left, right)) is not None:
            return result
        if operator == "%":
            _refuse_wide_format(left)
        elif operator == "**" and abs(right) > 64:
            raise SecurityError("the power is too large")
        elif operator == "*":
            for repeated, times in ((left, right), (right, left)):
                if isinstance(repeated, str | list | tuple):
                    _spend(len(str(repeated)) * max(times, 0))
        return super().call_binop(context, operator, left, right)

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        return super().is_safe_attribute(obj, attr, value) and (not callable(value) or attr in METHODS)

    def wrap_str_format(self, value: Any) -> None:
        """str.format can pad without bound, so it gets no pass around is_safe_attribute."""

    def getitem(self, obj: Any, argument: Any) -> Any:
        if isinstance(obj, Described) and isinstance(argument, str):
            if argument in obj.row:
                return obj.row[argument]
            return super().getattr(plain(obj), argument) if argument in METHODS else self.undefined(name=argument)
        return super().getitem(obj, argument)

    def getattr(self, obj: Any, attribute: str) -> Any:
        if isinstance(obj, Described):
            return self.getitem(obj, attribute)
        # `order.items` is the order's field, not the dict's method.
        return obj[attribute] if isinstance(obj, dict) and attribute in obj else super().getattr(obj, attribute)


def _as_written(value: Any) -> Any:
    """A value as a reply shows it, with no brackets, quotes or `None`."""
    if isinstance(value, list):
        return ", ".join(str(_as_written(item)) for item in value)
    if isinstance(value, dict):
        return ", ".join(f"{key}: {_as_written(item)}" for key, item in value.items())
    if value is None or (callable(value) and not isinstance(value, jinja2.Undefined)):  # `order.items` with no items
        return ""
    return f"{value:.15g}" if isinstance(value, float) else value


@jinja2.pass_context
def _filled_in(_: Context, value: Any) -> Any:
    mark = _mark.get()
    return mark(str(_as_written(value))) if mark else _as_written(value)


def _label(value: Any) -> Any:
    """The filter `label`: what the user was shown for a picked row or a choice."""
    if isinstance(value, list):
        return [*map(_label, value)]
    return value.label if isinstance(value, Described) else value


@cache
def _sandbox() -> _Sandbox:
    sandbox = _Sandbox(undefined=_Absent, finalize=_filled_in, optimized=False)
    sandbox.filters = {name: _guarded(name, sandbox.filters[name]) for name in FILTERS.split()}
    sandbox.filters["label"] = _guarded("label", _label)
    sandbox.filters |= {"_measured": _measured, "_counted": _counted}
    sandbox.tests = sandbox.tests | {"none": lambda value: value is None or isinstance(value, jinja2.Undefined)}
    sandbox.globals = {"range": sandbox.globals["range"]}
    return sandbox

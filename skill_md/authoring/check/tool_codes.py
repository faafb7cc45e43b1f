"""Reads from a tool's source which error codes it raises or returns. It calls nothing."""

import ast
import inspect
import json
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import lru_cache
from types import FunctionType, ModuleType
from typing import Any

from skill_md.catalog.modules import PREFIX
from skill_md.errors import CODE, SkillError

KEY = "error_code"
_UNKNOWN = object()
Definition = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass
class ErrorCodes:
    """The error codes that were found in a tool's source."""

    found: set[str] = field(default_factory=set)
    complete: bool = True
    """Whether it can produce no others. Most tools that call a library or pass on a backend's answer can."""


def codes_of(function: Callable[..., Any]) -> ErrorCodes:
    """The error codes that a function, or a helper of the project that it calls, can raise or return."""
    codes = ErrorCodes()
    _FunctionScan(function, {}, codes, set(), returned=True).read()
    return codes


@dataclass
class _FunctionScan:
    """Collects the error codes of one function, as called with some known texts."""

    function: Callable[..., Any]
    arguments: dict[str, tuple[str, ...]]
    codes: ErrorCodes
    seen: set[object]
    returned: bool
    """Whether what it returns is the tool's result."""

    def read(self) -> None:
        """Add the function's codes to `codes`, and mark those as incomplete if it may have others."""
        wrapper, self.function = self.function, inspect.unwrap(self.function)
        if not isinstance(self.function, FunctionType) or not (definition := _definition(self.function)):
            self.codes.complete = False
            return
        if wrapper is not self.function:
            self.codes.complete &= _is_standard(getattr(wrapper, "__globals__", {}).get("__name__", ""))
        if (call := (self.function, *self.arguments.items(), self.returned)) in self.seen:
            return
        self.seen.add(call)
        self.codes.complete &= not self.function.__closure__
        for statement in definition.body:
            self._visit(statement)

    def _visit(self, node: ast.AST, returned: bool = False) -> None:
        """Scan a node. `returned` says that its value is the tool's result."""
        match node:
            case ast.Try(body=body, handlers=handlers) if any(map(self._swallows, handlers)):
                self.codes.complete = False
                returns = [each for statement in body for each in ast.walk(statement) if isinstance(each, ast.Return)]
                for inner in (*returns, *handlers, *node.orelse, *node.finalbody):
                    self._visit(inner)
            case ast.Return(value=ast.Call() | ast.Await() as value) if self.returned:
                self._visit(value, returned=True)
            case ast.Await(value=value) if returned:
                self.codes.complete &= isinstance(value, ast.Call | ast.Await)
                self._visit(value, returned=True)
            case ast.Call():
                self._call(node, returned)
            case ast.Name() | ast.Attribute() if (member := self._global(node)) is not _UNKNOWN:
                self.codes.complete &= _is_inert(member)
            case _:
                self._read_result(node)
                for child in ast.iter_child_nodes(node):
                    self._visit(child)

    def _read_result(self, node: ast.AST) -> None:
        """Notes a code that is put in a result, and whatever could put one there unseen."""
        match node:
            case ast.Return(value=value) if self.returned and value:
                self.codes.complete &= _is_spelled_out(value)
            case ast.Dict(keys=keys, values=values):
                # With "success": True, the code is only a field.
                fields = {key.value: each for key, each in zip(keys, values, strict=True) if type(key) is ast.Constant}
                if KEY in fields and getattr(fields.get("success"), "value", None) is not True and "success" in fields:
                    self._note(fields[KEY])
            case ast.Assign(targets=[ast.Subscript(slice=ast.Constant(value=key))], value=value) if key == KEY:
                self._note(value)
            case ast.Import() | ast.ImportFrom():
                self.codes.complete = False

    def _call(self, call: ast.Call, returned: bool) -> None:
        called = self._global(call.func)
        if inspect.isclass(called) and issubclass(called, SkillError) and called.__init__ is SkillError.__init__:
            for code in call.args[:1]:
                self._note(code)
        elif inspect.isfunction(called) and str(called.__module__).startswith(PREFIX):
            _FunctionScan(called, self._known_arguments(called, call), self.codes, self.seen, returned).read()
        else:
            self.codes.complete &= not returned
            self._visit(call.func)
            for keyword in call.keywords:  # dict(…), or a dataclass for the result
                if keyword.arg == KEY and any(each.arg == "success" for each in call.keywords):
                    self._note(keyword.value)
        for argument in (*call.args, *call.keywords):
            self._visit(argument)

    def _known_arguments(self, helper: FunctionType, call: ast.Call) -> dict[str, tuple[str, ...]]:
        """The texts that this call gives a helper, by argument, so that `fail("SOLD_OUT")` counts."""
        given = dict(zip(inspect.signature(helper).parameters, call.args, strict=False))
        given |= {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}
        texts = {name: tuple(self._texts(value)) for name, value in sorted(given.items())}
        return {name: tuple(sorted(set(filter(None, each)))) for name, each in texts.items() if all(each)}

    def _note(self, expression: ast.expr) -> None:
        for text in self._texts(expression):
            code = text.upper().replace("-", "_") if text else ""
            self.codes.complete &= text is not None
            if CODE.fullmatch(code):
                self.codes.found.add(code)

    def _texts(self, expression: ast.expr) -> Iterator[str | None]:
        """The texts that an expression may have. None stands for a value that is known only at run time."""
        match expression:
            case ast.Constant(value=value):
                yield str(value or "")
            case ast.IfExp(body=one, orelse=other) | ast.BoolOp(op=ast.Or(), values=[one, other]):
                yield from (*self._texts(one), *self._texts(other))
            case ast.Name(id=name) if name in self.arguments:
                yield from self.arguments[name]
            case _:
                member = self._global(expression)
                member = inspect.getattr_static(member, "_value_", member)  # an enum's
                yield member if isinstance(member, str) else None

    def _global(self, expression: ast.expr) -> Any:
        """The value of a global name, or of an attribute of a global module or class. Anything else is _UNKNOWN."""
        match expression:
            case ast.Name(id=name) if name not in self.function.__code__.co_varnames:
                return self.function.__globals__.get(name, _UNKNOWN)
            case ast.Attribute(value=value, attr=name) if isinstance(owner := self._global(value), ModuleType | type):
                return vars(owner).get("_member_map_", vars(owner)).get(name, _UNKNOWN)
        return _UNKNOWN

    def _swallows(self, handler: ast.ExceptHandler) -> bool:
        """Whether the handler would catch a SkillError and not raise it again."""
        caught = handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
        catches = any(
            each is None or self._global(each) is SkillError or ast.unparse(each) in ("Exception", "BaseException")
            for each in caught
        )
        raises = (node for node in ast.walk(handler) if isinstance(node, ast.Raise))
        return catches and not any(each.exc is None or isinstance(each.exc, ast.Name) for each in raises)


@lru_cache(maxsize=1024)  # many tools share a helper
def _definition(function: FunctionType) -> Definition | None:
    try:
        source = inspect.getsource(function)
        tree = ast.parse(f"if True:\n{source}" if source[0].isspace() else source)
    except (OSError, SyntaxError):
        return None
    found = (node for node in ast.walk(tree) if isinstance(node, Definition))
    return next((node for node in found if node.name == function.__name__), None)


def _is_spelled_out(result: ast.expr) -> bool:
    """Whether a result is a literal, in which no error code can hide."""
    if isinstance(result, ast.Dict):
        return all(isinstance(key, ast.Constant) for key in result.keys)
    return isinstance(result, ast.Constant | ast.JoinedStr | ast.List | ast.ListComp)


def _is_standard(module: object) -> bool:
    return str(module).partition(".")[0] in sys.stdlib_module_names


def _is_inert(member: Any) -> bool:
    """Whether it is plain data or the standard library's, and so can't raise a SkillError out of sight."""
    if isinstance(member, dict | list | tuple | set):
        try:
            return bool(json.dumps(member))
        except (TypeError, ValueError):
            return False
    if member is SkillError or isinstance(member, Enum):
        return True
    if isinstance(member, ModuleType):
        return _is_standard(member.__name__)
    return _is_standard(getattr(member if callable(member) else type(member), "__module__", ""))

"""What tools state about themselves, read from their source without running it."""

import ast
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from skill_md.catalog.rest import rest_tool
from skill_md.catalog.tools import Tool
from skill_md.config import Config
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract
from skill_md.contract.tools import endpoint_of
from skill_md.toolkit import tool

MAX_SOURCE_BYTES = 2_000_000


class DeclaredTools:
    """Stands in for a Toolbox where the code is a stranger's. Its tools have facts, and can't be called."""

    def __init__(self, folders: Sequence[Path], config: Config, may_read: Callable[[str], bool]) -> None:
        self._folders, self._config, self._may_read = folders, config, may_read
        self._facts = cache(_facts_in)

    def tools_of(self, contract: Contract, folder: Path, report: Report) -> tuple[Tool, ...]:
        return tuple(
            rest_tool(named, contract, self._config, report)
            if endpoint_of(named.name)
            else self._tool(named.name, folder)
            for named in contract.tools
        )

    def _tool(self, name: str, folder: Path) -> Tool:
        *module, function = name.split(".")
        if len(module) > 1 and any(module[0] == each.name for each in self._folders):  # tools.shop.refund
            module = module[1:]
        homes = (each.joinpath(*module) for each in (folder, *self._folders))
        files = (file for home in homes for file in (home.with_suffix(".py"), home / "__init__.py"))
        file = next((each for each in files if each.is_file() and self._may_read(str(each))), None)
        facts = self._facts(file).get(function, {}) if file else {}
        return Tool(".".join([*module, function]), tool(**facts)(lambda: None))


def tree_of(file: Path) -> ast.Module:
    """The syntax tree of a Python file. It is empty when the file is too large or can't be parsed."""
    try:
        return ast.parse(file.read_bytes() if file.stat().st_size <= MAX_SOURCE_BYTES else "")
    except (OSError, SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.parse("")  # `check` reports a module that can't load


def _facts_in(file: Path) -> dict[str, dict[str, Any]]:
    """For each function in a file, the arguments of its `@tool(…)`."""
    tree = tree_of(file)
    aliases = {"tool", *(each.asname for each in ast.walk(tree) if isinstance(each, ast.alias) and each.name == "tool")}
    methods = {id(inner) for each in ast.walk(tree) if isinstance(each, ast.ClassDef) for inner in each.body}
    functions = (each for each in ast.walk(tree) if isinstance(each, ast.FunctionDef | ast.AsyncFunctionDef))
    return {
        function.name: {
            keyword.arg: _value(keyword.value)
            for call in function.decorator_list
            if isinstance(call, ast.Call) and getattr(call.func, "id", getattr(call.func, "attr", "")) in aliases
            for keyword in call.keywords
            if keyword.arg in ("writes", "idempotent", "roles")
        }
        for function in functions
        if id(function) not in methods
    }


def _value(node: ast.expr) -> Any:
    """The value of an argument. One that is computed stands as its source, which is true and differs once edited."""
    if isinstance(node, ast.List | ast.Tuple | ast.Set):
        return [str(_value(each)) for each in node.elts]
    if isinstance(node, ast.Constant):
        return str(node.value) if node.value else ()
    return ast.unparse(node)

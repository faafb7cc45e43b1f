"""Finds the function that a contract names, and holds the contract against its signature."""

import inspect
import logging
import re
import symtable
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from skill_md.catalog.modules import PREFIX, Package
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, ToolRef
from skill_md.toolkit import ToolFacts, facts_of

CONTEXT = "ctx"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Tool:
    name: str
    function: Callable[..., Any]
    package: Package | None = None
    """Where a worker process finds the function. None for a stand-in."""

    @property
    def facts(self) -> ToolFacts:
        return facts_of(self.function)

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        """Those with a name of their own."""
        every = inspect.signature(self.function).parameters
        return {name: each for name, each in every.items() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}

    @cached_property
    def needs(self) -> list[str]:
        return [name for name, each in self.arguments.items() if each.default is each.empty and name != CONTEXT]

    @cached_property
    def takes_everything(self) -> bool:
        return any(each.kind == each.VAR_KEYWORD for each in inspect.signature(self.function).parameters.values())


class Toolbox:
    """Only the modules that a contract names are imported, each once."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self._shared = Package(folders)
        self._beside: dict[Path, Package] = {}
        self._modules: dict[tuple[str, str], dict[str, Callable[..., Any]] | str] = {}

    def tools_of(self, contract: Contract, folder: Path, report: Report) -> tuple[Tool, ...]:
        found = [self._find(reference, folder, report) for reference in contract.tools]
        tools = tuple(tool for tool in found if tool)
        if contract.steps and len(tools) == len(found):
            _check_steps(contract, tools, report)
        elif tools and len(tools) == len(found):
            _check_signatures(contract, tools, report)
        return tools

    def _find(self, reference: ToolRef, folder: Path, report: Report) -> Tool | None:
        module, _, function = reference.name.rpartition(".")
        package = self._shared
        if folder.joinpath(*module.split(".")).with_suffix(".py").is_file():
            package = self._beside.get(folder) or self._beside.setdefault(folder, Package([folder], self._shared))
        elif not package.has(module) and any(module.startswith(f"{each.name}.") for each in package.folders):
            module = module.partition(".")[2]  # tools.shop.refund
        if not package.has(module):
            files = (path for each in (*package.folders, folder) for path in each.glob("*.py"))
            others = (f"{path.stem}.{function}" for path in files)
            report.add("tool-missing", reference.line, word=reference.name, among=others)
            return None
        key = package.name, module
        if key not in self._modules:
            self._modules[key] = _import(package, module)
        functions = self._modules[key]
        if isinstance(functions, str):
            report.add("tool-import", reference.line, word=reference.name, problem=functions)
        elif function not in functions:
            report.add("tool-missing", reference.line, word=reference.name, among=(f"{module}.{f}" for f in functions))
        else:
            return Tool(f"{module}.{function}", functions[function], package)
        return None


def _import(package: Package, name: str) -> dict[str, Callable[..., Any]] | str:
    """A module's tools, or why it can't be imported."""
    try:
        return _tools_in(package.load(name))
    except (Exception, SystemExit) as error:
        log.debug("%s fails to load", name, exc_info=True)
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if any(Path(frame.filename).is_relative_to(f) for f in package.folders)]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        return re.sub(rf"{PREFIX}\d+", "tools", f"{type(error).__name__}: {error}{place}")


def _tools_in(module: ModuleType) -> dict[str, Callable[..., Any]]:
    # A decorator from elsewhere can hide where a function was defined, so the source is asked too.
    defined = set()
    with suppress(OSError, TypeError):
        defined = {
            inner.get_name() for inner in symtable.symtable(inspect.getsource(module), "", "exec").get_children()
        }
    return {
        name: member
        for name, member in vars(module).items()
        if not name.startswith("_") and callable(member) and not inspect.isclass(member)
        if name in defined or (inspect.isfunction(member) and member.__module__ == module.__name__)
    }


def _check_signatures(contract: Contract, tools: Sequence[Tool], report: Report) -> None:
    # Later tools also get what earlier ones return, which is not known until they run.
    for name in tools[0].needs:
        if name not in contract.by_name:
            report.add("tool-argument", contract.tools[0].line, tool=tools[0].name, word=name, among=contract.by_name)
    for parameter in contract.parameters:
        taken = any(tool.takes_everything or parameter.name in tool.arguments for tool in tools)
        if not taken and not any(parameter.name in reply for reply in contract.reply.texts):
            report.add("tool-unused-value", parameter.line, word=parameter.name)


def _check_steps(contract: Contract, tools: Sequence[Tool], report: Report) -> None:
    by_name = {named.name: tool for named, tool in zip(contract.tools, tools, strict=True)}
    for step, tool in ((step, by_name[step.tool]) for step in contract.steps if step.tool):
        given = dict(step.arguments)
        for name in () if tool.takes_everything else sorted(given.keys() - tool.arguments.keys()):
            report.add("step-argument", step.line, word=name, other=tool.name, among=tool.arguments)
        for name in tool.needs if step is contract.steps[0] else ():
            if name not in contract.by_name and name not in given:
                report.add("tool-argument", step.line, tool=tool.name, word=name, among=contract.by_name)

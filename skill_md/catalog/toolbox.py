"""Finds the function that a contract names, and holds the contract against its signature."""

import inspect
import symtable
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

from skill_md.catalog.importing import Importer
from skill_md.catalog.modules import Package
from skill_md.catalog.rest import rest_tool
from skill_md.catalog.tools import Tool
from skill_md.config import Config
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, ToolRef
from skill_md.contract.tools import endpoint_of


class Toolbox:
    """Supplies the tools of contracts. Only the modules that a contract names are imported, each once."""

    def __init__(self, folders: Sequence[Path], config: Config) -> None:
        self._shared, self._config = Package(folders), config
        self._importer = Importer(config.limits.import_seconds)
        self._beside: dict[Path, Package] = {}
        self._places: dict[tuple[str, Path], tuple[Package, str]] = {}
        self._modules: dict[tuple[Package, str], dict[str, Callable[..., Any]] | str] = {}

    def tools_of(self, contract: Contract, folder: Path, report: Report) -> tuple[Tool, ...]:
        """The tools that a contract in this folder names. One that can't be had is reported and left out."""
        found = [
            rest_tool(named, contract, self._config, report)
            if endpoint_of(named.name)
            else self._find(named, folder, report)
            for named in contract.tools
        ]
        tools = tuple(tool for tool in found if tool)
        if len(tools) == len(found):
            by_name = {named.name: tool for named, tool in zip(contract.tools, tools, strict=True)}
            _check_lookups(contract, by_name, report)
            if contract.steps:
                _check_steps(contract, by_name, report)
            else:
                _check_signatures(contract, by_name, report)
        return tools

    def prepare(self, contracts: Iterable[tuple[Contract, Path]]) -> None:
        """Import the modules of these contracts, each in its folder, so that those that hang share one wait."""
        names = ((each.name, folder) for contract, folder in contracts for each in contract.tools)
        self._import(self._module_of(name, folder) for name, folder in names if not endpoint_of(name))

    def _import(self, modules: Iterable[tuple[Package, str]]) -> None:
        if new := [each for each in dict.fromkeys(modules) if each not in self._modules and each[0].has(each[1])]:
            for module, loaded in self._importer.load(new).items():
                self._modules[module] = loaded if isinstance(loaded, str) else _tools_in(loaded)

    def _module_of(self, tool: str, folder: Path) -> tuple[Package, str]:
        """The package and the module of a tool. A module beside the SKILL.md outranks one in the tool folders."""
        if (tool, folder) not in self._places:
            package, module = self._shared, tool.rpartition(".")[0]
            if folder.joinpath(*module.split(".")).with_suffix(".py").is_file():
                package = self._beside.get(folder) or self._beside.setdefault(folder, Package([folder], self._shared))
            elif any(module.startswith(f"{each.name}.") for each in package.folders) and not package.has(module):
                module = module.partition(".")[2]  # tools.shop.refund
            self._places[tool, folder] = package, module
        return self._places[tool, folder]

    def _find(self, reference: ToolRef, folder: Path, report: Report) -> Tool | None:
        package, module = self._module_of(reference.name, folder)
        function = reference.name.rpartition(".")[2]
        self._import([(package, module)])
        if (functions := self._modules.get((package, module))) is None:
            files = (path for each in (*package.folders, folder) for path in each.glob("*.py"))
            others = (f"{path.stem}.{function}" for path in files)
            report.add("tool-missing", reference.line, word=reference.name, among=others)
            return None
        if isinstance(functions, str):
            report.add("tool-import", reference.line, word=reference.name, problem=functions)
        elif function not in functions:
            report.add("tool-missing", reference.line, word=reference.name, among=(f"{module}.{f}" for f in functions))
        else:
            return Tool(f"{module}.{function}", functions[function], package)
        return None


def _tools_in(module: ModuleType) -> dict[str, Callable[..., Any]]:
    """The public functions that a module defines itself, by name."""
    # A decorator from elsewhere can hide where a function was defined, so the source is asked too.
    defined = set()
    with suppress(OSError, TypeError, SyntaxError):
        defined = {
            inner.get_name() for inner in symtable.symtable(inspect.getsource(module), "", "exec").get_children()
        }
    return {
        name: member
        for name, member in vars(module).items()
        if not name.startswith("_") and callable(member) and not inspect.isclass(member)
        if name in defined or (inspect.isfunction(member) and member.__module__ == module.__name__)
    }


def _check_lookups(contract: Contract, tools: Mapping[str, Tool], report: Report) -> None:
    for record in contract.records.values():
        _check_lookups(record, tools, report)
    for parameter in contract.parameters:
        if parameter.lookup and not parameter.fields:
            tool = tools[parameter.lookup.tool]
            if tool.facts.writes:
                report.add("lookup-writes", parameter.line, word=tool.name)
            others = contract.by_name.keys() - {parameter.name}
            for name in sorted(set(tool.needs) - others):
                report.add("tool-argument", parameter.line, tool=tool.name, word=name, among=others)


def _check_signatures(contract: Contract, tools: Mapping[str, Tool], report: Report) -> None:
    """Report what the first tool needs and no parameter gives, and the parameters that nothing uses."""
    first = next((named for named in contract.tools if not named.only_looks_up), None)
    if not first or contract.prompt:  # the LLM gives what the parameters don't
        return
    # Later tools also get what earlier ones return, which is not known until they run.
    for name in tools[first.name].needs:
        if name not in contract.by_name:
            report.add("tool-argument", first.line, tool=tools[first.name].name, word=name, among=contract.by_name)
    rows = contract.by_path.values()
    uses = [
        *contract.reply.texts,
        *(text for field in contract.output for text in field.tell.texts),
        *(rule.check for rule in contract.rules),
        *(each.required_when for each in rows),
        *(each.default or "" for each in rows if each.is_worked_out),
    ]
    for parameter in contract.user_supplied.parameters:
        taken = any(tool.takes_everything or parameter.name in tool.arguments for tool in tools.values())
        if not (taken or any(parameter.name in text for text in uses)):
            report.add("tool-unused-value", parameter.line, word=parameter.name)


def _check_steps(contract: Contract, tools: Mapping[str, Tool], report: Report) -> None:
    """Report the With values that a tool does not take, and what the first one needs and does not get."""
    first = next((step for step in contract.steps if step.tool or step.skill), None)
    for step, tool in ((step, tools[step.tool]) for step in contract.steps if step.tool):
        given = dict(step.arguments)
        for name in () if tool.takes_everything else sorted(given.keys() - tool.arguments.keys()):
            report.add("step-argument", step.line, word=name, other=tool.name, among=tool.arguments)
        for name in tool.needs if step is first else ():
            if name not in contract.by_name and name not in given:
                report.add("tool-argument", step.line, tool=tool.name, word=name, among=contract.by_name)

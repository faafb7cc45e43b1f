"""The tools that a draft may name: those that the project has, and placeholders for those that it lacks."""

import ast
import keyword
from collections.abc import Iterator, Sequence
from pathlib import Path

from skill_md.catalog.declared import tree_of
from skill_md.catalog.discovery import python_files
from skill_md.catalog.modules import Package
from skill_md.catalog.tools import CONTEXT
from skill_md.contract.model import Contract
from skill_md.contract.tools import tool_in

MAX_SUMMARY = 200


def tool_lines(folders: Sequence[Path]) -> Iterator[str]:
    """Each tool's signature and summary. No module is imported, and no default is shown, as one may be a key."""
    for folder in filter(Path.is_dir, folders):
        for file in map(Path, python_files(folder)):
            module = ".".join(file.relative_to(folder).with_suffix("").parts).removesuffix(".__init__")
            for node in tree_of(file).body:
                if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) or node.name.startswith("_"):
                    continue
                name = f"{module}.{node.name}"
                if tool_in(name) == name:
                    summary = (ast.get_docstring(node) or "").partition("\n")[0][:MAX_SUMMARY]
                    yield f"{name}({', '.join(_arguments(node.args))}) {summary}".strip()


def placeholders(contract: Contract, folders: Sequence[Path]) -> dict[str, str]:
    """The source of a stub for each module that the contract names and the project lacks.

    None of it is the LLM's code.
    """
    names = [each.name for each in contract.parameters]
    # The developer who fills one in needs to know that lines come as plain dicts, and with which keys.
    records = [each for each in contract.parameters if each.fields and _are_names(*(f.name for f in each.fields))]
    remarks = "".join(
        f"    # {each.name} is a {'list of dicts' if each.type.many else 'dict'}"
        f" with {', '.join(field.name for field in each.fields)}.\n"
        for each in records
        if _are_names(each.name)
    )
    functions: dict[str, list[str]] = {}
    for tool in contract.tools:
        module, _, function = tool.name.partition(".")
        if _are_names(module, function) and not Package(folders).has(module):
            is_known = _are_names(*names) and not (contract.steps or tool.only_looks_up)
            functions.setdefault(module, []).append(
                f"def {function}({', '.join(names) if is_known else '**values'}):\n"
                f'    """Return the fields under Output in the SKILL.md, or raise skill_md.SkillError("CODE")."""\n'
                f"{'' if tool.only_looks_up else remarks}"
                f'    raise NotImplementedError("{tool.name} is yet to be written")\n'
            )
    return {module: "\n\n".join(sources) for module, sources in functions.items()}


def _are_names(*names: str) -> bool:
    """Whether each can be a public name in Python."""
    return all(name.isidentifier() and name[0] != "_" and not keyword.iskeyword(name) for name in names)


def _arguments(arguments: ast.arguments) -> Iterator[str]:
    in_order = [*arguments.posonlyargs, *arguments.args]
    defaults = [*[None] * (len(in_order) - len(arguments.defaults)), *arguments.defaults, *arguments.kw_defaults]
    for argument, default in zip([*in_order, *arguments.kwonlyargs], defaults, strict=True):
        if argument.arg != CONTEXT:
            annotation = f": {ast.unparse(argument.annotation)}" if argument.annotation else ""
            yield f"{argument.arg}{annotation}{' = ...' if default else ''}"

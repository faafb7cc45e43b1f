"""Names in templates that nothing can supply. Loading can't judge them, as it does not know what a tool returns."""

import ast
import inspect
import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Catalog, Skill
from skill_md.catalog.tools import RestTool
from skill_md.contract.expressions import fields_in
from skill_md.contract.findings import closest
from skill_md.contract.model import Contract
from skill_md.contract.output import RESULT
from skill_md.support.templates import names_in

# A module that imports only these has every name that it can return in its own source.
_BRING_NO_DATA = frozenset({
    "__future__", "asyncio", "collections", "dataclasses", "datetime", "decimal", "enum", "functools", "itertools",
    "logging", "math", "pathlib", "random", "re", "secrets", "skill_md", "string", "time", "typing", "uuid",
})  # fmt: skip
# How alike two names must be for one to count as a misspelling of the other.
_MISSPELLING = 0.8
# With one of these findings, a skill has lost its tools to a slip, which explains all that its templates lack.
_LOST_TOOL = ("tool-lost", "heading-unread", "heading-missing")


class Supply(NamedTuple):
    """The names that a template can read, and whether those are all of them."""

    names: frozenset[str] = frozenset()
    is_complete: bool = True

    def joined(self, other: "Supply") -> "Supply":
        return Supply(self.names | other.names, self.is_complete and other.is_complete)

    def lacks(self, name: str) -> bool:
        """Whether the name is surely not supplied.

        Where more names may come, only a misspelling of a known one is. `orders` beside `order` is no misspelling.
        """
        if name in self.names or self.is_complete:
            return name not in self.names
        return bool(closest(name, (each for each in self.names if each not in name and name not in each), _MISSPELLING))


@rule("template-unsupplied", "warning")
def template_unsupplied(project: Project, report: Reporter) -> None:
    explained = {each.file for each in project.catalog.findings if each.rule in _LOST_TOOL}
    for skill in project.catalog.loaded:
        if skill.contract.kind == "contract" and (skill.tools or skill.path not in explained):
            for (name, line), supply in dict(_lacking(skill, project.catalog)).items():
                report(skill.path, line or _line_of(name, project, skill), word=name, among=supply.names)


def _lacking(skill: Skill, catalog: Catalog) -> Iterator[tuple[tuple[str, int], Supply]]:
    """Each name that a template reads in vain, with its line or 0, and what the template could have read."""
    contract = skill.contract
    given = Supply(frozenset([*contract.by_name, *(step.name for step in contract.steps)]))
    returned, mentioned = (given.joined(each) for each in _supplies(skill, catalog))
    # An Output example names the fields of a step's skill.
    judges_fields = skill.tools and not any(step.skill for step in contract.steps)
    for text, line, supply in _templates(contract, given, returned, mentioned):
        if "{" not in text:
            continue
        lacking = sorted(filter(supply.lacks, names_in(text)))
        yield from (((name, line), supply) for name in lacking)
        # A parameter's fields have rules of their own.
        fields = (field for owner, field in fields_in(text) if owner not in (*contract.by_name, *lacking, "loop"))
        yield from (((field, line), mentioned) for field in fields if judges_fields and mentioned.lacks(field))


def _templates(
    contract: Contract, given: Supply, returned: Supply, mentioned: Supply
) -> Iterator[tuple[str, int, Supply]]:
    """Each template, with its line or 0, and which of the supplies it may read."""
    when_asking = returned if contract.has_questions else given
    yield from ((text, 0, returned) for text in contract.reply.texts)
    if contract.steps:
        yield contract.prompt, 0, returned
    yield from ((text, 0, when_asking) for text in contract.confirmation.texts)
    yield from ((text, row.line, mentioned) for row in contract.errors for text in row.message.texts)
    for path, parameter in contract.by_path.items():
        siblings = Supply(frozenset(field.name for field in contract.by_name[path.partition(".")[0]].fields))
        yield from ((text, parameter.line, when_asking.joined(siblings)) for text in parameter.ask.texts)
        if parameter.lookup:
            yield parameter.lookup.label, parameter.line, mentioned


def _supplies(skill: Skill, catalog: Catalog) -> tuple[Supply, Supply]:
    """Two supplies: the names that the skill's run returns, and all the names that its tools mention.

    The second also covers the tools' rows and the facts of their errors.
    """
    contract = skill.contract
    runs = skill.tools or contract.steps or contract.prompt
    stated = [RESULT, *(field.name for field in contract.output)] if runs else []
    returned = mentioned = Supply(frozenset(stated), is_complete=not contract.prompt)
    mentioned = mentioned.joined(Supply(frozenset(name.rpartition(".")[2] for name in contract.by_path)))
    for tool in skill.tools:
        keys, words = (Supply(is_complete=False),) * 2 if isinstance(tool, RestTool) else _in_source(tool.function)
        returned, mentioned = returned.joined(keys), mentioned.joined(words)
    for target in (each for step in contract.steps for each in catalog.targets(step.skill or "", step.versions)):
        fields = frozenset(field.name for field in target.contract.output)
        returned, mentioned = returned.joined(Supply(fields, bool(fields))), mentioned.joined(Supply(fields, False))
    return returned, mentioned


@lru_cache(maxsize=1024)
def _in_source(function: Callable[..., Any]) -> tuple[Supply, Supply]:
    """The keys that a function returns, and the names that its module spells out."""
    inner = inspect.unwrap(function)
    try:
        tree = ast.parse(inspect.getsource(inspect.getmodule(inner) or inner))
    except (OSError, TypeError, SyntaxError):
        return Supply(is_complete=False), Supply(is_complete=False)
    nodes = [*ast.walk(tree)]
    words = Supply(frozenset(filter(None, map(_name_in, nodes))), not any(map(_brings_data, nodes)))
    definitions = [node for node in tree.body if getattr(node, "name", "") == getattr(inner, "__name__", None)]
    results = [node.value for each in definitions for node in ast.walk(each) if isinstance(node, ast.Return)]
    keys = [key for each in results for key in (each.keys if isinstance(each, ast.Dict) else [None])]
    if keys and inner is function and all(isinstance(key, ast.Constant) for key in keys):
        return Supply(frozenset(_name_in(key) for key in keys if key)), words
    return words, words


def _name_in(node: ast.AST) -> str:
    """The name that this node spells out as a text, a keyword or an annotated field, if any."""
    match node:
        case ast.Constant(value=str(name)) | ast.keyword(arg=str(name)) | ast.AnnAssign(target=ast.Name(id=name)):
            return name if name.isidentifier() else ""
    return ""


def _brings_data(node: ast.AST) -> bool:
    """Whether this node may bring in data whose keys the source does not show."""
    match node:
        case ast.Import(names=aliases):
            return any(each.name.partition(".")[0] not in _BRING_NO_DATA for each in aliases)
        case ast.ImportFrom(module=module):
            return (module or "").partition(".")[0] not in _BRING_NO_DATA
        case ast.Attribute(attr=name) | ast.Name(id=name):
            return name in ("ctx", "read", "read_text", "readlines", "namedtuple")
    return False


def _line_of(name: str, project: Project, skill: Skill) -> int:
    used = re.compile(rf"\{{[{{%][^}}]*?\b{re.escape(name)}\b")
    return next((number for number, line in project.lines(skill.path).items() if used.search(line)), 1)

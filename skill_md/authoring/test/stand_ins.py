"""Puts a stand-in before every tool of a project, so that a test decides what runs."""

import json
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import wraps
from itertools import chain
from typing import Any

from skill_md import toolkit
from skill_md.catalog.skills import Catalog, Skill
from skill_md.catalog.tools import Tool
from skill_md.contract.expected import Stub
from skill_md.contract.model import Contract
from skill_md.errors import SkillError

PLACEHOLDERS: dict[str | None, object] = {"number": 0, "boolean": True, "array": [], "object": {}}


@dataclass
class RowStubs:
    """The stubs of one row, and what became of them."""

    stubs: Sequence[Stub] = ()
    all_may_write: bool = False
    """Whether every tool is taken for a write, since the skill does not say which one is."""
    pretends: bool = False
    """Whether a write with no stub gets a made-up result, so that a person can talk on."""
    used: set[Stub] = field(default_factory=set)
    held_back: list[str] = field(default_factory=list)
    """The tools that write, were called and had no stub."""

    def stub_for(self, names: Collection[str]) -> Stub | None:
        """The stub for the tool with these names, or else one that names no tool."""
        named = (stub for stub in self.stubs if stub.tool in names)
        return next(named, None) or next((stub for stub in self.stubs if not stub.tool), None)


class StandIns:
    """Wraps each tool of a catalog, so that a test's stub can answer for it.

    The engine calls these as it calls any tool, so stubs meet the retries, the error layer and the output check.
    """

    def __init__(self, catalog: Catalog, allow_writes: bool, suspects: Collection[tuple[str, str]] = ()) -> None:
        """Wrap the catalog. `suspects` are more tools to take for writes, each as (skill's path, tool's name)."""
        self.row_stubs = RowStubs()
        self.names: set[str] = set()
        self._allow_writes, self._suspects = allow_writes, suspects
        self.catalog = replace(catalog, loaded=tuple(map(self._wrap_skill, catalog.loaded)))

    def _wrap_skill(self, skill: Skill) -> Skill:
        tools = (
            self._wrap_tool(skill, tool, {tool.name, written.name})
            for tool, written in zip(skill.tools, skill.contract.tools, strict=True)
        )
        return replace(skill, tools=tuple(tools))

    def _wrap_tool(self, skill: Skill, tool: Tool, names: set[str]) -> Tool:
        self.names |= names
        writes = skill.may_write(tool) or (skill.path, tool.name) in self._suspects

        @toolkit.tool(**asdict(tool.facts))
        @wraps(tool.function)
        def stand_in(*in_order: Any, **by_name: Any) -> Any:
            row_stubs = self.row_stubs
            if stub := row_stubs.stub_for(names):
                row_stubs.used.add(stub)
                if stub.error:
                    raise SkillError(stub.error, "a test's stub")
                return json.loads(stub.result)
            if (writes or row_stubs.all_may_write) and not self._allow_writes:
                row_stubs.held_back.append(tool.name)
                if row_stubs.pretends:
                    return _made_up(skill.contract, names)
                raise SkillError("WRITE_NOT_STUBBED")
            return tool.function(*in_order, **by_name)

        return replace(tool, function=stand_in, package=None)


def _made_up(contract: Contract, names: Collection[str]) -> Any:
    """What the skill's Tests have the tool return, or else a placeholder for each field of its Output."""
    # A stub that names no tool is the write's only in the row that finishes.
    stubs = [
        stub
        for row in chain(*contract.tests)
        for stub in row.stubs
        if not stub.error and (stub.tool or row.ending == "done")
    ]
    if stub := RowStubs(stubs).stub_for(names):
        return json.loads(stub.result)
    fields = (each for each in contract.output if each.name not in contract.by_name)
    return {each.name: next(iter(each.choices), PLACEHOLDERS.get(each.type, f"‹{each.name}›")) for each in fields}

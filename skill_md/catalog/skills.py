"""The skills of a project, once loaded, and which version of each runs."""

import hashlib
from collections import ChainMap
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import accumulate, dropwhile
from typing import Any, NamedTuple

from skill_md.catalog.tools import RestTool, Tool
from skill_md.contract.findings import Finding
from skill_md.contract.model import ROW, Contract, Parameter, Step, ToolRef, Trigger, file_id
from skill_md.contract.versions import is_within, release_of
from skill_md.values.types import ValueType

# What the skill that takes handed-off conversations may name as parameters.
HANDED_OVER = ("transcript", "skill", "values")


class Inherited(NamedTuple):
    """What a skill takes on from the skills that its steps run."""

    writes: bool = False
    confirms: bool = False
    digest: str = ""
    seems_to_write: bool = False


@dataclass(frozen=True)
class Skill:
    """A contract with its tools."""

    contract: Contract
    path: str = ""
    """Relative to the project."""
    tools: tuple[Tool, ...] = ()
    """One for each of the contract's."""
    inherited: Inherited = field(default_factory=Inherited)

    @property
    def id(self) -> str:
        return self.contract.id

    @property
    def digest(self) -> str:
        """A hash of its contract, and of those of the skills that its steps run."""
        return self.contract.digest + self.inherited.digest

    @property
    def writes(self) -> bool:
        return bool(self.contract.settings.writes) or self.inherited.writes or any(t.facts.writes for t in self.tools)

    @property
    def seems_to_write(self) -> bool:
        """Whether it runs a tool that is named like a write and not marked as one. `writes: no` answers such a name."""
        unmarked = (tool for tool in self.chain if not (self.may_write(tool) or isinstance(tool, RestTool)))
        by_name = self.contract.settings.writes is not False and any(tool.is_named_like_a_write for tool in unmarked)
        return by_name or self.inherited.seems_to_write

    @property
    def confirms(self) -> bool:
        """Whether it needs a yes before it runs."""
        stated = self.contract.settings.confirm
        implied = self.writes or self.inherited.confirms or any(step.confirms for step in self.contract.steps)
        return implied if stated is None else stated

    @cached_property
    def chain(self) -> tuple[Tool, ...]:
        """Its tools, but for those that only supply choices."""
        return tuple(tool for tool, reference in self._referenced if not reference.only_looks_up)

    @property
    def _referenced(self) -> Iterator[tuple[Tool, ToolRef]]:
        """Each tool with the contract's reference to it."""
        return zip(self.tools, self.contract.tools, strict=True)

    @property
    def uses(self) -> dict[str, int]:
        """The skills that this one can start, each with the line that names it."""
        contract = self.contract
        named = {rule.fallback: rule.line for rule in contract.errors}
        named |= {step.skill: step.line for step in contract.steps}
        named[contract.settings.fallback] = contract.line_of("fallback")
        return {skill: line for skill, line in named.items() if skill} | self.leads_to

    @cached_property
    def leads_to(self) -> dict[str, int]:
        """The skills that it can send a user to, for a value or after an error, each with its line."""
        providers = {each.provider[0]: each.line for each in self.contract.parameters if each.provider}
        return providers | {rule.goes_to: rule.line for rule in self.contract.errors if rule.goes_to}

    @cached_property
    def records(self) -> dict[str, "Skill"]:
        """For each parameter with fields, a skill that asks for those of one record, and runs nothing."""
        tools = tuple(tool for tool in self.tools if not tool.facts.writes)
        named = tuple(reference for tool, reference in self._referenced if not tool.facts.writes)
        return {
            name: Skill(record.but(tools=named), self.path, tools) for name, record in self.contract.records.items()
        }

    @cached_property
    def rows(self) -> dict[str, "Skill"]:
        """Each row of its Questions table as a skill, by id."""
        return {row.id: replace(self, contract=row) for row in self.contract.rows}

    def tool(self, name: str) -> Tool | None:
        """One of its tools, by its own name or by the contract's spelling of it."""
        return next((tool for tool, reference in self._referenced if name in (tool.name, reference.name)), None)

    def may_write(self, tool: Tool) -> bool:
        """Whether a call of this tool may be the skill's write.

        Where the contract writes and no tool says that it is the one, any may be, unless it runs before the yes.
        """
        if tool.facts.writes or not self.contract.settings.writes or any(each.facts.writes for each in self.tools):
            return tool.facts.writes
        if any(each.lookup and self.tool(each.lookup.tool) is tool for each in self.contract.by_path.values()):
            return False
        from_the_yes = dropwhile(lambda step: not step.confirms, self.contract.steps)
        later = [step.tool for step in from_the_yes if step.tool]
        return not later or any(self.tool(name) is tool for name in later)

    def lookup_inputs(self, parameter: Parameter) -> list[str]:
        """The parameters that its choices depend on. A tool that would take any gets those above it in the table."""
        tool = self._lookup_tool(parameter)
        if not tool:
            return []
        names = list(self.contract.by_name)
        taken: Collection[str] = tool.arguments
        if tool.takes_everything or isinstance(tool, RestTool):
            taken = {*names[: names.index(parameter.name)], *tool.needs}
        return [name for name in names if name in taken and name != parameter.name]

    def lookup_values(self, parameter: Parameter, values: Mapping[str, Any]) -> dict[str, Any] | None:
        """What to call its tool with. None when there is too little, which makes it an ordinary parameter."""
        tool, inputs = self._lookup_tool(parameter), self.lookup_inputs(parameter)
        given = {name: values[name] for name in inputs if name in values}
        # A caller who lacks an attribute must not be the one who may name any value.
        known = {*given, *(name for name in inputs if self.contract.by_name[name].source)}
        return given if tool and (known or not inputs) and known >= set(tool.needs) else None

    def _lookup_tool(self, parameter: Parameter) -> Tool | None:
        return self.tool(parameter.lookup.tool) if parameter.lookup else None

    def finders(self, parameter: Parameter, values: Mapping[str, Any]) -> list[str]:
        """The parameters, each of which is all that its lookup still lacks: a phone number that finds the orders."""
        if self.lookup_values(parameter, values) is not None:
            return []
        inputs = (name for name in self.lookup_inputs(parameter) if not self.contract.by_name[name].source)
        return [name for name in inputs if self.lookup_values(parameter, {**values, name: None}) is not None]

    def allows(self, roles: Collection[str]) -> bool:
        """Whether a caller may run it. That takes one role from the contract's list, and one from each tool's."""
        lists = [self.contract.settings.roles, *(tool.facts.roles for tool in self.tools)]
        return all(any(role in roles for role in needed) for needed in lists if needed)


class Running(dict[str, Skill]):
    """Skills by id. A row of a Questions table is found by its id too, and is not listed."""

    def __missing__(self, name: str) -> Skill:
        if file_id(name) == name:
            raise KeyError(name)
        return self[file_id(name)].rows[name]

    def __contains__(self, name: object) -> bool:
        return self.get(str(name)) is not None

    def get(self, name: str, default: Any = None) -> Any:
        skill = super().get(file_id(name))
        if skill and ROW in name:
            skill = skill.rows.get(name)
        return skill or default


@dataclass(frozen=True)
class Catalog:
    """The skills of one load of a project, and the tables that turns look things up in."""

    loaded: tuple[Skill, ...]
    """Every file that loads, older versions and disabled skills included."""
    findings: tuple[Finding, ...] = ()
    pins: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    """From the config: for a skill, its versions and the percent of users that each gets."""
    code: str = ""
    """A digest of what the tools are: every Python file, and the services."""

    @cached_property
    def versions(self) -> Mapping[str, list[Skill]]:
        """Each skill's enabled versions, the highest first."""
        versions: dict[str, list[Skill]] = {}
        for skill in self.loaded:
            if skill.contract.settings.enabled and not skill.contract.is_project_wide:
                versions.setdefault(skill.id, []).append(skill)
        for several in (each for each in versions.values() if len(each) > 1):
            several.sort(key=lambda skill: skill.contract.settings.release, reverse=True)
        return versions

    @cached_property
    def skills(self) -> Mapping[str, Skill]:
        """The version of each skill that runs. Of a split, the one that most users get."""
        running = Running({name: versions[0] for name, versions in self.versions.items()})
        for name in self.pins.keys() & running.keys():
            if shares := self._shares(name):
                running[name] = max(shares, key=lambda share: share[1])[0]
            else:  # the version that it was rolled back from must not run in its place
                del running[name]
        return running

    @property
    def not_for(self) -> tuple[Trigger, ...]:
        """Examples of what the whole assistant is not for."""
        own = (skill.contract for skill in self.loaded if skill.contract.is_project_wide)
        return tuple(each for contract in own if contract.settings.enabled for each in contract.not_for)

    @cached_property
    def provided(self) -> Mapping[str, set[str]]:
        """For each skill that a Source names, those fields of its output."""
        provided: dict[str, set[str]] = {}
        sources = (each.provider for skill in self.loaded for each in skill.contract.parameters)
        for provider, name in filter(None, sources):
            provided.setdefault(provider, set()).add(name)
        return provided

    @cached_property
    def secret_types(self) -> set[ValueType]:
        return {skill.contract.by_name[name].type for skill in self.loaded for name in skill.contract.secrets}

    @cached_property
    def needing(self) -> Mapping[str, list[str]]:
        """For each name, the skills that can't run without a parameter of that name."""
        needing: dict[str, list[str]] = {}
        for skill in self.skills.values():
            for parameter in skill.contract.parameters:
                if parameter.must_be_given:
                    needing.setdefault(parameter.name, []).append(skill.id)
        return needing

    @cached_property
    def taking_files(self) -> list[str]:
        return [name for name, skill in self.skills.items() if skill.contract.with_files]

    @cached_property
    def takes_pasted_text(self) -> bool:
        return any(skill.contract.pasted_text for skill in self.loaded)

    def for_user(self, user: str) -> "Catalog":
        """The catalog with the versions that this user gets, which stay the same while the shares do."""
        split = (name for name, pinned in self.pins.items() if len(pinned) > 1)
        chosen = {name: skill for name in split if (skill := self._version_for(name, user))}
        return self.including(chosen) if chosen else self

    def _version_for(self, name: str, user: str) -> Skill | None:
        """The version whose share holds the user, who is placed between 0 and 1 by a hash."""
        place = int.from_bytes(hashlib.sha256(ascii([name, user]).encode()).digest()[:4]) / 2**32
        shares = self._shares(name)
        edges = list(accumulate(percent for _, percent in shares))
        return next((skill for (skill, _), edge in zip(shares, edges, strict=True) if place * edges[-1] < edge), None)

    def including(self, own: dict[str, Skill]) -> "Catalog":
        """A view of the catalog in which these skills run, in place of any with the same ids."""
        view = replace(self)
        # A large catalog's tables are shared, not built again for each turn.
        shared = "versions", "secret_types", "takes_pasted_text", "taking_files", "needing", "provided", "_guarded"
        vars(view).update({name: getattr(self, name) for name in shared})
        vars(view)["skills"] = ChainMap(Running(own), self.skills)  # type: ignore[arg-type]
        return view

    def resolve(self, name: str, versions: str = "") -> Skill | None:
        """What a step runs: the version that runs anyway if it is in the range, else the highest that is."""
        running = self.skills.get(name)
        choices = [running] if running else []
        if running and name not in self.pins:
            choices += self.versions.get(name, ())
        choices += [skill for skill, _ in self._shares(name)]
        return next((skill for skill in choices if is_within(skill.contract.settings.release, versions)), None)

    def target_of(self, step: Step) -> Skill | None:
        return self.resolve(step.skill, step.versions) if step.skill else None

    def step_writes(self, skill: Skill, step: Step) -> bool:
        tool, target = skill.tool(step.tool or ""), self.target_of(step)
        return skill.may_write(tool) if tool else bool(target and target.writes)

    def targets(self, name: str, versions: str) -> list[Skill]:
        """Every version that `resolve` can give, for any user."""
        shared = [skill for skill, _ in self._shares(name) if is_within(skill.contract.settings.release, versions)]
        return shared or list(filter(None, [self.resolve(name, versions)]))

    def reached_from(self, names: Iterable[str]) -> set[str]:
        """These skills, and all that any version of them can start."""
        reached, waiting = set[str](), list(names)
        while waiting:
            if (name := waiting.pop()) in self.versions and name not in reached:
                reached.add(name)
                waiting += [used for skill in self.versions[name] for used in skill.uses]
        return reached

    def reads_message(self, name: str) -> bool:
        """Whether it is, or can start, a skill that gives the LLM the user's message for want of parameters."""
        contracts = (skill.contract for each in self.reached_from([name]) for skill in self.versions[each])
        return any(contract.prompt and not contract.user_supplied.parameters for contract in contracts)

    def hidden_from(self, roles: Collection[str]) -> set[str]:
        """The ids of the skills, and of their rows, that a caller with these roles may not run."""
        hidden = [self.skills[name] for name in self._guarded if not self.skills[name].allows(roles)]
        return {name for skill in hidden for name in (skill.id, *skill.rows)}

    def _shares(self, name: str) -> list[tuple[Skill, float]]:
        """A skill's pinned versions with their percents. The lowest is first, so a growing share moves no one back."""
        percents = {release_of(version): percent for version, percent in self.pins.get(name, {}).items()}
        skills = reversed(self.versions.get(name, []))
        return [(skill, percent) for skill in skills if (percent := percents.get(skill.contract.settings.release))]

    @cached_property
    def _guarded(self) -> list[str]:
        """The skills of which some version needs a role."""
        return [name for name in self.skills if not all(skill.allows(()) for skill in self.versions[name])]

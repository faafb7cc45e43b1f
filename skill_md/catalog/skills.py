"""The skills of a project, once loaded."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from skill_md.catalog.toolbox import Tool
from skill_md.contract.findings import Finding
from skill_md.contract.model import Contract


@dataclass(frozen=True)
class Skill:
    contract: Contract
    path: str = ""
    """Relative to the project."""
    tools: tuple[Tool, ...] = ()

    @property
    def id(self) -> str:
        return self.contract.id

    @property
    def writes(self) -> bool:
        return bool(self.contract.settings.writes) or any(tool.facts.writes for tool in self.tools)

    @property
    def confirms(self) -> bool:
        stated = self.contract.settings.confirm
        return self.writes if stated is None else stated

    @property
    def uses(self) -> dict[str, int]:
        """The skills that this one can start, each with the line that names it."""
        contract = self.contract
        named = {rule.fallback: rule.line for rule in contract.errors} | {
            contract.settings.fallback: contract.line_of("fallback")
        }
        return {skill: line for skill, line in named.items() if skill}

    def allows(self, roles: Collection[str]) -> bool:
        """The caller needs one role from the contract's list, and one from each tool's."""
        lists = [self.contract.settings.roles, *(tool.facts.roles for tool in self.tools)]
        return all(any(role in roles for role in needed) for needed in lists if needed)


@dataclass(frozen=True)
class Catalog:
    loaded: tuple[Skill, ...]
    """Every file that loads, older versions and disabled skills included."""
    findings: tuple[Finding, ...] = ()

    @cached_property
    def skills(self) -> Mapping[str, Skill]:
        """The version of each skill that runs."""
        running: dict[str, Skill] = {}
        for skill in self.loaded:
            settings = skill.contract.settings
            if settings.enabled and settings.release >= running.get(skill.id, skill).contract.settings.release:
                running[skill.id] = skill
        return running

    def hidden_from(self, roles: Collection[str]) -> set[str]:
        return {skill.id for skill in self._guarded if not skill.allows(roles)}

    @cached_property
    def _guarded(self) -> list[Skill]:
        return [skill for skill in self.skills.values() if not skill.allows(())]

"""Loads a project's skills. One bad file never stops the others."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skill_md.catalog.discovery import printable, read_contract, skill_files
from skill_md.catalog.toolbox import Tool, Toolbox
from skill_md.config import Config
from skill_md.contract.findings import Finding, Report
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


def load_catalog(root: Path, config: Config, language: str = "en") -> Catalog:
    """`language` is that of the findings."""
    toolbox = Toolbox([root / folder for folder in config.tools])
    loaded: dict[tuple[str, tuple[int, ...]], Skill] = {}
    findings: list[Finding] = []
    for folder in config.skills:
        if not (root / folder).is_dir():
            report = Report("config.yaml", language)
            report.add("folder-missing", 1, word=folder)
            findings += report.findings
    for path, group in _files(root, config):
        report = Report(printable(os.path.relpath(path, root)), language)
        if contract := read_contract(path, group, config.limits.skill_bytes, report):
            skill = Skill(contract, report.file, toolbox.tools_of(contract, path.parent, report))
            _check_writes(skill, report)
            key = skill.id, contract.settings.release
            if key in loaded:
                version, other = contract.settings.version, loaded[key].path
                report.add("id-duplicate", contract.line_of("name"), word=skill.id, version=version, other=other)
            if not report.failed:
                loaded[key] = skill
        findings += sorted(report.findings, key=lambda finding: finding.line)
    return Catalog(tuple(loaded.values()), tuple(findings))


def _files(root: Path, config: Config) -> Iterator[tuple[Path, str]]:
    """Each file, with the name of the folder that groups it."""
    seen: set[Path] = set()
    for folder in (root / name for name in config.skills):
        for path in skill_files(folder, seen) if folder.is_dir() else ():
            yield path, printable("".join(path.relative_to(folder).parts[-3:-2]))


def _check_writes(skill: Skill, report: Report) -> None:
    settings = skill.contract.settings
    if skill.writes and settings.writes is False:
        writer = next(tool for tool in skill.tools if tool.facts.writes)
        report.add("writes-denied", skill.contract.line_of("writes"), word=writer.name)
    if skill.writes and settings.cache:
        report.add("cache-on-write", skill.contract.line_of("cache"))

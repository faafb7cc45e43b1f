"""Loads a project's skills. One bad file never stops the others."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from skill_md.catalog.declared import DeclaredTools
from skill_md.catalog.discovery import printable, read_contract, skill_files
from skill_md.catalog.skills import Catalog, Skill
from skill_md.catalog.toolbox import Toolbox
from skill_md.config import Config
from skill_md.contract.findings import Finding, Report

Stamp = tuple[int, int, int] | None


class _File(NamedTuple):
    stamp: Stamp
    skill: Skill | None
    """Its last good version. None too when its group is not mounted."""
    group: str
    findings: list[Finding]


class Loader:
    """Each load reads only the files that changed since the last. `language` is that of the findings."""

    def __init__(
        self, root: Path, config: Config, language: str = "en", *, untrusted: Callable[[str], bool] | None = None
    ) -> None:
        """With `untrusted`, no code is imported, and only the paths that it accepts are read."""
        self._root, self._config, self._language, self._may_read = root, config, language, untrusted
        folders = [root / folder for folder in config.tools]
        self._toolbox = DeclaredTools(folders, untrusted) if untrusted else Toolbox(folders)
        self._files: dict[str, _File] = {}

    def load(self) -> Catalog:
        self._files = {path: self._file(path, folder) for path, folder in self._paths()}
        loaded: dict[tuple[str, tuple[int, ...]], Skill] = {}
        findings = self._check_config()
        for _, skill, _, own in self._files.values():
            findings += own
            if skill and (first := loaded.setdefault((skill.id, skill.contract.settings.release), skill)) is not skill:
                report, version = Report(skill.path, self._language), skill.contract.settings.version
                report.add(
                    "id-duplicate", skill.contract.line_of("name"), word=skill.id, version=version, other=first.path
                )
                findings += report.findings
        return Catalog(tuple(loaded.values()), tuple(findings))

    def _paths(self) -> Iterator[tuple[str, Path]]:
        seen: set[tuple[int, int]] = set()
        for folder in (self._root / name for name in self._config.skills):
            if folder.is_dir():
                yield from ((path, folder) for path in skill_files(str(folder), seen, self._may_read))

    def _file(self, path: str, folder: Path) -> _File:
        stamp, before = _stamp(path), self._files.get(path)
        if before and stamp and before.stamp == stamp:
            return before
        report = Report(printable(os.path.relpath(path, self._root)), self._language)
        group = printable("".join(Path(path).relative_to(folder).parts[-3:-2]))
        skill = None
        if contract := read_contract(Path(path), group, self._config.limits.skill_bytes, report):
            group = contract.settings.group
            if self._config.groups and group not in self._config.groups:
                return _File(stamp, None, group, [])
            skill = Skill(contract, report.file, self._toolbox.tools_of(contract, Path(path).parent, report))
            _check_writes(skill, report)
        findings = sorted(report.findings, key=lambda finding: finding.line)
        return (
            _File(None, before.skill if before else None, group, findings)
            if report.failed
            else _File(stamp, skill, group, findings)
        )

    def _check_config(self) -> list[Finding]:
        report = Report("config.yaml", self._language)
        for folder in self._config.skills:
            if not (self._root / folder).is_dir() or (self._may_read and not self._may_read(str(self._root / folder))):
                report.add("folder-missing", 1, word=folder)
        groups = {file.group for file in self._files.values() if file.group}
        for group in self._config.groups:
            if group not in groups:
                report.add("group-missing", 1, word=group, among=groups)
        return report.findings


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino


def _check_writes(skill: Skill, report: Report) -> None:
    settings = skill.contract.settings
    if skill.writes and settings.writes is False:
        writer = next(tool for tool in skill.tools if tool.facts.writes)
        report.add("writes-denied", skill.contract.line_of("writes"), word=writer.name)
    if skill.writes and settings.cache:
        report.add("cache-on-write", skill.contract.line_of("cache"))

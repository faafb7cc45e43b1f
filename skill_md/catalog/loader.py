"""Loads a project's skills. One bad file never stops the others."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from skill_md.catalog.declared import DeclaredTools
from skill_md.catalog.discovery import Parsed, printable, python_files, read_contract, skill_files
from skill_md.catalog.linking import Linker, check_writes
from skill_md.catalog.overrides import check_overrides, with_defaults
from skill_md.catalog.skills import HANDED_OVER, Catalog, Skill
from skill_md.catalog.toolbox import Toolbox
from skill_md.catalog.tools import Tool
from skill_md.config import Config
from skill_md.contract.findings import Finding, Report
from skill_md.contract.model import Contract, ToolRef, skill_id

Stamp = tuple[int, int, int] | None
"""A file's time, size and inode, by which an edit shows. None when it can't be read."""


@dataclass
class _File:
    """What is known of one SKILL.md between loads."""

    stamp: Stamp
    name: str
    contract: Contract | None
    """None when it has an error, or its group is not mounted."""
    group: str
    read_findings: list[Finding]
    skill: Skill | None = None
    """The contract with its tools, unless they have an error."""
    findings: list[Finding] = field(default_factory=list)
    last_good: Skill | None = None


@dataclass(frozen=True)
class Snapshot:
    """What is on disk, as far as a load can depend on it."""

    skills: dict[str, tuple[Path, Stamp]]
    code: dict[str, Stamp]


class Loader:
    """Loads a project, reading only what changed since its last load. `language` is that of the findings."""

    def __init__(
        self, root: Path, config: Config, language: str = "en", *, untrusted: Callable[[str], bool] | None = None
    ) -> None:
        """With `untrusted`, no code is imported, and only the paths that it accepts are read."""
        self._root, self._config, self._language, self._may_read = root, config, language, untrusted
        self._tool_folders = [root / folder for folder in config.tools]
        self._toolbox: Toolbox | DeclaredTools | None = None
        self._files: dict[str, _File] = {}
        self._code = ""
        self.seen: Snapshot | None = None

    def look(self) -> Snapshot:
        """List the skill files and the Python files with their stamps, and read none."""
        seen: set[tuple[int, int]] = set()
        beside: list[str] = []
        folders = [folder for name in self._config.skill_folders if (folder := self._root / name).is_dir()]
        paths = [
            (path, folder) for folder in folders for path in skill_files(str(folder), seen, beside, self._may_read)
        ]
        code: list[str] = []
        if not self._may_read:  # a stranger's code is not imported, so it is not watched
            code = beside + [path for folder in self._tool_folders for path in python_files(folder)]
        return Snapshot({path: (folder, _stamp(path)) for path, folder in paths}, {path: _stamp(path) for path in code})

    def load(self, snapshot: Snapshot | None = None, parsed: Parsed | None = None) -> Catalog:
        snapshot = snapshot or self.look()
        new_code = not self.seen or self.seen.code != snapshot.code
        self.seen = snapshot
        if new_code or not self._toolbox:  # modules import each other, so one edit renews them all
            where = self._tool_folders, self._config
            self._toolbox = DeclaredTools(*where, self._may_read) if self._may_read else Toolbox(*where)
            self._code = _digest(snapshot.code, self._config)
        before, self._files = self._files, {}
        unbound = []
        for path, (folder, stamp) in snapshot.skills.items():
            old = before.get(path)
            file = old if old and stamp and old.stamp == stamp else self._read(path, folder, stamp, old, parsed)
            if file is not old or (new_code and file.contract and (file.contract.tools or file.read_findings)):
                unbound.append((file, Path(path).parent))
            self._files[path] = file
        if isinstance(self._toolbox, Toolbox):
            self._toolbox.prepare((file.contract, folder) for file, folder in unbound if file.contract)
        for file, folder in unbound:
            self._bind(file, folder, self._toolbox)
        return self._catalog()

    def _read(self, path: str, folder: Path, stamp: Stamp, old: _File | None, parsed: Parsed | None) -> _File:
        # By the string, since pathlib would take a third of a large project's warm start.
        inside = path.removeprefix(str(folder) + os.sep) if path != str(folder) else ""
        name = os.path.normpath(os.path.join(_relative(folder, self._root), inside))  # noqa: PTH118
        report = Report(printable(name), self._language)
        group = printable("".join(os.path.normpath(inside).split(os.sep)[-3:-2]))  # noqa: PTH206
        if contract := read_contract(Path(path), group, self._config.limits.skill_bytes, report, parsed):
            group = contract.settings.group
            if self._config.groups and group not in self._config.groups:
                return _File(stamp, report.file, None, group, [])
            contract = with_defaults(contract, self._config, report)
        last_good = old.last_good if old else None
        return _File(
            stamp, report.file, None if report.failed else contract, group, report.findings, last_good=last_good
        )

    def _bind(self, file: _File, folder: Path, toolbox: Toolbox | DeclaredTools) -> None:
        """Find the tools of a file's contract, and set its skill and findings."""
        report = Report(file.name, self._language)
        file.skill = None
        if file.contract:
            skill = Skill(file.contract, file.name, toolbox.tools_of(file.contract, folder, report))
            if skill.writes:
                check_writes(skill, next((tool.name for tool in skill.tools if tool.facts.writes), ""), report)
            for finding in file.read_findings:
                if finding.rule == "tool-lost" and _would_write(finding, skill, folder, toolbox):
                    report.add("write-lost", finding.line, among=(), **finding.facts)
            file.skill = None if report.failed else skill
        replaced = {each.line for each in report.findings if each.rule == "write-lost"}
        kept = (each for each in file.read_findings if each.line not in replaced)
        file.findings = sorted([*kept, *report.findings], key=lambda finding: finding.line)

    def _catalog(self) -> Catalog:
        """Link the skills into a catalog.

        A file whose edit has an error, of its own or against other skills, stays at its last good version.
        """
        files = {file.name: file for file in self._files.values()}
        chosen = {name: skill for name, file in files.items() if (skill := file.skill or file.last_good)}
        pins = {skill_id(name): shares for name, shares in self._config.versions.items()}
        of_refused_edits: dict[str, list[Finding]] = {}
        while True:
            distinct, clashes = self._distinct(chosen, files)
            linker = Linker(Catalog(tuple(distinct), pins=pins), self._language)
            link_findings = linker.findings | clashes
            failed = (name for name, found in link_findings.items() if any(each.level == "error" for each in found))
            older = {name: good for name in failed if (good := files[name].last_good) and good is not chosen[name]}
            if not older:
                break
            of_refused_edits |= {name: link_findings[name] for name in older}
            chosen |= older
        for skill in linker.linked:
            files[skill.path].last_good = chosen[skill.path]
        catalog = Catalog(tuple(linker.linked), pins=pins, code=self._code)
        link_findings |= of_refused_edits
        findings = [
            each
            for name, file in files.items()
            for each in (*file.findings, *link_findings.get(name, ()))
            if not (each.rule == "tool-unused-value" and _is_passed_on(each.facts["word"], file.contract, catalog))
        ]
        return replace(catalog, findings=(*self._check_config(catalog), *dict.fromkeys(findings)))

    def _distinct(
        self, chosen: dict[str, Skill], files: dict[str, _File]
    ) -> tuple[list[Skill], dict[str, list[Finding]]]:
        """The skills without duplicates, and the findings of those left out.

        Of two files with one id and version, the one that ran before stays, else the first.
        """
        firsts: dict[tuple[str, tuple[int, ...]], Skill] = {}
        clashes = {}
        for skill in sorted(chosen.values(), key=lambda skill: files[skill.path].last_good is not skill):
            if (first := firsts.setdefault((skill.id, skill.contract.settings.release), skill)) is not skill:
                report, version = Report(skill.path, self._language), skill.contract.settings.version
                report.add(
                    "id-duplicate", skill.contract.line_of("name"), word=skill.id, version=version, other=first.path
                )
                clashes[skill.path] = report.findings
        return [skill for name, skill in chosen.items() if name not in clashes], clashes

    def _check_config(self, catalog: Catalog) -> Iterator[Finding]:
        report = Report("config.yaml", self._language)
        for folder in self._config.skills:
            if not (self._root / folder).is_dir() or (self._may_read and not self._may_read(str(self._root / folder))):
                report.add("folder-missing", 1, word=folder)
        groups = {file.group for file in self._files.values() if file.group}
        for group in self._config.groups:
            if group not in groups:
                report.add("group-missing", 1, word=group, among=groups)
        check_overrides(catalog, self._config, report)
        for setting, name in (("handoff", self._config.handoff), ("routing.no_match", self._config.routing.no_match)):
            if name and skill_id(name) not in catalog.skills:
                report.add("config-skill", 1, word=name, name=setting, among=catalog.skills)
        if desk := catalog.skills.get(skill_id(self._config.handoff or "")):
            for each in desk.contract.user_supplied.parameters:
                if each.required and each.default is None and each.name not in HANDED_OVER:
                    report.add("handoff-parameter", 1, name=desk.id, word=each.name)
        yield from report.findings


def _would_write(lost: Finding, skill: Skill, folder: Path, toolbox: Toolbox | DeclaredTools) -> bool:
    """Whether a tool that is never called is marked or named as a write, and none that runs is."""
    named = tuple(ToolRef(name=name) for name in lost.facts["word"].split(", "))
    tools = toolbox.tools_of(skill.contract.but(tools=named, parameters=(), steps=()), folder, Report(""))
    by_name = skill.contract.settings.writes is not False

    def writes(tool: Tool) -> bool:
        return tool.facts.writes or (by_name and tool.is_named_like_a_write)

    return any(map(writes, tools)) and not any(map(writes, skill.tools))


def _is_passed_on(name: str, contract: Contract | None, catalog: Catalog) -> bool:
    """Whether a skill that the contract goes on to takes this value."""
    targets = (catalog.skills.get(rule.goes_to or "") for rule in (contract.errors if contract else ()))
    return any(each and name in each.contract.user_supplied.by_name for each in targets)


def _digest(python_files: Iterable[str], config: Config) -> str:
    """A hash of the tools' code and the services. It leaves out the files' places and dates, so replicas agree."""
    parts = [repr(sorted((name, service.base_url) for name, service in config.services.items())).encode()]
    for path in python_files:
        with suppress(OSError):
            parts.append(hashlib.sha256(Path(path).read_bytes()).digest())
    return hashlib.sha256(b"".join(sorted(parts))).hexdigest()[:16]


@lru_cache(maxsize=64)
def _relative(folder: Path, root: Path) -> str:
    return os.path.relpath(folder, root)


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size, status.st_ino

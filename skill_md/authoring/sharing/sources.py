"""Finds the skills in a zip, a folder or a git repository. Nothing in it is imported."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skill_md.authoring.project import name_in, on_disk
from skill_md.authoring.sharing.archives import read_zip, unpack
from skill_md.authoring.sharing.bundle import SKILLS, TOOLS, Bundle, Needs, gather, needed_by, shareable_files
from skill_md.authoring.sharing.names import is_litter, normalised
from skill_md.authoring.sharing.packs import MANIFEST, read_manifest
from skill_md.authoring.sharing.repositories import is_url, read_repository, without_credentials
from skill_md.authoring.sharing.words import SharingError
from skill_md.catalog.discovery import FILE_NAME, FOREIGN_NAME, read_contract, skill_files
from skill_md.catalog.skills import Catalog, Skill
from skill_md.config import Config, read_project
from skill_md.contract.findings import Finding, Report
from skill_md.contract.model import skill_id
from skill_md.errors import ProjectError

# Where repositories keep their skills. The first group that holds any is read.
_LAYOUTS = (("skills", "skills/.*"), (".",), (".agents/skills", ".claude/skills", ".github/skills"))


@dataclass
class InstallSource:
    """A folder to install from, with what was passed over in it."""

    root: Path
    links: list[Path] = field(default_factory=list)
    twins: list[Path] = field(default_factory=list)
    """Skills with the id and version of an earlier one."""

    @property
    def left_out(self) -> list[Path]:
        return [*self.links, *self.twins]

    def bundle(self, ids: Sequence[str], installing: Config, language: str) -> Bundle:
        """Bundle the skills with these ids and what they use, or all of them if no id is given.

        `installing` is the config of the project that they go to.
        """
        manifest = self._manifest()
        config = self._config(manifest)
        catalog, errors = self._catalog(config, installing.limits.skill_bytes, language)
        if link := next((each for each in self.links if manifest or each.name.lower() == FILE_NAME), None):
            raise SharingError("link", name=link)
        unknown = [name for name in ids if skill_id(name) not in catalog.skills]
        if errors and (unknown or not ids):
            reason = "broken_among" if catalog.loaded and not ids else "broken"
            raise SharingError(reason, name=errors[0].file, line=errors[0].line, problem=errors[0].message)
        if not catalog.loaded:
            raise SharingError("link", name=self.links[0]) if self.links else SharingError("no_skill")
        if unknown:
            raise SharingError("unknown_skill", name=unknown[0], skills=", ".join(catalog.skills))
        chosen = [catalog.skills[skill_id(name)] for name in ids]
        skills = needed_by(chosen, catalog, config) or catalog.loaded
        tools = self.root / TOOLS
        bundle = gather(self.root, config, skills, [*shareable_files(tools)] if manifest and tools.is_dir() else ())
        self._refuse_links_in_use(skills, config)
        return bundle

    def _refuse_links_in_use(self, skills: Sequence[Skill], config: Config) -> None:
        """Refuse a link in the folder of one of these skills or of their tools, unless it is hidden."""
        used = [(self.root / on_disk(skill.path)).parent for skill in skills]
        used += [self.root / name for name in config.tools if any(skill.contract.tools for skill in skills)]
        for link in self.links:
            if any(link.is_relative_to(each) and link.relative_to(each).as_posix()[0] != "." for each in used):
                raise SharingError("link", name=link)

    def _manifest(self) -> Needs | None:
        """What the manifest says, if the source is a pack."""
        if not (self.root / MANIFEST).is_file() or not self._may_read(str(self.root / MANIFEST)):
            return None
        needs = read_manifest(self.root / MANIFEST)
        for path in sorted(self.root.iterdir()):
            if path.name not in (MANIFEST, SKILLS, TOOLS) and not is_litter(path.name):
                raise SharingError("outside", name=path)
        if not all(name.isidentifier() for name in needs.tool_folders):
            raise SharingError("bad_manifest", name=MANIFEST)
        return needs

    def _config(self, manifest: Needs | None) -> Config:
        """The config to read the source with: a pack's, its own, or one for the layout that it seems to have."""
        config = Config()
        if manifest:
            settings = {module: dict.fromkeys(keys) for module, keys in manifest.tool_settings.items()}
            config = Config(tools=(TOOLS, *manifest.tool_folders), tool_settings=settings, handoff=manifest.handoff)
        elif (file := self.root / "config.yaml").is_file() and self._may_read(str(file)):
            with suppress(ProjectError):  # some other program's
                config = read_project(file)[1]
        for name in (*config.skills, *config.tools):
            if not normalised(self.root / name).is_relative_to(self.root):
                raise SharingError("escapes", name=name)
            if not self._may_read(str(self.root / name)):
                raise SharingError("link", name=self.root / name)
        if manifest or "skills" in config.model_fields_set:
            return config
        layouts = ([str(each) for pattern in layout for each in self._folders(pattern)] for layout in _LAYOUTS)
        found = ["."] if _is_skill(self.root) else next((each for each in layouts if any(self._files(each))), [])
        return config.model_copy(update={"skills": tuple(found)})

    def _folders(self, pattern: str) -> list[Path]:
        return [self.root] if pattern == "." else sorted(each for each in self.root.glob(pattern) if each.is_dir())

    def _files(self, folders: Sequence[str]) -> Iterator[Path]:
        seen: set[tuple[int, int]] = set()
        for folder in (self.root / name for name in folders if (self.root / name).is_dir()):
            found = map(Path, skill_files(str(folder), seen, [], self._may_read))
            files = (file for file in found if not FOREIGN_NAME.fullmatch(file.name))
            yield from (file for file in files if not is_litter(file.relative_to(folder).as_posix()))

    def _catalog(self, config: Config, max_bytes: int, language: str) -> tuple[Catalog, list[Finding]]:
        """The source's skills and their errors. They are not linked, as a step may run a skill of the project's."""
        skills: dict[tuple[str, tuple[int, ...]], Skill] = {}
        errors = []
        for file in self._files(config.skills):
            report = Report(name_in(self.root, file), language)
            if contract := read_contract(file, "", max_bytes, report):
                skill = Skill(contract, report.file)
                if skills.setdefault((skill.id, contract.settings.release), skill) is not skill:
                    self.twins.append(file)
            errors += [finding for finding in report.findings if finding.level == "error"]
        pins = {skill_id(name): shares for name, shares in config.versions.items()}
        return Catalog(tuple(skills.values()), pins=pins), errors

    def _may_read(self, path: str) -> bool:
        """Whether no link lies on this path. One that does is noted."""
        is_plain = os.path.realpath(path) == os.path.normpath(path)
        if not is_plain and Path(path) not in self.links:
            self.links.append(Path(path))
        return is_plain


def open_source(source: str, scratch: Path) -> InstallSource:
    """Open a folder where it lies, or unpack a zip or a git repository into `scratch`."""
    path = Path(source)
    if source and path.is_dir() and not ((path / "HEAD").is_file() and (path / "objects").is_dir()):
        return InstallSource(_unwrapped(path.resolve()))
    if source and path.is_dir():
        members = read_repository(path.resolve().as_uri(), scratch / "git")
    elif is_url(source) and not source.lower().endswith(".zip"):
        members = read_repository(source, scratch / "git")
    elif path.is_file():
        members = read_zip(path)
    else:
        raise SharingError("no_source", name=without_credentials(source))
    # A SKILL.md with no name is called after its folder.
    name = re.sub(r"[^\w.-]+", "-", Path(source.partition("#")[0]).stem).strip(".-") or "skill"
    into = scratch / "source" / name[:60]
    links = unpack(members, into)
    return InstallSource(_unwrapped(into), links)


def _unwrapped(folder: Path) -> Path:
    """The folder inside any wrappers. Zipping a folder, or downloading a repository, puts everything in one more."""
    inner, *others = [path for path in folder.iterdir() if not is_litter(path.name)] or [folder / "nothing"]
    if others or inner.is_symlink() or not inner.is_dir():
        return folder
    is_wrapper = inner.name != SKILLS or any((inner / name).exists() for name in (SKILLS, MANIFEST))
    return _unwrapped(inner) if is_wrapper else folder


def _is_skill(folder: Path) -> bool:
    return any(path.name.lower() == FILE_NAME for path in folder.iterdir())

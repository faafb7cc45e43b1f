"""Plans an install: where a bundle's files go, and what the project is like once they are there."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from skill_md.authoring.diff.revisions import Revision
from skill_md.authoring.project import name_in, on_disk, with_all_groups
from skill_md.authoring.sharing.bundle import SKILLS, TOOLS, Bundle, refuse_absent_fallbacks, shareable_files
from skill_md.authoring.sharing.code import has_module
from skill_md.authoring.sharing.names import folded, normalised
from skill_md.authoring.sharing.words import SharingError
from skill_md.authoring.sharing.writing import Write
from skill_md.catalog.discovery import python_files
from skill_md.catalog.loader import Loader
from skill_md.catalog.skills import Skill
from skill_md.config import Config, Service

_MODULE = re.compile(r"(?i)(\w+)(?:\.pyc?|(?:\.[\w-]+)?\.(?:so|pyd))")


@dataclass(frozen=True)
class InstallPlan:
    """What an install would write, and the project before and after it."""

    bundle: Bundle
    writes: dict[str, Write]
    """A write for each file, by its name in the bundle. Those that are there already are among them."""
    staying: list[Path]
    """What a replaced skill has and the new one lacks."""
    before: Revision
    after: Revision
    skills: list[Skill]
    """The bundle's skills, as the project will load them."""

    @property
    def changes(self) -> list[Write]:
        return [write for write in self.writes.values() if write.old != write.new]

    @property
    def replaced(self) -> list[Write]:
        return [write for write in self.changes if write.old is not None]


def plan_install(bundle: Bundle, root: Path, config: Config, scratch: Path, language: str) -> InstallPlan:
    """Plan an install and try it on a copy in `scratch`. Raises SharingError for whatever is in its way."""
    if not (config.skills and config.tools):
        raise SharingError("no_folders")
    tool_folders = [root / name for name in config.tools]
    _refuse_absent_tools(bundle, tool_folders)
    # With these, skills load although a service is yet to be set, or their group is not mounted.
    stand_ins = dict.fromkeys(bundle.needs.services, Service(base_url="http://invalid"))
    config = with_all_groups(config).model_copy(update={"services": stand_ins | config.services})
    loader = Loader(root, config, language, untrusted=bool)
    before = Revision(root, config, loader.load())
    homes = _homes(bundle, before)
    writes = {}
    for name, content in bundle.read().items():
        if name.startswith(f"{TOOLS}/"):
            path = _tool_path(Path(on_disk(name)).relative_to(TOOLS), tool_folders)
        else:
            home = max((each for each in homes if name.startswith(f"{each}/")), key=len)
            path = homes[home] / on_disk(name.removeprefix(f"{home}/"))
        _refuse_obstacles(path, [*tool_folders, *(root / each for each in config.skills), root])
        writes[name] = Write(path, path.read_bytes() if path.exists() else None, content)
    paths = {write.path: write.new for write in writes.values()}
    after, places = _rehearse(before, [*map(Path, loader.look().skills)], paths, scratch, language)
    skills = [
        _loaded(skill, places[writes[_name_in_bundle(home, skill)].path], after)
        for home, skill in bundle.skills.items()
    ]
    staying = [file for home in homes.values() if home.is_dir() for file in shareable_files(home) if file not in paths]
    return InstallPlan(bundle, writes, staying, before, after, skills)


def _refuse_absent_tools(bundle: Bundle, tool_folders: list[Path]) -> None:
    """Refuse a bundle that counts on a tool folder or a module that the project does not have."""
    if lacking := set(bundle.needs.tool_folders) - {folder.name for folder in tool_folders}:
        raise SharingError("tool_folder", name=min(lacking))
    for module in sorted(bundle.absent_tools):
        if not has_module(tool_folders, module.split(".")):
            raise SharingError("tool_absent", name=module)


def _homes(bundle: Bundle, project: Revision) -> dict[str, Path]:
    """The folder in the project for each of the bundle's skills.

    A skill that the project has is replaced where it lies, so that no second copy takes over unseen.
    """
    ids = [skill.id for skill in bundle.skills.values()]
    homes = {}
    for name, skill in bundle.skills.items():
        there = [each for each in project.catalog.loaded if each.id == skill.id]
        same = [each for each in there if each.contract.settings.release == skill.contract.settings.release]
        is_only_version = len(there) == ids.count(skill.id) == 1
        replaced = there if is_only_version else same
        home = project.root / project.config.skills[0] / on_disk(name.removeprefix(f"{SKILLS}/"))
        if replaced:
            home = (project.root / on_disk(replaced[0].path)).parent
        elif there and home.exists():  # one more of several versions
            home = home.with_name(f"{skill.id}_v{skill.contract.settings.version}")
        homes[name] = home
    owners = {(project.root / on_disk(each.path)).parent: each.id for each in project.catalog.loaded}
    for name, home in homes.items():
        if owners.get(home, bundle.skills[name].id) != bundle.skills[name].id or [*homes.values()].count(home) > 1:
            raise SharingError("in_the_way", name=home, skill=bundle.skills[name].id)
    return homes


def _tool_path(below: Path, folders: list[Path]) -> Path:
    """Where a file of the bundle's tools goes: over its namesake, or else into the first folder.

    It is refused if it would hide a module, as shop/__init__.py or shop.so would hide shop.py.
    """
    for depth, part in enumerate(below.parts):
        parents = (folder.joinpath(*below.parts[:depth]) for folder in folders)
        for other in (each for parent in parents if parent.is_dir() for each in parent.iterdir()):
            if other.name != part and _module_name(other.name) == _module_name(part):
                raise SharingError("hides", name=f"{TOOLS}/{below.as_posix()}", other=other)
    return next((folder / below for folder in folders if (folder / below).exists()), folders[0] / below)


def _module_name(name: str) -> str:
    match = _MODULE.fullmatch(name)
    return match[1] if match else name


def _refuse_obstacles(path: Path, tops: list[Path]) -> None:
    """Refuse a path that has a link, the wrong kind of file, or a look-alike name on its way up to one of `tops`."""
    for step in (path, *path.parents):
        if step in tops:
            return
        if step.is_symlink():
            raise SharingError("link_here", name=step)
        if step.exists() and not (step.is_file() if step == path else step.is_dir()):
            raise SharingError("collides", name=path, other=step)
        for other in step.parent.iterdir() if step.parent.is_dir() else ():
            if other.name != step.name and folded(other.name) == folded(step.name):
                raise SharingError("collides", name=step, other=other)


def _rehearse(
    project: Revision, skill_files: list[Path], new: Mapping[Path, bytes], scratch: Path, language: str
) -> tuple[Revision, dict[Path, str]]:
    """Loads a copy of the contracts and the code with the new files in it. Also says where each file is in the copy."""
    config, copies = project.config, {}
    for number, name in enumerate((*config.skills, *config.tools)):
        is_outside = Path(name).is_absolute() or ".." in Path(name).parts
        copies[name] = f"outside-{number}/{(project.root / name).resolve().name}" if is_outside else name
        (scratch / copies[name]).mkdir(parents=True, exist_ok=True)
    present = filter(Path.is_dir, (project.root / name for name in copies))
    code = [Path(file) for folder in present for file in python_files(folder)]
    tops = {normalised(project.root / name): copy for name, copy in copies.items()}
    places = {}
    for file in (*filter(Path.is_file, (*skill_files, *code)), *new):
        plain = normalised(file)
        top = next((each for each in tops if plain.is_relative_to(each)), project.root)
        copy = scratch / tops.get(top, "") / plain.relative_to(top)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(new[file] if file in new else file.read_bytes())
        places[file] = name_in(scratch, copy)
    folders = {key: tuple(copies[name] for name in getattr(config, key)) for key in (SKILLS, TOOLS)}
    config = config.model_copy(update=folders)
    return Revision(scratch, config, Loader(scratch, config, language, untrusted=bool).load()), places


def _loaded(skill: Skill, path: str, project: Revision) -> Skill:
    """The skill as it loads from `path` after the install. Raises SharingError if it does not."""
    catalog = project.catalog
    for finding in catalog.findings:
        if finding.file == path and finding.level == "error":
            raise SharingError("broken", name=path, line=finding.line, problem=finding.message)
    refuse_absent_fallbacks(skill, catalog)
    if not (loaded := next((each for each in catalog.loaded if each.path == path), None)):
        raise SharingError("in_the_way", name=path, skill=skill.id)
    return loaded


def _name_in_bundle(home: str, skill: Skill) -> str:
    return f"{home}/{skill.path.rpartition('/')[2]}"

"""Gathers what some skills need to run elsewhere. A pack and an install are both made from this."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel

from skill_md.authoring.call_graph import fallbacks, reached_from
from skill_md.authoring.project import on_disk
from skill_md.authoring.sharing.code import ToolCode
from skill_md.authoring.sharing.names import MAX_DEPTH, is_litter, normalised, refuse_excess, refuse_unportable
from skill_md.authoring.sharing.words import SharingError
from skill_md.catalog.discovery import FILE_NAME, printable
from skill_md.catalog.skills import Catalog, Skill
from skill_md.config import Config
from skill_md.contract.model import skill_id
from skill_md.contract.tools import endpoint_of

SKILLS, TOOLS = "skills", "tools"


class Needs(BaseModel):
    """What a bundle needs of the project that installs it, by name only. A setting's value stays in its project."""

    packages: list[str] = []
    services: list[str] = []
    tool_settings: dict[str, list[str]] = {}
    tool_folders: list[str] = []
    handoff: str | None = None


@dataclass
class Bundle:
    """Some skills, with every file that they need. Its names start with skills/ or tools/ in every project."""

    skills: dict[str, Skill] = field(default_factory=dict)
    """Each skill by the name of its folder in the bundle."""
    files: dict[str, Path] = field(default_factory=dict)
    imported: set[str] = field(default_factory=set)
    """The files that the engine will run."""
    needs: Needs = field(default_factory=Needs)
    absent_tools: set[str] = field(default_factory=set)
    """The tool modules that the skills name and the source lacks."""
    hidden: list[Path] = field(default_factory=list)
    """The dot files that were left out."""

    def read(self) -> dict[str, bytes]:
        refuse_unportable(self.files)
        refuse_excess(len(self.files), sum(file.stat().st_size for file in self.files.values()))
        return {name: self.files[name].read_bytes() for name in sorted(self.files)}


def services_called(skill: Skill) -> list[str]:
    return [endpoint[0] for tool in skill.contract.tools if (endpoint := endpoint_of(tool.name))]


def needed_by(chosen: Sequence[Skill], catalog: Catalog, config: Config) -> list[Skill]:
    """These skills and all that they lead to, with the handoff skill if one of them hands off."""
    skills = reached_from(chosen, catalog, by_any_way=True)
    handoffs = [each for each in catalog.targets(_handoff(skills, config) or "", "") if each not in skills]
    return reached_from([*skills, *handoffs], catalog, by_any_way=True)


def refuse_absent_fallbacks(skill: Skill, catalog: Catalog) -> None:
    for name, _ in fallbacks(skill):
        if name not in catalog.skills:
            raise SharingError("skill_absent", skill=skill.id, name=name)


def _handoff(skills: Sequence[Skill], config: Config) -> str | None:
    hands_off = any(rule.handoff for skill in skills for rule in skill.contract.errors)
    return skill_id(config.handoff) if config.handoff and hands_off else None


def gather(root: Path, config: Config, skills: Sequence[Skill], extra: Sequence[Path] = ()) -> Bundle:
    """Bundle these skills of a project with their files and code. `extra` holds more files from the tool folders."""
    bundle = Bundle()
    code = ToolCode(tuple(normalised(root / name) for name in config.tools))
    _add_skills(bundle, code, root, config, skills)
    for file in extra:
        if file.suffix == ".py":
            code.add_module(file, code.shared)
    for file in (*code.files, *extra):
        if folder := next((each for each in code.shared if file.is_relative_to(each)), None):
            _take(bundle, file, folder, TOOLS)
    bundle.imported = {name for name, file in bundle.files.items() if file in code.files and file.suffix == ".py"}
    bundle.absent_tools = code.absent
    bundle.needs = _needs_of(skills, config, code)
    return bundle


def _add_skills(bundle: Bundle, code: ToolCode, root: Path, config: Config, skills: Sequence[Skill]) -> None:
    """Add the files of each skill's folder to the bundle, and its Python tools to `code`."""
    homes: dict[Path, str] = {}
    # The innermost first, so that a skill in skills/.curated does not land in a hidden folder.
    tops = sorted(((normalised(root / name), SKILLS) for name in config.skills), reverse=True)
    for skill in sorted(skills, key=lambda skill: skill.path.count("/")):
        folder = normalised(root / on_disk(skill.path)).parent
        # One that lies at the top of a repository gets a folder, and takes the skills below it along.
        name = _name_of(folder, [*homes.items(), *tops]) or SKILLS
        homes[folder] = f"{SKILLS}/{skill.id}" if name == SKILLS else name
        if (other := bundle.skills.setdefault(homes[folder], skill)) is not skill:
            raise SharingError("collides", name=skill.path, other=other.path)
        apart = (*code.shared, root / "config.yaml") if skill.contract.kind == "contract" else ()
        for file in shareable_files(folder, apart):
            _take(bundle, file, folder, homes[folder])
        for tool in skill.contract.tools:
            if not endpoint_of(tool.name):
                code.add_tool(tool.name, folder)


def _needs_of(skills: Sequence[Skill], config: Config, code: ToolCode) -> Needs:
    return Needs(
        packages=sorted(code.packages),
        services=sorted({name for skill in skills for name in services_called(skill)}),
        tool_settings={
            module: sorted({*code.settings.get(module, ()), *config.tool_settings.get(module, ())})
            for module in sorted(code.tool_modules)
            if module in code.settings or module in config.tool_settings
        },
        tool_folders=sorted(code.folder_names),
        handoff=_handoff(skills, config),
    )


def shareable_files(folder: Path, apart: Sequence[Path] = (), depth: int = 0) -> Iterator[Path]:
    """The files of a folder, without litter, the paths `apart`, other skills' folders and virtual environments.

    A hidden folder or a link is not entered, and stands for itself.
    """
    for path in sorted(folder.iterdir()):
        if path in apart or is_litter(path.name):
            continue
        if path.is_symlink() or path.name.startswith(".") or not path.is_dir():
            yield path
        elif depth > MAX_DEPTH:
            raise SharingError("unportable", name=path)
        elif not any(inner.name.lower() in (FILE_NAME, "pyvenv.cfg") for inner in path.iterdir()):
            yield from shareable_files(path, apart, depth + 1)


def _take(bundle: Bundle, file: Path, folder: Path, home: str) -> None:
    """Add a file of `folder` to the bundle, whose name for that folder is `home`."""
    below = file.relative_to(folder)
    if any(part.startswith(".") for part in below.parts):
        bundle.hidden.append(file)
    elif file.resolve() != folder.resolve() / below or not file.is_file():
        raise SharingError("link", name=file)
    elif (other := bundle.files.setdefault(f"{home}/{printable(str(below))}", file)) != file:
        raise SharingError("collides", name=file, other=other)
    refuse_excess(len(bundle.files), 0)


def _name_of(folder: Path, tops: Sequence[tuple[Path, str]]) -> str | None:
    """A folder's name in the bundle, by the first of the named `tops` that holds it."""
    for top, name in tops:
        if folder.is_relative_to(top):
            return "/".join([name, *map(printable, folder.relative_to(top).parts)])
    return None

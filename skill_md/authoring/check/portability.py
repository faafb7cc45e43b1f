"""Rules on moving a skill between tools: what others would refuse here, and what this engine ignores of theirs."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import PurePosixPath

from skill_md.authoring.agent_skills import KEYS, LONGEST, refused_line
from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import LINE_END, Project, on_disk
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Skill
from skill_md.execution.prompting.files import files_in
from skill_md.support.yaml_text import YamlError, YamlNode, read_yaml

SCRIPT_SUFFIXES = (".py", ".sh", ".bash", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".ps1", ".bat", ".cmd")
_FRONT_MATTER = re.compile(r"---[ \t]*(\n.*?)^---", re.DOTALL | re.MULTILINE)


@rule("script-not-run", "info")
def script_not_run(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        if skill.contract.kind != "free-form":
            continue
        files = files_in((project.root / on_disk(skill.path)).parent)
        if scripts := [file for file in files if file.startswith("scripts/") or file.endswith(SCRIPT_SUFFIXES)]:
            lines = project.lines(skill.path).items()
            mentions = (number for number, line in lines if any(PurePosixPath(each).name in line for each in scripts))
            report(skill.path, next(mentions, 1), word=", ".join(scripts))


@rule("standard-front-matter", "info")
def standard_front_matter(project: Project, report: Reporter) -> None:
    # A description would turn the whole assistant's Not for list into a skill.
    for skill in (each for each in project.catalog.loaded if not each.contract.is_project_wide):
        front = _front_matter(project, skill)
        keys = _keys(front) if front else {}
        if keys is not None and not all(key in keys and _text(keys[key]) for key in ("name", "description")):
            report(skill.path, 1)


@rule("standard-yaml", "info")
def standard_yaml(project: Project, report: Reporter) -> None:
    reported = {finding.file for finding in project.catalog.findings if finding.rule == "front-matter-text"}
    for skill in project.catalog.loaded:
        if skill.path not in reported and (line := refused_line(_front_matter(project, skill))):
            report(skill.path, line)


@rule("standard-key", "info")
def standard_key(project: Project, report: Reporter) -> None:
    reported = {(each.file, each.line) for each in project.catalog.findings if each.rule == "front-matter-key"}
    for skill, keys in _skills_with_keys(project):
        extra = [key for key, entry in keys.items() if key not in KEYS and (skill.path, entry.line) not in reported]
        if extra:
            report(skill.path, keys[extra[0]].line, word=", ".join(extra))


@rule("standard-name", "info")
def standard_name(project: Project, report: Reporter) -> None:
    for skill, keys in _skills_with_keys(project):
        name = _text(keys.get("name")) or skill.id
        if name != name.lower() or not all(map(str.isalnum, _composed(name).split("-"))):
            report(skill.path, skill.contract.line_of("name"), word=name)


@rule("standard-folder", "info")
def standard_folder(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        path = PurePosixPath(skill.path)
        folder = path.parent.name or project.root.name
        if _composed(folder) != _composed(skill.id) or path.name not in ("SKILL.md", "skill.md"):
            report(skill.path, skill.contract.line_of("name"), word=f"{folder}/{path.name}", name=skill.id)


@rule("standard-length", "info")
def standard_length(project: Project, report: Reporter) -> None:
    for skill, keys in _skills_with_keys(project):
        for key, limit in LONGEST.items():
            if (length := len(_text(keys.get(key)))) > limit:
                report(skill.path, keys[key].line, word=key, length=length, limit=limit)


def _front_matter(project: Project, skill: Skill) -> str:
    """The front matter's text, with its lines at their numbers in the file.

    As in the standard, only what opens the file counts, with no BOM or blank line before it.
    """
    match = _FRONT_MATTER.match(LINE_END.sub("\n", project.text(skill.path)))
    return match[1] if match else ""


def _keys(front: str) -> dict[str, YamlNode] | None:
    """The top-level keys of this front matter, or None if it is not valid YAML."""
    try:
        top = read_yaml(front).value
    except YamlError:
        return None
    return top if isinstance(top, dict) else {}


def _skills_with_keys(project: Project) -> Iterator[tuple[Skill, dict[str, YamlNode]]]:
    return ((skill, _keys(_front_matter(project, skill)) or {}) for skill in project.catalog.loaded)


def _text(entry: YamlNode | None) -> str:
    return entry.value.strip() if entry and isinstance(entry.value, str) else ""


def _composed(name: str) -> str:
    return unicodedata.normalize("NFKC", name)

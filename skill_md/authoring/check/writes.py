"""Tools that seem to change something, and that the engine would take for reads."""

from collections.abc import Iterator

from skill_md.authoring.call_graph import has_unplaced_write, reached_from
from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import RestTool, Tool
from skill_md.locales import words


@rule("write-unmarked", "warning")
def write_unmarked(project: Project, report: Reporter) -> None:
    writers = _writers(project)
    for skill, tool, line in _reads(project):
        # `writes: no` is the author's answer to a misleading name.
        denied = skill.contract.settings.writes is False
        if tool.is_named_like_a_write and not denied and id(tool.function) not in writers:
            report(skill.path, line, tool=tool.name)


@rule("write-disputed", "warning")
def write_disputed(project: Project, report: Reporter) -> None:
    writers = _writers(project)
    for skill, tool, line in _reads(project):
        if other := writers.get(id(tool.function)):
            report(skill.path, line, tool=tool.name, other=other.path)


def suspects(project: Project) -> set[tuple[str, str]]:
    """The tools that a name, a skill or a caller gives reason to take for writes, as (skill's path, tool's name)."""
    skills = project.catalog.loaded
    writers = {tool.name for tool, _ in _taken_for_writes(project)}
    doubted = {each.path for each in reached_from([*filter(has_unplaced_write, skills)], project.catalog)}
    return {
        (skill.path, tool.name)
        for skill in skills
        for tool in skill.tools
        if skill.may_write(tool) or _sounds_like_a_write(tool) or tool.name in writers or skill.path in doubted
    }


def _sounds_like_a_write(tool: Tool) -> bool:
    """Whether its name hints at a write. This is wider than the warning, as a read that is held back costs little."""
    name = tool.name_words
    verbs = {*words("checks", "write_verbs"), *words("checks", "doubtful_verbs")}
    reads = {name[0], name[-1]} & {*words("checks", "read_words"), *words("checks", "read_nouns")}
    return tool.is_named_like_a_write or bool(verbs.intersection(name) and not reads)


def _reads(project: Project) -> Iterator[tuple[Skill, Tool, int]]:
    """Each Python tool that its skill takes for a read, with its line. A REST tool's method says what it does."""
    for skill in project.catalog.loaded:
        for tool, reference in zip(skill.tools, skill.contract.tools, strict=True):
            if not (skill.may_write(tool) or isinstance(tool, RestTool)):
                yield skill, tool, reference.line


def _writers(project: Project) -> dict[int, Skill]:
    """For the `id()` of each function, a skill that takes it for a write."""
    return {id(tool.function): skill for tool, skill in _taken_for_writes(project)}


def _taken_for_writes(project: Project) -> Iterator[tuple[Tool, Skill]]:
    """Each tool that a skill surely takes for a write. Where it runs several things, some may only read."""
    for skill in (each for each in project.catalog.loaded if each.contract.settings.writes):
        runs_one_thing = len(skill.chain) + sum(bool(step.skill) for step in skill.contract.steps) == 1
        for tool in skill.tools:
            if skill.may_write(tool) and (tool.is_named_like_a_write or runs_one_thing):
                yield tool, skill

"""Tools that seem to change something, and that the engine would take for reads."""

from collections.abc import Iterator

from skill_md.authoring.call_graph import reached_from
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
    """Each tool that a name, a skill or a caller gives reason to take for a write, after the path of its skill."""
    skills, writers = project.catalog.loaded, {tool.name for tool, _ in _taken_for_writes(project)}
    # Such a skill says that it writes, and none of the skills that its steps run says so.
    unplaced = [each for each in skills if each.writes and not (each.chain or each.inherited.writes)]
    doubted = {each.path for each in reached_from(unplaced, project.catalog, by_any_way=False)}
    return {
        (skill.path, tool.name)
        for skill in skills
        for tool in skill.tools
        if skill.may_write(tool) or _sounds_like_a_write(tool) or tool.name in writers or skill.path in doubted
    }


def _sounds_like_a_write(tool: Tool) -> bool:
    """Wider than the warning, since a read that is held back costs little."""
    said, verbs = tool.name_words, {*words("checks", "write_verbs"), *words("checks", "doubtful_verbs")}
    reads = {said[0], said[-1]} & {*words("checks", "read_words"), *words("checks", "read_nouns")}
    return tool.is_named_like_a_write or bool(verbs.intersection(said) and not reads)


def _reads(project: Project) -> Iterator[tuple[Skill, Tool, int]]:
    for skill in project.catalog.loaded:
        for tool, reference in zip(skill.tools, skill.contract.tools, strict=True):
            if not (skill.may_write(tool) or isinstance(tool, RestTool)):  # whose method says what it does
                yield skill, tool, reference.line


def _writers(project: Project) -> dict[int, Skill]:
    """For each function, a skill that takes it for a write."""
    return {id(tool.function): skill for tool, skill in _taken_for_writes(project)}


def _taken_for_writes(project: Project) -> list[tuple[Tool, Skill]]:
    """Of a skill's several tools, some may only read."""
    return [
        (tool, skill)
        for skill in project.catalog.loaded
        if skill.contract.settings.writes
        for tool in skill.tools
        if skill.may_write(tool)
        and (
            tool.is_named_like_a_write or len(skill.chain) + sum(bool(step.skill) for step in skill.contract.steps) == 1
        )
    ]

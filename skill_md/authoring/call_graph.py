"""What a skill runs through its steps."""

from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Step


def called_by(step: Step, catalog: Catalog) -> list[Skill]:
    """Several, where users are split between versions."""
    return catalog.targets(step.skill, step.versions) if step.skill else []


def reached(skill: Skill, catalog: Catalog) -> list[Skill]:
    """The skill, then each that its steps lead to."""
    skills, paths = [skill], {skill.path}
    for each in skills:
        for called in (called for step in each.contract.steps for called in called_by(step, catalog)):
            if called.path not in paths:
                paths.add(called.path)
                skills.append(called)
    return skills


def locks(*skills: Skill) -> list[frozenset[str]]:
    """Lists of roles. A caller needs one role from each."""
    stated = (roles for s in skills for roles in (s.contract.settings.roles, *(tool.facts.roles for tool in s.tools)))
    return [frozenset(roles) for roles in stated if roles]


def stricter(these: list[frozenset[str]], than: list[frozenset[str]]) -> list[frozenset[str]]:
    """The locks that stop some caller who passes all of `than`."""
    return [lock for lock in these if not any(other <= lock for other in than)]

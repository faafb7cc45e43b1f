"""The call graph of skills: what each runs or sends a user on to, and the roles that this takes."""

from collections.abc import Sequence

from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Step


def called_by(step: Step, catalog: Catalog) -> list[Skill]:
    """Several, where users are split between versions."""
    return catalog.targets(step.skill, step.versions) if step.skill else []


def fallbacks(skill: Skill) -> list[tuple[str, int]]:
    """The skills that it falls back on, each with the line that names it."""
    contract = skill.contract
    named = [(contract.settings.fallback, contract.line_of("fallback"))]
    named += [(rule.fallback, rule.line) for rule in contract.errors]
    # In a free-form file the key may be another tool's.
    return [(name, line) for name, line in named if name and contract.kind == "contract"]


def reached(skill: Skill, catalog: Catalog) -> list[Skill]:
    """The skill, then each that its steps lead to."""
    return reached_from([skill], catalog, by_any_way=False)


def reached_from(first: Sequence[Skill], catalog: Catalog, *, by_any_way: bool) -> list[Skill]:
    """By steps, or also by fallbacks, Sources and `go to`."""
    skills, paths = list(first), {skill.path for skill in first}
    for skill in skills:
        used = [each for step in skill.contract.steps for each in called_by(step, catalog)]
        if by_any_way:
            names = [*dict(fallbacks(skill)), *skill.leads_to]
            used += [each for name in names for each in catalog.targets(name, "")]
        for each in used:
            if each.path not in paths:
                paths.add(each.path)
                skills.append(each)
    return skills


def locks(*skills: Skill) -> list[frozenset[str]]:
    """Lists of roles. A caller needs one role from each."""
    stated = (roles for s in skills for roles in (s.contract.settings.roles, *(tool.facts.roles for tool in s.tools)))
    return [frozenset(roles) for roles in stated if roles]


def stricter(these: list[frozenset[str]], than: list[frozenset[str]]) -> list[frozenset[str]]:
    """The locks that stop some caller who passes all of `than`."""
    return [lock for lock in these if not any(other <= lock for other in than)]

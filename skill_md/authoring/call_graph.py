"""The call graph of skills: what each runs or sends a user on to, and the roles that this takes."""

from collections.abc import Sequence

from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Step


def called_by(step: Step, catalog: Catalog) -> list[Skill]:
    """The skill that a step runs, if any. There are several where users are split between versions."""
    return catalog.targets(step.skill, step.versions) if step.skill else []


def called_by_steps(skill: Skill, catalog: Catalog) -> list[Skill]:
    """The skills that this one's own steps run."""
    return [called for step in skill.contract.steps for called in called_by(step, catalog)]


def fallbacks(skill: Skill) -> list[tuple[str, int]]:
    """The ids of the skills that this one falls back on, each with the line that names it."""
    contract = skill.contract
    named = [(contract.settings.fallback, contract.line_of("fallback"))]
    named += [(rule.fallback, rule.line) for rule in contract.errors]
    # In a free-form file the key may be another tool's.
    return [(name, line) for name, line in named if name and contract.kind == "contract"]


def reached(skill: Skill, catalog: Catalog) -> list[Skill]:
    """The skill, and then every skill that its steps run, directly or not."""
    return reached_from([skill], catalog)


def has_unplaced_write(skill: Skill) -> bool:
    """Whether the skill says that it writes, while it runs no tool itself and no skill of its steps says so."""
    return skill.writes and not (skill.chain or skill.inherited.writes)


def role_checks(*skills: Skill) -> list[frozenset[str]]:
    """The sets of roles that these skills and their tools ask for. A caller needs one role from each set."""
    stated = (roles for s in skills for roles in (s.contract.settings.roles, *(tool.facts.roles for tool in s.tools)))
    return [frozenset(roles) for roles in stated if roles]


def reached_from(first: Sequence[Skill], catalog: Catalog, *, by_any_way: bool = False) -> list[Skill]:
    """These skills, and then all that their steps run. `by_any_way` also follows fallbacks, Sources and `go to`."""
    skills, paths = list(first), {skill.path for skill in first}
    for skill in skills:  # the list grows as it is walked
        used = called_by_steps(skill, catalog)
        if by_any_way:
            names = [*(name for name, _ in fallbacks(skill)), *skill.leads_to]
            used += [target for name in names for target in catalog.targets(name, "")]
        for other in used:
            if other.path not in paths:
                paths.add(other.path)
                skills.append(other)
    return skills


def stricter(checks: list[frozenset[str]], than: list[frozenset[str]]) -> list[frozenset[str]]:
    """Those of the role checks that stop some caller who passes all of `than`."""
    return [check for check in checks if not any(other <= check for other in than)]

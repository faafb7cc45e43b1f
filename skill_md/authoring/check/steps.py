"""Steps and fallbacks against the skills that they run. What a tool returns is unknown, so it passes."""

from collections.abc import Iterator

from skill_md.authoring.call_graph import called_by, reached, role_checks, stricter
from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.findings import misspelling_of
from skill_md.contract.model import Contract, Step
from skill_md.contract.operands import CLOCK

StepFields = dict[str, set[str] | None]
"""For each step's name, the fields that it returns, or None where they are not known."""


@rule("step-field", "warning")
def step_field(project: Project, report: Reporter) -> None:
    """Judges bare names only. Loading refuses a `step.field` that the step's Output lacks."""
    for skill, step, earlier in _steps(project.catalog):
        named = {*skill.contract.by_name, *earlier, *CLOCK}
        known = _known_names(skill, earlier)
        for name in sorted(step.reads - named - {each for fields in earlier.values() for each in fields or ()}):
            if known is not None or misspelling_of(name, named):
                report(skill.path, step.line, word=name, among=named | (known or set()))


@rule("step-input", "warning")
def step_input(project: Project, report: Reporter) -> None:
    for skill, step, earlier in _steps(project.catalog):
        known = _known_names(skill, earlier)
        # Until a step has returned something, loading holds each step against the parameters.
        if known is None or not any(earlier.values()):
            continue
        tool = skill.tool(step.tool or "")
        needs = [[name] for name in tool.needs] if tool else []
        needs += [names for each in called_by(step, project.catalog) for names in inputs_needed(each.contract)]
        for names in needs:
            if known.isdisjoint(names) and not dict(step.arguments).keys() & names:
                report(skill.path, step.line, other=step.skill or step.tool, word="/".join(names))


@rule("step-roles", "warning")
def step_roles(project: Project, report: Reporter) -> None:
    catalog = project.catalog
    for skill, step, _ in _steps(catalog):
        needed = role_checks(*(each for called in called_by(step, catalog) for each in reached(called, catalog)))
        if unmet := stricter(needed, role_checks(skill)):
            report(skill.path, step.line, other=step.skill, roles="/".join(sorted(unmet[0])))


def inputs_needed(contract: Contract) -> list[list[str]]:
    """What a caller of this contract has to give: one name from each of these lists."""
    user_supplied = contract.user_supplied
    either = [
        [*rule.names]
        for rule in user_supplied.one_of
        if all(user_supplied.by_name[n].default is None for n in rule.names)
    ]
    return [[each.name] for each in user_supplied.parameters if each.must_be_given] + either


def _steps(catalog: Catalog) -> Iterator[tuple[Skill, Step, StepFields]]:
    """Every step of every skill, with what the steps before it return."""
    for skill in catalog.loaded:
        earlier: StepFields = {}
        for step in skill.contract.steps:
            yield skill, step, earlier
            outputs = [called.contract.output for called in called_by(step, catalog)]
            fields = {field.name for output in outputs for field in output}
            is_known = step.asks or step.confirms or (outputs and all(outputs))
            earlier[step.name] = fields if is_known else None


def _known_names(skill: Skill, earlier: StepFields) -> set[str] | None:
    """Every name that can have a value, if that is known."""
    return None if None in earlier.values() else set(skill.contract.by_name).union(*filter(None, earlier.values()))

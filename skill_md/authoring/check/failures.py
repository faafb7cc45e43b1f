"""The Errors section against what the tools can produce, and fallbacks against the other skills."""

from collections.abc import Iterator

from skill_md.authoring.call_graph import fallbacks, reached
from skill_md.authoring.check.rule import rule
from skill_md.authoring.check.steps import inputs_needed
from skill_md.authoring.check.tool_codes import ErrorCodes, codes_of
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import RestTool
from skill_md.contract.findings import misspelling_of
from skill_md.errors import Base, base_of


@rule("code-undeclared", "warning")
def code_undeclared(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        contract = skill.contract
        # A step's skill words its own codes.
        produced = (codes.found for codes in _reachable_codes(skill, project))
        spare = {row.code for row in contract.errors}.difference(*produced, Base)
        for source, line, codes in _code_sources(skill):
            # A base has a message of its own, and a row for a base covers its codes.
            for code in sorted(codes.found.difference(Base)):
                if not (contract.rule_for(code) or contract.rule_for(base_of(code))):
                    report(skill.path, line, tool=source, word=code, among=spare)


@rule("code-unused", "info")
def code_unused(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        rows = [row for row in skill.contract.errors if row.code not in set(Base)]
        scanned = _reachable_codes(skill, project) if rows else []
        if scanned and all(codes.complete for codes in scanned):
            produced = {code for codes in scanned for code in codes.found}
            lacking = [code for code in produced if not skill.contract.rule_for(code)]
            for row in rows:
                if row.code not in produced:
                    meant = misspelling_of(row.code, lacking)
                    report(skill.path, row.line, word=row.code, among=[meant] if meant else ())


@rule("fallback-missing", "error")
def fallback_missing(project: Project, report: Reporter) -> None:
    running = project.catalog.skills
    for skill, name, line in _fallbacks(project):
        if name == skill.id or name not in running:
            report(skill.path, line, word=name, among=running.keys() - {skill.id})


@rule("fallback-writes", "error")
def fallback_writes(project: Project, report: Reporter) -> None:
    for skill, name, line in _fallbacks(project):
        if name != skill.id and (fallback := project.catalog.skills.get(name)) and fallback.writes:
            report(skill.path, line, word=name)


@rule("fallback-input", "warning")
def fallback_input(project: Project, report: Reporter) -> None:
    for skill, name, line in _fallbacks(project):
        fallback = project.catalog.skills.get(name)
        for names in inputs_needed(fallback.contract) if fallback else ():
            if skill.contract.by_name.keys().isdisjoint(names):
                report(skill.path, line, other=name, word="/".join(names))


def _code_sources(skill: Skill) -> Iterator[tuple[str, int, ErrorCodes]]:
    """What can fail with a code: each tool, and each step that has one under Else. Each is a name, a line and codes."""
    for tool, reference in zip(skill.tools, skill.contract.tools, strict=True):
        codes = ErrorCodes(complete=False) if isinstance(tool, RestTool) else codes_of(tool.function)
        yield reference.name, reference.line, codes
    for step in skill.contract.steps:
        if step.otherwise:
            yield step.run, step.line, ErrorCodes({step.otherwise})


def _reachable_codes(skill: Skill, project: Project) -> list[ErrorCodes]:
    """The codes of each source in this skill, and in the skills that its steps run."""
    return [codes for each in reached(skill, project.catalog) for _, _, codes in _code_sources(each)]


def _fallbacks(project: Project) -> Iterator[tuple[Skill, str, int]]:
    return ((skill, name, line) for skill in project.catalog.skills.values() for name, line in fallbacks(skill))

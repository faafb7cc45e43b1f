"""The Errors section against what the tools can produce, and fallbacks against the other skills."""

from collections.abc import Iterator

from skill_md.catalog.skills import Skill
from skill_md.contract.findings import misspelling_of
from skill_md.errors import Base, base_of
from skill_md.review.checks.rule import Fault, Project, rule
from skill_md.review.checks.tool_codes import codes_of


@rule("code-undeclared", "warning")
def code_undeclared(project: Project) -> Iterator[Fault]:
    for skill in project.catalog.loaded:
        contract = skill.contract
        produced = [codes_of(tool.function).found for tool in skill.tools]
        spare = {row.code for row in contract.errors}.difference(*produced, Base)
        for reference, codes in zip(contract.tools, produced, strict=True):
            # A base has a message of its own, and a row for a base covers its codes.
            for code in sorted(codes.difference(Base)):
                if not (contract.rule_for(code) or contract.rule_for(base_of(code))):
                    yield Fault(skill.path, reference.line, tool=reference.name, word=code, among=spare)


@rule("code-unused", "info")
def code_unused(project: Project) -> Iterator[Fault]:
    for skill in project.catalog.loaded:
        rows = [row for row in skill.contract.errors if row.code not in set(Base)]
        read = [codes_of(tool.function) for tool in skill.tools] if rows else []
        if read and all(codes.complete for codes in read):
            produced = {code for codes in read for code in codes.found}
            lacking = [code for code in produced if not skill.contract.rule_for(code)]
            for row in rows:
                if row.code not in produced:
                    meant = misspelling_of(row.code, lacking)
                    yield Fault(skill.path, row.line, word=row.code, among=[meant] if meant else ())


@rule("fallback-missing", "error")
def fallback_missing(project: Project) -> Iterator[Fault]:
    running = project.catalog.skills
    for skill, name, line in _fallbacks(project):
        if name == skill.id or name not in running:
            yield Fault(skill.path, line, word=name, among=running.keys() - {skill.id})


@rule("fallback-writes", "error")
def fallback_writes(project: Project) -> Iterator[Fault]:
    for skill, name, line in _fallbacks(project):
        if name != skill.id and (fallback := project.catalog.skills.get(name)) and fallback.writes:
            yield Fault(skill.path, line, word=name)


def _fallbacks(project: Project) -> Iterator[tuple[Skill, str, int]]:
    for skill in project.catalog.skills.values():
        contract = skill.contract
        # In a free-form file the key may be another tool's.
        if contract.kind == "contract" and contract.settings.fallback:
            yield skill, contract.settings.fallback, contract.line_of("fallback")
        yield from ((skill, row.fallback, row.line) for row in contract.errors if row.fallback)

"""Secrets, Sources, lookups, confirmations and handoffs that guard less than their author thinks."""

import re
from collections.abc import Iterator

from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.authoring.skill_text import is_named_like_a_secret
from skill_md.catalog.rest import IN_QUERY
from skill_md.catalog.skills import Skill
from skill_md.contract.model import Parameter
from skill_md.contract.tools import endpoint_of
from skill_md.support.templates import names_in


@rule("secret-unmarked", "warning")
def secret_unmarked(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        for parameter in skill.contract.by_path.values():
            if parameter.type.kind in ("string", "text", "integer") and is_named_like_a_secret(parameter.name):
                report(skill.path, parameter.line, name=parameter.name)


@rule("secret-in-address", "warning")
def secret_in_address(project: Project, report: Reporter) -> None:
    for skill in (each for each in project.catalog.loaded if each.contract.secrets):
        contract = skill.contract
        for tool in contract.tools:
            _, method, path = endpoint_of(tool.name) or ("", "", "")
            in_path = set(re.findall(r"\{(\w+)\}", path))
            arguments = (pair for step in contract.steps if step.tool == tool.name for pair in step.arguments)
            templates = (text for name, text in arguments if method in IN_QUERY or name in in_path)
            in_address = in_path.union(*map(names_in, templates))
            for name in sorted(in_address & contract.secrets):
                report(skill.path, tool.line, name=name, tool=tool.name)


@rule("service-credential", "warning")
def service_credential(project: Project, report: Reporter) -> None:
    for name, service in project.config.services.items():
        for header, value in service.headers.items():
            if re.search(r"(?i)auth|token|secret|api-?key|cookie", header) and "${" not in value:
                report("config.yaml", 1, name=name, header=header)


@rule("source-disputed", "warning")
def source_disputed(project: Project, report: Reporter) -> None:
    loaded = project.catalog.loaded
    guarded = {
        (tool.name, parameter.name): skill
        for skill in loaded
        for parameter in skill.contract.parameters
        if parameter.source
        for tool in skill.tools
        if parameter.name in tool.arguments
    }
    # A skill for some roles may well be meant to act for others.
    for skill in (each for each in loaded if guarded and each.allows(())):
        for parameter in skill.contract.user_supplied.parameters:
            if tool := next((each for each in skill.tools if (each.name, parameter.name) in guarded), None):
                other = guarded[tool.name, parameter.name].path
                report(skill.path, parameter.line, name=parameter.name, tool=tool.name, other=other)


@rule("lookup-optional", "info")
def lookup_optional(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        for parameter, lacking in _optional_lookups(skill):
            # A value that serves only to find the rows is optional on purpose.
            if any(name in tool.arguments for tool in skill.chain for name in lacking):
                report(skill.path, parameter.line, name=parameter.name, other="/".join(lacking))
        for name, record in skill.records.items():
            for field, lacking in _optional_lookups(record):
                if siblings := [each for each in lacking if f"{name}.{each}" in skill.contract.by_path]:
                    report(skill.path, field.line, name=f"{name}.{field.name}", other="/".join(siblings))


def _optional_lookups(skill: Skill) -> Iterator[tuple[Parameter, list[str]]]:
    """Each parameter whose lookup may not run, with the values for want of which it would not."""
    parameters = skill.contract.parameters
    for parameter in (each for each in parameters if each.lookup):
        sure = {each.name: None for each in parameters if each.required or each.default is not None}
        if skill.lookup_values(parameter, sure) is None:
            yield parameter, [name for name in skill.lookup_inputs(parameter) if name not in sure]


@rule("confirmation-unused", "warning")
def confirmation_unused(project: Project, report: Reporter) -> None:
    for skill in project.catalog.loaded:
        if skill.contract.confirmation and not (skill.confirms or skill.writes or skill.contract.has_questions):
            report(skill.path, skill.contract.line_of("confirmation"))


@rule("confirmation-omits", "info")
def confirmation_omits(project: Project, report: Reporter) -> None:
    for skill in (each for each in project.catalog.loaded if each.writes and each.contract.confirmation):
        contract = skill.contract
        shown = set.intersection(*map(names_in, contract.confirmation.texts))
        excused = {*shown, *contract.secrets, *contract.with_files, *(step.asks for step in contract.steps)}
        if omitted := [name for name in contract.user_supplied.by_name if name not in excused]:
            report(skill.path, skill.contract.line_of("confirmation"), word=", ".join(omitted))


@rule("handoff-unset", "warning")
def handoff_unset(project: Project, report: Reporter) -> None:
    if project.config.handoff:
        return
    for skill in project.catalog.loaded:
        for row in skill.contract.errors:
            if row.handoff:
                report(skill.path, row.line)

"""The skills that Sources and `go to` name. One that provides a value guards every skill that relies on it."""

from collections.abc import Iterator

from skill_md.authoring.call_graph import called_by_steps, reached, role_checks, stricter
from skill_md.authoring.check.rule import rule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Catalog, Skill


@rule("provider-cached", "warning")
def provider_cached(project: Project, report: Reporter) -> None:
    for provider, word in _providers(project.catalog):
        for skill in (each for each in reached(provider, project.catalog) if each.contract.settings.cache):
            report(skill.path, skill.contract.line_of("cache"), word=word)


@rule("provider-unchecked", "warning")
def provider_unchecked(project: Project, report: Reporter) -> None:
    for provider, word in _providers(project.catalog):
        # With a Prompt, the output is the LLM's, whatever the tools return.
        if provider.contract.prompt or not _calls_a_tool(provider, project.catalog):
            report(provider.path, provider.contract.line_of("name"), word=word)


@rule("onward-roles", "warning")
def onward_roles(project: Project, report: Reporter) -> None:
    catalog = project.catalog
    for skill in catalog.loaded:
        # Those who lack the roles may be meant to come with the attribute.
        optional = {each.provider[0] for each in skill.contract.parameters if each.provider and each.attribute}
        for name in (each for each in skill.leads_to if each not in optional):
            if unmet := stricter(role_checks(*catalog.targets(name, "")), role_checks(*reached(skill, catalog))):
                report(skill.path, skill.leads_to[name], other=name, roles="/".join(sorted(unmet[0])))


def _providers(catalog: Catalog) -> Iterator[tuple[Skill, str]]:
    """Each version that may provide a value, and a Source that names it."""
    for name, fields in catalog.provided.items():
        yield from ((skill, f"{name}.{min(fields)}") for skill in catalog.targets(name, ""))


def _calls_a_tool(skill: Skill, catalog: Catalog) -> bool:
    """Whether a tool runs in it or in its steps. Conditions may cover every case between them, so any step counts."""
    called = called_by_steps(skill, catalog)
    return bool(skill.chain) or any(not each.contract.prompt and _calls_a_tool(each, catalog) for each in called)

"""Runs the rules that config.yaml leaves on, and shapes the result for a report."""

from dataclasses import replace
from functools import cache

from skill_md.authoring.check import (
    failures,
    guards,
    portability,
    records,
    signatures,
    sources,
    steps,
    templates,
    triggers,
    writes,
)
from skill_md.authoring.check.rule import CheckRule
from skill_md.authoring.project import Project
from skill_md.authoring.reports.model import Review
from skill_md.catalog.skills import Catalog
from skill_md.config import Config
from skill_md.contract.findings import LEVELS, Finding, closest
from skill_md.errors import ProjectError
from skill_md.locales import did_you_mean, sentence

_MODULES = (signatures, records, templates, steps, failures, writes, guards, sources, triggers, portability)
RULES = tuple(member for module in _MODULES for member in vars(module).values() if isinstance(member, CheckRule))


def refuse_bad_ignores(config: Config, language: str) -> None:
    """Raise ProjectError if check.ignore names a rule that does not exist, or one that is an error."""
    levels = LEVELS | {rule.id: rule.level for rule in RULES}
    for name in config.check.ignore:
        if name not in levels:
            hint = did_you_mean(language, closest(name, levels))
            raise ProjectError(sentence(language, "checks", "ignore.unknown", word=name, hint=hint))
        if levels[name] == "error":
            raise ProjectError(sentence(language, "checks", "ignore.error", word=name))


def checked(project: Project, language: str) -> Catalog:
    """The project's catalog with the findings of loading and of every rule, sorted by file and line."""
    ignored = project.config.check.ignore
    findings = [finding for finding in project.catalog.findings if finding.rule not in ignored]
    project_wide = {skill.path for skill in project.catalog.loaded if skill.contract.is_project_wide}
    from_rules = (finding for rule in RULES if rule.id not in ignored for finding in rule.findings(project, language))
    findings += [finding for finding in from_rules if finding.file not in project_wide]
    return replace(project.catalog, findings=tuple(sorted(findings, key=lambda each: (each.file, each.line))))


def review_of(project: Project, catalog: Catalog, language: str) -> Review:
    """The findings of a `checked` catalog as a report, each with its skill and its source line."""
    lines = cache(project.lines)

    def source(finding: Finding) -> str:
        # Findings about the whole project point at no line of the config in particular.
        return "" if finding.file == "config.yaml" else lines(finding.file).get(finding.line, "")

    ids = {skill.path: skill.id for skill in catalog.loaded}
    levels = [finding.level for finding in catalog.findings]
    counts = {"skills": len(catalog.loaded), "errors": levels.count("error"), "warnings": levels.count("warning")}
    return Review(
        command="check",
        summary=sentence(language, "checks", "summary", **counts),
        failed="error" in levels,
        findings=tuple(replace(each, skill=ids.get(each.file), source=source(each)) for each in catalog.findings),
        language=language,
    )

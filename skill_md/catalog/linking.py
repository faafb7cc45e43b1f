"""Holds the skills that steps, Sources and `go to` name against the catalog, and passes on the facts of steps."""

import hashlib
from dataclasses import replace

from skill_md.catalog.skills import Catalog, Inherited, Skill
from skill_md.contract.expressions import fields_in
from skill_md.contract.findings import Finding, Report
from skill_md.contract.model import Step

MAX_DEPTH = 20


class Linker:
    """`linked` holds the skills that can run, and `findings` says, by file, why the others can't."""

    def __init__(self, catalog: Catalog, language: str) -> None:
        self._language = language
        self._done: dict[str, Skill | None] = {}
        self._depths: dict[str, int] = {}
        self.findings: dict[str, list[Finding]] = {}
        self._catalog = replace(catalog, loaded=tuple(self._without_dead_ends(s, catalog) for s in catalog.loaded))
        self.linked = [linked for skill in self._catalog.loaded if (linked := self._link(skill, ()))]

    def _without_dead_ends(self, skill: Skill, catalog: Catalog) -> Skill:
        """The skill without each `go to` that names no skill. "Go to settings" is then something to tell the user."""
        errors = skill.contract.errors
        if not (dead := [rule for rule in errors if rule.goes_to and rule.goes_to not in catalog.skills]):
            return skill
        report = Report(skill.path, self._language)
        for rule in dead:
            report.add("go-to-missing", rule.line, word=rule.goes_to, among=catalog.skills)
        self.findings[skill.path] = report.findings
        mended = (
            rule.but(goes_to=None, message=rule.as_prose or rule.message) if rule in dead else rule for rule in errors
        )
        return replace(skill, contract=skill.contract.but(errors=tuple(mended)))

    def _link(self, skill: Skill, trail: tuple[Skill, ...]) -> Skill | None:
        """The skill with what it inherits from its steps, or None if it can't run. `trail` holds its callers."""
        if not (skill.contract.steps or skill.leads_to):
            return skill
        if skill.path not in self._done:
            report = Report(skill.path, self._language)
            for name, line in skill.leads_to.items():
                if way := self._way_back(skill, name):
                    report.add("skill-cycle", line, word=" → ".join([skill.id, *way]))
            if not report.failed:
                self._check_providers((*trail, skill), report)
            linked = self._with_steps(skill, trail, report) if skill.contract.steps and not report.failed else skill
            self.findings[skill.path] = [*self.findings.get(skill.path, ()), *report.findings]
            self._done[skill.path] = None if report.failed else linked
        return self._done[skill.path]

    def _way_back(self, skill: Skill, name: str) -> list[str]:
        """The skills by which `name` leads back to this one. A step's Sources and `go to` count as its caller's."""
        ways = [(each, [each.id]) for each in self._catalog.targets(name, "")]
        seen = set()
        for current, way in ways:  # breadth first, as the list grows
            if current.path == skill.path:
                return way
            if current.path not in seen:
                seen.add(current.path)
                named = [(step.skill, step.versions) for step in current.contract.steps if step.skill]
                named += [(each, "") for each in current.leads_to]
                ways += [(each, [*way, each.id]) for pair in named for each in self._catalog.targets(*pair)]
        return []

    def _check_providers(self, trail: tuple[Skill, ...], report: Report) -> None:
        """Check that each skill that a Source of the trail's last skill names can run, and has that field."""
        for parameter in trail[-1].contract.parameters:
            if not parameter.provider:
                continue
            name, field = parameter.provider
            targets = self._catalog.targets(name, "")
            if len(trail) > MAX_DEPTH:
                report.add("step-depth", parameter.line, limit=MAX_DEPTH)
            elif not (targets and all(self._link(each, trail) for each in targets)):
                report.add("source-skill", parameter.line, word=name, among=self._catalog.skills.keys() - {name})
            for fields in ([each.name for each in target.contract.output] for target in targets):
                if fields and field not in fields:
                    report.add("source-field", parameter.line, word=field, other=name, among=fields)

    def _with_steps(self, skill: Skill, trail: tuple[Skill, ...], report: Report) -> Skill:
        steps = (step for step in skill.contract.steps if step.skill)
        called = [each for step in steps for each in self._called(step, (*trail, skill), report)]
        self._depths[skill.path] = 1 + max((self._depths.get(each.path, 0) for each in called), default=0)
        if self._depths[skill.path] > MAX_DEPTH:
            report.add("step-depth", skill.contract.steps[0].line, limit=MAX_DEPTH)
        digest = hashlib.sha256("".join(each.digest for each in called).encode()).hexdigest()[:16]
        facts = Inherited(
            writes=any(each.writes for each in called),
            confirms=any(each.confirms or any(step.confirms for step in each.contract.steps) for each in called),
            digest=digest,
            seems_to_write=any(each.seems_to_write for each in called),
        )
        linked = replace(skill, inherited=facts)
        if facts.writes:
            check_writes(linked, next(each.id for each in called if each.writes), report)
        return linked

    def _called(self, step: Step, trail: tuple[Skill, ...], report: Report) -> list[Skill]:
        """Every version that the step may run, since users may be split between several."""
        name, catalog = step.skill or "", self._catalog
        targets = catalog.targets(name, step.versions)
        if not targets and (there := catalog.versions.get(name)):
            versions = ", ".join(each.contract.settings.version for each in there)
            report.add("step-version", step.line, word=name, wanted=step.versions or "-", versions=versions)
        elif not targets:
            report.add("step-skill", step.line, word=name, among=catalog.skills)
        called = []
        for target in targets:
            paths = [each.path for each in trail]
            if target.path in paths:
                cycle = [*trail[paths.index(target.path) :], target]
                report.add("step-cycle", step.line, word=" → ".join(each.id for each in cycle))
            elif len(trail) > MAX_DEPTH:
                report.add("step-depth", step.line, limit=MAX_DEPTH)
            elif linked := self._link(target, trail):
                called.append(linked)
                _check_arguments(step, trail[-1], target, report)
                _check_fields(step, trail[-1], target, report)
            else:
                report.add("step-broken", step.line, word=name, other=target.path)
        return called


def _check_arguments(step: Step, skill: Skill, target: Skill, report: Report) -> None:
    parameters = target.contract.user_supplied.by_name  # a value with a Source can't be given
    for name, _ in step.arguments:
        if name not in parameters:
            report.add("step-argument", step.line, word=name, other=target.id, among=parameters)
    # Later steps also get what earlier ones return, which is not known until they run.
    given = {*skill.contract.by_name, *dict(step.arguments)}
    first = next(each for each in skill.contract.steps if each.tool or each.skill)
    for name, parameter in parameters.items() if step is first else ():
        if parameter.must_be_given and name not in given:
            report.add("tool-argument", step.line, tool=target.id, word=name, among=given)


def _check_fields(step: Step, skill: Skill, target: Skill, report: Report) -> None:
    """Report the fields that later steps read and this step's skill lacks. `order.stauts != "sent"` always holds."""
    fields = {f"{step.name}.{field.name}" for field in target.contract.output}
    for later in (each for each in skill.contract.steps if fields and step.name in each.reads):
        templates = [later.when and f"{{{{ {later.when} }}}}", *(text for _, text in later.arguments)]
        read = {f"{name}.{field}" for text in templates for name, field in fields_in(text) if name == step.name}
        for name in sorted(read - fields):
            report.add("step-reads", later.line, word=name, among=fields)


def check_writes(skill: Skill, writer: str, report: Report) -> None:
    """Report the settings that a skill can't have because it writes. `writer` is the tool or skill that does."""
    settings = skill.contract.settings
    if settings.writes is False:
        report.add("writes-denied", skill.contract.line_of("writes"), word=writer)
    if settings.cache:
        report.add("cache-on-write", skill.contract.line_of("cache"))

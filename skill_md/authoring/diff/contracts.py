"""Compares two versions of one skill."""

from collections.abc import Sequence

from skill_md.authoring.call_graph import reached, role_checks, stricter
from skill_md.authoring.diff.changes import SkillPart, first_line
from skill_md.authoring.diff.inputs import input_changes
from skill_md.authoring.diff.questions import question_changes
from skill_md.authoring.diff.requirements import requirement_changes
from skill_md.authoring.diff.steps import step_changes
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, ErrorRule, Trigger


def skill_changes(old: Skill, new: Skill, catalogs: tuple[Catalog, Catalog], report: Reporter) -> None:
    """Report every change from one version of a skill to another. `catalogs` are the old one and the new one."""
    before, after = old.contract, new.contract
    if before.kind != after.kind:
        report("kind-changed", 1, old=before.kind, new=after.kind)
    _guard_changes(old, new, report)
    with_steps = reached(old, catalogs[0]), reached(new, catalogs[1])
    _role_changes(*with_steps, report)
    _step_source_changes(*with_steps, report)
    flattened = _flattened(before, after), _flattened(after, before)
    input_changes(*flattened, report)
    requirement_changes(*flattened, report)
    question_changes(before, after, report)
    _output_changes(before, after, report)
    _setting_changes(before, after, report)
    step_changes(old, new, report)
    _tool_changes(old, new, report)
    _error_changes(before, after, report)
    _trigger_changes("triggers", before.triggers, after.triggers, report)
    _trigger_changes("counterexamples", before.not_for, after.not_for, report)
    _text_changes(before, after, report)


def _flattened(contract: Contract, other: Contract) -> Contract:
    """The contract with its records' fields as parameters, such as `lines.amount`, if `other` has the record too."""
    if not contract.records:
        return contract
    shared = contract.records.keys() & other.records.keys()
    rows = (each for name, each in contract.by_path.items() if "." not in name or name.partition(".")[0] in shared)
    return contract.but(parameters=tuple(rows))


def _tool_changes(old: Skill, new: Skill, report: Reporter) -> None:
    """Report a change to the tools that run, apart from those of steps, which have rules of their own."""
    stepped = {tool.name for each in (old, new) for step in each.contract.steps if (tool := each.tool(step.tool or ""))}
    before, after = ([tool.name for tool in each.chain if tool.name not in stepped] for each in (old, new))
    if before != after:
        report("tools-changed", first_line(new.contract.tools), old=before, new=after)


def _text_changes(old: Contract, new: Contract, report: Reporter) -> None:
    for part in ("title", "description", "reply", "confirmation"):
        old_texts, new_texts = (set(getattr(each, part).texts) for each in (old, new))
        if old_texts != new_texts:
            report("wording-changed", near=min(new_texts - old_texts, default=""), part=SkillPart(part))
    old_words, new_words = (f"{each.prompt} {each.examples}".split() for each in (old, new))
    if old_words != new_words:
        known = set(old_words)
        report("prompt-changed", near=next((word for word in new_words if word not in known), ""))


def _guard_changes(old: Skill, new: Skill, report: Reporter) -> None:
    line_of = new.contract.line_of
    if old.writes != new.writes:
        report("writes-started" if new.writes else "writes-dropped", line_of("writes"))
    if old.confirms and not new.confirms:
        report("confirm-dropped", line_of("confirm"))
    elif new.confirms and not old.confirms and old.writes == new.writes:
        report("confirm-added", line_of("confirm"))


def _role_changes(old: Sequence[Skill], new: Sequence[Skill], report: Reporter) -> None:
    """Report a change to who may call.

    Each side is a skill and then those that its steps run, whose roles count too.
    """
    before, after, line = role_checks(*old), role_checks(*new), new[0].contract.line_of("roles")
    facts = {"old": sorted(frozenset().union(*before)), "new": sorted(frozenset().union(*after))}
    if stricter(after, before):
        report("roles-narrowed", line, **facts)
    if stricter(before, after):
        report("roles-dropped" if len(after) < len(before) else "roles-widened", line, **facts)


def _step_source_changes(old: Sequence[Skill], new: Sequence[Skill], report: Reporter) -> None:
    """Report a change to the Sources of the steps' skills, which a caller has to meet as it does their roles."""
    before, after = (
        {each.origin for skill in skills for each in skill.contract.parameters if each.provider and each.required}
        for skills in (old, new)
    )
    direct = {each.origin for skills in (old, new) for each in skills[0].contract.parameters}
    line = first_line(new[0].contract.steps)
    for source in sorted(before - after - direct):
        report("step-source-dropped", line, old=source)
    for source in sorted(after - before - direct):
        report("step-source-added", line, new=source)


def _output_changes(old: Contract, new: Contract, report: Reporter) -> None:
    before, after = ({field.name: field.type for field in each.output} for each in (old, new))
    place = f'"{next(iter(after), "")}"'
    if after and not before and (old.tools or old.steps):
        report("output-filtered", near=place, names=list(after))
        return
    for name in before:
        if name not in after:
            report("output-removed", near=place, name=name)
        elif before[name] and before[name] != after[name]:
            report("output-retyped", near=f'"{name}"', name=name, old=before[name], new=after[name])
    _tell_changes(old, new, report)
    _output_value_changes(old, new, report)
    for name in after:
        if name not in before or (after[name] and not before[name]):
            report("output-added", near=f'"{name}"', name=name, new=after[name])


def _tell_changes(old: Contract, new: Contract, report: Reporter) -> None:
    """Report a change to the Tell column of an Output table."""
    old_tells = {field.name: field.tell for field in old.output if field.is_told}
    for field in new.output:
        if field.name not in old_tells:
            if field.is_told:
                report("tell-added", near=field.name, name=field.name)
        elif not field.is_told:
            report("tell-removed", near=field.name, name=field.name)
        elif field.tell != old_tells[field.name]:
            report("tell-reworded", near=field.name, name=field.name)


def _output_value_changes(old: Contract, new: Contract, report: Reporter) -> None:
    """Report a change to an Output field's values, or else to the words that users see for it."""
    old_fields = {field.name: field for field in old.output}
    for field in new.output:
        if not (before := old_fields.get(field.name)):
            continue
        if set(before.choices) != set(field.choices):
            report("output-choices", near=field.name, name=field.name, old=[*before.choices], new=[*field.choices])
        elif (field.is_told or field.words) and (before.description, before.words) != (field.description, field.words):
            report("wording-changed", near=field.name, part=field.name)


def _setting_changes(old: Contract, new: Contract, report: Reporter) -> None:
    before, after = old.settings, new.settings
    if before.release != after.release:
        rule = "version-raised" if after.release > before.release else "version-lowered"
        report(rule, new.line_of("version"), old=before.version, new=after.version)
    for name in ("timeout", "priority", "group", "cache", "fallback", "isolate"):
        if getattr(before, name) != getattr(after, name):
            rule = f"{name}-changed" if name in ("timeout", "priority") else "setting-changed"
            report(rule, new.line_of(name), name=name, old=getattr(before, name), new=getattr(after, name))


def _error_changes(old: Contract, new: Contract, report: Reporter) -> None:
    table = first_line(new.errors)
    for rule in old.errors:
        if not new.rule_for(rule.code):
            report("error-removed", table, code=rule.code)
    for rule in new.errors:
        before = old.rule_for(rule.code)
        if not before:
            report("error-added", rule.line, code=rule.code)
        # A new row that only asks again does nothing that needs a warning.
        acts_differently = _actions(rule) != _actions(before) if before else bool(_actions(rule.but(ask=None)))
        if acts_differently:
            report("action-changed", rule.line, code=rule.code, old=before and _actions(before), new=_actions(rule))
        if before and before.base != rule.base:
            report("base-changed", rule.line, code=rule.code, old=before.base, new=rule.base)
        if before and set(before.message.texts) != set(rule.message.texts):
            report("wording-changed", rule.line, part=rule.code)


def _actions(rule: ErrorRule) -> list[str]:
    given = {"retry": rule.retries, "ask": rule.ask, "fallback": rule.fallback, "go to": rule.goes_to}
    actions = [f"{name} {value}" for name, value in given.items() if value]
    return [*actions, "handoff"] if rule.handoff else actions


def _trigger_changes(kind: str, old: Sequence[Trigger], new: Sequence[Trigger], report: Reporter) -> None:
    before, after = ({(each.text, each.marks): each for each in triggers} for triggers in (old, new))
    if added := [each for key, each in after.items() if key not in before]:
        report(f"{kind}-added", added[0].line, texts=[each.text for each in added])
    if removed := [each for key, each in before.items() if key not in after]:
        report(f"{kind}-removed", first_line(new), texts=[each.text for each in removed])

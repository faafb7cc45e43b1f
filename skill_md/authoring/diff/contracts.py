"""Compares two versions of one skill."""

from collections.abc import Sequence

from skill_md.authoring.call_graph import locks, reached, stricter
from skill_md.authoring.diff.inputs import input_changes
from skill_md.authoring.diff.questions import question_changes
from skill_md.authoring.diff.requirements import requirement_changes
from skill_md.authoring.diff.steps import step_changes
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, ErrorRule, Trigger


def skill_changes(old: Skill, new: Skill, catalogs: tuple[Catalog, Catalog], report: Reporter) -> None:
    before, after = old.contract, new.contract
    if before.kind != after.kind:
        report("kind-changed", 1, old=before.kind, new=after.kind)
    _guard_changes(old, new, report)
    with_steps = reached(old, catalogs[0]), reached(new, catalogs[1])
    _role_changes(*with_steps, report)
    _step_source_changes(*with_steps, report)
    tables = _with_fields(before, after), _with_fields(after, before)
    input_changes(*tables, report)
    requirement_changes(*tables, report)
    question_changes(before, after, report)
    _output_changes(before, after, report)
    _setting_changes(before, after, report)
    step_changes(old, new, report)
    stepped = {tool.name for each in (old, new) for step in each.contract.steps if (tool := each.tool(step.tool or ""))}
    old_tools, new_tools = ([tool.name for tool in each.chain if tool.name not in stepped] for each in (old, new))
    if old_tools != new_tools:
        report("tools-changed", after.tools[0].line if after.tools else 0, old=old_tools, new=new_tools)
    _error_changes(before, after, report)
    _saying_changes("triggers", before.triggers, after.triggers, report)
    _saying_changes("counterexamples", before.not_for, after.not_for, report)
    for part in ("title", "description", "reply", "confirmation"):
        old_texts, new_texts = (set(getattr(each, part).texts) for each in (before, after))
        if old_texts != new_texts:
            report("wording-changed", near=min(new_texts - old_texts, default=""), part=part)
    told, tells = (f"{each.prompt} {each.examples}".split() for each in (before, after))
    if told != tells:
        known = set(told)
        report("prompt-changed", near=next((word for word in tells if word not in known), ""))


def _with_fields(contract: Contract, other: Contract) -> Contract:
    """With fields as parameters, such as `lines.amount`, but for those of a record that only one side has."""
    if not contract.records:
        return contract
    shared = contract.records.keys() & other.records.keys()
    rows = (each for name, each in contract.by_path.items() if "." not in name or name.partition(".")[0] in shared)
    return contract.but(parameters=tuple(rows))


def _guard_changes(old: Skill, new: Skill, report: Reporter) -> None:
    line_of = new.contract.line_of
    if old.writes != new.writes:
        report("writes-started" if new.writes else "writes-dropped", line_of("writes"))
    if old.confirms and not new.confirms:
        report("confirm-dropped", line_of("confirm"))
    elif new.confirms and not old.confirms and old.writes == new.writes:
        report("confirm-added", line_of("confirm"))


def _role_changes(old: Sequence[Skill], new: Sequence[Skill], report: Reporter) -> None:
    """Each of `old` and `new` is a skill and those that its steps run, whose roles its callers need too."""
    before, after, line = locks(*old), locks(*new), new[0].contract.line_of("roles")
    facts = {"old": sorted(frozenset().union(*before)), "new": sorted(frozenset().union(*after))}
    if stricter(after, before):
        report("roles-narrowed", line, **facts)
    if stricter(before, after):
        report("roles-dropped" if len(after) < len(before) else "roles-widened", line, **facts)


def _step_source_changes(old: Sequence[Skill], new: Sequence[Skill], report: Reporter) -> None:
    """Callers also need each value that a step's skill gets from another skill, as they need its roles."""
    before, after = (
        {each.origin for skill in skills for each in skill.contract.parameters if each.provider and each.required}
        for skills in (old, new)
    )
    own = {each.origin for skills in (old, new) for each in skills[0].contract.parameters}
    line = next((step.line for step in new[0].contract.steps), 0)
    for source in sorted(before - after - own):
        report("step-source-dropped", line, old=source)
    for source in sorted(after - before - own):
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
    _field_changes(old, new, report)
    for name in after:
        if name not in before or (after[name] and not before[name]):
            report("output-added", near=f'"{name}"', name=name, new=after[name])


def _field_changes(old: Contract, new: Contract, report: Reporter) -> None:
    """What the columns of an Output table say."""
    told = {field.name: field.tell for field in old.output if field.is_told}
    for field in (
        each
        for each in new.output
        if each.is_told != (each.name in told) or each.tell != told.get(each.name, each.tell)
    ):
        rule = "tell-removed" if not field.is_told else "tell-reworded" if field.name in told else "tell-added"
        report(rule, near=field.name, name=field.name)
    choices = {field.name: field.choices for field in old.output}
    for field in new.output:
        if set(was := choices.get(field.name, field.choices)) != set(field.choices):
            report("output-choices", near=field.name, name=field.name, old=list(was), new=list(field.choices))
    wordings = {field.name: (field.description, field.words) for field in old.output}
    for field in (each for each in new.output if set(choices.get(each.name, ())) == set(each.choices)):
        if wordings.get(field.name, now := (field.description, field.words)) != now and (field.is_told or field.words):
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
    table = new.errors[0].line if new.errors else 0
    for rule in old.errors:
        if not new.rule_for(rule.code):
            report("error-removed", table, code=rule.code)
    for rule in new.errors:
        before = old.rule_for(rule.code)
        if not before:
            report("error-added", rule.line, code=rule.code)
        if _actions(rule) != _actions(before) if before else _actions(rule.but(ask=None)):
            report("action-changed", rule.line, code=rule.code, old=before and _actions(before), new=_actions(rule))
        if before and before.base != rule.base:
            report("base-changed", rule.line, code=rule.code, old=before.base, new=rule.base)
        if before and set(before.message.texts) != set(rule.message.texts):
            report("wording-changed", rule.line, part=rule.code)


def _actions(rule: ErrorRule) -> list[str]:
    given = {"retry": rule.retries, "ask": rule.ask, "fallback": rule.fallback, "go to": rule.goes_to}
    actions = [f"{name} {value}" for name, value in given.items() if value]
    return [*actions, "handoff"] if rule.handoff else actions


def _saying_changes(kind: str, old: Sequence[Trigger], new: Sequence[Trigger], report: Reporter) -> None:
    before, after = ({(each.text, each.marks): each for each in sayings} for sayings in (old, new))
    if added := [each for key, each in after.items() if key not in before]:
        report(f"{kind}-added", added[0].line, texts=[each.text for each in added])
    if removed := [each for key, each in before.items() if key not in after]:
        report(f"{kind}-removed", new[0].line if new else 0, texts=[each.text for each in removed])

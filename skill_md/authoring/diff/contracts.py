"""Compares two versions of one skill."""

from collections.abc import Iterator, Sequence
from typing import Any

from skill_md.authoring.call_graph import locks, reached, stricter
from skill_md.authoring.diff.changes import Change, change
from skill_md.authoring.diff.inputs import input_changes
from skill_md.authoring.diff.requirements import demand_changes
from skill_md.authoring.diff.steps import step_changes
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Contract, ErrorRule, Trigger


def skill_changes(old: Skill, new: Skill, catalogs: tuple[Catalog, Catalog]) -> Iterator[Change]:
    before, after = old.contract, new.contract
    if before.kind != after.kind:
        yield change("kind-changed", 1, old=before.kind, new=after.kind)
    yield from _guard_changes(old, new)
    yield from _role_changes(reached(old, catalogs[0]), reached(new, catalogs[1]))
    yield from input_changes(before, after)
    yield from demand_changes(before, after)
    yield from _output_changes(before, after)
    yield from _setting_changes(before, after)
    yield from step_changes(old, new)
    stepped = {tool.name for each in (old, new) for step in each.contract.steps if (tool := each.tool(step.tool or ""))}
    old_tools, new_tools = ([tool.name for tool in each.chain if tool.name not in stepped] for each in (old, new))
    if old_tools != new_tools:
        yield change("tools-changed", after.tools[0].line if after.tools else 0, old=old_tools, new=new_tools)
    yield from _error_changes(before, after)
    yield from _saying_changes("triggers", before.triggers, after.triggers)
    yield from _saying_changes("counterexamples", before.not_for, after.not_for)
    for part in ("title", "description", "reply", "confirmation"):
        if added := set(getattr(before, part).texts) ^ set(getattr(after, part).texts):
            yield change(
                "wording-changed", near=next(iter(sorted(added & set(getattr(after, part).texts))), ""), part=part
            )
    told, tells = (f"{each.prompt} {each.examples}".split() for each in (before, after))
    if told != tells:
        known = set(told)
        yield change("prompt-changed", near=next((word for word in tells if word not in known), ""))


def _guard_changes(old: Skill, new: Skill) -> Iterator[Change]:
    line_of = new.contract.line_of
    if old.writes != new.writes:
        yield change("writes-started" if new.writes else "writes-dropped", line_of("writes"))
    if old.confirms and not new.confirms:
        yield change("confirm-dropped", line_of("confirm"))
    elif new.confirms and not old.confirms and old.writes == new.writes:
        yield change("confirm-added", line_of("confirm"))


def _role_changes(old: Sequence[Skill], new: Sequence[Skill]) -> Iterator[Change]:
    """Each side is a skill and those that its steps run, whose roles its callers need too."""
    before, after, line = locks(*old), locks(*new), new[0].contract.line_of("roles")
    facts: dict[str, Any] = {"old": sorted(frozenset().union(*before)), "new": sorted(frozenset().union(*after))}
    if stricter(after, before):
        yield change("roles-narrowed", line, **facts)
    if stricter(before, after):
        yield change("roles-dropped" if len(after) < len(before) else "roles-widened", line, **facts)


def _output_changes(old: Contract, new: Contract) -> Iterator[Change]:
    before, after = ({field.name: field.type for field in each.output} for each in (old, new))
    place = f'"{next(iter(after), "")}"'
    if after and not before and (old.tools or old.steps):
        yield change("output-filtered", near=place, names=list(after))
        return
    for name in before:
        if name not in after:
            yield change("output-removed", near=place, name=name)
        elif before[name] and before[name] != after[name]:
            yield change("output-retyped", near=f'"{name}"', name=name, old=before[name], new=after[name])
    choices = {field.name: field.choices for field in old.output}
    for field in new.output:
        if set(was := choices.get(field.name, field.choices)) != set(field.choices):
            yield change("output-choices", near=field.name, name=field.name, old=list(was), new=list(field.choices))
    added = (name for name in after if name not in before or (after[name] and not before[name]))
    yield from (change("output-added", near=f'"{name}"', name=name, new=after[name]) for name in added)


def _setting_changes(old: Contract, new: Contract) -> Iterator[Change]:
    before, after = old.settings, new.settings
    if before.release != after.release:
        rule = "version-raised" if after.release > before.release else "version-lowered"
        yield change(rule, new.line_of("version"), old=before.version, new=after.version)
    for name in ("timeout", "priority", "group", "cache", "fallback", "isolate"):
        if getattr(before, name) != getattr(after, name):
            rule = f"{name}-changed" if name in ("timeout", "priority") else "setting-changed"
            yield change(rule, new.line_of(name), name=name, old=getattr(before, name), new=getattr(after, name))


def _error_changes(old: Contract, new: Contract) -> Iterator[Change]:
    table = new.errors[0].line if new.errors else 0
    yield from (change("error-removed", table, code=rule.code) for rule in old.errors if not new.rule_for(rule.code))
    for rule in new.errors:
        before = old.rule_for(rule.code)
        if not before:
            yield change("error-added", rule.line, code=rule.code)
        if _actions(rule) != (_actions(before) if before else []) and (
            before or rule.retries or rule.fallback or rule.handoff
        ):
            yield change(
                "action-changed", rule.line, code=rule.code, old=before and _actions(before), new=_actions(rule)
            )
        if before and before.base != rule.base:
            yield change("base-changed", rule.line, code=rule.code, old=before.base, new=rule.base)
        if before and set(before.message.texts) != set(rule.message.texts):
            yield change("wording-changed", rule.line, part=rule.code)


def _actions(rule: ErrorRule) -> list[str]:
    given = {"retry": rule.retries, "ask": rule.ask, "fallback": rule.fallback}
    return [f"{name} {value}" for name, value in given.items() if value] + ["handoff"] * rule.handoff


def _saying_changes(kind: str, old: Sequence[Trigger], new: Sequence[Trigger]) -> Iterator[Change]:
    before, after = ({(each.text, each.marks): each for each in sayings} for sayings in (old, new))
    if added := [each for key, each in after.items() if key not in before]:
        yield change(f"{kind}-added", added[0].line, texts=[each.text for each in added])
    if removed := [each for key, each in before.items() if key not in after]:
        yield change(f"{kind}-removed", new[0].line if new else 0, texts=[each.text for each in removed])

"""Compares what two contracts require beyond types: conditions, where values come from, and which are secret."""

from skill_md.authoring.diff.changes import first_line
from skill_md.authoring.diff.expressions import condition_tokens, tokens
from skill_md.authoring.diff.inputs import is_always_needed
from skill_md.authoring.reports.model import Reporter
from skill_md.contract.model import Contract, Parameter


def requirement_changes(old: Contract, new: Contract, report: Reporter) -> None:
    table = first_line(new.parameters)
    for before in old.parameters:
        if after := new.by_name.get(before.name):
            _origin_changes(before, after, report)
        elif before.source:  # a rename could hand the value to chat
            report("source-dropped", table, name=before.name, old=before.origin)
        # An object with no fields takes what no tool has offered.
        if after and not after.fields:
            for field in before.fields:
                if field.lookup:
                    report("lookup-dropped", after.line, name=f"{before.name}.{field.name}", old=field.lookup.tool)
    for after in (each for each in new.parameters if each.required_when and each.default is None):
        was, when = old.by_name.get(after.name), condition_tokens(after.required_when)
        was_given = was and was.default is None and (was.required or condition_tokens(was.required_when) == when)
        if not was_given:
            report("required-when", after.line, name=after.name, when=after.required_when)
    _rule_changes(old, new, report)


def _source_changes(before: Parameter, after: Parameter, report: Reporter) -> None:
    """Report a change to a parameter's Source. Each of its two ways lets some callers in, as each role does."""
    old, new = (set(filter(None, each.origin.split(" or "))) for each in (before, after))
    if old != new:
        report(_source_rule(old, new), after.line, name=after.name, old=before.origin, new=after.origin)
    if old and new and new <= old and is_always_needed(before) and not is_always_needed(after):
        report("source-optional", after.line, old=before.origin)


def _source_rule(old: set[str], new: set[str]) -> str:
    """The rule for a Source whose ways differ. One that is swapped for another counts as dropped."""
    if not old:
        return "source-added"
    if old < new:
        return "source-widened"
    return "source-narrowed" if new and new < old else "source-dropped"


def _origin_changes(before: Parameter, after: Parameter, report: Reporter) -> None:
    name, line = after.name, after.line
    _source_changes(before, after, report)
    old_tool, new_tool = (each.lookup and each.lookup.tool.removeprefix("tools.") for each in (before, after))
    if new_tool and new_tool != old_tool:
        report("lookup-added", line, name=name, new=new_tool)
    elif old_tool and not (new_tool or after.source):
        report("lookup-dropped", line, name=name, old=old_tool)
    elif before.lookup and after.lookup and tokens(before.lookup.label) != tokens(after.lookup.label):
        report("wording-changed", line, part=name)
    if (before.type.kind == "secret") != (after.type.kind == "secret"):
        report("secret-added" if after.type.kind == "secret" else "secret-dropped", line, name=name)


def _rule_changes(old: Contract, new: Contract, report: Reporter) -> None:
    """Report the changes to Rules. No one can tell what an edited check passes, so it counts as a new one."""
    before, after = ({condition_tokens(rule.check): rule for rule in each.rules} for each in (old, new))
    for meaning, rule in after.items():
        if meaning not in before:
            report("check-added", rule.line, check=rule.check)
        elif set(rule.message.texts) != set(before[meaning].message.texts):
            report("wording-changed", rule.line, part=rule.check)
    table = first_line(new.rules)
    for meaning, rule in before.items():
        if meaning not in after:
            report("check-removed", table, check=rule.check)

"""Compares what two contracts require beyond types: conditions, where values come from, and which are secret."""

from skill_md.authoring.diff.expressions import condition_tokens, tokens
from skill_md.authoring.reports.model import Reporter
from skill_md.contract.model import Contract, Parameter


def requirement_changes(old: Contract, new: Contract, report: Reporter) -> None:
    table = new.parameters[0].line if new.parameters else 0
    for before in old.parameters:
        if after := new.by_name.get(before.name):
            _origin_changes(before, after, report)
        elif before.source:  # a rename could hand the value to chat
            report("source-dropped", table, name=before.name, old=before.origin)
        # An object with no fields takes what no tool has offered.
        for field in before.fields if after and not after.fields else ():
            if field.lookup:
                report(
                    "lookup-dropped", after and after.line, name=f"{before.name}.{field.name}", old=field.lookup.tool
                )
    for after in (each for each in new.parameters if each.required_when and each.default is None):
        was, when = old.by_name.get(after.name), condition_tokens(after.required_when)
        was_given = was and was.default is None and (was.required or condition_tokens(was.required_when) == when)
        if not was_given:
            report("required-when", after.line, name=after.name, when=after.required_when)
    _rule_changes(old, new, report)


def _source_changes(before: Parameter, after: Parameter, report: Reporter) -> None:
    """Each of a Source's two ways lets some callers in, as each role does."""
    old, new = (set(filter(None, each.origin.split(" or "))) for each in (before, after))
    if old != new:
        rule = "added" if not old else "widened" if old < new else "narrowed" if new and new < old else "dropped"
        report(f"source-{rule}", after.line, name=after.name, old=before.origin, new=after.origin)
    if old and new and new <= old and _is_required(before) and not _is_required(after):
        report("source-optional", after.line, old=before.origin)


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


def _is_required(parameter: Parameter) -> bool:
    return parameter.required and parameter.default is None


def _rule_changes(old: Contract, new: Contract, report: Reporter) -> None:
    """No one can tell whether an edited check passes all that it passed, so it counts as a new one."""
    before, after = ({condition_tokens(rule.check): rule for rule in each.rules} for each in (old, new))
    for meaning, rule in after.items():
        if meaning not in before:
            report("check-added", rule.line, check=rule.check)
        elif set(rule.message.texts) != set(before[meaning].message.texts):
            report("wording-changed", rule.line, part=rule.check)
    table = new.rules[0].line if new.rules else 0
    for meaning, rule in before.items():
        if meaning not in after:
            report("check-removed", table, check=rule.check)

"""Compares what two contracts demand beyond types: conditions, where values come from, and which are secret."""

from collections.abc import Iterator

from skill_md.authoring.diff.changes import Change, change
from skill_md.authoring.expressions import Tokens, tokens
from skill_md.contract.model import Contract, Parameter


def demand_changes(old: Contract, new: Contract) -> Iterator[Change]:
    table = new.parameters[0].line if new.parameters else 0
    for before in old.parameters:
        if after := new.by_name.get(before.name):
            yield from _origin_changes(before, after)
        elif before.source:  # a rename could hand the value to chat
            yield change("source-dropped", table, name=before.name, old=before.source)
    for after in (each for each in new.parameters if each.required_when and each.default is None):
        was = old.by_name.get(after.name)
        was_given = (
            was
            and was.default is None
            and (was.required or _meaning(was.required_when) == _meaning(after.required_when))
        )
        if not was_given:
            yield change("required-when", after.line, name=after.name, when=after.required_when)
    yield from _rule_changes(old, new)


def _origin_changes(before: Parameter, after: Parameter) -> Iterator[Change]:
    name, line = after.name, after.line
    if before.source and before.source != after.source:
        yield change("source-dropped", line, name=name, old=before.source)
    elif after.source and not before.source:
        yield change("source-added", line, name=name, new=after.source)
    elif before.source and _is_demanded(before) and not _is_demanded(after):
        yield change("source-optional", line, old=before.source)
    old_tool, new_tool = (each.lookup and each.lookup.tool.removeprefix("tools.") for each in (before, after))
    if new_tool and new_tool != old_tool:
        yield change("lookup-added", line, name=name, new=new_tool)
    elif old_tool and not (new_tool or after.source):
        yield change("lookup-dropped", line, name=name, old=old_tool)
    elif before.lookup and after.lookup and tokens(before.lookup.label, {}) != tokens(after.lookup.label, {}):
        yield change("wording-changed", line, part=name)
    if (before.type.kind == "secret") != (after.type.kind == "secret"):
        yield change("secret-added" if after.type.kind == "secret" else "secret-dropped", line, name=name)


def _is_demanded(parameter: Parameter) -> bool:
    return parameter.required and parameter.default is None


def _rule_changes(old: Contract, new: Contract) -> Iterator[Change]:
    """No one can tell whether an edited check passes all that it passed, so it counts as a new one."""
    before, after = ({_meaning(rule.check): rule for rule in each.rules} for each in (old, new))
    for meaning, rule in after.items():
        if meaning not in before:
            yield change("check-added", rule.line, check=rule.check)
        elif set(rule.message.texts) != set(before[meaning].message.texts):
            yield change("wording-changed", rule.line, part=rule.check)
    table = new.rules[0].line if new.rules else 0
    yield from (change("check-removed", table, check=rule.check) for key, rule in before.items() if key not in after)


def _meaning(condition: str) -> Tokens:
    return tokens(condition and f"{{{{ {condition} }}}}", {})

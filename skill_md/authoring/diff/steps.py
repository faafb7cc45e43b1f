"""Compares two Steps tables. A step is known by what it runs, so a new name for it is only layout."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from skill_md.authoring.diff.changes import first_line
from skill_md.authoring.diff.expressions import Tokens, condition_tokens, tokens
from skill_md.authoring.reports.model import Reporter
from skill_md.catalog.skills import Skill
from skill_md.contract.model import Step


class _Meaning(NamedTuple):
    """A step in a form that can be compared, with the names of earlier steps replaced by their keys."""

    step: Step
    run: str
    when: Tokens
    values: dict[str, Tokens]


def step_changes(old: Skill, new: Skill, report: Reporter) -> None:
    before, after = _meanings(old), _meanings(new)
    table = first_line(new.contract.steps)
    still_confirms = old.confirms and new.confirms  # else it is confirm-dropped
    if still_confirms and (lost := next(_lost_confirmations(before, after), None)):
        report("confirm-step-dropped", after[lost].step.line if lost in after else table)
    for key in (key for key in before if key not in after):
        report("step-removed", table, run=before[key].run)
    for key, (step, run, when, values) in after.items():
        was = before.get(key)
        # No one can tell whether a new condition passes all that the old one passed.
        if step.otherwise and not (was and was.step.otherwise and was.when == when):
            report("step-refuses", step.line, code=step.otherwise, when=step.when)
        elif was and (was.when, was.step.otherwise) != (when, step.otherwise):
            report("step-condition", step.line, run=run, old=_condition_text(was.step), new=_condition_text(step))
        if not was:
            report("step-added", step.line, run=run)
            continue
        if was.values != values:
            report("step-values", step.line, run=run, old=_values_text(was.step), new=_values_text(step))
        if was.step.versions != step.versions:
            report("step-range", step.line, run=run, old=was.step.versions, new=step.versions)
    old_order, new_order = ([key for key in steps if key in before and key in after] for steps in (before, after))
    if old_order != new_order:
        runs = [[after[key].run for key in order] for order in (old_order, new_order)]
        report("steps-reordered", table, old=" → ".join(runs[0]), new=" → ".join(runs[1]))


def _lost_confirmations(before: dict[str, _Meaning], after: dict[str, _Meaning]) -> Iterator[str]:
    """The keys of the confirm steps that guard less than before: gone, or moved after a step that they guarded.

    A confirm step with a condition may waive the yes, so a new condition counts too.
    """
    old_order, new_order = list(before), list(after)
    for key in (key for key, each in before.items() if each.step.confirms):
        guarded = {each for each in old_order[old_order.index(key) :] if not before[each].step.asks}
        if key not in after or not guarded.isdisjoint(new_order[: new_order.index(key)]):
            yield key
    for key, (step, _, when, _) in after.items():
        if step.confirms and when and not step.otherwise and not (key in before and before[key].when == when):
            yield key


def _meanings(skill: Skill) -> dict[str, _Meaning]:
    """Each step by its key, which is what it runs and how many steps have run that so far."""
    meanings = {}
    keys: dict[str, str] = {}
    seen: Counter[str] = Counter()
    for step in skill.contract.steps:
        tool = skill.tool(step.tool or "")
        run = tool.name if tool else step.run
        seen[run] += 1
        key = f"{run} {seen[run]}"
        values = {name: tokens(text, keys) for name, text in step.arguments}
        meanings[key] = _Meaning(step, run, condition_tokens(step.when, keys), values)
        keys[step.name] = key
    return meanings


def _condition_text(step: Step) -> str:
    return " | ".join(filter(None, (step.when, step.otherwise)))


def _values_text(step: Step) -> str:
    return ", ".join(f"{name}={text}" for name, text in step.arguments)

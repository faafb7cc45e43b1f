"""Walks an LLM's plan. Each step starts an ordinary task, so it asks, looks up and confirms as it does alone."""

import json
from collections.abc import Mapping
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.operands import clock_of
from skill_md.dialogue.reading import Reading
from skill_md.errors import Base, SkillError
from skill_md.policy.binding import is_due
from skill_md.state import MAX_KEPT_CHARACTERS, Origin, Plan
from skill_md.support.templates import TemplateError, evaluate
from skill_md.values.types import Conventions


def next_step(plan: Plan, request: str, skills: Mapping[str, Skill], conventions: Conventions) -> Reading | None:
    """The first step ahead whose condition holds, as if the user had asked for it. Raises SkillError."""
    names = clock_of(conventions) | plan.outputs
    for position, step in enumerate(plan.ahead):
        try:
            if not is_due(step.name, step.when, names, plan.outputs):
                continue
            given = step.values | {name: evaluate(path, names) for name, path in step.links.items()}
        except TemplateError as error:
            raise SkillError(Base.INVALID_OUTPUT, f"step {step.name}: {error}") from None
        skill = skills.get(step.skill)
        if not skill or given.keys() - skill.contract.user_supplied.by_name.keys():
            raise SkillError(Base.UNAVAILABLE, f"step {step.name}: {step.skill} has changed since it was planned")
        origin = Origin(request=request, plan=plan.but(ahead=plan.ahead[position:]))
        reading = Reading(skill=skill.id, afresh=True, sources=dict.fromkeys(given, "llm"), origin=origin)
        for name, value in given.items():
            if value is not None:
                reading.found.take(skill.contract, name, value, conventions)
        return reading
    return None


def after_step(plan: Plan, output: Mapping[str, Any], wrote: bool) -> Plan:
    """The plan once its present step has run. An output that is too large to store is left out."""
    step, *ahead = plan.ahead
    is_kept = len(json.dumps(output, default=str)) <= MAX_KEPT_CHARACTERS
    return plan.but(
        ahead=tuple(ahead),
        outputs=plan.outputs | {step.name: dict(output) if is_kept else {}},
        written=(*plan.written, step.skill) if wrote else plan.written,
    )

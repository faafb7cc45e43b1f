"""What a plan is about to write, as the task that the user is asked to confirm."""

from collections.abc import Mapping
from contextlib import suppress

from skill_md.catalog.skills import Skill
from skill_md.dialogue import filling
from skill_md.dialogue.state import Task
from skill_md.templates import TemplateError, fill
from skill_md.values.types import BadValue, Conventions
from skill_md.values.validation import validate


def next_write(task: Task, skills: Mapping[str, Skill], conventions: Conventions) -> Task | None:
    """None unless the plan waits at a confirm step. A value that is not valid is left out, and will fail the step."""
    steps, pause = skills[task.skill].contract.steps, task.pause
    if not (pause and steps[pause.step].confirms):
        return None
    step = steps[pause.step + 1]
    contract, values = skills[step.skill or ""].contract, {}
    for name, template in step.arguments:
        with suppress(TemplateError, BadValue):
            if (raw := fill(template, task.values | pause.by_step)) is not None:
                values[name] = validate(contract.by_name[name].type, raw, conventions)
    write = Task(skill=contract.id, digest="", values=values, sources=dict.fromkeys(values, "llm"))
    return filling.with_defaults(write, contract, conventions)

"""The only way to a write: when a yes is needed, what it is for, and when it stops counting.

A yes is for one question, as it was shown, to that user, under that contract, its steps and its tools' code. It
counts once, and only while the facts behind the question are fresh. `call_tool` makes no write without a `Consent`.
"""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import Step
from skill_md.errors import Base, SkillError
from skill_md.policy.redaction import without_secrets
from skill_md.state import Pause, State, Task

# The sources of a value that is not in the user's own words.
PRESUMED = ("history", "llm", "tool", "reader")


@dataclass(frozen=True)
class Consent:
    """How one run stands with its user. The default allows no write."""

    is_needed: bool = True
    """False only where the author has waived the yes, and all is in the user's own words."""
    is_given: bool = False
    """Whether the user has agreed to the values as they are now."""
    answers_pause: bool = False
    """Whether this very message said yes to the question at which the run had paused."""
    is_presumed: bool = False
    """Whether a value, or the run itself, is not in the user's own words."""

    def check_write(self, tool: str) -> None:
        """Raises unless this run may write."""
        if self.is_needed and not self.is_given:
            why = "has had no yes. A tool that starts it through ctx.run must say that it writes"
            raise SkillError(Base.INTERNAL_ERROR, f"{tool} writes, and {why}")

    def is_due_before(self, step: Step, skill: Skill, catalog: Catalog) -> bool:
        """Whether a skill that puts its own questions must ask for a yes before this step, which asks for none."""
        if self.is_given:
            return False
        if catalog.step_writes(skill, step):
            return self.is_needed
        target = catalog.target_of(step)
        # A skill that confirms and writes nothing has no better place for the question than its first step.
        has_no_place = not (skill.writes or any(each.confirms for each in skill.contract.steps))
        return skill.confirms and (has_no_place or bool(target and target.confirms))

    def on_changed_facts(self) -> "Consent":
        """The consent without its yes, for when a repeated read differs from what the user was shown."""
        return replace(self, is_given=False, answers_pause=False)

    def past_skipped_confirm(self) -> "Consent":
        """The consent after a `confirm` step whose When is false.

        The author wants no yes in that case, which holds only if all is in the user's own words.
        """
        return self if self.is_presumed else replace(self, is_given=True)


NONE = Consent()
# For the one call that the user has just approved, and for the skill that fetches the person they asked for.
GIVEN = Consent(is_given=True)


def for_run(skill: Skill, task: Task, *, yes: bool, is_unasked: bool) -> Consent:
    """The consent that a task's run starts with. `yes` says that this message agreed to what was shown.

    `is_unasked` is for a run that goes on by itself, when the message was about something else.
    """
    presumed = is_unasked or is_presumed(task)
    pause = task.pause
    agreed_earlier = bool(pause and not is_unasked and pause.agreed == without_secrets(skill.contract, task.values))
    return Consent(
        is_needed=skill.confirms or presumed,
        is_given=yes or agreed_earlier,
        answers_pause=yes and bool(pause),
        is_presumed=presumed,
    )


def presumed_names(task: Task) -> list[str]:
    """The parameters whose values are not in the user's own words."""
    return [name for name, source in task.sources.items() if source in PRESUMED]


def is_presumed(task: Task) -> bool:
    """Whether a value, or the very choice of this step, is not the user's own. A write then always needs a yes."""
    return bool(presumed_names(task) or task.origin.plan or task.origin.is_follow_up)


def proposes_writes(skill: Skill) -> bool:
    """Whether an LLM comes up with its writes, each of which then needs a yes of its own."""
    return bool(skill.contract.prompt and not skill.contract.steps and any(map(skill.may_write, skill.tools)))


def is_due_before_run(skill: Skill, task: Task) -> bool:
    """Whether the yes is asked for before the run. Steps and LLMs that put their own questions ask during it."""
    if task.origin.is_follow_up and skill.seems_to_write and not task.pause:
        return True
    if skill.contract.has_questions or proposes_writes(skill):
        return False
    return skill.confirms or (skill.writes and is_presumed(task))


def needs_conversation(skill: Skill, catalog: Catalog) -> bool:
    """Whether one yes to a direct run can't cover it.

    Such a run starts from the first step. So it would never get past a second question, a write that comes before a
    question would be repeated, and no write that an LLM comes up with could be shown beforehand.
    """
    steps = skill.contract.steps
    if skill.contract.kind != "contract" or proposes_writes(skill):
        return True
    last_question = max((position for position, step in enumerate(steps) if step.asks or step.confirms), default=0)
    writes_before_question = any(catalog.step_writes(skill, step) for step in steps[:last_question])
    return writes_before_question or sum(step.confirms for step in steps) > 1


def is_shown(task: Task) -> bool:
    """Whether a yes would be for just these values, defaults included."""
    return task.shown == task.values


def approval_key(turn: str, user: str | None, skill: Skill, code: str, values: Mapping[str, Any], text: str) -> str:
    """What a direct run's question is stored under. No secret goes into it, since a short one could be guessed back."""
    shown = sorted(map(ascii, without_secrets(skill.contract, values).items()))
    return hashlib.sha256(ascii([turn, user, skill.id, skill.digest, code, shown, text]).encode()).hexdigest()


def void(state: State) -> State:
    """The state with nothing that waits for a yes, so that the values are shown again before one counts."""
    return state.but(tasks=tuple(task.but(shown=None) for task in state.tasks)) if state.tasks else state


def after_write(state: State) -> State:
    """The state with every waiting task marked stale, since a write may have made what they read untrue."""
    return state.but(tasks=tuple(map(_stale, state.tasks))) if state.tasks else state


def under_code(state: State, code: str) -> State:
    """The state for tools whose digest is `code`.

    After an edit of the tools no earlier yes stands, and a run that has only read starts again.
    """
    if state.code == code:
        return state

    def reset(pause: Pause) -> Pause:
        return pause.but(agreed=None, is_stale=pause.is_stale or not pause.wrote)

    tasks = tuple(task.but(shown=None, pause=task.pause and reset(task.pause)) for task in state.tasks)
    return state.but(tasks=tasks, code=code)


def _stale(task: Task) -> Task:
    """The task with its confirmation void and its reads to be repeated, but for values that it has written with."""
    pause = task.pause
    fixed = pause.fixed if pause else ()
    return task.but(
        shown=None,
        menus={name: menu.but(is_stale=name not in fixed) for name, menu in task.menus.items()},
        lines={name: lines if name in fixed else tuple(map(_stale, lines)) for name, lines in task.lines.items()},
        pause=pause and pause.but(is_stale=True, agreed=pause.agreed if pause.wrote else None),
        is_orphan=task.is_orphan or _cannot_read_again(task),
    )


def _cannot_read_again(task: Task) -> bool:
    """Whether it rests on reads that can't be repeated without writes: an LLM's, or a plan's earlier steps'."""
    pause, plan = task.pause, task.origin.plan
    if pause and pause.talk and pause.wrote:
        return True
    return bool(plan and plan.outputs and any(step.when or step.links for step in plan.ahead))

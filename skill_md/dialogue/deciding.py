"""What a task does next. Authors write no flows: every question follows from the contract."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Parameter
from skill_md.dialogue import filling, menus
from skill_md.dialogue.actions import Action, Do, Transition
from skill_md.policy import binding, consent
from skill_md.policy.redaction import as_shown
from skill_md.state import Menu, Pause, State, Task
from skill_md.values.types import Conventions, Problem

MAX_MISSES = 3
MAX_LISTED_CHOICES = 12


@dataclass(frozen=True)
class Decision:
    """The last task of `state` is the one to decide on, as it was before this message.

    Each refusal puts one more value in doubt, and none that a write has fixed, so deciding again comes to an end.
    """

    skill: Skill
    conventions: Conventions
    state: State

    def on(self, task: Task, note: str | None = None, *, must_confirm: bool = False) -> Transition:
        """Refuse, look up, ask, confirm or run."""
        skill, contract = self.skill, self.skill.contract
        task = menus.by_label(task, menus.current(task, self._complete(task), skill))
        complete = self._complete(task)
        if binding.is_unidentified(contract, filling.missing(complete, contract)):
            return self._leaving(Action(Do.DENY, complete, "unidentified"))
        if (pause := task.pause) and (changed := pause.changed_in(complete.values)):
            if pause.wrote:
                return self._too_late(task, pause, changed)
            return self.on(task.but(pause=None), note, must_confirm=must_confirm)  # reads can start over
        offered = menus.current(task, complete, skill)
        if name := menus.unoffered(complete, offered):
            return self._refuse(task, [name], Problem(reason="not_offered"))
        unsettled, due = filling.open_questions(complete, skill), menus.due(complete, skill)
        awaited = {*unsettled, *filling.deferred(task, contract)}
        awaited |= contract.by_name.keys() - complete.values.keys() if unsettled or due else set()
        # Before any lookup, or a day that has passed would be told as "no room is free".
        if rule := binding.broken_rule(contract, complete.values, self.conventions, awaited):
            facts = {"rule": contract.rules.index(rule), "values": as_shown(contract, complete.values)}
            names = [name for name in contract.user_supplied.by_name if name in rule.reads]
            return self._refuse(task, names, Problem(reason="rule", facts=facts))
        if due:
            return self._leaving(Action(Do.LOOK_UP, complete.but(asking=due), note, must_confirm=must_confirm))
        question: dict[str, Any] = {"asking": None, "options": (), "shown": None, "undecided": {}}
        # A question from before a write may rest on what is no longer so. The run reads again, and puts it anew.
        is_stale = bool(pause and pause.is_stale)
        if unsettled:
            question |= {"asking": unsettled[0], "options": _options(task, contract.by_name[unsettled[0]], offered)}
        elif (must_confirm and not is_stale) or consent.is_due_before_run(skill, task):
            question["shown"] = complete.values
        else:
            granted = consent.for_run(skill, complete, yes=False, is_unasked=must_confirm)
            return self._leaving(Action(Do.RUN, complete.but(**question), consent=granted))
        action = Action(Do.ASK if unsettled else Do.CONFIRM, complete.but(**question), note)
        return self._holding(task.but(**question)), action

    def _complete(self, task: Task) -> Task:
        return filling.with_defaults(task, self.skill.contract, self.conventions)

    def _leaving(self, action: Action) -> Transition:
        return self.state.but(tasks=self.state.tasks[:-1]), action

    def _holding(self, task: Task) -> State:
        return self.state.but(tasks=(*self.state.tasks[:-1], task))

    def _too_late(self, task: Task, pause: Pause, changed: list[str]) -> Transition:
        """A write rests on the earlier values, so they come back."""
        parameters = self.skill.contract.by_name
        kept = {name: pause.values[name] for name in changed if name in pause.values}
        task = filling.without(task, changed)
        task = task.but(values=task.values | kept, sources=task.sources | dict.fromkeys(kept, "answer"))
        if any(parameters[name].source for name in changed) or pause.changed_in(self._complete(task).values):
            return self._leaving(Action(Do.GIVE_UP, task, "edited"))
        return self.on(task, "too_late", must_confirm=True)

    def _refuse(self, task: Task, names: list[str], problem: Problem) -> Transition:
        """Values that are each valid and don't go together. The one that is lacking or came last is asked for."""
        before = self.state.task or task
        free = [name for name in names if not (task.pause and name in task.pause.fixed)]
        lacking = [name for name in free if name not in self._complete(task).values]
        changed = [name for name in free if task.values.get(name) != before.values.get(name)]
        misses = before.misses + bool(before.asking)
        if not free or misses >= MAX_MISSES:
            return self._leaving(Action(Do.GIVE_UP, task, refused=(next(iter(names), ""), problem)))
        name = (lacking or changed or [name for name in free if name in task.values] or free)[-1]
        task = filling.without(task, [name])
        if name in changed and name in before.values:  # a bad value replaces nothing
            task = task.but(
                values=task.values | {name: before.values[name]}, sources=task.sources | {name: before.sources[name]}
            )
        task = filling.doubting(task.but(misses=misses, demanded=name if lacking else None), [name])
        state, action = replace(self, state=self._holding(task.but(asking=None))).on(task)
        return state, replace(action, refused=action.refused or (name, problem))


def _options(task: Task, parameter: Parameter, offered: Mapping[str, Menu]) -> tuple[Any, ...]:
    if parameter.name in task.candidates:
        return task.candidates[parameter.name]
    if parameter.name in offered:
        return offered[parameter.name].values[:MAX_LISTED_CHOICES]
    choices = parameter.type.choices if parameter.type.kind == "enum" else ()
    return tuple(choice.value for choice in choices) if len(choices) <= MAX_LISTED_CHOICES else ()

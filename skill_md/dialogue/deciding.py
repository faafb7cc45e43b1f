"""What a task does next. Authors write no flows: every question follows from the contract."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Parameter, Rule
from skill_md.dialogue import filling, lines, menus
from skill_md.dialogue.actions import Action, Do, Transition
from skill_md.policy import binding, consent
from skill_md.policy.redaction import as_shown
from skill_md.state import Menu, Pause, State, Task
from skill_md.values.types import Conventions, Problem

# After this many useless answers in a row, a task is given up.
MAX_MISSES = 3
MAX_LISTED_CHOICES = 12


@dataclass(frozen=True)
class Decision:
    """Decides on the last task of `state`, which holds that task as it was before this message.

    Each refusal puts one more value in doubt, and none that a write has fixed, so deciding again comes to an end.
    """

    skill: Skill
    conventions: Conventions
    state: State

    def on(self, task: Task, note: str | None = None, *, must_confirm: bool = False) -> Transition:
        """Return the task's next step, which is the first that applies of: refuse, look up, ask, confirm and run."""
        skill, contract = self.skill, self.skill.contract
        focus = task.line
        task = lines.synced(task.but(line=None), contract)
        task = menus.by_label(task, skill, menus.current(task, self._complete(task), skill))
        complete = self._complete(task)
        if binding.is_unidentified(contract, filling.missing(complete, contract)):
            return self._leaving(Action(Do.DENY, complete, "unidentified"))
        if (pause := task.pause) and (changed := pause.changed_in(complete.values)):
            if pause.wrote:
                return self._too_late(task, pause, changed)
            return self.on(task.but(pause=None), note, must_confirm=must_confirm)  # reads can start over
        if name := menus.unoffered(complete, skill, menus.current(task, complete, skill)):
            return self._refuse(task, [name], Problem(reason="not_offered"))
        unsettled, due = filling.open_questions(complete, skill), menus.due(complete, skill)
        if unsettled and unsettled[0] in contract.records and not contract.by_name[unsettled[0]].type.many:
            # A lone record starts out empty, and is asked for field by field.
            task = filling.with_value(task, contract, unsettled[0], {}, "answer")
            return self.on(task, note, must_confirm=must_confirm)
        task, line_action, unfinished = self._on_lines(task, unsettled, focus, is_due=bool(due))
        complete = self._complete(task)
        waits = bool(unsettled or due or unfinished)
        # Before any lookup, or a day that has passed would be told as "no room is free".
        if rule := self._broken_rule(task, complete, {*unsettled, *unfinished}, waits=waits):
            facts = {"rule": contract.rules.index(rule), "values": as_shown(contract, complete.values)}
            names = [name for name in contract.user_supplied.by_name if name in rule.reads]
            return self._refuse(task.but(line=None), names, Problem(reason="rule", facts=facts))
        if line_action:
            action = replace(line_action, task=complete.but(shown=None), note=note, must_confirm=must_confirm)
            return (self._holding(task.but(shown=None)), action) if action.do is Do.ASK else self._leaving(action)
        if due:
            return self._leaving(Action(Do.LOOK_UP, complete.but(asking=due), note, must_confirm=must_confirm))
        return self._ask_or_run(task, complete, unsettled, note, must_confirm)

    def _broken_rule(self, task: Task, complete: Task, unsettled: set[str], *, waits: bool) -> Rule | None:
        """The first broken rule that can be judged yet. While the task `waits`, any missing value may still come."""
        contract = self.skill.contract
        awaited = unsettled | filling.deferred(task, contract) | menus.unread(complete, self.skill)
        if waits:
            awaited |= contract.by_name.keys() - complete.values.keys()
        return binding.broken_rule(contract, complete.values, self.conventions, awaited)

    def _on_lines(
        self, task: Task, unsettled: list[str], focus: int | None, *, is_due: bool
    ) -> tuple[Task, Action | None, set[str]]:
        """Decide on each line until one needs something.

        Returns the task, that line's action if there is one, and the parameters whose lines are not done. The lines
        wait while a lookup `is_due`, or while a question that comes before them is open.
        """
        contract = self.skill.contract
        places = {name: place for place, name in enumerate(contract.by_name)}
        for name, held in task.lines.items():
            record = self.skill.records[name]
            asked_first = {
                *task.doubted,
                *task.candidates,
                *(each for field in record.contract.parameters for each in record.lookup_inputs(field)),
            }
            if is_due or any(each in asked_first or places[each] <= places[name] for each in unsettled):
                return task, None, {*task.lines}
            # The reply may open with a word on the line that the message was about, or on one with a bad value.
            for *_, index in sorted((index != focus, not line.doubted, index) for index, line in enumerate(held)):
                line = lines.in_context(self._complete(task).but(lines=task.lines), contract, name, index)
                state, action = Decision(record, self.conventions, State(tasks=(line,))).on(line)
                task = lines.with_line(task, contract, name, index, state.task or action.task or line)
                if action.do is not Do.RUN:
                    asked = task.but(asking=name, line=index, options=action.task.options if action.task else ())
                    return asked, replace(action, refused=lines.lifted(action.refused, asked, contract)), {*task.lines}
        return task, None, set()

    def _ask_or_run(
        self, task: Task, complete: Task, unsettled: list[str], note: str | None, must_confirm: bool
    ) -> Transition:
        """Ask for the first unsettled value. With none left, ask for a yes if one is due, and else run."""
        skill, pause = self.skill, task.pause
        question: dict[str, Any] = {"asking": None, "options": (), "shown": None, "undecided": {}, "page": 0}
        # A question from before a write may rest on what is no longer so. The run reads again, and puts it anew.
        is_stale = bool(pause and pause.is_stale)
        if unsettled:
            page = task.page if unsettled[0] == task.asking and unsettled[0] not in task.candidates else 0
            options = _options(task, skill.contract.by_name[unsettled[0]], menus.current(task, complete, skill), page)
            question |= {"asking": unsettled[0], "options": options, "page": page}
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
        """The action, with the task taken out of the state."""
        return self.state.but(tasks=self.state.tasks[:-1]), action

    def _holding(self, task: Task) -> State:
        """The state, with this as its running task."""
        return self.state.but(tasks=(*self.state.tasks[:-1], task))

    def _too_late(self, task: Task, pause: Pause, changed: list[str]) -> Transition:
        """Undo a change to values that a write already rests on, and tell the user so."""
        parameters = self.skill.contract.by_name
        kept = {name: pause.values[name] for name in changed if name in pause.values}
        task = filling.without(task, changed)
        task = task.but(values=task.values | kept, sources=task.sources | dict.fromkeys(kept, "answer"))
        if any(parameters[name].source for name in changed) or pause.changed_in(self._complete(task).values):
            return self._leaving(Action(Do.GIVE_UP, task, "edited"))
        return self.on(task, "too_late", must_confirm=True)

    def _refuse(self, task: Task, names: list[str], problem: Problem) -> Transition:
        """Refuse values that are each valid but break a rule, or are not on offer.

        Of `names`, the one that is lacking or came last is asked for. The task is given up if none can change.
        """
        before = self.state.task or task
        changeable = [name for name in names if not (task.pause and name in task.pause.fixed)]
        lacking = [name for name in changeable if name not in self._complete(task).values]
        changed = [name for name in changeable if task.values.get(name) != before.values.get(name)]
        misses = before.misses + bool(before.asking)
        if (
            not changeable
            or misses >= MAX_MISSES
            or (problem.reason == "rule" and self._has_no_other(task, changeable))
        ):
            return self._leaving(Action(Do.GIVE_UP, task, refused=(next(iter(names), ""), problem)))
        held = [name for name in changeable if name in task.values]
        name = (lacking or changed or held or changeable)[-1]
        if problem.reason == "rule" and (narrowed := self._with_line_in_doubt(task, name, problem.facts["rule"])):
            task = narrowed.but(misses=misses)
        else:
            task = filling.without(task, [name])
            if name in changed and name in before.values:  # a bad value replaces nothing
                values, sources = {name: before.values[name]}, {name: before.sources[name]}
                task = task.but(values=task.values | values, sources=task.sources | sources)
            task = filling.doubting(task.but(misses=misses, demanded=name if lacking else None), [name])
        state, action = replace(self, state=self._holding(task.but(asking=None))).on(task)
        return state, replace(action, refused=action.refused or (name, problem))

    def _with_line_in_doubt(self, task: Task, name: str, rule: int) -> Task | None:
        """Doubt only the field of the line that breaks a rule, so that the other lines stay.

        None if no line is to blame.
        """
        contract, values = self.skill.contract, self._complete(task).values
        if not (blamed := lines.to_blame(contract, name, contract.rules[rule], values, self.conventions)):
            return None
        index, field = blamed
        line = filling.doubting(filling.without(task.lines[name][index], [field]), [field])
        return lines.with_line(task, contract, name, index, line)

    def _has_no_other(self, task: Task, names: list[str]) -> bool:
        """Whether the refused value is the only row that there is, whatever the user answers."""
        parameter, menu = self.skill.contract.by_name[names[0]], task.menus.get(names[0])
        inputs = self.skill.contract.user_supplied.by_name.keys() & self.skill.lookup_inputs(parameter)
        is_fixed = parameter.required and not (names[1:] or inputs or parameter.fields)
        return bool(is_fixed and menu and len(menu.values) == 1)


def _options(task: Task, parameter: Parameter, offered: Mapping[str, Menu], page: int) -> tuple[Any, ...]:
    """The answers to list with a question: its candidates, a page of its rows, or a short enum's choices."""
    if parameter.name in task.candidates:
        return task.candidates[parameter.name]
    if parameter.name in offered:
        return offered[parameter.name].values[page : page + MAX_LISTED_CHOICES]
    choices = parameter.type.choices if parameter.type.kind == "enum" else ()
    return tuple(choice.value for choice in choices) if len(choices) <= MAX_LISTED_CHOICES else ()

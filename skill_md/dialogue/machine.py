"""The dialogue. Authors write no flows: every question follows from the parameter table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Parameter
from skill_md.contract.obligations import as_shown, broken_rule
from skill_md.dialogue import filling, menus
from skill_md.dialogue.state import Action, Reading, State, Task
from skill_md.execution.lookups import Menu
from skill_md.execution.pauses import Pause
from skill_md.values.types import Conventions, Problem

MAX_MISSES = 3
MAX_WAITING = 2
MAX_LISTED_CHOICES = 12
MAX_RECENT = 50
SMALL_TALK = ("thanks", "greeting", "help", "farewell")

Step = tuple[State, Action]


@dataclass(frozen=True)
class Dialogue:
    skills: Mapping[str, Skill]
    conventions: Conventions
    user: Mapping[str, Any] = field(default_factory=dict)

    def current(self, state: State) -> State:
        """A stored state, under the contracts as they are now."""
        tasks = (task for task in state.tasks if task.skill in self.skills)
        offer = state.offer if state.offer and all(skill in self.skills for skill in state.offer.skills) else None
        rechecked = (filling.rechecked(task, self.skills[task.skill], self.conventions) for task in tasks)
        return state.but(tasks=tuple(map(self._identified, rechecked)), offer=offer)

    def step(self, state: State, reading: Reading) -> Step:
        declined = state.offer and reading.command in ("no", "wrong", "skip", "cancel")
        state = state.but(offer=reading.offer)
        if reading.command == "person":
            return state, Action("handoff", state.task)
        if reading.offer:
            return state, Action("clarify")
        if reading.skill:
            state = self._started(state, reading.skill, reading.afresh)
        if not state.task:
            if declined and reading.command == "cancel":
                return state, Action("cancelled")
            note = reading.command if reading.command in (*SMALL_TALK, "cancel", "restart") else None
            return state, Action("no_match", note="declined" if declined else note)
        if state.task.is_orphan:
            return state.but(tasks=state.tasks[:-1]), Action("gave_up", state.task, "edited")
        return (
            self._obey(state, state.task, reading.command)
            if reading.command
            else self._fill(state, state.task, reading)
        )

    def after_run(self, state: State, task: Task, output: Mapping[str, Any]) -> State:
        """Remember what a pronoun may point at."""
        contract = self.skills[task.skill].contract
        latest = filling.without_defaults(task).values | _scalars(output)
        latest = {name: value for name, value in latest.items() if name not in contract.secrets}
        older = {name: value for name, value in state.recent.items() if name not in latest and name not in output}
        rows = next((each for each in output.values() if isinstance(each, list)), None)
        listed = [_scalars(row) for row in rows if isinstance(row, dict)] if rows else []
        return state.but(
            recent=dict([*older.items(), *latest.items()][-MAX_RECENT:]),
            listed=state.listed if rows is None else tuple(listed if len(listed) <= MAX_RECENT else ()),
        )

    def ask_again(self, state: State, task: Task, name: str, pause: Pause | None) -> Step | None:
        """For the action `ask`. None when the user has had enough tries, as with guesses at a code."""
        if task.refusals + 1 >= MAX_MISSES:
            return None
        contract = self.skills[task.skill].contract
        others = [each for each in filling.alternatives(contract, name) if each in contract.spoken.by_name]
        again = filling.doubting(filling.without(filling.without_defaults(task), [name, *others]), [name])
        again = again.but(refusals=task.refusals + 1, pause=pause, misses=0)
        return self._decide(state.but(tasks=(*state.tasks, again)), again, must_confirm=True)

    def paused(self, state: State, task: Task, pause: Pause) -> Step:
        task = filling.without_defaults(task).but(pause=pause, misses=0)
        lacking = filling.missing(task, self.skills[task.skill].contract)
        task = filling.doubting(task, [pause.asking]) if pause.asking and pause.asking not in lacking else task
        return self._decide(state.but(tasks=(*state.tasks, task)), task, must_confirm=not pause.asking)

    def offered(self, state: State, look_up: Action, menu: Menu, words: Sequence[str]) -> Step:
        """Go on from a look-up."""
        assert look_up.task and look_up.task.asking
        task = filling.without_defaults(look_up.task)
        task = menus.with_menu(task, self.skills[task.skill], look_up.task.asking, menu, words)
        state = state.but(tasks=(*state.tasks, task))
        state, action = self._decide(state, task, look_up.note, must_confirm=look_up.must_confirm)
        return state, replace(action, refused=action.refused or look_up.refused)

    def resume(self, state: State) -> Step:
        """Put the running task's question again. Nothing runs unasked, since this message was not about it."""
        assert state.task
        if state.task.is_orphan:
            return self.step(state, Reading())
        return self._decide(state, state.task.but(misses=0), must_confirm=True)

    def _identified(self, task: Task) -> Task:
        return filling.identified(task, self.skills[task.skill].contract, self.user, self.conventions)

    def _fresh(self, skill: str) -> Task:
        return self._identified(Task(skill=skill, digest=self.skills[skill].digest))

    def _started(self, state: State, skill: str, afresh: bool) -> State:
        others = tuple(task.but(shown=None) for task in state.tasks if task.skill != skill)
        earlier = [task for task in state.tasks if task.skill == skill and not afresh]
        task = earlier[0] if earlier else self._fresh(skill)
        return state.but(tasks=(*others[-MAX_WAITING:], task))

    def _obey(self, state: State, task: Task, command: str) -> Step:
        contract = self.skills[task.skill].contract
        complete = filling.with_defaults(task, contract, self.conventions)
        if command == "cancel" or (command == "no" and not task.asking):
            return state.but(tasks=state.tasks[:-1]), Action("cancelled", complete)
        if command == "restart":
            return self._decide(state, self._fresh(task.skill), "restarted", must_confirm=True)
        if command == "yes" and task.shown == complete.values and not filling.open_questions(complete, contract):
            return state.but(tasks=state.tasks[:-1]), Action("run", complete.but(shown=None), yes=True)
        if command in ("skip", "no") and task.asking:
            return self._skip(state, task, task.asking)
        if command == "wrong" and task.values and not task.asking:
            return self._ask_what_changes(state, task.but(undecided={}))
        if command in SMALL_TALK or (command == "yes" and not task.asking):
            return self._decide(state, task, must_confirm=True)
        return self._miss(state, task, "unclear")

    def _skip(self, state: State, task: Task, name: str) -> Step:
        contract = self.skills[task.skill].contract
        if name not in task.values:
            task = filling.without(task, [name])
        task = task.but(
            doubted=tuple(each for each in task.doubted if each != name),
            candidates={each: values for each, values in task.candidates.items() if each != name},
            skipped=tuple(dict.fromkeys([*task.skipped, name])),
        )
        lacking = filling.missing(filling.with_defaults(task, contract, self.conventions), contract)
        others = [other for other in filling.alternatives(contract, name) if other not in task.skipped]
        if name in lacking and (contract.by_name[name].required or not others):
            return self._miss(state, task, "needed")
        return self._decide(state, task.but(misses=0))

    def _fill(self, state: State, before: Task, reading: Reading) -> Step:
        contract = self.skills[before.skill].contract
        task, problems = filling.merged(before, contract, reading, self.conventions)
        if reading.points_back:
            task = filling.recalled(task, contract, state.recalled(reading.row), self.conventions)
        if task.undecided:
            return self._ask_what_changes(state, task)
        refused = next(iter(problems.items()), None)
        progress = (task.values, task.candidates, task.halves) != (before.values, before.candidates, before.halves)
        if reading.skill or progress or (not refused and (reading.found or reading.found.named)):
            state, action = self._decide(state, task.but(misses=0))
        else:
            state, action = self._miss(state, task, None if refused else "unclear" if task.asking else "plain_yes")
        return state, replace(action, refused=refused or action.refused)

    def _ask_what_changes(self, state: State, task: Task) -> Step:
        """No values are shown, so the next yes is not for them."""
        task = task.but(shown=None)
        complete = filling.with_defaults(task, self.skills[task.skill].contract, self.conventions)
        return state.but(tasks=(*state.tasks[:-1], task)), Action("confirm", complete, "what_changes")

    def _miss(self, state: State, task: Task, note: str | None) -> Step:
        if task.misses + 1 >= MAX_MISSES:
            return state.but(tasks=state.tasks[:-1]), Action("gave_up", task)
        return self._decide(state, task.but(misses=task.misses + 1), note, must_confirm=True)

    def _decide(self, state: State, task: Task, note: str | None = None, *, must_confirm: bool = False) -> Step:
        """Look up, ask, confirm or run."""
        skill, waiting = self.skills[task.skill], state.tasks[:-1]
        contract, pause = skill.contract, task.pause
        complete = filling.with_defaults(task, contract, self.conventions)
        if filling.is_unidentified(complete, contract):
            return state.but(tasks=waiting), Action("denied", complete, "unidentified")
        if pause and (changed := [name for name in pause.used if pause.values.get(name) != complete.values.get(name)]):
            if not pause.wrote:  # the steps so far only read, so they can start over on the new values
                return self._decide(state, task.but(pause=None), note, must_confirm=must_confirm)
            if any(
                (name not in pause.values and contract.by_name[name].default) or contract.by_name[name].source
                for name in changed
            ):
                return state.but(tasks=waiting), Action("gave_up", task, "edited")
            kept = {name: pause.values[name] for name in changed if name in pause.values}
            task = filling.without(task, changed)
            task = task.but(values=task.values | kept, sources=task.sources | dict.fromkeys(kept, "answer"))
            return self._decide(state, task, "too_late", must_confirm=True)
        offered = menus.current(task, complete, skill)
        if name := menus.unoffered(complete, offered):
            return self._refuse(state, task, [name], Problem(reason="not_offered"))
        unsettled = filling.open_questions(complete, contract)
        awaited = {*unsettled, *filling.deferred(task, contract)}
        awaited |= contract.by_name.keys() - complete.values.keys() if unsettled else set()
        if name := menus.due(complete, skill):
            return state.but(tasks=waiting), Action(
                "look_up", complete.but(asking=name), note, must_confirm=must_confirm
            )
        if rule := broken_rule(contract, complete.values, self.conventions, awaited):
            facts = {"rule": contract.rules.index(rule), "values": as_shown(contract, complete.values)}
            names = [name for name in contract.spoken.by_name if name in rule.reads]
            return self._refuse(state, task, names, Problem(reason="rule", facts=facts))
        question: dict[str, Any] = {"asking": None, "options": (), "shown": None, "undecided": {}}
        # Steps that put their own questions also know where the yes belongs.
        confirms = not contract.has_questions and (skill.confirms or (skill.writes and filling.guessed(task)))
        if unsettled:
            question |= {"asking": unsettled[0], "options": _options(task, contract.by_name[unsettled[0]], offered)}
        elif must_confirm or confirms:
            question["shown"] = complete.values
        else:
            return state.but(tasks=waiting), Action("run", complete.but(**question))
        action = Action("ask" if unsettled else "confirm", complete.but(**question), note)
        return state.but(tasks=(*waiting, task.but(**question))), action

    def _refuse(self, state: State, task: Task, names: list[str], problem: Problem) -> Step:
        """Values that are each valid and don't go together. The one that is lacking or came last is asked for."""
        before = state.task or task
        lacking = [name for name in names if name not in task.values]
        changed = [name for name in names if task.values.get(name) != before.values.get(name)]
        misses = before.misses + bool(before.asking)
        if not names or misses >= MAX_MISSES:
            return state.but(tasks=state.tasks[:-1]), Action("gave_up", task, refused=(next(iter(names), ""), problem))
        name = (lacking or changed or names)[-1]
        task = filling.without(task, [name])
        if name in changed and name in before.values:  # a bad value replaces nothing
            task = task.but(
                values=task.values | {name: before.values[name]}, sources=task.sources | {name: before.sources[name]}
            )
        task = filling.doubting(task.but(misses=misses), [name])
        state, action = self._decide(state.but(tasks=(*state.tasks[:-1], task.but(asking=None))), task)
        return state, replace(action, refused=action.refused or (name, problem))


def _options(task: Task, parameter: Parameter, offered: Mapping[str, Menu]) -> tuple[Any, ...]:
    if parameter.name in task.candidates:
        return task.candidates[parameter.name]
    if parameter.name in offered:
        return offered[parameter.name].values[:MAX_LISTED_CHOICES]
    choices = parameter.type.choices if parameter.type.kind == "enum" else ()
    return tuple(choice.value for choice in choices) if len(choices) <= MAX_LISTED_CHOICES else ()


def _scalars(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if isinstance(value, str | int | float)}

"""The dialogue. Authors write no flows: every question follows from the parameter table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.dialogue import filling
from skill_md.dialogue.state import Action, Reading, State, Task
from skill_md.values.types import Conventions

MAX_MISSES = 3
MAX_WAITING = 2
MAX_LISTED_CHOICES = 12
MAX_RECENT = 50
SMALL_TALK = ("thanks", "greeting", "help", "farewell")
GUESSED = ("history", "llm")

Step = tuple[State, Action]


@dataclass(frozen=True)
class Dialogue:
    skills: Mapping[str, Skill]
    conventions: Conventions

    def current(self, state: State) -> State:
        """A stored state, under the contracts as they are now."""
        tasks = (task for task in state.tasks if task.skill in self.skills)
        offer = state.offer if state.offer and all(skill in self.skills for skill in state.offer.skills) else None
        rechecked = (filling.rechecked(task, self.skills[task.skill], self.conventions) for task in tasks)
        return state.but(tasks=tuple(rechecked), offer=offer)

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
        return (
            self._obey(state, state.task, reading.command)
            if reading.command
            else self._fill(state, state.task, reading)
        )

    def after_run(self, state: State, task: Task, output: Mapping[str, Any] | None, ask: str | None) -> State:
        """`ask` is the parameter that the skill's Errors section wants again."""
        contract = self.skills[task.skill].contract
        given = filling.without(task, [name for name, source in task.sources.items() if source == "default"])
        if ask:
            again = filling.doubting(filling.without(given, [ask, *filling.alternatives(contract, ask)]), [ask])
            return state.but(tasks=(*state.tasks, again))
        if output is None:
            return state
        latest = given.values | {name: value for name, value in output.items() if isinstance(value, str | int | float)}
        older = {name: value for name, value in state.recent.items() if name not in latest and name not in output}
        return state.but(recent=dict([*older.items(), *latest.items()][-MAX_RECENT:]))

    def resume(self, state: State) -> Step:
        """Put the running task's question again. Nothing runs unasked, since this message was not about it."""
        assert state.task
        return self._decide(state, state.task.but(misses=0), must_confirm=True)

    def _started(self, state: State, skill: str, afresh: bool) -> State:
        others = tuple(task.but(shown=None) for task in state.tasks if task.skill != skill)
        earlier = [task for task in state.tasks if task.skill == skill and not afresh]
        task = earlier[0] if earlier else Task(skill=skill, digest=self.skills[skill].digest)
        return state.but(tasks=(*others[-MAX_WAITING:], task))

    def _obey(self, state: State, task: Task, command: str) -> Step:
        contract = self.skills[task.skill].contract
        complete = filling.with_defaults(task, contract, self.conventions)
        if command == "cancel" or (command == "no" and not task.asking):
            return state.but(tasks=state.tasks[:-1]), Action("cancelled", complete)
        if command == "restart":
            return self._decide(state, Task(skill=task.skill, digest=task.digest), "restarted", must_confirm=True)
        if command == "yes" and task.shown == complete.values and not filling.next_question(complete, contract):
            return state.but(tasks=state.tasks[:-1]), Action("run", complete.but(shown=None))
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
            task = filling.recalled(task, contract, state.recent, self.conventions)
        if task.undecided:
            return self._ask_what_changes(state, task)
        refused = next(iter(problems.items()), None)
        progress = (task.values, task.candidates, task.halves) != (before.values, before.candidates, before.halves)
        if reading.skill or progress or (not refused and (reading.found or reading.found.named)):
            state, action = self._decide(state, task.but(misses=0))
        else:
            state, action = self._miss(state, task, None if refused else "unclear" if task.asking else "plain_yes")
        return state, replace(action, refused=refused)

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
        """Ask, confirm or run."""
        skill, waiting = self.skills[task.skill], state.tasks[:-1]
        complete = filling.with_defaults(task, skill.contract, self.conventions)
        question: dict[str, Any] = {"asking": None, "options": (), "shown": None, "undecided": {}}
        if name := filling.next_question(complete, skill.contract):
            choices = (
                skill.contract.by_name[name].type.choices if skill.contract.by_name[name].type.kind == "enum" else ()
            )
            listed = tuple(choice.value for choice in choices) if len(choices) <= MAX_LISTED_CHOICES else ()
            question |= {"asking": name, "options": task.candidates.get(name, listed)}
        elif (
            must_confirm or skill.confirms or (skill.writes and any(each in GUESSED for each in task.sources.values()))
        ):
            question["shown"] = complete.values
        else:
            return state.but(tasks=waiting), Action("run", complete.but(**question))
        action = Action("ask" if name else "confirm", complete.but(**question), note)
        return state.but(tasks=(*waiting, task.but(**question))), action

"""What a message, or a run's outcome, does to a conversation's tasks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract, OutputField
from skill_md.dialogue import attaching, filling, lines, menus, providers
from skill_md.dialogue.actions import Action, Do, Transition
from skill_md.dialogue.deciding import MAX_MISSES, Decision
from skill_md.dialogue.reading import Command, Reading
from skill_md.llm.protocol import Entry
from skill_md.locales import phrases
from skill_md.policy import consent
from skill_md.policy.binding import alternatives, broken_rule
from skill_md.policy.redaction import fields_shown
from skill_md.state import Menu, Origin, Pause, Result, State, Task, Thread
from skill_md.support.templates import names_in_expression
from skill_md.values.types import Conventions

# How many requests may wait while a detour runs.
MAX_WAITING = 2
# How many values, and how many rows, are kept for a later message to point back at.
MAX_RECENT = 50
# How many exchanges with the LLM a thread keeps after its first.
MAX_FOLLOW_UPS = 4
# While no skill runs, each of these has a reply of its own under [note] in chat.toml.
ANSWERED_IN_KIND = (
    Command.THANKS,
    Command.FAREWELL,
    Command.HELP,
    Command.GREETING,
    Command.CANCEL,
    Command.RESTART,
    Command.WAIT,
    Command.NOTED,
)
ASIDES = (Command.WAIT, Command.WHY)
DECLINING = (Command.NO, Command.WRONG, Command.SKIP, Command.CANCEL)


@dataclass(frozen=True)
class Dialogue:
    """The state machine: each method gives the next state, and changes nothing."""

    skills: Mapping[str, Skill]
    conventions: Conventions
    user: Mapping[str, Any] = field(default_factory=dict)

    def current(self, state: State) -> State:
        """Bring a stored state up to date with the contracts as they are now, and with who is calling."""
        tasks = (task for task in state.tasks if task.skill in self.skills)
        offer = state.offer if state.offer and all(skill in self.skills for skill in state.offer.skills) else None
        rechecked = (filling.rechecked(task, self.skills[task.skill], self.conventions) for task in tasks)
        result = state.result if state.result and state.result.skill in self.skills else None
        return state.but(tasks=tuple(self._identified(task, state) for task in rechecked), offer=offer, result=result)

    def step(self, state: State, reading: Reading) -> Transition:
        """Apply one message's reading to the conversation, and say what to do next."""
        command = reading.command
        if command in (Command.AGAIN, *ASIDES) and state.offer:
            return state, Action(Do.CLARIFY, note=command)
        was_offered = bool(state.offer)
        state = state.but(offer=reading.offer)
        if reading.files:
            state = state.but(unplaced=(*reading.files, *state.unplaced))
        if command is Command.PERSON:
            return state, Action(Do.HAND_OFF, state.task)
        if reading.offer:
            return state, Action(Do.CLARIFY)
        if reading.drops:
            dropped = next(task for task in state.tasks if task.skill == reading.drops)
            state = state.but(tasks=tuple(task for task in state.tasks if task is not dropped))
            if not reading.skill:
                return state, Action(Do.CANCEL, self._complete(dropped))
        if reading.fields and not (command or reading.skill):
            return state, Action(Do.TELL, fields=reading.fields)
        if reading.skill:
            return self._start(state, reading.skill, reading)
        if not (task := state.task):
            return state, _remark(command, was_offered, state)
        return self._step_in_task(state, task, reading)

    def _step_in_task(self, state: State, task: Task, reading: Reading) -> Transition:
        command = reading.command
        if task.is_orphan:
            return state.but(tasks=state.tasks[:-1]), Action(Do.GIVE_UP, task, "edited")
        if task.line is not None and (reading.is_for_line or command in (Command.NO, Command.SKIP, Command.MORE)):
            return self._step_in_line(state, task, replace(reading, is_for_line=False, files=()))
        return self._obey(state, task, command) if command else self._fill(state, task, reading)

    def _step_in_line(self, state: State, task: Task, reading: Reading) -> Transition:
        """Run a dialogue of its own on the line that is asked about, and put the result back in its request."""
        assert task.asking and task.line is not None
        skill = self.skills[task.skill]
        contract = skill.contract
        line, record = lines.focused(self._complete(task), skill)
        ended, action = Dialogue({record.id: record}, self.conventions).step(State(tasks=(line,)), reading)
        refused = lines.lifted(action.refused, task, contract)
        if action.do is Do.GIVE_UP:
            return state.but(tasks=state.tasks[:-1]), replace(action, task=task, refused=refused)
        task = lines.with_line(task, contract, task.asking, task.line, ended.task or action.task or line)
        state, onward = self._decide(state, task.but(misses=0), action.note)
        return state, replace(onward, refused=onward.refused or refused)

    def after_run(self, state: State, task: Task, output: Mapping[str, Any] | None) -> State:
        """Remember a request that has ended, for pronouns and follow-ups. With no `output`, it failed."""
        contract, fields = self.skills[task.skill].contract, output or {}
        private = _never_carried(contract)
        given = {name: value for name, value in filling.without_defaults(task).values.items() if name not in private}
        not_recalled = private | {each.name for each in contract.output if _is_contact(each)}
        plain = {name: value for name, value in _scalars(fields).items() if name not in not_recalled}
        superseded = given.keys() | (fields.keys() - not_recalled)
        older = {name: value for name, value in state.recent.items() if name not in superseded}
        shown, read = fields_shown(contract)
        picked = (read & given.keys()) - contract.records.keys()
        result = Result(
            skill=task.skill,
            values=given,
            shown={name: value for name, value in plain.items() if name in shown},
            fields=None if output is None else {name: value for name, value in fields.items() if name in read},
            menus={name: menu for name, menu in task.menus.items() if name in picked},
        )
        return state.but(
            result=result,
            recent=dict([*older.items(), *(given | plain).items()][-MAX_RECENT:]),
            listed=_listed(fields, state.listed),
        )

    def with_thread(self, state: State, task: Task, talk: Sequence[Entry]) -> State:
        """Keep an LLM's answer for a follow-up, unless a new start would repeat a write or need a secret."""
        skill = self.skills[task.skill]
        if not talk or skill.contract.secrets or (skill.contract.steps and skill.writes):
            return state.but(thread=None)
        kept = (talk[0], *talk[1:][-2 * MAX_FOLLOW_UPS - 1 :])
        return state.but(thread=Thread(skill=skill.id, values=task.values, talk=kept))

    def ask_again(self, state: State, task: Task, name: str, pause: Pause | None) -> Transition | None:
        """Ask for a parameter anew, after a tool's error whose action is `ask`.

        Returns None when it is too late to change the value, or when the user has had enough tries, as with guesses at
        a code.
        """
        # A lookup can fail between steps too. Without its pause, the run would start over and write again.
        pause = pause or (task.pause if task.pause and task.pause.wrote else None)
        if task.refusals + 1 >= MAX_MISSES or (pause and name in pause.fixed):
            return None
        skill, again = self.skills[task.skill], filling.without_defaults(task)
        contract, askable = skill.contract, skill.contract.user_supplied.by_name
        others = [each for each in alternatives(contract, name) if each in askable]
        if others:  # a postcode that is needed only beside the name may be the part that is wrong
            others += [each.name for each in askable.values() if name in names_in_expression(each.required_when or "0")]
        if name == task.asking and task.line is None:  # its own lookup failed, and would again with the same values
            inputs = (each for each in skill.lookup_inputs(contract.by_name[name]) if each in askable)
            others += [each for each in inputs if each in again.values and not (pause and each in pause.fixed)][-1:]
        again = filling.without(again, [name, *others])
        lacking = filling.missing(filling.with_defaults(again, contract, self.conventions), contract)
        needed = [each for each in others if each in lacking and contract.by_name[each].required]
        again = filling.doubting(again, needed or [name])
        fresh = {each: menu for each, menu in task.menus.items() if each != name}  # a row may have gone since
        again = again.but(line=None, refusals=task.refusals + 1, pause=pause, misses=0, menus=fresh)
        again = again.but(origin=again.origin.but(said=""))  # the request would name the same row again
        return self._decide(state.but(tasks=(*state.tasks, again)), again, must_confirm=True)

    def paused(self, state: State, task: Task, pause: Pause) -> Transition:
        """Put the question for which a run has stopped between its steps."""
        task = filling.without_defaults(task).but(pause=pause, misses=0)
        lacking = filling.missing(task, self.skills[task.skill].contract)
        task = filling.doubting(task, [pause.asking]) if pause.asking and pause.asking not in lacking else task
        return self._decide(state.but(tasks=(*state.tasks, task)), task, must_confirm=not pause.asking)

    def offered(self, state: State, look_up: Action, menu: Menu, message: str) -> Transition:
        """Go on from a lookup that returned `menu`. The message, or else the request, may name a row."""
        assert look_up.task and look_up.task.asking
        task, skill, name = look_up.task, self.skills[look_up.task.skill], look_up.task.asking
        texts = [message, task.origin.said]
        if task.line is None:
            task = menus.with_menu(task, skill, name, menu, texts)
        else:
            line, record = lines.focused(task, skill)
            of_line = [menus.said_of_line(each, task, skill) for each in texts]
            line = filling.with_defaults(line, record.contract, self.conventions)
            line = menus.with_menu(line, record, line.asking or "", menu, of_line)
            task = lines.with_line(filling.without_defaults(task), skill.contract, name, task.line, line)
        state = state.but(tasks=(*state.tasks, task))
        state, action = self._decide(state, task, look_up.note, must_confirm=look_up.must_confirm)
        return state, replace(action, refused=action.refused or look_up.refused)

    def resume(self, state: State) -> Transition:
        """Put the running task's question again. Nothing runs unasked, since this message was not about it."""
        assert state.task
        if state.task.is_orphan:
            return self.step(state, Reading())
        return self._decide(state, state.task.but(misses=0), must_confirm=True)

    def after_provider(self, state: State, provider: str) -> Transition | None:
        """Go on with the request that the provider ran for. None if it ran for none, or gave it nothing."""
        state = self.current(state)
        if not state.task or state.task.awaits != provider or self._provider_due(state, state.task) == provider:
            return None
        return self._decide(state, state.task)

    def without_stranded(self, state: State) -> State:
        """Drop the requests whose provider has ended and given them nothing, as they would only start it again."""
        while state.task and state.task.awaits and self._provider_due(state, state.task) == state.task.awaits:
            state = state.but(tasks=state.tasks[:-1])
        return state

    def _provider_due(self, state: State, task: Task) -> str | None:
        return None if task.pause else providers.due(task, self.skills, self.user, state, self.conventions)

    def _identified(self, task: Task, state: State) -> Task:
        return filling.identified(task, self.skills[task.skill].contract, self.user, state, self.conventions)

    def _fresh(self, skill: str, origin: Origin, state: State) -> Task:
        return self._identified(Task(skill=skill, digest=self.skills[skill].digest, origin=origin), state)

    def _start(self, state: State, skill: str, reading: Reading) -> Transition:
        """Make this skill's task the running one, be it a waiting task or a new one. Any open confirmation is void."""
        others = tuple(task for task in consent.void(state).tasks if task.skill != skill)
        earlier = [task for task in state.tasks if task.skill == skill and not reading.afresh]
        task = earlier[0] if earlier else self._fresh(skill, reading.origin, state)
        state, action = self._step_in_task(state.but(tasks=(*others[-MAX_WAITING:], task)), task, reading)
        return state, replace(action, crowded_out=others[:-MAX_WAITING])

    def _obey(self, state: State, task: Task, command: Command) -> Transition:
        """Carry out a command that is given while a task runs."""
        match command:
            case Command.YES:
                return self._miss(state, task, "unclear") if task.asking else self._agree(state, task)
            case Command.NO | Command.SKIP if task.asking:
                return self._skip(state, task, task.asking)
            case Command.NO | Command.CANCEL:
                return state.but(tasks=state.tasks[:-1]), Action(Do.CANCEL, self._complete(task))
            case Command.RESTART:
                skill = self.skills[task.skill]
                asks_anyway = skill.confirms and any(step.confirms and not step.when for step in skill.contract.steps)
                return self._decide(
                    state,
                    self._fresh(skill.id, task.origin.but(said=""), state),
                    "restarted",
                    must_confirm=not asks_anyway,
                )
            case Command.WRONG if task.values and not task.asking:
                return self._ask_what_changes(state, task.but(undecided={}))
            case Command.MORE if task.asking in task.menus and task.asking not in task.candidates:
                page = task.page + len(task.options)
                return self._decide(state, task.but(page=page if task.menus[task.asking].values[page:] else 0))
            case Command.WRONG | Command.SKIP | Command.PERSON | Command.MORE:
                return self._miss(state, task, "unclear")
            case Command.WITHHELD | Command.AGAIN | Command.WAIT | Command.WHY | Command.QUESTION:
                return self._decide(state, task, command, must_confirm=True)
            case Command.THANKS | Command.GREETING | Command.HELP | Command.FAREWELL | Command.NOTED | Command.ASIDE:
                return self._decide(state, task, must_confirm=True)

    def _agree(self, state: State, task: Task) -> Transition:
        """Run the task on a yes, if its values are still those that were shown.

        The rules are checked again, since `today` may have moved on meanwhile.
        """
        skill, complete = self.skills[task.skill], self._complete(task)
        deferred = filling.deferred(complete, skill.contract)
        if (
            not consent.is_shown(complete)
            or filling.open_questions(complete, skill)
            or broken_rule(skill.contract, complete.values, self.conventions, deferred)
        ):
            return self._decide(state, task, must_confirm=True)
        granted = consent.for_run(skill, complete, yes=True, is_unasked=False)
        return state.but(tasks=state.tasks[:-1]), Action(Do.RUN, complete.but(shown=None), consent=granted)

    def _complete(self, task: Task) -> Task:
        return filling.with_defaults(task, self.skills[task.skill].contract, self.conventions)

    def _skip(self, state: State, task: Task, name: str) -> Transition:
        """Go on without the value that is asked for.

        If it is needed, ask for what could find it, or else for it again.
        """
        contract = self.skills[task.skill].contract
        if name not in task.values:
            task = filling.without(task, [name])
        task = task.but(
            doubted=tuple(each for each in task.doubted if each != name),
            candidates={each: values for each, values in task.candidates.items() if each != name},
            skipped=tuple(dict.fromkeys([*task.skipped, name])),
        )
        complete = filling.with_defaults(task, contract, self.conventions)
        lacking = filling.missing(complete, contract)
        others = [other for other in alternatives(contract, name) if other not in task.skipped]
        if name in lacking and (contract.by_name[name].required or not others):
            if finders := menus.finders(complete, self.skills[task.skill], name):
                return self._decide(state, filling.doubting(task.but(misses=0), finders[:1]))
            return self._miss(state, task, "needed")
        return self._decide(state, task.but(misses=0))

    def _fill(self, state: State, before: Task, reading: Reading) -> Transition:
        """Merge a message's values into the task, and go on. A message that brings nothing counts as a miss."""
        contract = self.skills[before.skill].contract
        task, problems = filling.merged(before, contract, reading, self.conventions)
        task = filling.with_earlier(task, contract, reading, state, self.conventions)
        if task.undecided:
            return self._ask_what_changes(state, task)
        refused = next(iter(problems.items()), None)
        progress = (task.values, task.candidates, task.halves) != (before.values, before.candidates, before.halves)
        if reading.skill or progress or (not refused and reading.found.touches_parameter):
            state, action = self._decide(state, task.but(misses=0))
        else:
            state, action = self._miss(state, task, None if refused else _why_unread(task, reading))
        return state, replace(action, refused=refused or action.refused)

    def _ask_what_changes(self, state: State, task: Task) -> Transition:
        """Ask which value is wrong. The question shows no values, so the next yes is not for them."""
        task = task.but(shown=None)
        return state.but(tasks=(*state.tasks[:-1], task)), Action(Do.ASK_WHAT_CHANGES, self._complete(task))

    def _miss(self, state: State, task: Task, note: str | None) -> Transition:
        """Ask again after an answer that was of no use, or give up after too many."""
        if task.misses + 1 >= MAX_MISSES:
            why = "unconfirmed" if note and task.shown is not None else None
            return state.but(tasks=state.tasks[:-1]), Action(Do.GIVE_UP, task, why)
        return self._decide(state, task.but(misses=task.misses + 1), note, must_confirm=True)

    def _decide(self, state: State, task: Task, note: str | None = None, *, must_confirm: bool = False) -> Transition:
        """Work out the task's next action. With `must_confirm`, nothing runs without a yes."""
        if state.unplaced and self.skills[task.skill].contract.with_files:
            return self._decide_with_files(state, task, note, must_confirm)
        return self._identify_or_decide(state, task, note, must_confirm)

    def _decide_with_files(self, state: State, task: Task, note: str | None, must_confirm: bool) -> Transition:
        """Place the waiting files, and then decide. Nothing runs without a yes while one is left out."""
        state, task, refused = attaching.placed(state, task, self.skills[task.skill].contract)
        state, action = self._identify_or_decide(state, task, note, must_confirm or bool(refused or state.unplaced))
        return state, replace(action, refused=action.refused or refused)

    def _identify_or_decide(self, state: State, task: Task, note: str | None, must_confirm: bool) -> Transition:
        """Have the task's provider run first if one is due, and else leave the decision to its contract."""
        task = task.but(awaits=self._provider_due(state, task))
        if task.awaits:
            task = task.but(asking=None, line=None, shown=None)
            return state.but(tasks=(*state.tasks[:-1], task)), Action(Do.IDENTIFY, task)
        return Decision(self.skills[task.skill], self.conventions, state).on(task, note, must_confirm=must_confirm)


def _remark(command: Command | None, was_offered: bool, state: State) -> Action:
    """The action for a message that starts no skill, while none is running."""
    if was_offered and command in DECLINING:
        return Action(Do.CANCEL) if command is Command.CANCEL else Action(Do.REMARK, note="declined")
    if command in ANSWERED_IN_KIND:
        return Action(Do.REMARK, note=command)
    if command in (Command.YES, Command.NO) and state.result:
        return Action(Do.REMARK, note="noted")
    return Action(Do.REMARK, note="expired" if state.has_expired else "no_match")


def _why_unread(task: Task, reading: Reading) -> str:
    """The note that tells the user why their answer was of no use."""
    if not task.asking:
        return "plain_yes"
    is_buried_in_sentence = task.asking in reading.found.unsure and reading.found.unexplained
    return "only_the_value" if is_buried_in_sentence else "unclear"


def _never_carried(contract: Contract) -> set[str]:
    """The parameters whose values no later request may take over."""
    names = {*contract.secrets, *(each.name for each in contract.parameters if each.source)}
    names |= contract.with_files  # a receipt must not be handed in twice, and its bytes go with the request
    if contract.pasted_text:  # the "this" of "Summarise this" is a text that is yet to be pasted
        names.add(contract.pasted_text)
    return names


def _listed(output: Mapping[str, Any], before: tuple[dict[str, Any], ...]) -> tuple[dict[str, Any], ...]:
    """The rows that "the second one" counts in: those of the output's first list, or with no list, those before."""
    rows = next((each for each in output.values() if isinstance(each, list)), None)
    if rows is None:
        return before
    listed = tuple(_scalars(row) for row in rows if isinstance(row, dict))
    return listed if len(listed) <= MAX_RECENT else ()


def _is_contact(output: OutputField) -> bool:
    """Whether an output is a contact detail. A branch's phone number must not fill the user's `phone`."""
    return any(map(phrases("acts", "contacts").search, (output.name, *output.description.texts)))


def _scalars(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if isinstance(value, str | int | float)}

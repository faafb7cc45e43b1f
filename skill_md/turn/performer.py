"""Carries out what the dialogue decides, until there is something to say: lookups, runs, plans and handoffs."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, assert_never

from skill_md.contract.model import file_id, skill_id
from skill_md.dialogue import filling, lines, plans, providers, sentences
from skill_md.dialogue.actions import Action, Do, Transition
from skill_md.dialogue.answers import Answer, Handoff, Speaker, Status, failed
from skill_md.dialogue.machine import Dialogue
from skill_md.dialogue.reading import Reading
from skill_md.errors import Base, SkillError
from skill_md.execution import runner
from skill_md.execution.runner import Outcome
from skill_md.execution.scope import Mode, Scope, Writes
from skill_md.llm.protocol import Entry
from skill_md.locales import say
from skill_md.policy import consent
from skill_md.policy.consent import Consent
from skill_md.policy.redaction import as_shown, without_secrets
from skill_md.state import Menu, Origin, Plan, State, Task

MAX_KEPT_ROWS = 100

Checkpoint = Callable[[State, Task], Awaitable[None]]
"""Stores the state to keep if the turn ends here, and the task that is about to run."""
Answered = tuple[State, Answer]


@dataclass(frozen=True)
class Performer:
    """Performs the dialogue's actions for one message, once that has been read."""

    scope: Scope
    checkpoint: Checkpoint
    heard: str = ""
    """The message as a handoff may pass it on."""
    words: str = ""
    """The words of the message that may name a row of a lookup."""
    abilities: Sequence[str] = ()
    """The skills to name when nothing fits."""
    read_for: Callable[[str], Reading] | None = None
    """Reads the message for a skill that provides a value. None where no such skill can run."""

    @cached_property
    def dialogue(self) -> Dialogue:
        return Dialogue(self.scope.catalog.skills, self.scope.conventions, self.scope.user)

    @cached_property
    def speaker(self) -> Speaker:
        return Speaker(self.scope.catalog.skills, self.scope.conventions, self.scope.language)

    async def carry_out(self, transition: Transition) -> Answered:
        """Perform an action, and each that follows from it, until there is an answer."""
        state, action = transition
        if action.crowded_out:
            state, answer = await self.carry_out((state, replace(action, crowded_out=())))
            return state, self.speaker.with_crowded_out(answer, action.crowded_out)
        if task := action.task:
            self.scope.redactor.learn(self.scope.catalog.skills[task.skill].contract, task.values)
            if task.origin.plan:
                self.scope.tally.planned.append(task.skill)
            return await self._for_task(state, task, action)
        if action.do is Do.HAND_OFF:
            return await self._hand_off(state, Answer(Status.HANDOFF, ""))
        if action.do is Do.TELL and state.result:
            return state, self.speaker.told(state.result, action.fields)
        if state.offer:
            return state, self.speaker.clarification(state.offer, action)
        is_cancel = action.do is Do.CANCEL
        return state, self.speaker.cancelled(None) if is_cancel else self.speaker.remark(action, self.abilities)

    async def go_on(self, state: State, plan: Plan, request: str, so_far: Answer) -> Answered:
        """Start a plan's next step."""
        scope = self.scope
        try:
            reading = plans.next_step(plan, request, scope.catalog.skills, scope.conventions)
        except SkillError as problem:
            scope.log.warning("The plan can't go on: %s", problem)
            stopped = failed(Base(problem.code), scope.language, say(scope.language, "note.edited"))
            return state, self.speaker.cut_short(stopped, plan).after(so_far.reply)
        if reading:
            state, answer = await replace(self, words="").carry_out(self.dialogue.step(state, reading))
            return state, answer.after(so_far.reply)
        is_idle = (plan.writes and not plan.written) or not so_far.reply
        ending = say(scope.language, "plan.nothing_written") if is_idle else ""
        return state, replace(so_far, reply=ending).after(so_far.reply)

    async def _for_task(self, state: State, task: Task, action: Action) -> Answered:
        match action.do:
            case Do.ASK | Do.CONFIRM | Do.CLARIFY | Do.REMARK | Do.TELL:
                return state, self.speaker.question(task, action)
            case Do.ASK_WHAT_CHANGES:
                return state, self.speaker.what_changes(task)
            case Do.CANCEL:
                return state, self.speaker.cancelled(task)
            case Do.GIVE_UP:
                return state, self.speaker.gave_up(task, action)
            case Do.DENY:
                return state, self.speaker.denied(task, action)
            case Do.IDENTIFY:
                return await self._identify(state, task)
            case Do.HAND_OFF:
                return await self._hand_off(state, Answer(Status.HANDOFF, "", task))
            case Do.LOOK_UP:
                return await self._look_up(state, task, action)
            case Do.RUN:
                return await self._run(state, task, action.consent)
            case _:
                assert_never(action.do)

    async def _look_up(self, state: State, task: Task, action: Action) -> Answered:
        scope = self._scope_for(state, task, consent.NONE)
        line, skill = lines.focused(task, scope.catalog.skills[task.skill])
        found = await runner.run_lookup(skill, line.asking or "", line.values, scope)
        if isinstance(found, Menu):
            return await self.carry_out(self.dialogue.offered(state, action, found, self.words))
        return await self._after_run(
            state, task, replace(found, values=task.values) if found.error else found, wrote=False
        )

    async def _identify(self, state: State, task: Task) -> Answered:
        """Start the skill that provides a value which the task lacks, such as who the customer is."""
        provider = self.scope.catalog.skills.get(task.awaits or "")
        if not (self.read_for and provider and provider.allows(self.scope.roles)):
            return state.but(tasks=state.tasks[:-1]), self.speaker.denied(task, Action(Do.DENY, task, "unidentified"))
        return await replace(self, words="").carry_out(self.dialogue.step(state, self.read_for(provider.id)))

    async def _send_on(self, state: State, task: Task, answer: Answer, skill: str) -> Answered:
        """Start the skill that an error's `go to` names. Nobody asked for it, so it writes only after a yes."""
        target, contract = self.scope.catalog.skills.get(skill), self.scope.catalog.skills[task.skill].contract
        if self.scope.mode is not Mode.CHAT or task.origin.plan or not (target and target.allows(self.scope.roles)):
            return state, answer
        given = without_secrets(contract, filling.without_defaults(task).values)
        shared = {
            name: value
            for name, value in given.items()
            if name in contract.user_supplied.by_name.keys() & target.contract.user_supplied.by_name.keys()
        }
        origin = Origin(request=task.origin.request, said=task.origin.said, is_follow_up=True)
        code = answer.error.code if answer.error else None
        self.scope.tally.passed.append((contract.id, contract.settings.version, code))
        state, onward = await self.carry_out(
            self.dialogue.step(state, Reading(skill=skill, afresh=True, carried=shared, origin=origin))
        )
        return state, onward.after(answer.reply)

    async def _run(self, state: State, task: Task, granted: Consent) -> Answered:
        stale = await self._before_run(state, task)
        scope = self._scope_for(state, task, granted)
        outcome = await runner.run(scope.catalog.skills[task.skill], task.values, scope, task.pause)
        if scope.writes.has_tried or outcome.output is not None:
            state = stale
        is_open = outcome.output is not None or (outcome.error and outcome.error.retryable)
        state = self.dialogue.with_thread(state, task, (outcome.thread or task.origin.talk) if is_open else ())
        return await self._after_run(state, task, outcome, wrote=scope.wrote)

    async def _before_run(self, state: State, task: Task) -> State:
        """Spend the yes before the call, whatever becomes of this turn. Returns the state as a write would leave it."""
        state = consent.after_write(state) if self.scope.catalog.skills[task.skill].writes else state
        await self.checkpoint(consent.void(state), task)
        return state

    def _scope_for(self, state: State, task: Task, granted: Consent) -> Scope:
        scope = self.scope
        said = self._history(state) if scope.runtime.llm else ()
        return replace(
            scope,
            consent=granted,
            writes=Writes(),
            origin=task.origin,
            provided=state.provided,
            history=tuple(Entry(role=role, text=text) for role, text in said if text.strip()),
            stream=None if task.origin.plan else scope.stream,  # among other steps' words, it would be out of order
        )

    async def _after_run(self, state: State, task: Task, outcome: Outcome, *, wrote: bool) -> Answered:
        """Go on from a run's outcome: ask again, put its question, report its error, or give its result."""
        scope, onward = self.scope, replace(self, words="")
        if outcome.ask and (again := self.dialogue.ask_again(state, task, outcome.ask, outcome.pause)):
            state, answer = await onward.carry_out(again)
            if answer.task and answer.status is Status.ASK:
                answer = self.speaker.asking(answer.task, outcome.reply, outcome.error)
            return state, answer
        if outcome.pause and not outcome.error:
            return await onward.carry_out(self.dialogue.paused(state, task, outcome.pause))
        sources = {name: task.sources.get(name, "default") for name in outcome.values}
        ran = task.but(skill=outcome.skill.id, values=dict(outcome.values), sources=sources)
        if outcome.output is None:
            reply = say(scope.language, "error.INVALID_PARAMS") if outcome.ask else outcome.reply
            state, answer = self.dialogue.after_run(state, task, None), Answer(Status.ERROR, reply, ran, outcome.error)
            if outcome.goes_to and not outcome.handoff:
                return await onward._send_on(state, task, answer, outcome.goes_to)
            return await self._hand_off(state, answer) if outcome.handoff else (state, answer)
        return await onward._after_success(state, ran, outcome, wrote=wrote)

    async def _after_success(self, state: State, ran: Task, outcome: Outcome, *, wrote: bool) -> Answered:
        scope, output = self.scope, outcome.output or {}
        kept = scope.redactor.masked(output)
        provides = self.read_for and ran.skill in scope.catalog.provided
        waiting = state.tasks
        if provides:
            fields = {name: output.get(name) for name in scope.catalog.provided[ran.skill]}
            state = providers.with_result(state, ran.skill, fields, scope.catalog.skills)
        state = self.dialogue.after_run(state, ran, _short(kept, scope.config.limits.history_characters))
        dropped = [each for each in waiting if each not in state.tasks]
        answer = self.speaker.with_dropped(Answer(Status.DONE, outcome.reply, ran, output=outcome.output), dropped)
        if plan := ran.origin.plan:
            return await self.go_on(state, plans.after_step(plan, kept, wrote), ran.origin.request, answer)
        if provides and (waited := self.dialogue.after_provider(state, ran.skill)):
            scope.tally.passed.append((ran.skill, outcome.skill.contract.settings.version, None))
            state, onward = await self.carry_out(waited)
            return state, onward.after(answer.reply)
        return state, answer

    async def _hand_off(self, state: State, answer: Answer) -> Answered:
        """Pass the conversation to a person. Asking for one is consent enough for the skill that fetches one."""
        scope, task, skills = self.scope, answer.task, self.scope.catalog.skills
        said = (*self._history(state), ("user", self.heard)) if scope.mode is Mode.CHAT else ()
        reply, error, handoff = say(scope.language, "handoff"), answer.error, Handoff()
        if handoff_skill := skills.get(skill_id(scope.config.handoff or "")):
            held = scope.redactor.masked(as_shown(skills[task.skill].contract, task.values)) if task else {}
            transcript = "\n".join(f"{role}: {' '.join(text.split())}" for role, text in said) or "-"
            given = held | {"transcript": transcript, "skill": task and file_id(task.skill), "values": held}
            own = Task(skill=handoff_skill.id, digest=handoff_skill.digest)
            ended = await self._before_run(state.but(tasks=(), offer=None), own)
            as_step = replace(self._scope_for(state, own, consent.GIVEN), mode=Mode.STEP)
            outcome = await runner.run(handoff_skill, given, as_step)
            error = error or outcome.error
            is_unknown = outcome.error and outcome.error.base == Base.OUTCOME_UNKNOWN
            handoff = Handoff(skill=handoff_skill.id, reached=None if is_unknown else not outcome.error)
            if not outcome.error or is_unknown:
                state, reply = ended, outcome.reply
        reply = sentences.joined(scope.language, answer.reply, reply)
        return state, replace(answer, status=Status.HANDOFF, reply=reply, error=error, transcript=said, handoff=handoff)

    def _history(self, state: State) -> tuple[Any, ...]:
        """The history, masked again, since a secret may have been said before it was known for one."""
        return tuple((role, self.scope.redactor.masked(text)) for role, text in state.history)


def _short(value: Any, limit: int, depth: int = 0) -> Any:
    """An output, or a row of one of its lists, with None for each value that is too long to keep."""
    if isinstance(value, dict) and depth in (0, 2):
        return {name: _short(item, limit, depth + 1) for name, item in value.items()}
    if isinstance(value, list) and depth == 1:
        return [_short(item, limit, depth + 1) for item in value[:MAX_KEPT_ROWS]]
    return None if len(str(value)) > limit else value

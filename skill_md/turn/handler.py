"""One turn in progress: carries out what the dialogue decides, and words the answer."""

import secrets
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from skill_md.catalog.skills import HANDED_OVER, Catalog
from skill_md.contract.model import skill_id
from skill_md.contract.obligations import as_shown
from skill_md.dialogue import filling, plans, sentences
from skill_md.dialogue.answers import Answer, Speaker, Status
from skill_md.dialogue.machine import Dialogue
from skill_md.dialogue.state import CUT, Action, Origin, Plan, Reading, State, Step, Task
from skill_md.dialogue.threads import thread_after
from skill_md.errors import Base, SkillError, failure
from skill_md.execution.lookups import Menu
from skill_md.execution.pauses import Standing
from skill_md.execution.runner import Outcome, Runner
from skill_md.execution.scope import Runtime, Scope
from skill_md.llm.client import Usage
from skill_md.llm.protocol import Entry
from skill_md.locales import language_of, phrases, say
from skill_md.support.masking import MASK
from skill_md.support.traces import TracedLog
from skill_md.turn.model import Candidate, Message, Route, Turn
from skill_md.understanding.commands import slash_command
from skill_md.understanding.privacy import without_secrets
from skill_md.understanding.routing.router import Routing
from skill_md.values.finding import is_free_text
from skill_md.values.types import Conventions, Problem

HISTORY_ENTRIES = 20
MAX_ABILITIES = 8

Tell = Callable[[str], None]
Commit = Callable[[State, Task], Awaitable[None]]
"""Stores the state, and that this task is about to run."""


class Exchange:
    """It keeps the catalog that it began with, whatever is edited meanwhile."""

    def __init__(
        self,
        catalog: Catalog,
        runtime: Runtime,
        message: Message,
        progress: Tell | None = None,
        stream: Tell | None = None,
    ) -> None:
        config = runtime.config
        self.message, self._runtime, self._progress, self._stream = message, runtime, progress, stream
        catalog = catalog.for_user(message.user.get("id", message.conversation))
        self._kept = config.limits.history_characters
        self.language = config.language
        self.hidden = catalog.hidden_from(message.roles)
        self.state = State()
        self.log = TracedLog(secrets.token_hex(10))
        self.usage = Usage(self.log)
        self.is_unmatched = False
        """Whether the message is a request for which no skill was chosen."""
        now = message.now or datetime.now(config.timezone)
        now = now.astimezone(config.timezone) if now.tzinfo and config.timezone else now
        self.conventions = Conventions(now.replace(tzinfo=None), config.date_order, config.limits.regex_ms)
        self.catalog, self._skills = catalog, catalog.skills
        self._dialogue = Dialogue(catalog.skills, self.conventions, message.user)
        self.planned: list[str] = []
        """The skills that this turn has dealt with as steps of a plan."""
        self._route = Route()
        self._commit: Commit | None = None
        self._is_private = False
        self.settled = State()
        """What the conversation keeps if the turn ends here."""

    def open(self, state: State, commit: Commit) -> None:
        """Join a conversation."""
        picked = slash_command(self.message.text, self._skills)
        words = picked[1] if picked else self.message.text
        self.state, self._commit = self._dialogue.current(state), commit
        # Unless this turn ends by showing the values again, a yes after it is about something else.
        self.settled = state.unconfirmed()
        self._is_private = any(self._skills[task.skill].contract.secrets for task in self.state.tasks[-1:])
        for each in self.state.tasks:
            self._note_secrets(each)
        # "ok", a name, a product or a password is no change of language.
        borrowed = (state.task or state.offer) and words.isascii() and len(words.split(maxsplit=2)) == 1
        task = self.state.task
        borrowed = borrowed or bool(task and task.asking in self._skills[task.skill].contract.secrets)
        self.language = (state.language if borrowed else None) or language_of(words) or state.language or self.language

    def awaits_free_text(self) -> bool:
        task = self.state.task
        return bool(task and task.asking and is_free_text(self._skills[task.skill].contract.by_name[task.asking].type))

    @cached_property
    def heard(self) -> str:
        """The message as it may be kept. Ask for it once the message has been read."""
        if self._is_private:
            return MASK
        text = self.log.secrets.masked(self.message.text[: self._kept + 100])
        return without_secrets(text, self.catalog, self.conventions)[: self._kept]

    def close(self, turn: Turn) -> Turn:
        heard = self.heard + CUT * (len(self.message.text) > self._kept)
        said = ("user", heard), ("assistant", turn.reply[: self._kept] + CUT * (len(turn.reply) > self._kept))
        self.settled = self.state.but(language=self.language, history=(*self._history(), *said)[-HISTORY_ENTRIES:])
        return turn

    def note_route(self, by: Any, routing: Routing | None) -> None:
        candidates = (
            [Candidate(skill=each.skill, score=round(each.score, 4)) for each in routing.candidates] if routing else []
        )
        self._route = Route(by=by, confidence=round(routing.confidence, 4) if routing else None, candidates=candidates)

    def turn(self, status: Status, reply: str, task: Task | None = None, **parts: Any) -> Turn:
        if task:
            parts = {"skill": task.skill, "params": task.values, "sources": task.sources} | parts
        if task and status == "ask":
            parts |= {"asking": task.asking, "options": task.options}
        if parts.get("skill"):
            contract = self._skills[parts["skill"]].contract
            parts["version"] = contract.settings.version
            for name in ("params", "output") if contract.secrets or self.log.secrets else ():
                parts |= {name: self.log.secrets.masked(as_shown(contract, parts[name]))} if parts.get(name) else {}
        if self.log.secrets and (error := parts.get("error")):
            parts["error"] = error.model_copy(update={"message": self.log.secrets.masked(error.message)})
        return Turn(
            status=status,
            reply=self.log.secrets.masked(reply),
            route=self._route,
            llm_calls=self.usage.calls,
            trace_id=self.log.trace_id,
            **parts,
        )

    def error(self, base: Base, message: str = "", task: Task | None = None, **parts: Any) -> Turn:
        error = failure(base, self.language, message)
        return self.turn("error", error.message, task, error=error, **parts)

    async def respond(self, reading: Reading, request: str) -> Turn:
        """`request` is the text that was read, which after a pick from skills is the message before."""
        reading, self.state = self._with_request(reading, request), self.state.but(thread=None)
        if reading.left:  # the reply opens with word of them, so it can't be shown as it comes
            self._stream = None
        desk = self._skills.get(skill_id(self._runtime.config.handoff or ""))
        if desk and reading.skill == desk.id and desk.contract.by_name.keys() & HANDED_OVER:
            reading = Reading(command="person")  # the transcript is the engine's to give
        touched = [
            reading.skill,
            *reading.left,
            self.state.task and self.state.task.skill,
            *(reading.offer.skills if reading.offer else ()),
        ]
        plan = reading.origin.plan
        catch_all = self._route.by == "local" and reading.skill == skill_id(self._runtime.config.routing.no_match or "")
        self.is_unmatched = catch_all or not (reading.skill or plan or reading.command or self.state.task)
        # Where a secret may be in a message, nothing can tell which words it is.
        self._is_private = not reading.command and any(self._skills[each].contract.secrets for each in touched if each)
        words = () if phrases("speech", "denial").search(self.message.text[: self._kept]) else reading.found.unexplained
        if plan:
            answer = await self._next_step(plan, reading.origin.request, Answer("done", ""))
        else:
            answer = await self._carry_out(self._dialogue.step(self.state, reading), words)
        has_stopped = answer.status != "done" and not any(each.origin.plan for each in self.state.tasks)
        if has_stopped and answer.task and answer.task.origin.plan:
            answer = self._speaker.cut_short(answer, answer.task.origin.plan)
        if self.state.task and answer.status not in ("ask", "confirm"):  # back from a detour
            task = self.state.task
            waiting = await self._carry_out(self._dialogue.resume(self.state))
            answer = replace(answer, reply=f"{answer.reply}\n\n{self._speaker.back_to(task, waiting.reply)}")
        if reading.skill and reading.left:
            answer = replace(answer, reply=f"{self._speaker.one_of(reading.skill, reading.left)}\n\n{answer.reply}")
        return self.turn(answer.status, answer.reply, answer.task, error=answer.error, **answer.parts)

    async def respond_at_once(self, reading: Reading, confirmed: bool | Turn, request: str = "") -> Turn:
        """With no one to ask, a question is an error."""
        answer = await self._carry_out(self._dialogue.step(State(), self._with_request(reading, request)))
        while answer.status == "confirm" and (confirmed is True or self._was_shown(answer, confirmed)):
            confirmed = confirmed is True  # a yes to one question is spent on it
            answer = await self._carry_out(self._dialogue.step(self.state, Reading(command="yes")))
        if answer.status == "ask" and (task := answer.task):
            lack = self._speaker.reason(Action("ask", task, refused=(task.asking or "", Problem(reason="missing"))))
            if menu := task.menus.get(task.asking or ""):  # a caller can't choose among bare ids
                labels = ((option, menu.label(option)) for option in task.options)
                lack += "".join(f"\n- {option}: {label}" for option, label in labels if label not in ("", str(option)))
            error = answer.error or failure(Base.INVALID_PARAMS, self.language, lack)
            return self.turn("error", error.message, task, error=error, asking=task.asking, options=task.options)
        return self.turn(answer.status, answer.reply, answer.task, error=answer.error, **answer.parts)

    def _was_shown(self, question: Answer, agreed: object) -> bool:
        """Whether `agreed` is a turn that put this very question."""
        turn = self.turn(question.status, question.reply, question.task)
        shown = {"status", "skill", "version", "params", "reply"}
        return isinstance(agreed, Turn) and agreed.model_dump(include=shown) == turn.model_dump(include=shown)

    @property
    def _speaker(self) -> Speaker:
        return Speaker(self._skills, self.conventions, self.language)

    @cached_property
    def _runner(self) -> Runner:
        return Runner(self._scope)

    def _with_request(self, reading: Reading, request: str) -> Reading:
        """A skill that the LLM runs may need the whole message, and only after questions that take several turns."""
        origin, skill = reading.origin, reading.skill
        if not (self._runtime.llm and (origin.plan or origin.talk or (skill and self.catalog.reads_message(skill)))):
            return reading
        request = without_secrets(self.log.secrets.masked(request), self.catalog, self.conventions)
        is_private = skill and self._skills[skill].contract.secrets
        return replace(reading, origin=origin.but(request=MASK if is_private else request))

    @cached_property
    def _scope(self) -> Scope:
        return Scope(
            runtime=self._runtime,
            catalog=self.catalog,
            user=self.message.user,
            conversation=self.message.conversation,
            roles=self.message.roles,
            language=self.language,
            conventions=self.conventions,
            log=self.log,
            usage=self.usage,
            progress=self._progress,
        )

    async def _carry_out(self, step: Step, words: Sequence[str] = ()) -> Answer:
        """Do what the dialogue decides, until it has something to say."""
        self.state, action = step
        if task := action.task:
            self._note_secrets(task)
            self.planned += [task.skill] * bool(task.origin.plan)
        if action.kind == "handoff":
            return await self._hand_off(Answer("handoff", "", task))
        if not task or action.kind not in ("run", "look_up"):
            return self._speaker.answer(action, self.state.offer, self._abilities() if not task else ())
        skill = self._skills[task.skill]
        self._brief(task.origin)
        if action.kind == "look_up":
            outcome = await self._runner.look_up(skill, task.asking or "", task.values)
            if isinstance(outcome, Menu):
                return await self._carry_out(self._dialogue.offered(self.state, action, outcome, words), words)
        else:
            await self._before_run(task)
            outcome = await self._run(task, action.yes)
        return await self._after_run(task, outcome)

    def _brief(self, origin: Origin) -> None:
        """For a skill that the LLM runs, be it the task's own, a step or a fallback."""
        scope = self._scope
        scope.request, scope.thread = origin.request, list(origin.talk)
        scope.stream = None if origin.plan else self._stream  # among the words of other steps, it would be out of order
        if self._runtime.llm:
            scope.history = tuple(Entry(role=role, text=text) for role, text in self._history() if text.strip())

    async def _run(self, task: Task, yes: bool) -> Outcome:
        scope, skill = self._scope, self._skills[task.skill]
        standing = Standing(task.pause, yes, filling.is_presumed(task), can_ask=bool(self._commit))
        outcome = await self._runner.run(skill, task.values, standing)
        is_open = outcome.output is not None or (outcome.error and outcome.error.retryable)
        self.state = self.state.but(thread=thread_after(task, skill, scope.thread) if is_open else None)
        return outcome

    async def _next_step(self, plan: Plan, request: str, so_far: Answer) -> Answer:
        self._scope.writes = 0  # each step answers for its own
        try:
            reading = plans.next_step(plan, request, self._skills, self.conventions)
        except SkillError as problem:
            self.log.warning("The plan can't go on: %s", problem)
            error = failure(Base(problem.code), self.language, say(self.language, "note.edited"))
            answer = self._speaker.cut_short(Answer("error", error.message, error=error), plan)
        else:
            if reading:
                answer = await self._carry_out(self._dialogue.step(self.state, reading))
            else:
                is_idle = (plan.writes and not plan.written) or not so_far.reply
                answer = replace(so_far, reply=say(self.language, "plan.nothing_written") if is_idle else "")
        return replace(answer, reply=f"{so_far.reply}\n\n{answer.reply}".strip())

    async def _before_run(self, task: Task) -> None:
        """The yes is spent before the call, whatever becomes of this turn."""
        self.settled = self.state.unconfirmed()
        if self._commit and self._skills[task.skill].writes:
            await self._commit(self.settled, task)

    async def _after_run(self, task: Task, outcome: Outcome) -> Answer:
        if outcome.ask and (again := self._dialogue.ask_again(self.state, task, outcome.ask, outcome.pause)):
            answer = await self._carry_out(again)
            is_question = answer.task and answer.status == "ask"
            return (
                self._speaker.question(answer.task, outcome.reply, outcome.error)
                if is_question and answer.task
                else answer
            )
        if outcome.pause and not outcome.error:
            answer = await self._carry_out(self._dialogue.paused(self.state, task, outcome.pause))
            return replace(answer, reply=f"{outcome.reply}\n\n{answer.reply}".lstrip())
        if outcome.output is not None:
            kept = _short(self.log.secrets.masked(outcome.output), self._kept)
            self.state = self._dialogue.after_run(self.state, task, kept)
        reply = say(self.language, "error.INVALID_PARAMS") if outcome.ask else outcome.reply
        sources = {name: task.sources.get(name, "default") for name in outcome.values}
        parts = {"skill": outcome.skill.id, "params": outcome.values, "sources": sources, "output": outcome.output}
        answer = Answer("error" if outcome.error else "done", reply, task, outcome.error, parts)
        if outcome.output is not None and (plan := task.origin.plan):
            plan = plans.after_step(plan, self.log.secrets.masked(outcome.output), self._scope.wrote)
            return await self._next_step(plan, task.origin.request, answer)
        return await self._hand_off(answer) if outcome.handoff else answer

    async def _hand_off(self, answer: Answer) -> Answer:
        """Asking for a person is consent enough for the skill that fetches one."""
        language, task = self.language, answer.task
        said = (*self._history(), ("user", self.heard)) if self.message.text else ()
        reply, error = say(language, "handoff"), answer.error
        if desk := self._skills.get(skill_id(self._runtime.config.handoff or "")):
            held = as_shown(self._skills[task.skill].contract, task.values) if task else {}
            transcript = "\n".join(f"{role}: {' '.join(text.split())}" for role, text in said) or "-"
            given = held | {"transcript": transcript, "skill": task and task.skill, "values": held}
            before, self.state = self.state, self.state.but(tasks=(), offer=None)
            await self._before_run(Task(skill=desk.id, digest=desk.digest))
            outcome = await self._runner.run(desk, given, None)
            error = error or outcome.error
            if not outcome.error or outcome.error.base == Base.OUTCOME_UNKNOWN:
                reply = outcome.reply
            else:
                self.state = before
        parts = {**answer.parts, "transcript": [{"role": role, "text": text} for role, text in said]}
        return Answer("handoff", sentences.joined(language, answer.reply, reply), task, error, parts)

    def _history(self) -> tuple[Any, ...]:
        """A secret may have been said before it was known for one."""
        return tuple((role, self.log.secrets.masked(text)) for role, text in self.state.history)

    def _note_secrets(self, task: Task) -> None:
        self.log.secrets.add(task.values.get(name) for name in self._skills[task.skill].contract.secrets)

    def _abilities(self) -> list[str]:
        if len(self._skills) - len(self.hidden) <= MAX_ABILITIES:
            return [skill for skill in self._skills if skill not in self.hidden]
        return [candidate.skill for candidate in self._route.candidates]


def _short(value: Any, limit: int, depth: int = 0) -> Any:
    """An output, or a row of one of its lists, with None for each value that is too long to keep."""
    if isinstance(value, dict) and depth in (0, 2):
        return {name: _short(item, limit, depth + 1) for name, item in value.items()}
    if isinstance(value, list) and depth == 1:
        return [_short(item, limit, depth + 1) for item in value[:100]]
    return None if len(str(value)) > limit else value

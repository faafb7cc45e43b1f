"""One turn in progress: carries out what the dialogue decides, and words the answer."""

import secrets
from collections.abc import Callable
from datetime import datetime
from typing import Any

from skill_md.catalog.skills import Catalog
from skill_md.dialogue import sentences
from skill_md.dialogue.machine import Dialogue
from skill_md.dialogue.state import Action, Reading, State, Task
from skill_md.errors import Base, Failure, failure
from skill_md.execution.runner import Outcome, Runner
from skill_md.execution.scope import Runtime, Scope
from skill_md.llm.client import Usage
from skill_md.locales import language_of, say
from skill_md.routing.router import Routing
from skill_md.traces import TracedLog
from skill_md.turn import Candidate, Message, Route, Status, Turn
from skill_md.values.finding import is_free_text
from skill_md.values.types import Conventions, Problem

HISTORY_ENTRIES = 12
MAX_ABILITIES = 8


class Exchange:
    """It keeps the catalog that it began with, whatever is edited meanwhile."""

    def __init__(
        self, catalog: Catalog, runtime: Runtime, message: Message, progress: Callable[[str], None] | None = None
    ) -> None:
        config = runtime.config
        self.message, self._runtime, self._progress = message, runtime, progress
        self.catalog = catalog = catalog.for_user(message.user.get("id", message.conversation))
        self._kept = config.limits.history_characters
        self.language = config.language
        self.hidden = catalog.hidden_from(message.roles)
        self.usage = Usage()
        self.state = State()
        self.log = TracedLog(secrets.token_hex(8))
        now = message.now or datetime.now(config.timezone)
        now = now.astimezone(config.timezone) if now.tzinfo and config.timezone else now
        self.conventions = Conventions(now.replace(tzinfo=None), config.date_order, config.limits.regex_ms)
        self._skills = catalog.skills
        self._dialogue = Dialogue(catalog.skills, self.conventions)
        self._route = Route()
        self._save: Callable[[State], None] = lambda state: None

    def open(self, state: State, words: str, save: Callable[[State], None]) -> None:
        """Join a conversation."""
        self.state, self._save = self._dialogue.current(state), save
        if state.task and state.task.shown is not None:
            # Unless this turn ends by showing the values again, a yes after it is about something else.
            save(state.but(tasks=tuple(task.but(shown=None) for task in state.tasks)))
        # "ok", a name or a product is no change of language.
        borrowed = (state.task or state.offer) and words.isascii() and len(words.split(maxsplit=2)) == 1
        self.language = (state.language if borrowed else None) or language_of(words) or state.language or self.language

    def awaits_free_text(self) -> bool:
        task = self.state.task
        return bool(task and task.asking and is_free_text(self._skills[task.skill].contract.by_name[task.asking].type))

    def close(self, turn: Turn) -> Turn:
        said = ("user", self.message.text[: self._kept]), ("assistant", turn.reply[: self._kept])
        self._save(self.state.but(language=self.language, history=(*self.state.history, *said)[-HISTORY_ENTRIES:]))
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
            parts["version"] = self._skills[parts["skill"]].contract.settings.version
        return Turn(
            status=status,
            reply=reply,
            route=self._route,
            llm_calls=self.usage.calls,
            trace_id=self.log.trace_id,
            **parts,
        )

    def error(self, base: Base, message: str = "", task: Task | None = None, **parts: Any) -> Turn:
        error = failure(base, self.language, message)
        return self.turn("error", error.message, task, error=error, **parts)

    async def respond(self, reading: Reading) -> Turn:
        self.state, action = self._dialogue.step(self.state, reading)
        if action.kind == "run" and action.task:
            outcome = await self._run(action.task)
            kept = outcome.output and {
                name: None if len(str(value)) > self._kept else value for name, value in outcome.output.items()
            }
            self.state = self._dialogue.after_run(self.state, action.task, kept, outcome.ask)
            if outcome.ask:
                self.state, again = self._dialogue.resume(self.state)
                return self._ask(again, outcome.reply, outcome.error)
            turn = self._result(action.task, outcome)
        else:
            turn = self._say(action)
        if self.state.task and turn.status not in ("ask", "confirm"):  # back from a detour
            self.state, action = self._dialogue.resume(self.state)
            waiting = self._say(action)
            name = self._skills[waiting.skill or ""].contract.name(self.language)
            back = sentences.joined(self.language, say(self.language, "resume", skill=name), waiting.reply)
            turn = turn.model_copy(update={"reply": f"{turn.reply}\n\n{back}"})
        return turn

    async def respond_at_once(self, reading: Reading, confirmed: bool) -> Turn:
        """With no one to ask, a question is an error."""
        state, action = self._dialogue.step(State(), reading)
        if action.kind == "confirm" and confirmed is True:
            _, action = self._dialogue.step(state, Reading(command="yes"))
        task = action.task
        if task and action.kind == "run":
            return self._result(task, await self._run(task))
        if task and task.asking:
            name, problem = action.refused or (task.asking, Problem(reason="missing"))
            reason = sentences.refusal(self._skills[task.skill].contract, name, problem, self.language)
            return self.error(Base.INVALID_PARAMS, reason, task, asking=name)
        return self._say(action)

    async def _run(self, task: Task) -> Outcome:
        self._save(self.state)  # the yes is spent before the call, whatever becomes of this turn
        scope = Scope(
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
        return await Runner(scope).run(self._skills[task.skill], task.values)

    def _result(self, task: Task, outcome: Outcome) -> Turn:
        sources = {name: task.sources.get(name, "default") for name in outcome.values}
        parts: dict[str, Any] = {
            "params": outcome.values,
            "sources": sources,
            "output": outcome.output,
            "error": outcome.error,
        }
        return self.turn("error" if outcome.error else "done", outcome.reply, skill=outcome.skill.id, **parts)

    def _say(self, action: Action) -> Turn:
        language, task = self.language, action.task
        if task and action.note == "what_changes":
            return self.turn("confirm", sentences.what_changes(self._skills[task.skill].contract, task, language), task)
        if task and action.kind in ("ask", "confirm"):
            if not action.refused:
                return self._ask(action, say(language, f"note.{action.note}") if action.note else "", None)
            reason = sentences.refusal(self._skills[task.skill].contract, *action.refused, language)
            return self._ask(action, reason, failure(Base.INVALID_PARAMS, language, reason))
        if action.kind == "gave_up":
            return self.error(Base.INVALID_PARAMS, "", task)
        if action.kind == "cancelled" or action.kind == "handoff":
            return self.turn(action.kind, say(language, action.kind), task)
        if offer := self.state.offer:
            reply = sentences.clarification([self._skills[skill].contract for skill in offer.skills], language)
            return self.turn("clarify", reply, options=offer.skills)
        hint = "" if action.note in ("thanks", "farewell") else self._abilities()
        return self.turn(
            "no_match", sentences.joined(language, say(language, f"note.{action.note or 'no_match'}"), hint)
        )

    def _ask(self, action: Action, lead: str, error: Failure | None) -> Turn:
        task, language = action.task, self.language
        assert task
        contract = self._skills[task.skill].contract
        if not task.asking:
            return self.turn(
                "confirm", sentences.joined(language, lead, sentences.confirmation(contract, task, language)), task
            )
        # An author's message that ends in a question has asked already.
        asked = lead.endswith(("?", "？")) and not task.options
        question = "" if asked else sentences.question(contract, task, language, with_example=bool(action.refused))
        return self.turn("ask", sentences.joined(language, lead, question), task, error=error)

    def _abilities(self) -> str:
        if len(self._skills) - len(self.hidden) <= MAX_ABILITIES:
            shown = [skill for skill in self._skills if skill not in self.hidden]
        else:
            shown = [candidate.skill for candidate in self._route.candidates]
        return sentences.abilities((self._skills[skill].contract for skill in shown), self.language)

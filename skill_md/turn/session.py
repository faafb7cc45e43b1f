"""Carries a turn through the store: holds its conversation, answers a repeat, reports a crash, and keeps the result."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from pydantic import ValidationError

from skill_md.dialogue.answers import Answer, Status, failed
from skill_md.dialogue.machine import Dialogue
from skill_md.errors import Base, SkillError, StoreDown
from skill_md.execution.scope import Mode, Scope
from skill_md.locales import say
from skill_md.policy import consent
from skill_md.policy.masks import MASK
from skill_md.policy.redaction import as_shown
from skill_md.state import State, Task
from skill_md.store.conversations import Busy, Lease, Store, key_of, owner_of
from skill_md.store.files import Changes
from skill_md.store.turn_log import LogRow
from skill_md.turn.handler import Handled, language_for
from skill_md.turn.log_rows import log_row
from skill_md.turn.model import Message, Turn, turn_of
from skill_md.turn.performer import Checkpoint

# How many passes of the loop a message needs to get from its socket to the engine.
LOOP_PASSES = 5

Handle = Callable[[Scope, State, bool, Checkpoint], Awaitable[Handled]]
"""Handles a turn, given its facts, the state, and whether the sender can have seen the open question."""


class Session:
    """One turn's hold on its conversation. It returns a turn whatever happens."""

    def __init__(self, store: Store, message: Message, scope: Scope, arrived: float) -> None:
        self._store, self._message, self._scope, self._arrived = store, message, scope, arrived
        self._lease: Lease | None = None
        self._fallback = State()
        """What the conversation keeps if the turn fails from here on."""
        self._stored_files: set[str] = set()

    async def turn(self, place: tuple[str, ...] | None, handle: Handle, is_final: Callable[[Turn], bool]) -> Turn:
        """Have `handle` answer the message, and store the result.

        `place` names the conversation, which belongs to its user. With none, there is only the log to keep.
        `is_final` says whether a repeat of the message's id is to get this turn.
        """
        log, message = self._scope.log, self._message
        with log.span("turn") as facts:
            try:
                if place is None:
                    turn = self._logged(await self._guarded(handle, State(), True))
                else:
                    key = key_of(message.user.get("id"), *place)
                    async with self._store.hold(key, message.id, self._arrived, owner_of(message.user)) as lease:
                        self._lease = lease
                        turn = await self._in_conversation(lease, handle, is_final)
            except StoreDown as error:
                log.error("The store is down: %s", error)
                turn = self._unstored(Base.UNAVAILABLE)
            except Busy:
                turn = self._unstored(Base.RATE_LIMITED, say(self._scope.language, "input.busy"))
            except Exception:
                log.exception("The turn could not be stored")
                turn = self._unstored(Base.INTERNAL_ERROR)
            facts |= {"status": turn.status, "skill": turn.skill, "version": turn.version, "llm_calls": turn.llm_calls}
            facts["error"] = turn.error.code if turn.error and turn.status == Status.ERROR else None
        return turn

    async def _in_conversation(self, lease: Lease, handle: Handle, is_final: Callable[[Turn], bool]) -> Turn:
        """Answer a repeat, report a write that never finished, or else handle the message."""
        if lease.answer:
            return Turn.model_validate_json(self._store.vault.open(lease.answer))
        message, state = self._message, self._opened(lease)
        self._scope.attached.add_waiting(state.files, partial(self._store.read_file, lease))
        self._stored_files = {file["sha256"] for file in state.files}
        if self._scope.mode is Mode.CHAT and not message.language:
            self._scope = replace(self._scope, language=language_for(message.text, state, self._scope))
        # Unless this turn ends by showing the values again, a yes after it is about something else.
        self._fallback = consent.void(state)

        if lease.running:
            running = json.loads(lease.running)
            handled = self._unfinished(running)
            return await self._finish(lease, handled, self._turn(handled), [message.id, running["id"]])
        saw_question = message.reply_to == state.turn if message.reply_to else not lease.is_overtaken
        # A lost turn may have been a correction, so a yes after it can't stand for the old values.
        is_current = saw_question and not lease.follows_a_break
        handled = await self._guarded(handle, state if is_current else self._fallback, saw_question)
        turn = self._turn(handled)
        return await self._finish(lease, handled, turn, [message.id] if is_final(turn) else [])

    async def _finish(self, lease: Lease, handled: Handled, turn: Turn, message_ids: list[str | None]) -> Turn:
        """Store what the turn has left. A message that comes again under one of the ids gets this turn."""
        state = (handled.state or self._fallback).but(turn=self._scope.log.trace_id)
        state = self._with_files(state, lease, is_last=True)
        ids = set(filter(None, message_ids))
        remnant = state.remnant()
        # A yes that came while this turn kept the loop busy must be noted as early, before the question is stored.
        for _ in range(LOOP_PASSES if turn.question else 0):
            await asyncio.sleep(0)
        await self._store.finish(
            lease,
            state=self._sealed(state),
            remnant=remnant.model_dump_json() if remnant else None,
            turn=self._sealed_turn(turn) if ids else "",
            ids=ids,
            log_row=self._log_row(turn, handled),
        )
        return turn

    def _opened(self, lease: Lease) -> State:
        """The stored state, under the contracts and the tools as they are now."""
        scope, catalog = self._scope, self._scope.catalog
        try:
            state = State.model_validate_json(self._store.vault.open(lease.state)) if lease.state else State()
        except ValidationError:
            scope.log.warning("The stored conversation can't be read, so it starts anew")
            state = State()
        state = Dialogue(catalog.skills, scope.conventions, scope.user).current(consent.under_code(state, catalog.code))
        for task in state.tasks:
            scope.redactor.learn(catalog.skills[task.skill].contract, task.values)
        if state.result and (ended := catalog.skills.get(state.result.skill)):
            scope.redactor.learn_codes(ended.contract, state.result.values)
        return state

    async def _guarded(self, handle: Handle, state: State, saw_question: bool) -> Handled:
        try:
            return await handle(self._scope, state, saw_question, self._checkpoint)
        except StoreDown:
            raise
        except Exception:
            self._scope.log.exception("The turn failed")
            return Handled(self._failure(Base.INTERNAL_ERROR))

    async def _checkpoint(self, state: State, task: Task) -> None:
        """Before a write, stores the state and the mark by which a crash is reported."""
        scope, self._fallback = self._scope, state
        skill = scope.catalog.skills[task.skill]
        if self._lease and skill.writes:
            with suppress(SkillError):  # read now, or a store that goes down would leave the write's fate unknown
                await scope.attached.opened(task.values)
            params = scope.redactor.masked(as_shown(skill.contract, task.values))
            running = {"skill": skill.id, "params": params, "id": self._message.id, "trace": scope.log.trace_id}
            state = self._with_files(state, self._lease, is_last=False)
            await self._store.begin_write(self._lease, self._sealed(state), json.dumps(running))
            self._stored_files |= self._lease.files.added.keys()

    def _with_files(self, state: State, lease: Lease, *, is_last: bool) -> State:
        """Has the store keep the files that this state needs. The others go at the end, as a tool may need them."""
        attached = self._scope.attached
        if not attached.references:
            return state
        held = attached.held_by(state)
        needed = {file["sha256"] for file in held}
        added = {sha256: attached.contents[sha256] for sha256 in needed - self._stored_files}
        if is_last:
            lease.files = Changes(added, dropped=self._stored_files - needed)
            return state.but(files=held)
        lease.files = Changes(added)
        kept = needed | self._stored_files
        return state.but(files=tuple(file for file in attached.references if file["sha256"] in kept))

    def _unfinished(self, running: dict[str, Any]) -> Handled:
        """The answer that reports a write which an earlier turn began and never finished."""
        scope, language = self._scope, self._scope.language
        scope.log.error("The write of %s in turn %s never finished", running["skill"], running["trace"])
        skill = scope.catalog.skills.get(running["skill"])
        reply = say(language, "interrupted", skill=skill.contract.name(language) if skill else running["skill"])
        task = Task(skill=skill.id, digest="", values=running["params"]) if skill else None
        return Handled(failed(Base.OUTCOME_UNKNOWN, language, reply, task))

    def _failure(self, base: Base, message: str = "") -> Answer:
        """The answer for a failed turn. After a write it is OUTCOME_UNKNOWN, so as not to invite another try."""
        has_run = self._lease and self._lease.has_run
        return failed(Base.OUTCOME_UNKNOWN if has_run else base, self._scope.language, message)

    def _unstored(self, base: Base, message: str = "") -> Turn:
        return self._logged(Handled(self._failure(base, message)))

    def _logged(self, handled: Handled) -> Turn:
        turn = self._turn(handled)
        self._store.log_later(self._log_row(turn, handled))
        return turn

    def _turn(self, handled: Handled) -> Turn:
        is_sensitive = MASK in (handled.heard or "")
        return turn_of(handled.answer, self._scope).but(route=handled.route, sensitive=is_sensitive)

    def _sealed(self, state: State) -> str:
        """The state as it is stored, with its secrets encrypted."""
        if not self._store.vault.has_key:
            state = state.but(last_secret=None)
        clear, whole = self._scope.redactor.for_store(state), state.model_dump_json()
        return self._store.vault.seal(whole, whole if clear == state else clear.model_dump_json())

    def _sealed_turn(self, turn: Turn) -> str:
        """The turn as it is stored. It is sealed if any value holds a secret, or looks like one."""
        shown = {"reply": turn.reply, "params": turn.params, "output": turn.output, "options": turn.options}
        clear = self._scope.redactor.masked(shown)
        whole = turn.model_dump_json()
        return self._store.vault.seal(
            whole, whole if clear == shown else turn.but(**clear, question=None).model_dump_json()
        )

    def _log_row(self, turn: Turn, handled: Handled) -> LogRow:
        return log_row(self._message, turn, handled, self._scope, self._arrived, self._fallback.turn)

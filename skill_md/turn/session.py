"""Carries a turn through the store: holds its conversation, answers a repeat, reports a crash, and keeps the result."""

import json
import time
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import ValidationError

from skill_md.contract.obligations import as_shown
from skill_md.dialogue.state import State, Task
from skill_md.errors import Base, StoreDown
from skill_md.locales import language_of, say
from skill_md.store.conversations import Busy, Lease, Store, key_of
from skill_md.store.turn_log import PLAN, Record
from skill_md.support.masking import MASK, without_contacts
from skill_md.turn.handler import Exchange
from skill_md.turn.model import Turn

MAX_LOGGED = 500


class Keeper:
    """For one turn. It returns a turn whatever happens."""

    def __init__(self, store: Store, exchange: Exchange, answer: Callable[[Exchange], Awaitable[Turn]]) -> None:
        self._store, self._exchange, self._answer = store, exchange, answer
        self._began = time.perf_counter()
        self._lease: Lease | None = None

    async def turn(self, place: tuple[str, ...] | None) -> Turn:
        """`place` names the conversation, which belongs to its user. With none, there is only the log to keep."""
        exchange, message = self._exchange, self._exchange.message
        with exchange.log.span("turn") as facts:
            try:
                if place is None:
                    turn = await self._guarded()
                    self._store.log_later(self._record(turn))
                else:
                    async with self._store.hold(key_of(message.user.get("id"), *place), message.id) as lease:
                        self._lease = lease
                        turn = Turn.model_validate_json(lease.answer) if lease.answer else await self._held(lease)
            except StoreDown as error:
                exchange.log.error("The store is down: %s", error)
                turn = self._failed(Base.UNAVAILABLE)
            except Busy:
                turn = self._failed(Base.RATE_LIMITED, "input.busy")
            except Exception:
                exchange.log.exception("The turn could not be stored")
                turn = self._failed(Base.INTERNAL_ERROR)
            facts |= {"status": turn.status, "skill": turn.skill, "version": turn.version, "llm_calls": turn.llm_calls}
            facts["error"] = turn.error.code if turn.error and turn.status == "error" else None
        return turn

    def _failed(self, base: Base, sentence: str | None = None) -> Turn:
        """The turn that could not be stored. After a write, it must not invite another try."""
        exchange = self._exchange
        if not self._lease:  # or else the conversation has set it
            exchange.language = language_of(exchange.message.text) or exchange.language
        base = Base.OUTCOME_UNKNOWN if self._lease and self._lease.has_run else base
        turn = exchange.error(base, say(exchange.language, sentence) if sentence else "")
        self._store.log_later(self._record(turn))
        return turn

    async def _held(self, lease: Lease) -> Turn:
        exchange, ids = self._exchange, {self._exchange.message.id}

        async def commit(state: State, task: Task) -> None:
            values = as_shown(exchange.catalog.skills[task.skill].contract, task.values)
            running = {"skill": task.skill, "params": values, "id": exchange.message.id, "trace": exchange.log.trace_id}
            await self._store.begin_write(lease, state.model_dump_json(), json.dumps(running))

        try:
            state = State.model_validate_json(lease.state) if lease.state else State()
        except ValidationError:
            exchange.log.warning("The stored conversation can't be read, so it starts anew")
            state = State()
        # The lost turn may have been a correction, so a yes after it can't stand for the old values.
        exchange.open(state.unconfirmed() if lease.follows_a_break else state, commit)
        if lease.running:
            running = json.loads(lease.running)
            turn = self._unfinished(running)
            ids.add(running["id"])
        else:
            turn = await self._guarded()
            if turn.error and turn.error.retryable and not exchange.message.text:
                ids.clear()  # a run that invites another try must not answer it with this failure
        state_json, turn_json = exchange.settled.model_dump_json(), turn.model_dump_json()
        await self._store.finish(lease, state_json, turn_json, {each for each in ids if each}, self._record(turn))
        return turn

    def _unfinished(self, running: dict[str, Any]) -> Turn:
        exchange, language = self._exchange, self._exchange.language
        exchange.log.error("The write of %s in turn %s never finished", running["skill"], running["trace"])
        skill = exchange.catalog.skills.get(running["skill"])
        reply = say(language, "interrupted", skill=skill.contract.name(language) if skill else running["skill"])
        return exchange.error(Base.OUTCOME_UNKNOWN, reply, skill=skill and skill.id, params=running["params"])

    async def _guarded(self) -> Turn:
        try:
            return await self._answer(self._exchange)
        except StoreDown:
            raise
        except Exception:
            self._exchange.log.exception("The turn failed")
            return self._exchange.error(Base.INTERNAL_ERROR)

    def _record(self, turn: Turn) -> Record:
        exchange, usage = self._exchange, self._exchange.usage
        # Until a message has been read, nothing says whether it holds a secret.
        is_unread = turn.status == "error" and not turn.route.by and not exchange.is_unmatched
        return Record(
            trace_id=turn.trace_id,
            at=time.time(),
            status=turn.status,
            skill=PLAN if exchange.planned else turn.skill,
            version=None if exchange.planned else turn.version,
            error=turn.error.code if turn.error else None,
            llm_calls=turn.llm_calls,
            milliseconds=round((time.perf_counter() - self._began) * 1000, 2),
            unmatched=exchange.is_unmatched,
            text=exchange.message.text and (MASK if is_unread else exchange.heard),
            details={
                "user": exchange.message.user.get("id", "")[:MAX_LOGGED] or None,
                "conversation": exchange.message.conversation if exchange.message.text else None,
                "reply": _short(turn.reply),
                "params": {name: _short(value) for name, value in turn.params.items()},
                "sources": turn.sources,
                "route": turn.route.model_dump(),
                "calls": exchange.log.calls,
                "tokens": {"prompt": usage.prompt_tokens, "answer": usage.answer_tokens},
                **({"planned": [*dict.fromkeys(exchange.planned)]} if exchange.planned else {}),
            },
        )


def _short(value: object) -> object:
    """A contact is masked before the cut, since half of one is not recognised."""
    text = str(value)
    return value if len(text) <= MAX_LOGGED else f"{without_contacts(text[: MAX_LOGGED + 200])[:MAX_LOGGED]}…"

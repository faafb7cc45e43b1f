"""The yes to a direct run, which has no conversation to keep its question in."""

from typing import TYPE_CHECKING

from skill_md.dialogue.answers import Answer, Status
from skill_md.errors import StoreDown
from skill_md.execution.scope import Scope
from skill_md.policy.consent import approval_key
from skill_md.turn.model import Turn

if TYPE_CHECKING:  # it imports SQLAlchemy
    from skill_md.store.conversations import Store


class Approval:
    """What a caller sent as `confirmed`: nothing, a yes in advance, or the turn that put the question."""

    def __init__(self, confirmed: bool | Turn, store: "Store", scope: Scope) -> None:
        self._confirmed, self._store, self._scope = confirmed, store, scope
        self._spent: str | None = None

    async def covers(self, asked: Answer) -> bool:
        """Whether this question has a yes. A yes that was sent as a turn is spent by this."""
        if not isinstance(self._confirmed, Turn):
            return self._confirmed is True
        key = self._key(self._confirmed.trace_id, asked)
        if self._spent or not await self._store.take_approval(key):
            return False
        self._spent = key
        return True

    def is_final(self, turn: Turn) -> bool:
        """Whether a repeat of the call is to get this turn: not if the yes has yet to count, or a retry may work."""
        if turn.error and turn.error.retryable:
            return False
        if isinstance(self._confirmed, Turn) and (turn.asking or not self._spent):
            return False
        return not (self._confirmed and turn.status == Status.CONFIRM)

    async def settle(self, answer: Answer) -> None:
        """Keep a new question for its yes. A failure that invites another try gives the yes back."""
        try:
            if answer.status is Status.CONFIRM:
                await self._store.keep_approval(self._key(self._scope.log.trace_id, answer), self._scope.user)
            elif self._spent and answer.error and answer.error.retryable:
                await self._store.keep_approval(self._spent, self._scope.user)
        except StoreDown as error:
            self._scope.log.warning("The store is down, so the question will be put again: %s", error)

    def _key(self, turn: str, asked: Answer) -> str:
        assert asked.task and asked.question
        catalog, user = self._scope.catalog, self._scope.user.get("id")
        skill = catalog.skills[asked.task.skill]
        return approval_key(turn, user, skill, catalog.code, asked.task.values, asked.question.text)

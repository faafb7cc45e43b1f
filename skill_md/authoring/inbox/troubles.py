"""Reads from the turn log the messages at which a conversation went badly."""

import time
from collections import Counter
from dataclasses import dataclass

from sqlalchemy import ColumnElement, Connection, and_, case, exists, func, select

from skill_md.authoring.usage.turns import days_ago
from skill_md.policy.masks import MASK
from skill_md.store import turn_log
from skill_md.store.schema import turns
from skill_md.store.trouble import Trouble
from skill_md.store.turn_log import LogRow

MAX_TURNS = 2000
_turn = turns.c


@dataclass(frozen=True)
class Troubled:
    """A message at which a conversation went badly."""

    kind: Trouble
    text: str
    skill: str | None
    """The skill that was under way, or that the user picked."""
    suggested: str | None
    """The skill that it was most likely meant for."""
    reply: str
    trace_id: str
    conversation: str | None
    at: float


def troubled(connection: Connection, days: int, conversation_minutes: float) -> list[Troubled]:
    """The troubled messages of the last `days`, the latest first."""
    kind = _kind(conversation_minutes)
    columns = (kind.label("trouble") if each is _turn.trouble else each for each in _turn)
    query = select(*columns).where(_turn.at >= days_ago(days), kind.is_not(None))
    records = [*turn_log.read(connection, query.order_by(_turn.at.desc()).limit(MAX_TURNS))]
    picks = {each.details["answers"]: each.skill for each in records if each.trouble == Trouble.PICKED}
    found = (_troubled(each, picks.get(each.trace_id)) for each in records if each.trouble != Trouble.PICKED)
    return [each for each in found if each.text not in ("", MASK)]


def counts(connection: Connection, days: int, conversation_minutes: float) -> Counter[tuple[str | None, str]]:
    """How many turns went badly, by skill and kind. A pick is counted as the question that led to it."""
    kind = _kind(conversation_minutes).label("kind")
    inner = select(_turn.skill, kind).where(_turn.at >= days_ago(days)).subquery()
    query = select(inner, func.count()).where(inner.c.kind != Trouble.PICKED.value).group_by(*inner.c)
    return Counter({(skill, name): count for skill, name, count in connection.execute(query)})


def requests(connection: Connection, days: int) -> Counter[str]:
    """The latest messages that were routed, with how often each came, to replay an edit on."""
    is_routed = _turn.unmatched | _turn.details.contains('"by": "local"') | _turn.details.contains('"by": "llm"')
    query = select(_turn.text).where(_turn.at >= days_ago(days), is_routed, _turn.text.not_in(["", MASK]))
    texts = connection.scalars(query.order_by(_turn.at.desc()).limit(MAX_TURNS))
    return Counter(text for text in texts if not text.startswith("/"))


def _kind(conversation_minutes: float) -> ColumnElement[str]:
    """The SQL for a turn's kind of trouble, which is NULL if it had none.

    It adds what the turn itself could not know: that nobody ever answered its question.
    """
    later = turns.alias("later")
    expires = _turn.at + 60 * conversation_minutes
    is_answered = exists().where(
        later.c.conversation == _turn.conversation, later.c.at > _turn.at, later.c.at <= expires
    )
    is_left = and_(
        _turn.status.in_(["ask", "confirm"]), _turn.conversation.is_not(None), expires < time.time(), ~is_answered
    )
    return case(
        (_turn.trouble.is_not(None), _turn.trouble),
        (_turn.unmatched & (_turn.status == "clarify"), Trouble.UNCLEAR.value),
        (_turn.unmatched, Trouble.NO_SKILL.value),
        (_turn.status == "handoff", Trouble.HANDOFF.value),
        (_turn.status == "cancelled", case((_turn.skill.is_not(None), Trouble.ABANDONED.value))),
        (is_left, Trouble.ABANDONED.value),
    )


def _troubled(record: LogRow, picked: str | None) -> Troubled:
    kind, details = Trouble(record.trouble or ""), record.details
    skill = None if record.unmatched else record.skill
    if kind is Trouble.UNCLEAR:
        skill = picked
    nearest = next((each["skill"] for each in details["route"]["candidates"]), None)
    return Troubled(
        kind,
        record.text,
        skill,
        skill or nearest,
        details["reply"],
        record.trace_id,
        details["conversation"],
        record.at,
    )

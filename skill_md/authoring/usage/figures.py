"""The figures of `stats`. The database counts, so memory does not grow with the log."""

import json
import time
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, literal_column, select

from skill_md.authoring.inbox import troubles
from skill_md.authoring.usage.turns import DAY, days_ago
from skill_md.catalog.skills import Catalog
from skill_md.contract.model import file_id
from skill_md.errors import Base
from skill_md.policy.masks import MASK
from skill_md.store.schema import turns
from skill_md.store.turn_log import PLAN

UNUSED_DAYS = 90
_ENDINGS = " \t\r\n\u3000?!.~？！。～…"
_turn = turns.c


class _TurnGroup(NamedTuple):
    """Turns that count alike."""

    skill: str | None
    version: str | None
    status: str
    error: str | None
    unmatched: bool
    took: float
    turns: int
    no_llm: int = 0
    latest: float = 0


@dataclass(frozen=True)
class SkillFigures:
    """The calls of one version of a skill."""

    skill: str
    version: str
    calls: int
    success: float
    """The percent of calls that ended with no error."""
    median_ms: float
    p95_ms: float
    errors: dict[str, int]


@dataclass(frozen=True)
class TroubleCounts:
    """How often one skill's conversations went badly, or with no skill, those that had none."""

    skill: str | None
    counts: dict[str, int]


@dataclass(frozen=True)
class Unmatched:
    """A message that no skill took, and how often it came."""

    text: str
    count: int


@dataclass(frozen=True)
class Figures:
    """All that `stats` shows."""

    days: int
    turns: int
    no_llm: float | None
    """The percent of turns that called no LLM."""
    skills: list[SkillFigures]
    unused: list[str]
    unused_days: int
    """Fewer than UNUSED_DAYS while the log is younger than that."""
    unmatched_turns: int
    unmatched: list[Unmatched]
    troubles: list[TroubleCounts]


def figures(
    connection: Connection, catalog: Catalog, handoff: str, days: int, top: int, conversation_minutes: float = 60
) -> Figures:
    """The figures for the last `days`, with the `top` unmatched messages. `handoff` is the handoff skill's id."""
    now = time.time()
    kinds = _turn.skill, _turn.version, _turn.status, _turn.error, _turn.unmatched
    query = (
        select(
            *kinds,
            _rounded_time().label("took"),
            func.count().label("turns"),
            func.count().filter(_turn.llm_calls == 0).label("no_llm"),
            func.max(_turn.at).label("latest"),
        )
        .where(_turn.at >= now - days * DAY)
        .group_by(*kinds, literal_column("took"))
    )
    groups = [_TurnGroup(*row) for row in connection.execute(query)]
    total = sum(group.turns for group in groups)
    calls = defaultdict(list)
    for group in (*groups, *_passed_on(connection, catalog, now - days * DAY)):
        if _is_call(group):
            calls[group.skill or "", group.version or ""].append(group)

    began = connection.scalar(select(func.min(_turn.at)))
    return Figures(
        days=days,
        turns=total,
        no_llm=_percent(sum(group.no_llm for group in groups), total) if total else None,
        skills=sorted(
            (_skill_figures(*key, rows) for key, rows in calls.items()), key=lambda s: (-s.calls, s.skill, s.version)
        ),
        unused=[] if began is None else _unused(connection, catalog, handoff, groups, days),
        unused_days=min(UNUSED_DAYS, max(0, int((now - (began or now)) / DAY))),
        unmatched_turns=sum(group.turns for group in groups if group.unmatched),
        unmatched=unmatched(connection, days, top),
        troubles=_troubles(connection, days, conversation_minutes),
    )


def unmatched(connection: Connection, days: int, top: int) -> list[Unmatched]:
    """The most frequent messages that no skill took.

    Those that differ only in case, or in the spaces and stops at their ends, count as one.
    """
    text, count = func.trim(_turn.text), func.count()
    query = (
        select(func.min(text), count)
        .where(_turn.at >= days_ago(days), _turn.unmatched, text.not_in(["", MASK]))
        .group_by(func.lower(func.rtrim(text, literal_column(f"'{_ENDINGS}'"))))
        .order_by(count.desc(), func.max(_turn.at).desc())
        .limit(top)
    )
    return [Unmatched(text.strip(), count) for text, count in connection.execute(query) if text.strip()]


def _troubles(connection: Connection, days: int, conversation_minutes: float) -> list[TroubleCounts]:
    by_skill: defaultdict[str | None, dict[str, int]] = defaultdict(dict)
    for (skill, kind), count in troubles.counts(connection, days, conversation_minutes).most_common():
        by_skill[skill][kind] = count
    return sorted((TroubleCounts(*each) for each in by_skill.items()), key=lambda each: -sum(each.counts.values()))


def _rounded_time() -> ColumnElement[Any]:
    """A turn's time to two significant digits, which leaves few enough groups to take percentiles from."""
    took = _turn.milliseconds
    steps = [(took < 100 * unit, func.round(took / unit) * unit) for unit in (0.1, 1.0, 10.0, 100.0)]
    return case(*steps, else_=func.round(took / 1000.0) * 1000.0)


def _passed_on(connection: Connection, catalog: Catalog, since: float) -> list[_TurnGroup]:
    """The calls that led on to another skill, whose turn it then was. Only a project that has such calls pays."""
    if not any(skill.leads_to for skill in catalog.loaded):
        return []
    query = select(_turn.details, _rounded_time()).where(_turn.at >= since, _turn.details.contains('"passed": [['))
    rows = connection.execute(query.execution_options(yield_per=1000))
    counts = Counter((*each, took) for details, took in rows for each in json.loads(details).get("passed", ()))
    return [
        _TurnGroup(skill, version, "error" if error else "done", error, False, took, count)
        for (skill, version, error, took), count in counts.items()
    ]


def _is_call(group: _TurnGroup) -> bool:
    """Whether these turns ended a call. A question does not, even after a bad value, unless a tool refused first."""
    is_question = group.status in ("ask", "confirm") and group.error == Base.INVALID_PARAMS
    return bool(group.skill and (group.status == "done" or (group.error and not is_question)))


def _skill_figures(skill: str, version: str, groups: list[_TurnGroup]) -> SkillFigures:
    calls = sum(group.turns for group in groups)
    errors: Counter[str] = Counter()
    for group in groups:
        if group.error:
            errors[group.error] += group.turns
    success = _percent(calls - errors.total(), calls)
    median, p95 = _percentile(groups, 50), _percentile(groups, 95)
    return SkillFigures(skill, version, calls, success, median, p95, dict(errors.most_common()))


def _percentile(groups: list[_TurnGroup], percent: int) -> float:
    """The milliseconds within which this percent of the turns ended."""
    fastest_first = sorted(groups, key=lambda group: group.took)
    totals = [*accumulate(group.turns for group in fastest_first)]
    return round(fastest_first[bisect_left(totals, percent * totals[-1] / 100)].took, 1)


def _unused(
    connection: Connection, catalog: Catalog, handoff: str, groups: Sequence[_TurnGroup], days: int
) -> list[str]:
    """The skills that nobody has used for UNUSED_DAYS.

    `groups` covers the last `days`. The log is read again only for what they can't tell.
    """
    now = time.time()
    since = now - UNUSED_DAYS * DAY
    seen = {(group.skill, group.status) for group in groups if group.latest >= since}

    def unseen() -> list[str]:
        """The skills that no skill seen so far can start in any way, and that are thus safe to delete."""
        used = {name for skill, status in seen for name in (skill, handoff if status == "handoff" else skill)}
        return sorted(catalog.skills.keys() - catalog.reached_from(filter(None, used)))

    if days < UNUSED_DAYS and (names := unseen()):
        telling = _turn.skill.in_([*names, PLAN]) | (_turn.status == "handoff")
        earlier = select(_turn.skill, _turn.status).where(_turn.at.between(since, now - days * DAY), telling)
        seen |= {(skill, status) for skill, status in connection.execute(earlier.distinct())}
    if any(skill == PLAN for skill, _ in seen) and unseen():
        plans = select(_turn.details).where(_turn.at >= since, _turn.skill == PLAN).execution_options(yield_per=1000)
        seen |= {
            (file_id(name), "done")
            for each in connection.scalars(plans)
            for name in json.loads(each).get("planned", ())
        }
    if any(catalog.skills[name].leads_to for name in unseen()):
        seen |= {(group.skill, group.status) for group in _passed_on(connection, catalog, since)}
    return unseen()


def _percent(part: int, whole: int) -> float:
    """The share in percent, rounded down to a tenth, so that 100 means all."""
    return 1000 * part // whole / 10

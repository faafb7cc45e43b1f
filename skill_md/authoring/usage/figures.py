"""The figures of `stats`. The database counts, so memory does not grow with the log."""

import json
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, case, func, literal_column, select

from skill_md.authoring.inbox import troubles
from skill_md.catalog.skills import Catalog
from skill_md.contract.model import file_id
from skill_md.errors import Base
from skill_md.policy.masks import MASK
from skill_md.store.schema import turns
from skill_md.store.turn_log import PLAN

DAY = 24 * 3600
UNUSED_DAYS = 90
_ENDINGS = " \t\r\n\u3000?!.~？！。～…"
_turn = turns.c


class _Group(NamedTuple):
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
    skill: str
    version: str
    calls: int
    success: float
    """In percent."""
    median_ms: float
    p95_ms: float
    errors: dict[str, int]


@dataclass(frozen=True)
class Troubles:
    """How often one skill's conversations went badly, or with no skill, those that had none."""

    skill: str | None
    counts: dict[str, int]


@dataclass(frozen=True)
class Unmatched:
    text: str
    count: int


@dataclass(frozen=True)
class Figures:
    days: int
    turns: int
    no_llm: float | None
    """In percent."""
    skills: list[SkillFigures]
    unused: list[str]
    unused_days: int
    """Fewer than UNUSED_DAYS while the log is younger than that."""
    unmatched_turns: int
    unmatched: list[Unmatched]
    troubles: list[Troubles]


def figures(
    connection: Connection, catalog: Catalog, handoff: str, days: int, top: int, conversation_minutes: float = 60
) -> Figures:
    now = time.time()
    kinds = _turn.skill, _turn.version, _turn.status, _turn.error, _turn.unmatched
    query = (
        select(
            *kinds,
            _rounded().label("took"),
            func.count().label("turns"),
            func.count().filter(_turn.llm_calls == 0).label("no_llm"),
            func.max(_turn.at).label("latest"),
        )
        .where(_turn.at >= now - days * DAY)
        .group_by(*kinds, literal_column("took"))
    )
    groups = [_Group(*row) for row in connection.execute(query)]
    total, calls = sum(group.turns for group in groups), defaultdict(list)
    for group in (*groups, *_passed(connection, catalog, now - days * DAY)):
        if _is_call(group):
            calls[group.skill or "", group.version or ""].append(group)

    began = connection.scalar(select(func.min(_turn.at)))
    return Figures(
        days=days,
        turns=total,
        no_llm=_percent(sum(group.no_llm for group in groups), total) if total else None,
        skills=sorted(
            (_of_skill(*key, rows) for key, rows in calls.items()), key=lambda s: (-s.calls, s.skill, s.version)
        ),
        unused=[] if began is None else _unused(connection, catalog, handoff, groups, days),
        unused_days=min(UNUSED_DAYS, max(0, int((now - (began or now)) / DAY))),
        unmatched_turns=sum(group.turns for group in groups if group.unmatched),
        unmatched=unmatched(connection, days, top),
        troubles=_troubles(connection, days, conversation_minutes),
    )


def unmatched(connection: Connection, days: int, top: int) -> list[Unmatched]:
    """Messages that differ only in case, or in the spaces and stops at their ends, count as one."""
    text, count = func.trim(_turn.text), func.count()
    query = (
        select(func.min(text), count)
        .where(_turn.at >= time.time() - days * DAY, _turn.unmatched, text.not_in(["", MASK]))
        .group_by(func.lower(func.rtrim(text, literal_column(f"'{_ENDINGS}'"))))
        .order_by(count.desc(), func.max(_turn.at).desc())
        .limit(top)
    )
    return [Unmatched(text.strip(), count) for text, count in connection.execute(query) if text.strip()]


def _troubles(connection: Connection, days: int, conversation_minutes: float) -> list[Troubles]:
    by_skill: defaultdict[str | None, dict[str, int]] = defaultdict(dict)
    for (skill, kind), count in troubles.counts(connection, days, conversation_minutes).most_common():
        by_skill[skill][kind] = count
    return sorted((Troubles(*each) for each in by_skill.items()), key=lambda each: -sum(each.counts.values()))


def _rounded() -> ColumnElement[Any]:
    """A turn's time to two significant digits, which leaves few enough groups to take percentiles from."""
    took = _turn.milliseconds
    steps = [(took < 100 * unit, func.round(took / unit) * unit) for unit in (0.1, 1.0, 10.0, 100.0)]
    return case(*steps, else_=func.round(took / 1000.0) * 1000.0)


def _passed(connection: Connection, catalog: Catalog, since: float) -> list[_Group]:
    """The calls that led on to another skill, whose turn it then was. Only a project that has such calls pays."""
    if not any(skill.leads_to for skill in catalog.loaded):
        return []
    query = select(_turn.details, _rounded()).where(_turn.at >= since, _turn.details.contains('"passed": [['))
    rows = connection.execute(query.execution_options(yield_per=1000))
    counts = Counter((*each, took) for details, took in rows for each in json.loads(details).get("passed", ()))
    return [
        _Group(skill, version, "error" if error else "done", error, False, took, count)
        for (skill, version, error, took), count in counts.items()
    ]


def _is_call(group: _Group) -> bool:
    """A question is no call, not even after a bad value. One that follows a tool's refusal is a failed one."""
    is_question = group.status in ("ask", "confirm") and group.error == Base.INVALID_PARAMS
    return bool(group.skill and (group.status == "done" or (group.error and not is_question)))


def _of_skill(skill: str, version: str, groups: list[_Group]) -> SkillFigures:
    groups = sorted(groups, key=lambda group: group.took)
    reached = [*accumulate(group.turns for group in groups)]
    calls, errors = reached[-1], Counter[str]()
    for group in groups:
        if group.error:
            errors[group.error] += group.turns
    median, p95 = (
        next(
            round(group.took, 1) for group, count in zip(groups, reached, strict=True) if 100 * count >= percent * calls
        )
        for percent in (50, 95)
    )
    return SkillFigures(
        skill, version, calls, _percent(calls - errors.total(), calls), median, p95, dict(errors.most_common())
    )


def _unused(connection: Connection, catalog: Catalog, handoff: str, groups: Sequence[_Group], days: int) -> list[str]:
    """`groups` covers the last `days`. The log is read again only for what they can't tell."""
    now = time.time()
    since = now - UNUSED_DAYS * DAY
    seen = {(group.skill, group.status) for group in groups if group.latest >= since}

    def quiet() -> list[str]:
        """A skill that a used one can start, in any way, is not safe to delete."""
        used = {name for skill, status in seen for name in (skill, handoff if status == "handoff" else skill)}
        return sorted(catalog.skills.keys() - catalog.reached_from(filter(None, used)))

    if days < UNUSED_DAYS and (names := quiet()):
        telling = _turn.skill.in_([*names, PLAN]) | (_turn.status == "handoff")
        earlier = select(_turn.skill, _turn.status).where(_turn.at.between(since, now - days * DAY), telling)
        seen |= {(skill, status) for skill, status in connection.execute(earlier.distinct())}
    if any(skill == PLAN for skill, _ in seen) and quiet():
        plans = select(_turn.details).where(_turn.at >= since, _turn.skill == PLAN).execution_options(yield_per=1000)
        seen |= {
            (file_id(name), "done")
            for each in connection.scalars(plans)
            for name in json.loads(each).get("planned", ())
        }
    if any(catalog.skills[name].leads_to for name in quiet()):
        seen |= {(group.skill, group.status) for group in _passed(connection, catalog, since)}
    return quiet()


def _percent(part: int, whole: int) -> float:
    """Rounded down, so that 100 means all."""
    return 1000 * part // whole / 10

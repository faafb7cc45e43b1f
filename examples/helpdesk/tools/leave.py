"""Leave requests, kept in memory."""

from collections import defaultdict
from datetime import date, timedelta

from skill_md import SkillError, tool

ALLOWANCE = 25
REQUESTS: defaultdict[str, list[dict]] = defaultdict(list)


@tool(writes=True)
def request(employee: str, kind: str, start: date, end: date, reason: str | None, cover: str | None) -> dict:
    days = {day for count in range((end - start).days + 1) if (day := start + timedelta(count)).weekday() < 5}
    earlier = REQUESTS[employee]
    left = ALLOWANCE - sum(len(each["days"]) for each in earlier if each["kind"] == "annual")
    if not days:
        raise SkillError("NO_WORKING_DAYS")
    if any(days & each["days"] for each in earlier):
        raise SkillError("OVERLAP")
    if kind == "annual" and len(days) > left:
        raise SkillError("NOT_ENOUGH_DAYS", left=left)
    earlier.append({"kind": kind, "days": days, "reason": reason, "cover": cover})
    return {"number": len(earlier), "days": len(days)}

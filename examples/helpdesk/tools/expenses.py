"""Expense claims, kept in memory."""

from skill_md import tool

CLAIMS: list[dict] = []


@tool(writes=True)
def claim(employee: str, lines: list[dict], approver: str | None) -> dict:
    CLAIMS.append({"employee": employee, "lines": lines, "approver": approver})
    return {"number": len(CLAIMS)}

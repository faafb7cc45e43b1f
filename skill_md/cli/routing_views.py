"""What `skill-md route` and `skill-md eval` print."""

from collections.abc import Mapping
from typing import Any

from skill_md.cli.views import MAX_SUMMARY, columns
from skill_md.locales import lookup, say, sentence
from skill_md.support.shortening import shortened
from skill_md.understanding.routing.router import Routing

MAX_ROWS = 30


def route_text(routing: Routing, language: str) -> str:
    outcome = "tied" if routing.outcome == "unsure" and routing.tied else routing.outcome
    offered = say(language, "list.comma").join(routing.offered)
    verdict = sentence(
        language, "cli", f"route.{outcome}", choice=routing.choice, offered=offered, confidence=routing.confidence
    )
    rows = [[match.skill, f"{match.score:.2f}", shortened(match.nearest, MAX_SUMMARY)] for match in routing.candidates]
    return f"{verdict}\n\n{columns([lookup(language, 'cli', 'route.columns'), *rows])}"


def evaluation_text(summary: Mapping[str, Any], language: str) -> str:
    words = lookup(language, "cli", "eval")

    def message(row: Mapping[str, Any]) -> list[str]:
        return [
            f"{row['file']}:{row['line']}" if row.get("file") else words["line"].format(**row),
            shortened(row["text"], MAX_SUMMARY),
        ]

    known = (
        [cell.format(value=summary[key]) for cell in cells]
        for key, cells in words["figures"].items()
        if summary[key] is not None
    )
    counts = words["counts"].format(messages=summary["messages"], errors=len(summary["errors"]))
    parts = [f"{counts}\n{columns(known, '  ')}"]
    tables = {
        "confused": [[str(pair["messages"]), words["pair"].format(*pair["skills"])] for pair in summary["confused"]],
        "missed": [
            [
                *message(miss),
                words["wanted" if miss["expected"] else "wanted_none"].format(**miss),
                words["outcome"][miss["outcome"]].format(**miss),
            ]
            for miss in summary["missed"]
        ],
        "errors": [[*message(error), error["error"]] for error in summary["errors"]],
    }
    for heading, rows in tables.items():
        if rows:
            more = f"\n  {words['more'].format(count=len(rows) - MAX_ROWS)}" if len(rows) > MAX_ROWS else ""
            parts.append(f"{words[heading]}\n{columns(rows[:MAX_ROWS], '  ')}{more}")
    return "\n\n".join(parts)

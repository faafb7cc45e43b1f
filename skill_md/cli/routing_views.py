"""What `skill-md route` and `skill-md eval` print."""

import json
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.cli.views import MAX_SUMMARY, columns
from skill_md.contract.model import file_id
from skill_md.locales import lookup, say, sentence
from skill_md.support.shortening import shortened
from skill_md.understanding.routing.router import Routing

MAX_ROWS = 30


def route_json(routing: Routing, skills: Mapping[str, Skill]) -> str:
    """Return a routing as JSON. A row of a Questions table has its file's id, and its question beside that."""
    candidates = []
    for match in routing.candidates:
        candidate = asdict(match) | {"skill": file_id(match.skill)}
        if question := skills[match.skill].contract.question:
            candidate["question"] = question
        candidates.append(candidate)
    offered = [file_id(skill) for skill in routing.offered]
    return json.dumps(asdict(routing) | {"candidates": candidates, "offered": offered}, ensure_ascii=False)


def route_text(routing: Routing, skills: Mapping[str, Skill], language: str) -> str:
    places = {each: skills[each].contract.place for each in (*routing.offered, *(m.skill for m in routing.candidates))}
    outcome = "tied" if routing.outcome == "unsure" and routing.tied else routing.outcome
    offered = say(language, "list.comma").join(places[each] for each in routing.offered)
    facts = {"choice": places.get(routing.choice or ""), "offered": offered, "confidence": routing.confidence}
    verdict = sentence(language, "cli", f"route.{outcome}", **facts)
    rows = [[places[m.skill], f"{m.score:.2f}", shortened(m.nearest, MAX_SUMMARY)] for m in routing.candidates]
    return f"{verdict}\n\n{columns([lookup(language, 'cli', 'route.columns'), *rows])}"


def evaluation_text(summary: Mapping[str, Any], language: str) -> str:
    words = lookup(language, "cli", "eval")

    def place_and_text(row: Mapping[str, Any]) -> list[str]:
        return [
            f"{row['file']}:{row['line']}" if row.get("file") else words["line"].format(**row),
            shortened(row["text"], MAX_SUMMARY),
        ]

    figures = (
        [cell.format(value=summary[key]) for cell in cells]
        for key, cells in words["figures"].items()
        if summary[key] is not None
    )
    counts = words["counts"].format(messages=summary["messages"], errors=len(summary["errors"]))
    parts = [f"{counts}\n{columns(figures, '  ')}"]
    tables = {
        "confused": [[str(pair["messages"]), words["pair"].format(*pair["skills"])] for pair in summary["confused"]],
        "missed": [
            [
                *place_and_text(miss),
                words["wanted" if miss["expected"] else "wanted_none"].format(**miss),
                words["outcome"][miss["outcome"]].format(**miss),
            ]
            for miss in summary["missed"]
        ],
        "errors": [[*place_and_text(error), error["error"]] for error in summary["errors"]],
    }
    for heading, rows in tables.items():
        if rows:
            more = f"\n  {words['more'].format(count=len(rows) - MAX_ROWS)}" if len(rows) > MAX_ROWS else ""
            parts.append(f"{words[heading]}\n{columns(rows[:MAX_ROWS], '  ')}{more}")
    return "\n\n".join(parts)

"""What `skill-md route` and `skill-md eval` print."""

from collections.abc import Mapping
from typing import Any

from skill_md.cli.views import columns
from skill_md.routing.router import Routing

MAX_ROWS = 30
MAX_TEXT = 70
FIGURES = {
    "top1": ("top-1", "%", "the right skill came first"),
    "top5": ("top-5", "%", "it was among the five candidates"),
    "precision": ("precision", "%", "of the router's confident choices were right"),
    "coverage": ("coverage", "%", "of the messages that have a skill reached it with no LLM and no question"),
    "unsure": ("unsure", "%", "needed the LLM or a question"),
    "llm_precision": ("LLM precision", "%", "of the LLM's choices were right"),
    "llm_calls": ("LLM calls", "", "a turn"),
    "prompt_tokens": ("prompt tokens", "", "a turn"),
}
OUTCOMES = {"wrong": "went to {first}", "unsure": "unsure, {first} first", "none": "nothing fits"}


def route_text(routing: Routing) -> str:
    verdict = {
        "confident": f"Confident of {routing.choice}",
        "unsure": f"{'A tie between' if routing.tied else 'Unsure, and would offer'} {', '.join(routing.offered)}",
        "none": "Nothing fits",
    }[routing.outcome]
    rows = [[match.skill, f"{match.score:.2f}", _short(match.nearest)] for match in routing.candidates]
    return f"{verdict}. Confidence {routing.confidence:.2f}.\n\n{columns([['skill', 'score', 'nearest to'], *rows])}"


def evaluation_text(summary: Mapping[str, Any]) -> str:
    known = (
        (name, f"{summary[key]:g}{unit}", note)
        for key, (name, unit, note) in FIGURES.items()
        if summary[key] is not None
    )
    parts = [
        f"Messages: {summary['messages']}. Errors, counted apart: {len(summary['errors'])}.\n{columns(known, '  ')}"
    ]
    tables = {
        "Most confused": [[str(pair["messages"]), " and ".join(pair["skills"])] for pair in summary["confused"]],
        "Missed": [
            [
                _place(miss),
                _short(miss["text"]),
                f"wanted {miss['expected'] or 'none'}",
                OUTCOMES[miss["outcome"]].format(**miss),
            ]
            for miss in summary["missed"]
        ],
        "Errors": [[_place(error), _short(error["text"]), error["error"]] for error in summary["errors"]],
    }
    for heading, rows in tables.items():
        more = f"\n  … and {len(rows) - MAX_ROWS} more, which --format json lists" * (len(rows) > MAX_ROWS)
        parts += [f"{heading}\n{columns(rows[:MAX_ROWS], '  ')}{more}"] if rows else []
    return "\n\n".join(parts)


def _place(row: Mapping[str, Any]) -> str:
    return f"{row['file']}:{row['line']}" if row.get("file") else f"line {row['line']}"


def _short(text: str) -> str:
    return text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…"

"""Logged turns and usage figures, as text for the terminal and for export."""

import json
from collections.abc import Sequence
from dataclasses import astuple, fields
from datetime import datetime, tzinfo
from typing import Any

from skill_md.authoring.usage.figures import UNUSED_DAYS, Figures, SkillFigures, Unmatched
from skill_md.cli.views import MAX_SUMMARY, columns
from skill_md.contract.model import place_of
from skill_md.locales import lookup, say
from skill_md.store.turn_log import LogRow
from skill_md.support.shortening import shortened
from skill_md.support.spreadsheet import as_csv


def turn_text(record: LogRow, zone: tzinfo | None, language: str) -> str:
    """Return all that the log holds of one turn, for `log`."""
    words, details = lookup(language, "usage", "log"), record.details
    facts = {
        "user": details["user"],
        "conversation": details["conversation"],
        "message": record.text,
        "skill": record.skill and f"{record.skill} {record.version}",
        "question": details.get("question"),
        "passed": ", ".join(" ".join(filter(None, each)) for each in details.get("passed", ())),
        "planned": ", ".join(details.get("planned", ())),
        "error": record.error,
        "reply": details["reply"],
    }
    heading = {"trace": record.trace_id, "at": _when(record, zone), "status": record.status}
    lines = [words["heading"].format(**heading, milliseconds=_ms(record.milliseconds))]
    lines += [columns([words[name], fact] for name, fact in facts.items() if fact), ""]
    route = details["route"]
    # After a Source or a `go to`, the turn's skill is not the one that was chosen.
    was_chosen = route["by"] in ("local", "llm", "context") and "passed" not in details
    if not record.skill:
        lines.append(say(language, "why.by.nobody"))
    elif was_chosen:
        lines.append(say(language, f"why.by.{route['by']}", skill=record.skill))
    if route["candidates"]:
        lines.append(say(language, "why.candidates", confidence=f"{route['confidence']:.2f}"))
        ranked = (
            [place_of(each["skill"], each.get("question")), f"{each['score']:.2f}"] for each in route["candidates"]
        )
        lines.append(columns(ranked, "  "))
    if details["params"]:
        sources = {name: say(language, f"why.source.{source}") for name, source in details["sources"].items()}
        rows = ([name, _value(value), sources.get(name, "")] for name, value in details["params"].items())
        lines += [say(language, "why.values"), columns(rows, "  ")]
    if details["calls"]:
        lines += [words["calls"], columns((_call_cells(call, words) for call in details["calls"]), "  ")]
    return "\n".join([*lines, words["llm"].format(calls=record.llm_calls, **details["tokens"])])


def turn_list(records: Sequence[LogRow], zone: tzinfo | None) -> str:
    """Return a table with a line for each turn, for `log --last`."""
    return columns(
        [
            each.trace_id,
            _when(each, zone),
            each.status,
            each.skill or "",
            each.error or "",
            shortened(each.text, MAX_SUMMARY),
        ]
        for each in records
    )


def figures_text(figures: Figures, language: str) -> str:
    """Return the report of `stats`."""
    words = lookup(language, "usage", "stats")
    opening = words["turns" if figures.turns else "no_turns"]
    parts = [opening.format(days=figures.days, turns=f"{figures.turns:,}", share=f"{figures.no_llm or 0:g}")]
    rows = [
        [s.skill, s.version, f"{s.calls:,}", f"{s.success:g}%", _ms(s.median_ms), _ms(s.p95_ms), _errors(s)]
        for s in figures.skills
    ]
    if rows:
        parts.append(columns([words["columns"], *rows]))
    if figures.troubles:
        kinds = lookup(language, "usage", "inbox.kinds")
        rows = [
            [each.skill or "-", ", ".join(f"{kinds[kind]} {count:,}" for kind, count in each.counts.items())]
            for each in figures.troubles
        ]
        parts.append(f"{words['troubles']}\n{columns(rows, '  ')}")
    if figures.unused:
        unused = words["unused" if figures.unused_days == UNUSED_DAYS else "unused_so_far"]
        parts.append(unused.format(days=UNUSED_DAYS, skills=", ".join(figures.unused)))
    if figures.unmatched:
        listed = columns(([f"{each.count:,}", shortened(each.text, MAX_SUMMARY)] for each in figures.unmatched), "  ")
        parts.append(f"{words['unmatched'].format(count=f'{figures.unmatched_turns:,}')}\n{listed}")
    return "\n\n".join(parts)


def figures_csv(figures: Figures) -> str:
    header = [field.name for field in fields(SkillFigures)]
    return as_csv(header, ([*astuple(each)[:-1], _errors(each)] for each in figures.skills))


def unmatched_export(messages: Sequence[Unmatched], form: str) -> str:
    """Return messages in a form that `diff --messages` reads. `eval` reads the CSV and the JSON too.

    Their skill is left empty, for a person to fill in.
    """
    if form == "csv":
        return as_csv(["text", "skill", "count"], ([each.text, "", each.count] for each in messages))
    if form == "json":
        rows = ({"text": each.text, "skill": None, "count": each.count} for each in messages)
        return "".join(f"{json.dumps(row, ensure_ascii=False)}\n" for row in rows)
    return "".join(f"{' '.join(each.text.split())}\n" for each in messages)


def _call_cells(call: dict[str, Any], words: dict[str, str]) -> list[str]:
    tokens = {"prompt": call.get("prompt_tokens", 0), "answer": call.get("answer_tokens", 0)}
    used = words["tokens"].format(**tokens) if call["kind"] == "llm" else ""
    return [call["kind"], call["name"], f"{_ms(call['milliseconds'])} ms", used, call.get("error") or ""]


def _errors(figures: SkillFigures) -> str:
    return ", ".join(f"{code} {count}" for code, count in figures.errors.items())


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _ms(milliseconds: float) -> str:
    return f"{milliseconds:,.{1 if milliseconds < 10 else 0}f}"


def _when(record: LogRow, zone: tzinfo | None) -> str:
    return datetime.fromtimestamp(record.at).astimezone(zone).isoformat(" ", "seconds")

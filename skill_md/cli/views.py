"""The catalog and a turn, as text for the terminal."""

import json
import unicodedata
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from skill_md.catalog.skills import Catalog, Skill
from skill_md.cli.app import tell
from skill_md.contract.findings import closest, first_errors
from skill_md.contract.model import file_id, place_of, skill_id
from skill_md.errors import ProjectError
from skill_md.locales import lookup, say, sentence
from skill_md.support.shortening import shortened

if TYPE_CHECKING:
    from skill_md.turn.engine import Engine
    from skill_md.turn.model import Turn

MAX_SUMMARY = 70
MAX_LEFT_OUT = 5


def columns(rows: Iterable[Sequence[str]], indent: str = "") -> str:
    """Lay out rows as a table, one line each. A column that is empty in every row is left out."""
    table = [[" ".join(cell.split()) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*table, strict=True)]
    padded = (
        (cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=True) if width) for row in table
    )
    return "\n".join((indent + "  ".join(row)).rstrip() for row in padded)


def _width(text: str) -> int:
    """Count the terminal's cells that a text takes. A Chinese character takes two."""
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in text)


def skill_table(skills: Iterable[Skill], language: str, prefix: str = "") -> str:
    """Return a table with a line for each skill. `prefix` goes before each id."""

    def row(skill: Skill) -> list[str]:
        contract = skill.contract
        summary = contract.description.pick(language).partition("\n")[0] or contract.name(language)
        return [
            prefix + skill.id,
            contract.settings.version,
            contract.settings.group,
            _trait(skill, language),
            shortened(summary, MAX_SUMMARY),
        ]

    return columns(map(row, skills)) or say(language, "terminal.no_skills")


def _trait(skill: Skill, language: str) -> str:
    """Return the one thing that a list says of a skill's kind, if anything."""
    if skill.contract.kind == "free-form":
        return str(lookup(language, "cli", "kind.free-form"))
    if skill.writes:
        return str(lookup(language, "cli", "list.writes"))
    count = len(skill.contract.questions)
    return sentence(language, "cli", "list.questions", count=count) if count else ""


def pick_skill(catalog: Catalog, name: str) -> Skill:
    """Return the skill that the user named, or raise a ProjectError that says why there is none."""
    if skill := catalog.skills.get(file_id(skill_id(name))):
        return skill
    if any(skill.id == skill_id(name) for skill in catalog.loaded):
        raise ProjectError(f"{name} has enabled: no.")
    meant = closest(skill_id(name), catalog.skills)
    hint = f"Did you mean {meant}?" if meant else "`skill-md list` prints the ids."
    raise ProjectError("\n".join([f"No skill is called {name}. {hint}", *left_out(catalog, "en")]))


def left_out(catalog: Catalog, language: str) -> list[str]:
    """Return a line for each of the first files that an error keeps out, and one that counts them all."""
    lines = [f"{each.file}:{each.line}: {each.message}" for each in first_errors(catalog.findings)]
    return [*lines[:MAX_LEFT_OUT], say(language, "terminal.left_out", count=len(lines))] if lines else []


def warn_of_losses(engine: "Engine", language: str = "en") -> None:
    """Print what works less well than configured, and the files that were left out."""
    tell(*engine.notices, *left_out(engine.catalog, language))


def check_json(catalog: Catalog) -> str:
    skills = [{"id": skill.id, "path": skill.path, "kind": skill.contract.kind} for skill in catalog.loaded]
    findings = [finding.as_json() for finding in catalog.findings]
    return json.dumps({"skills": skills, "findings": findings}, ensure_ascii=False, indent=2)


def why(turn: "Turn", language: str) -> str:
    """Explain a turn, for /why: who chose its skill among which, and where each value came from."""
    route = turn.route
    lines = [say(language, f"why.by.{route.by or 'nobody'}", skill=turn.skill)]
    if route.candidates:
        lines.append(say(language, "why.candidates", confidence=f"{route.confidence:.2f}"))
        lines.append(
            columns(([place_of(each.skill, each.question), f"{each.score:.2f}"] for each in route.candidates), "  ")
        )
    if turn.params:
        rows = (
            [name, str(value)[:MAX_SUMMARY], say(language, f"why.source.{turn.sources[name]}")]
            for name, value in turn.params.items()
        )
        lines += [say(language, "why.values"), columns(rows, "  ")]
    if turn.error:
        lines.append(say(language, "why.error", code=turn.error.code, base=turn.error.base))
    return "\n".join([*lines, say(language, "why.trace", calls=turn.llm_calls, trace=turn.trace_id)])

"""The examples that an empty chat offers. Each leads to its skill, and that skill can run."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import file_id
from skill_md.locales import language_of
from skill_md.turn.engine import Engine

# More than the page shows, since it drops those that need what its user lacks.
MAX_EXAMPLES = 24


def examples(engine: Engine, allowed: Mapping[str, Skill], language: str) -> list[dict[str, Any]]:
    found = (_example(engine, skill, allowed, language) for skill in allowed.values())
    return [*islice(filter(None, found), MAX_EXAMPLES)]


def _example(engine: Engine, skill: Skill, allowed: Mapping[str, Skill], language: str) -> dict[str, Any] | None:
    contract, parts = skill.contract, _with_steps(engine, skill)
    if any(each.id not in allowed or (each.contract.prompt and not engine.llm) for each in parts):
        return None
    sourced = [each for part in parts for each in part.contract.parameters if each.source and each.required]
    needs = [each.attribute for each in sourced if not (each.provider and each.provider[0] in allowed)]
    texts = [*(each.text for each in contract.triggers), *(t for row in contract.questions[:1] for t in row.wordings)]
    fitting = (t for t in texts if language_of(t) == language and file_id(engine.router.choose(t) or "") == skill.id)
    text = next(fitting, None)
    return {"title": contract.name(language), "text": text, "needs": needs} if text and all(needs) else None


def _with_steps(engine: Engine, skill: Skill) -> list[Skill]:
    parts = [skill]
    for part in parts:
        parts += [each for each in map(engine.catalog.target_of, part.contract.steps) if each and each not in parts]
    return parts

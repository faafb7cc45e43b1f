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
    """Return a message that starts the skill, and the user's attributes that it `needs`. None if it can't run."""
    parts = _with_steps(engine, skill)
    if any(part.id not in allowed or (part.contract.prompt and not engine.llm) for part in parts):
        return None
    sourced = [each for part in parts for each in part.contract.parameters if each.source and each.required]
    needs = [each.attribute for each in sourced if not (each.provider and each.provider[0] in allowed)]
    if not all(needs):  # a value comes only from a skill that the caller may not use
        return None
    contract = skill.contract
    first_question = contract.questions[0].wordings if contract.questions else ()
    for text in [*(trigger.text for trigger in contract.triggers), *first_question]:
        if language_of(text) == language and file_id(engine.router.choose(text) or "") == skill.id:
            return {"title": contract.name(language), "text": text, "needs": needs}
    return None


def _with_steps(engine: Engine, skill: Skill) -> list[Skill]:
    """Return the skill, and every skill that its steps run, however deep."""
    parts = [skill]
    for part in parts:
        parts += [each for each in map(engine.catalog.target_of, part.contract.steps) if each and each not in parts]
    return parts

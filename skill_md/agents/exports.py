"""Skills as the tools of someone else's model: their definitions, and the running of a call."""

import json
import re
from collections.abc import Callable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import skill_id
from skill_md.contract.schema import input_schema
from skill_md.errors import Base
from skill_md.execution.scope import Listener
from skill_md.llm.protocol import portable
from skill_md.locales import LANGUAGES, lookup, sentence
from skill_md.policy.consent import needs_conversation
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message, Turn

# No skill's id has an underscore.
SINGLE = "call_skill"


class Definition(NamedTuple):
    name: str
    description: str
    schema: dict[str, Any]


_SHAPES: dict[str, Callable[[Definition], dict[str, Any]]] = {
    "anthropic": lambda tool: {"name": tool.name, "description": tool.description, "input_schema": tool.schema},
    "openai": lambda tool: {
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
    },
}


def catalog_for(engine: Engine, caller: Message) -> Catalog:
    return engine.catalog.for_user(caller.user.get("id", caller.conversation))


def offered(engine: Engine, caller: Message) -> list[Skill]:
    catalog = catalog_for(engine, caller)
    runnable = (each for each in catalog.skills.values() if engine.llm or not each.contract.prompt)
    allowed = (each for each in runnable if each.allows(caller.roles))
    return [each for each in allowed if not (needs_conversation(each, catalog) or needs_file(each))]


def needs_file(skill: Skill) -> bool:
    """A model has no file to give, and no path of its is opened."""
    asked = {step.asks for step in skill.contract.steps if not step.when}
    needed = (each for each in skill.contract.parameters if each.required or each.name in asked)
    return any(
        each.type.kind == "file" or any(field.required and field.type.kind == "file" for field in each.fields)
        for each in needed
    )


def portable_path(path: str) -> str:
    """Such as `lines[1].amount`. Only the argument itself is renamed."""
    return re.sub(r"^[^.\[]+", lambda name: portable(name[0]), path)


def named(catalog: Catalog, name: str) -> Skill | None:
    return catalog.skills.get(skill_id(name)) or next(
        (skill for skill in catalog.skills.values() if portable(skill.id) == name), None
    )


def definition(skill: Skill, language: str) -> Definition:
    words, schema = lookup(language, "usage", "tool"), input_schema(skill.contract, language, with_files=False)
    for name, shape in schema["properties"].items():
        if portable(name) != name:  # rules and errors use the real one
            shape["description"] = f"{shape.get('description', '')}\n{words['known_as'].format(name=name)}".strip()
    schema["properties"] = {portable(name): shape for name, shape in schema["properties"].items()}
    schema["required"] = [portable(name) for name in schema["required"]]
    title, about = skill.contract.name(language), skill.contract.description.pick(language)
    traits = [words["writes"] * skill.writes, words["confirms"] if skill.confirms else words["at_once"] * skill.writes]
    lines = [title * (portable(skill.id) != skill.id or not about), about, schema.pop("description", ""), *traits]
    return Definition(portable(skill.id), "\n".join(filter(None, lines)), schema)


def tools(engine: Engine, provider: str, single: bool, caller: Message, language: str | None) -> list[dict[str, Any]]:
    if provider not in _SHAPES:
        raise ValueError(f"The provider should be {' or '.join(_SHAPES)}, not {provider!r}.")
    language = _language(engine, language)
    definitions = [definition(skill, language) for skill in offered(engine, caller)]
    return [*map(_SHAPES[provider], [_single(definitions, language)] if single and definitions else definitions)]


async def call(
    engine: Engine,
    name: str,
    arguments: Any,
    caller: Mapping[str, Any],
    agreed: Turn | None,
    language: str | None,
    progress: Listener | None = None,
) -> Turn:
    """`agreed` is the question that the user said yes to. It counts only if this call would put the very same one."""
    language = _language(engine, language)
    caller = {**caller, "now": caller.get("now") or datetime.now(engine.config.timezone)}
    try:
        message = Message.model_validate({**caller, "text": ""})
    except ValueError:
        return await engine.run(name, {}, caller, False, language)  # which says what is wrong with the caller
    try:
        skill, values = _understood(catalog_for(engine, message), name, arguments, message.roles)
    except _Refused as refused:
        return engine.error(refused.base, sentence(language, "usage", f"tool.{refused.why}", **refused.facts))
    # A yes is spent under an id that the engine makes of it, whichever the caller gives each try.
    caller = caller | {"id": None} if agreed else caller
    return await engine.run(skill.id, values, caller, agreed or False, language, progress)


class _Refused(Exception):
    def __init__(self, base: Base, why: str, **facts: str) -> None:
        self.base, self.why, self.facts = base, why, facts


def _understood(catalog: Catalog, name: str, arguments: Any, roles: tuple[str, ...]) -> tuple[Skill, dict[str, Any]]:
    values = _object(arguments)
    if name == SINGLE:
        if not isinstance(values.get("skill"), str) or values.keys() - {"skill", "values"}:
            raise _Refused(Base.INVALID_PARAMS, "not_a_single_call")
        name, values = values["skill"], _object(values.get("values"))
    if not (skill := named(catalog, name)):
        raise _Refused(Base.NOT_FOUND, "unknown", name=repr(name[:100]))
    if skill.allows(roles) and needs_conversation(skill, catalog):
        raise _Refused(Base.REJECTED, "needs_conversation", skill=skill.id)
    if skill.allows(roles) and needs_file(skill):
        raise _Refused(Base.REJECTED, "needs_file", skill=skill.id)
    # A value given under both its names keeps the odd one, which the engine refuses.
    real = {portable(each): each for each in skill.contract.by_name if each not in values}
    return skill, {real.get(key, key): value for key, value in values.items()}


def _object(arguments: Any) -> Mapping[str, Any]:
    """OpenAI hands arguments over as JSON text, which may be empty or cut off."""
    try:
        values = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        values = arguments
    if not isinstance(values, Mapping | None):
        raise _Refused(Base.INVALID_PARAMS, "not_an_object")
    return values or {}


def _language(engine: Engine, language: str | None) -> str:
    return language if language in LANGUAGES else engine.config.language


def _single(definitions: list[Definition], language: str) -> Definition:
    """The list stands under `skill`, since some servers allow a tool's own description only 1,024 characters."""
    words = lookup(language, "usage", "tool")
    listed = (
        f"{each.name}: {each.description}\n{json.dumps(each.schema, ensure_ascii=False, separators=(',', ':'))}"
        for each in definitions
    )
    names = [each.name for each in definitions]
    properties = {
        "skill": {"type": "string", "enum": names, "description": "\n\n".join([words["skill"], *listed])},
        "values": {"type": "object", "description": words["values"]},
    }
    schema = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
    return Definition(SINGLE, words["single"], schema)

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

# The one tool that stands for all skills. It can't clash with one, since no skill's id has an underscore.
SINGLE = "call_skill"


class Definition(NamedTuple):
    """A tool as any provider describes one. `schema` is the JSON Schema of its arguments."""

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


def as_message(caller: Mapping[str, Any]) -> Message:
    """Validate who is calling, as a message with no text. Raises ValueError."""
    return Message.model_validate({**caller, "text": ""})


def catalog_for(engine: Engine, caller: Message) -> Catalog:
    """Return the catalog with the versions that this caller gets."""
    return engine.catalog.for_user(caller.user.get("id", caller.conversation))


def offered(engine: Engine, caller: Message) -> list[Skill]:
    """Return the skills that this caller may use, and that a tool call alone can run."""
    catalog = catalog_for(engine, caller)
    return [
        skill
        for skill in catalog.skills.values()
        if (engine.llm or not skill.contract.prompt)
        and skill.allows(caller.roles)
        and not (needs_conversation(skill, catalog) or needs_file(skill))
    ]


def needs_file(skill: Skill) -> bool:
    """Whether a skill can't run without a file. A model has none to give, and no path that it names is opened."""
    asked = {step.asks for step in skill.contract.steps if not step.when}
    needed = (each for each in skill.contract.parameters if each.required or each.name in asked)
    return any(
        each.type.kind == "file" or any(field.required and field.type.kind == "file" for field in each.fields)
        for each in needed
    )


def portable_path(path: str) -> str:
    """Return a path such as `lines[1].amount` as the model knows it. Only the argument itself is renamed."""
    return re.sub(r"^[^.\[]+", lambda name: portable(name[0]), path)


def skill_named(catalog: Catalog, name: str) -> Skill | None:
    """Find a skill by its id, or by its name as a tool."""
    return catalog.skills.get(skill_id(name)) or next(
        (skill for skill in catalog.skills.values() if portable(skill.id) == name), None
    )


def definition(skill: Skill, language: str) -> Definition:
    """Describe a skill as a tool, under names that every provider accepts."""
    words = lookup(language, "usage", "tool")
    schema = input_schema(skill.contract, language, with_files=False)
    for name, shape in schema["properties"].items():
        if portable(name) != name:  # rules and errors use the real one
            shape["description"] = f"{shape.get('description', '')}\n{words['known_as'].format(name=name)}".strip()
    schema["properties"] = {portable(name): shape for name, shape in schema["properties"].items()}
    schema["required"] = [portable(name) for name in schema["required"]]

    tool_name = portable(skill.id)
    description = skill.contract.description.pick(language)
    lines = [description, schema.pop("description", "")]
    if tool_name != skill.id or not description:
        lines.insert(0, skill.contract.name(language))
    if skill.writes:
        lines.append(words["writes"])
    if skill.confirms:
        lines.append(words["confirms"])
    elif skill.writes:
        lines.append(words["at_once"])
    return Definition(tool_name, "\n".join(filter(None, lines)), schema)


def tools(engine: Engine, provider: str, single: bool, caller: Message, language: str | None) -> list[dict[str, Any]]:
    """Return the caller's skills as the provider's tool definitions: one each, or a `single` one for all."""
    if provider not in _SHAPES:
        raise ValueError(f"The provider should be {' or '.join(_SHAPES)}, not {provider!r}.")
    language = _language(engine, language)
    definitions = [definition(skill, language) for skill in offered(engine, caller)]
    if single and definitions:
        definitions = [_single_tool(definitions, language)]
    return [_SHAPES[provider](tool) for tool in definitions]


async def call(
    engine: Engine,
    name: str,
    arguments: Any,
    caller: Mapping[str, Any],
    agreed: Turn | None,
    language: str | None,
    progress: Listener | None = None,
) -> Turn:
    """Run a model's call of a tool. A call that makes no sense comes back as an error turn.

    `agreed` is the question that the user said yes to. It counts only if this call would put the very same one.
    """
    language = _language(engine, language)
    caller = {**caller, "now": caller.get("now") or datetime.now(engine.config.timezone)}
    try:
        message = as_message(caller)
    except ValueError:
        return await engine.run(name, {}, caller, False, language)  # which says what is wrong with the caller
    try:
        skill, values = _skill_and_values(catalog_for(engine, message), name, arguments, message.roles)
    except _Refused as refused:
        return engine.error(refused.base, sentence(language, "usage", f"tool.{refused.why}", **refused.facts))
    if agreed:  # the engine makes the id from the yes, so a yes is spent once whatever id each try has
        caller["id"] = None
    return await engine.run(skill.id, values, caller, agreed or False, language, progress)


class _Refused(Exception):
    """A call that reaches no skill. `why` is the key of its words, under `tool` in usage.toml."""

    def __init__(self, base: Base, why: str, **facts: str) -> None:
        self.base, self.why, self.facts = base, why, facts


def _skill_and_values(
    catalog: Catalog, name: str, arguments: Any, roles: tuple[str, ...]
) -> tuple[Skill, dict[str, Any]]:
    """Return the skill that a call names, and its values under their real names. Raises `_Refused`."""
    values = _as_mapping(arguments)
    if name == SINGLE:
        if not isinstance(values.get("skill"), str) or values.keys() - {"skill", "values"}:
            raise _Refused(Base.INVALID_PARAMS, "not_a_single_call")
        name, values = values["skill"], _as_mapping(values.get("values"))
    if not (skill := skill_named(catalog, name)):
        raise _Refused(Base.NOT_FOUND, "unknown", name=repr(name[:100]))
    if skill.allows(roles) and needs_conversation(skill, catalog):
        raise _Refused(Base.REJECTED, "needs_conversation", skill=skill.id)
    if skill.allows(roles) and needs_file(skill):
        raise _Refused(Base.REJECTED, "needs_file", skill=skill.id)
    # A value that is given under both its names keeps the portable one too, which the engine refuses.
    real_names = {portable(real): real for real in skill.contract.by_name if real not in values}
    return skill, {real_names.get(key, key): value for key, value in values.items()}


def _as_mapping(arguments: Any) -> Mapping[str, Any]:
    """Return a call's arguments as a mapping. OpenAI hands them over as JSON text, which may be empty or cut off."""
    try:
        values = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        values = arguments
    if not isinstance(values, Mapping | None):
        raise _Refused(Base.INVALID_PARAMS, "not_an_object")
    return values or {}


def _language(engine: Engine, language: str | None) -> str:
    return language if language in LANGUAGES else engine.config.language


def _single_tool(definitions: list[Definition], language: str) -> Definition:
    """Describe one tool that calls any of these.

    They are listed under its `skill` argument, since some servers allow a tool's own description only 1,024 characters.
    """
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

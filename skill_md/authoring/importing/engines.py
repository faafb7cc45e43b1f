"""The YAML or JSON skills of other engines."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from skill_md.authoring.importing.documents import listed, mapping, text
from skill_md.authoring.importing.escaping import inline, slug
from skill_md.authoring.importing.executions import Executions
from skill_md.authoring.importing.model import MAX_SKILLS, Imported, ImportedSkill, LeftOut, Options, Remarks
from skill_md.authoring.importing.schemas import SchemaField, Schemas
from skill_md.authoring.importing.specs import SkillSpec, title_of, write_skill
from skill_md.contract.settings import READERS
from skill_md.contract.versions import release_of
from skill_md.locales import language_of

_SETTINGS = ("version", "group", "priority", "enabled", "roles", "writes", "confirm")
_INPUTS = ("input_schema", "inputSchema", "parameters")
_OUTPUTS = ("output_schema", "outputSchema")
_KNOWN_KEYS = {"name", "description", "triggers", "examples", "handler", "execution", *_SETTINGS, *_INPUTS, *_OUTPUTS}
_PARAMETER_KEYS = {
    "name", "type", "required", "default", "enum", "description", "example", "examples", "format", "pattern",
    "minimum", "maximum", "items", "properties",
}  # fmt: skip


def from_engine(documents: list[Any], options: Options, remarks: Remarks) -> Imported:
    """Import each skill in these documents. Several versions of one skill get a folder each."""
    entries = [entry for document in documents for entry in _entries(document)]
    if not any(text(each.get("name")) and len(each.keys() & _KNOWN_KEYS) > 1 for each in entries):
        raise remarks.refusal("no_skills")
    if len(entries) > MAX_SKILLS:
        raise remarks.refusal("skills", count=f"{MAX_SKILLS:,}")
    executions = Executions(options.name)
    files: dict[tuple[str, tuple[int, ...]], ImportedSkill] = {}
    for number, entry in enumerate(entries, 1):
        here = remarks.at(slug(text(entry.get("name"))) or f"#{number}")
        try:
            spec = _spec(entry, options.language, here)
            key = spec.id, release_of(spec.settings.get("version", "1.0"))
            if key in files:
                raise LeftOut("twice")
            files[key] = write_skill(executions.added_to(spec, entry, here), here)
        except LeftOut as why:
            here.leave_out(why)
    versions = Counter(skill for skill, _ in files)
    placed = (
        file._replace(folder=f"{skill}_v{'.'.join(map(str, release))}") if versions[skill] > 1 else file
        for (skill, release), file in files.items()
    )
    return Imported(tuple(placed), executions.services)


def _entries(document: Any) -> list[dict[str, Any]]:
    """The skills in a document, which is one skill or a list of them, perhaps under `skills` or `skill`."""
    if isinstance(several := mapping(document).get("skills"), dict):
        return [{"name": name} | mapping(each) for name, each in several.items()]
    return [mapping(each) for each in listed(several or mapping(document).get("skill") or document)]


def _spec(entry: dict[str, Any], language: str, remarks: Remarks) -> SkillSpec:
    name, description = inline(text(entry.get("name"))), text(entry.get("description"))
    if not (skill := slug(name)):
        raise LeftOut("unnamed")
    unread = [key for key, value in entry.items() if key not in _KNOWN_KEYS and value not in (None, "", [], {})]
    unread += ["description"] if entry.get("description") and not description else []
    if unread:
        remarks.add("keys", keys=", ".join(unread))
    triggers = [each for key in ("triggers", "examples") for each in _triggers(entry.get(key), key, remarks)]
    output = next((entry[key] for key in _OUTPUTS if key in entry), None)
    spec = SkillSpec(
        skill,
        language_of(" ".join([description, *triggers])) or language_of(name) or language,
        name if " " in name or not name.isascii() else title_of(skill, description),
        description,
        dict(_settings(entry, remarks)),
        triggers,
        _parameters(entry, remarks),
        output=Schemas(output, remarks).output(output),
    )
    return spec if triggers else replace(spec, triggers=[spec.title])


def _settings(entry: dict[str, Any], remarks: Remarks) -> Iterator[tuple[str, str]]:
    for key in (key for key in _SETTINGS if entry.get(key) not in (None, "", [])):
        given = inline(", ".join(map(text, listed(entry[key]))))
        numbers = re.match(r"[vV]?(\d{1,9}(?:\.\d{1,9}){0,2})", given) if key == "version" else None
        value = numbers[1] if numbers else given
        try:
            READERS[key](value)
        except ValueError:
            value = ""
        if not value and key in ("enabled", "roles", "writes", "confirm"):  # it would be open to more than it was
            raise LeftOut("guard", key=key)
        if not value or value != given.lstrip("vV" if numbers else ""):
            remarks.add("setting", key=key, text=given)
        if value:
            yield key, value


def _triggers(given: Any, key: str, remarks: Remarks) -> Iterator[str]:
    """The triggers in a value: texts, records with an `input`, or lists of either under names such as `keywords`."""
    lists = {f"{key}.{name}": each for name, each in mapping(given).items()} if "input" not in mapping(given) else {}
    for name, items in (lists or {key: given}).items():
        for each in listed(items):
            trigger = text(each.get("input") if isinstance(each, dict) else each)
            if not trigger or re.search("pattern|regex", name):
                remarks.add("keys", keys=name)
                continue
            yield inline(trigger)
            if others := [f"{name}.{inner}" for inner in mapping(each) if inner != "input"]:
                remarks.add("keys", keys=", ".join(others))


def _parameters(entry: dict[str, Any], remarks: Remarks) -> list[SchemaField]:
    """The skill's parameters, from a JSON Schema, a list of parameters, or a mapping of names to types."""
    first, *others = [key for key in _INPUTS if entry.get(key)] or [""]
    if others:
        remarks.add("keys", keys=", ".join(others))
    schema = entry.get(first)
    if isinstance(schema, list):
        rows = [each if isinstance(each, dict) else {"name": each} for each in schema]
        if unread := sorted({f"{first}.{key}" for each in rows for key in each.keys() - _PARAMETER_KEYS}):
            remarks.add("keys", keys=", ".join(unread))
        schema = {"properties": {text(each.get("name")): each for each in rows}}
    elif mapping(schema).get("type") != "object" and not mapping(schema).keys() & {"properties", "$ref", "allOf"}:
        named = mapping(schema).items()
        schema = {"properties": {name: each if isinstance(each, dict) else {"type": each} for name, each in named}}
    # A reference may count from the schema or from the skill.
    return Schemas(entry | mapping(schema), remarks).parameters(schema)

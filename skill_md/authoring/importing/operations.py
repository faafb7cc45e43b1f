"""One operation of an OpenAPI document, as a REST skill."""

import re
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from skill_md.authoring.importing.documents import is_true, listed, mapping, resolved, text
from skill_md.authoring.importing.endpoints import PLACEHOLDER, identifier, tool_line
from skill_md.authoring.importing.escaping import inline
from skill_md.authoring.importing.model import LeftOut, Remarks
from skill_md.authoring.importing.schemas import NAME, SchemaField, Schemas
from skill_md.authoring.importing.specs import SkillSpec, title_of
from skill_md.catalog.rest import IN_QUERY
from skill_md.locales import sentence

# OpenAPI ignores a parameter for the first three, and the engine sends the last.
_IGNORED_HEADERS = ("accept", "content-type", "authorization", "idempotency-key")
_JSON = re.compile(r"(?:application/(?:[\w.-]+\+)?json|text/json|(?:application|\*)/\*)\s*(?:;.*)?", re.IGNORECASE)


@dataclass(frozen=True)
class Operation:
    """One method of one path in an OpenAPI document."""

    id: str
    """The id of the skill that it becomes."""
    method: str
    path: str
    definition: dict[str, Any]
    path_item: dict[str, Any]
    """What all of the path's operations share."""

    @property
    def summary(self) -> str:
        return inline(text(self.definition.get("summary")) or text(self.path_item.get("summary")))

    @property
    def description(self) -> str:
        """The first paragraph of its description. The rest is for programmers."""
        return inline(re.split(r"\n\s*\n", text(self.definition.get("description")))[0])

    @property
    def tags(self) -> list[str]:
        return [inline(text(each)) for each in listed(self.definition.get("tags")) if text(each)]


def spec_of(operation: Operation, document: dict[str, Any], service: str, language: str, remarks: Remarks) -> SkillSpec:
    call = _RestCall(operation, document, remarks)
    path, parameters = call.request()
    summary, description = operation.summary, operation.description
    title = title_of(operation.id, summary or description)
    if description and not description.startswith(opening := summary.rstrip(".。")):
        description = sentence(language, "importing", "written.sentences", first=opening, second=description)
    settings = {"group": operation.tags[0]} if operation.tags else {}
    if operation.method != "GET":
        settings["writes"] = "yes"
    if is_true(operation.definition.get("deprecated")):
        remarks.add("operation.deprecated")
    if operation.definition.get("callbacks"):
        remarks.add("keys", keys="callbacks")
    tool = tool_line(service, operation.method, path)
    return SkillSpec(
        operation.id, language, title, description or summary, settings, [title], parameters, tool, call.output()
    )


class _RestCall:
    """Fits an operation to a REST tool, which sends what is not in its path all in the query or all as JSON."""

    def __init__(self, operation: Operation, document: dict[str, Any], remarks: Remarks) -> None:
        self._operation, self._document, self._remarks = operation, document, remarks
        self._schemas = Schemas(document, remarks)

    def request(self) -> tuple[str, list[SchemaField]]:
        """The tool's path, and the skill's parameters."""
        declared, body = self._declared(), self._body()
        plain, pinned = self._query({name: each for (place, name), each in declared.items() if place == "query"})
        in_path = {
            name: self._field(name, declared.get(("path", name), {"schema": {"type": "string"}}) | {"required": True})
            for name in PLACEHOLDER.findall(self._operation.path)
        }
        # A record that is sent whole repeats the id that is in the path.
        sent = [*plain, *(each for each in body if each.required or each.name not in in_path)]
        taken = {each.name for each in sent}
        in_path, pinned = _renamed(in_path, "path", taken), _renamed(pinned, "query", taken)
        for (place, name), each in declared.items():
            if place not in ("path", "query") and name.lower() not in _IGNORED_HEADERS:
                needed = is_true(each.get("required"))
                self._remarks.add("operation.header_needed" if needed else "operation.header", name=name, where=place)
        path = PLACEHOLDER.sub(lambda found: f"{{{in_path[found[1]].name}}}", self._operation.path)
        query = "&".join(f"{quote(name, safe='')}={{{each.name}}}" for name, each in pinned.items())
        if query:
            path += ("&" if "?" in path else "?") + query
        return path, [*in_path.values(), *pinned.values(), *sent]

    def output(self) -> list[SchemaField]:
        """The fields of all its successful responses."""
        responses = mapping(self._operation.definition.get("responses"))
        good = [each for status, each in responses.items() if status.startswith("2")]
        contents = [found for each in good if (found := mapping(self._resolved(each).get("content")))]
        schemas = [schema for each in contents if (schema := _json_schema(each)) is not None]
        if contents and not schemas:
            raise LeftOut("response", types=", ".join(contents[0]))
        outputs = [self._schemas.output(each) for each in schemas]
        fields: dict[str, SchemaField] = {}
        for each in (each for output in outputs for each in output):
            first = fields.setdefault(each.name, each)
            if (first.kind, first.many) != (each.kind, each.many):
                fields[each.name] = replace(first, kind="", many=False)
        return list(fields.values()) if all(outputs) else []

    def _declared(self) -> dict[tuple[str, str], dict[str, Any]]:
        """The parameters by place and name. The operation's own override those of its path."""
        given = [
            *listed(self._operation.path_item.get("parameters")),
            *listed(self._operation.definition.get("parameters")),
        ]
        found = [self._resolved(each) for each in given]
        return {(text(each.get("in")), name): each for each in found if (name := text(each.get("name")))}

    def _query(self, declared: dict[str, dict[str, Any]]) -> tuple[list[SchemaField], dict[str, SchemaField]]:
        """The query's parameters: those that the tool sends by itself, and those to spell out after its path."""
        plain, pinned = [], {}
        for name, each in declared.items():
            found = self._field(name, each)
            is_sent = self._operation.method in IN_QUERY and NAME.fullmatch(name) and found.kind != "secret"
            is_flat = found.kind != "object" or "content" in each
            if is_flat and is_sent:
                plain.append(found)
            elif is_flat and not found.many and (found.required or found.default):  # a placeholder can't be empty
                pinned[name] = replace(found, required=True)
            elif found.required:
                raise LeftOut("query", name=name)
            else:
                self._remarks.add("operation.query", name=name)
        return plain, pinned

    def _field(self, name: str, declared: dict[str, Any]) -> SchemaField:
        schema = declared.get("schema") or _json_schema(mapping(declared.get("content")))
        stated = {key: declared[key] for key in ("description", "example") if declared.get(key)}
        found = self._schemas.parameter(name, stated | {"allOf": [schema]}, is_true(declared.get("required")))
        style = text(declared.get("style")) or ("form" if declared.get("in") == "query" else "simple")
        # The tool repeats a name for each item, which is only the default of the style `form`.
        is_repeated = style != "simple" and is_true(declared.get("explode", style == "form"))
        if found.many and not is_repeated:
            self._remarks.add("operation.joined", name=name)
            return SchemaField(name, required=found.required, description=found.description)
        return found

    def _body(self) -> list[SchemaField]:
        body = self._resolved(self._operation.definition.get("requestBody"))
        if not body:
            return []
        content, method = mapping(body.get("content")), self._operation.method
        flat = self._schemas.flat(_json_schema(content))
        if flat["properties"] and method not in IN_QUERY:
            fields = self._schemas.parameters(_json_schema(content))
            # In a PATCH, a default would overwrite what the user did not ask to change.
            return [each.without_defaults() for each in fields] if method == "PATCH" else fields
        if method in IN_QUERY and not is_true(body.get("required")):
            self._remarks.add("keys", keys="requestBody")
            return []
        if method in IN_QUERY:
            raise LeftOut("body_method", method=method)
        if content and _json_schema(content) is None:
            raise LeftOut("body_type", types=", ".join(content))
        raise LeftOut("body_fields")

    def _resolved(self, value: Any) -> dict[str, Any]:
        return resolved(value, self._document, self._remarks)


def _json_schema(content: dict[str, Any]) -> Any:
    """The schema of the first media type that is JSON, or None if none is."""
    return next((mapping(each).get("schema") or {} for name, each in content.items() if _JSON.fullmatch(name)), None)


def _renamed(fields: dict[str, SchemaField], place: str, taken: set[str]) -> dict[str, SchemaField]:
    """The placeholders under names that are free. Their names are not sent, so they give way to those that are."""
    renamed = {}
    for written, each in fields.items():
        name = identifier(written)
        while name in taken:
            name = f"{place}_{name}"
        taken.add(name)
        renamed[written] = replace(each, name=name)
    return renamed

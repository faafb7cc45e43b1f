"""The OpenAPI document. It is built for each caller, with a typed operation for each skill that they may run."""

from importlib.metadata import version
from typing import Any
from urllib.parse import quote

from pydantic.json_schema import models_json_schema

from skill_md.contract.findings import JSON_KEYS
from skill_md.errors import HTTP_STATUS
from skill_md.server.turns import CALLER, NEEDS_YES, Forget, Run
from skill_md.turn.model import Message, Turn

Json = dict[str, Any]
_TEXT, _FLAG, _OBJECT = {"type": "string"}, {"type": "boolean"}, {"type": "object"}
_TURN = {"$ref": "#/components/schemas/Turn"}
_SKILL = {"$ref": "#/components/schemas/Skill"}
_ID = {"name": "id", "in": "path", "required": True, "schema": _TEXT}
_ROLE = {"name": "role", "in": "query", "schema": {"type": "array", "items": _TEXT}}
_IDEMPOTENCY_KEY = {
    "name": "Idempotency-Key",
    "in": "header",
    "schema": _TEXT,
    "description": "The same as `id` in the body.",
}
_EVENTS = {"schema": _TEXT | {"description": "`progress` and `text` events, each with a `text`, and then one `turn`."}}


def document(skills: list[Json], has_keys: bool) -> Json:
    """Return the OpenAPI document for these skills, each as `api.described` gives it."""
    schemas = _schemas()
    run = schemas["Run"]
    chat = {"$ref": "#/components/schemas/Message"}
    listing = {"type": "object", "properties": {"skills": {"type": "array", "items": _SKILL}}}
    paths = {
        "/v1/chat": {
            "post": _turn_operation("chat", "Answer one message of a conversation", chat, _TURN, has_statuses=False)
        },
        "/v1/skills": {"get": _operation("listSkills", "List the skills that the caller may use", listing, _ROLE)},
        "/v1/skills/{id}": {
            "parameters": [_ID],
            "get": _operation("getSkill", "Describe one skill", _SKILL, _ROLE),
            "post": _turn_operation("runSkill", "Run a skill on given values", run, _TURN),
        },
        "/v1/forget": {"post": _forget_operation()},
        "/health": {"get": _operation("health", "Say whether it works", schemas.pop("Health")) | {"security": []}},
        "/metrics": {"get": _operation("metrics", "Prometheus metrics", _TEXT, media="text/plain")},
    }
    for skill in skills:
        body = run | {"properties": run["properties"] | {"params": skill["input_schema"]}}
        if skill["input_schema"]["required"]:
            body["required"] = ["params"]
        answer = {"allOf": [_TURN, {"properties": {"output": {"anyOf": [skill["output_schema"], {"type": "null"}]}}}]}
        operation = _turn_operation(f"run-{skill['id']}", skill["title"], body, answer)
        paths[f"/v1/skills/{quote(skill['id'], '')}"] = {"post": operation | {"description": skill["description"]}}
    return {
        "openapi": "3.1.0",
        "info": {"title": "skill-md", "version": version("skill-md")},
        "paths": paths,
        "security": [{"key": []}] if has_keys else [],
        "components": {"schemas": schemas, "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}}},
    }


def _schemas() -> Json:
    models = [(model, "validation") for model in (Message, Run, Turn)]
    schemas: Json = models_json_schema(models, ref_template="#/components/schemas/{model}")[1]["$defs"]  # type: ignore[arg-type]
    message = schemas["Message"]["properties"]
    message["user"] = {"anyOf": [_TEXT, _OBJECT | {"required": ["id"]}]}
    message["roles"].pop("default")  # left out, they are the key's
    schemas["Run"]["properties"] |= {name: message[name] for name in CALLER}
    skill = dict.fromkeys(("id", "title", "description", "version", "group", "kind"), _TEXT)
    skill |= {"writes": _FLAG, "confirms": _FLAG, "input_schema": _OBJECT, "output_schema": _OBJECT}
    finding: Json = {key: _TEXT | {"title": key.title()} for key in JSON_KEYS}
    finding["level"]["enum"] = ["error", "warning", "info"]
    finding["line"]["type"] = "integer"
    health = {
        "status": {"enum": ["ok", "degraded", "down"]},
        "store": {"enum": ["up", "down"]},
        "skills": {"type": "integer"},
        "failed": {"type": "array", "items": {"$ref": "#/components/schemas/Finding"}},
        "notices": {"type": "array", "items": _TEXT},
    }
    closed = {"type": "object", "additionalProperties": False}
    return schemas | {
        "Finding": closed | {"title": "Finding", "properties": finding, "required": [*finding]},
        "Skill": {"type": "object", "properties": skill, "required": [*skill]},
        "Health": {"type": "object", "properties": health, "required": ["status"]},
    }


def _turn_operation(name: str, summary: str, body: Json, answer: Json, *, has_statuses: bool = True) -> Json:
    """Describe an operation that answers with a turn. If it `has_statuses`, each base of error has its own."""
    meanings = {status: base.value for base, status in HTTP_STATUS.items()}
    meanings[NEEDS_YES] = "It needs a yes. Send it again with `confirmed`."
    failures = {str(status): _response(meanings[status], _TURN) for status in sorted(meanings) if has_statuses}
    done = _response("The turn", answer)
    done["content"]["text/event-stream"] = _EVENTS
    return {
        "operationId": name,
        "summary": summary,
        "parameters": [_IDEMPOTENCY_KEY],
        "requestBody": {"required": True, "content": {"application/json": {"schema": body}}},
        "responses": {"200": done, **failures, "default": _response("Refused", _TURN)},
    }


def _forget_operation() -> Json:
    counts = {"type": "object", "additionalProperties": {"type": "integer"}}
    body = {"required": True, "content": {"application/json": {"schema": Forget.model_json_schema()}}}
    return _operation("forget", "Delete a user's data, and count the rows of each kind", counts) | {"requestBody": body}


def _operation(name: str, summary: str, answer: Json, *parameters: Json, media: str = "application/json") -> Json:
    responses = {"200": _response(summary, answer, media), "default": _response("Refused", _TURN)}
    return {"operationId": name, "summary": summary, "parameters": [*parameters], "responses": responses}


def _response(description: str, schema: Json, media: str = "application/json") -> Json:
    return {"description": description, "content": {media: {"schema": schema}}}

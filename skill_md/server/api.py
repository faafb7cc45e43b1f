"""The routes that programs call."""

import logging
from asyncio import to_thread
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import skill_id
from skill_md.contract.schema import input_schema, output_schema
from skill_md.errors import ProjectError
from skill_md.server.access import Client, Gate
from skill_md.server.monitoring import Health
from skill_md.server.openapi import document
from skill_md.server.refusals import Refusal
from skill_md.server.requests import language_asked, read_object, validated
from skill_md.server.turns import Forget, Turns
from skill_md.turn.engine import Engine

log = logging.getLogger(__name__)


def routes(engine: Engine, gate: Gate, turns: Turns) -> APIRouter:
    router, health = APIRouter(), Health(engine)

    def seen_by(request: Request) -> tuple[dict[str, Skill], str]:
        skills = visible_skills(engine.catalog, gate.admit(request), request)
        return skills, language_asked(request, engine.config.language)

    async def listing(request: Request, shape: Callable[[list[dict[str, Any]]], object]) -> Response:
        """Describe the caller's skills on a thread, since the schemas of thousands would hold up every turn."""
        skills, language = seen_by(request)
        return await to_thread(lambda: JSONResponse(shape([described(each, language) for each in skills.values()])))

    @router.post("/v1/chat")
    async def chat(request: Request) -> Response:
        return await turns.chat(request)

    @router.post("/v1/skills/{name}")
    async def run(request: Request, name: str) -> Response:
        return await turns.run(request, name)

    @router.get("/v1/skills")
    async def skills(request: Request) -> Response:
        return await listing(request, lambda skills: {"skills": skills})

    @router.get("/v1/skills/{name}")
    async def skill(request: Request, name: str) -> Response:
        skills, language = seen_by(request)
        return JSONResponse(described(skill_named(skills, name), language))

    @router.get("/openapi.json")
    async def openapi(request: Request) -> Response:
        return await listing(request, lambda skills: document(skills, gate.has_keys))

    @router.api_route("/health", methods=["GET", "HEAD"])
    async def health_report(request: Request) -> Response:
        is_stranger = gate.has_keys and "authorization" not in request.headers
        report = await health.report(in_full=not is_stranger and gate.admit(request).is_operator)
        return JSONResponse(report, 503 if report["status"] == "down" else 200)

    router.include_router(_operator_routes(engine, gate, turns))
    return router


def _operator_routes(engine: Engine, gate: Gate, turns: Turns) -> APIRouter:
    router = APIRouter()

    @router.get("/metrics")
    async def metrics(request: Request) -> Response:
        gate.admit_operator(request)
        return Response(generate_latest(turns.metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @router.post("/v1/forget")
    async def forget(request: Request) -> Response:
        gate.admit_operator(request)
        # In the body, since proxies log addresses and an id may be a contact.
        user = validated(Forget, await read_object(request, engine.config.server.body_bytes)).user
        try:
            return JSONResponse(await engine.forget(str(user)))
        except ProjectError as error:
            log.error("%s", error)
            raise Refusal("NOT_FORGOTTEN") from None

    return router


def visible_skills(catalog: Catalog, client: Client, request: Request) -> dict[str, Skill]:
    """Return the skills that the client's roles allow, by id. A `role` in the query narrows the roles."""
    stated = request.query_params.getlist("role")
    hidden = catalog.hidden_from(client.roles_for([role for role in stated if role] if stated else None))
    return {name: skill for name, skill in sorted(catalog.skills.items()) if name not in hidden}


def skill_named(skills: dict[str, Skill], name: str) -> Skill:
    if skill_id(name) not in skills:
        raise Refusal("NOT_FOUND")
    return skills[skill_id(name)]


def summary(skill: Skill, language: str) -> dict[str, Any]:
    """Return what a listing says of a skill."""
    contract = skill.contract
    return {
        "id": skill.id,
        "title": contract.name(language),
        "description": contract.description.pick(language),
        "version": contract.settings.version,
        "group": contract.settings.group,
        "kind": contract.kind,
        "writes": skill.writes,
        "confirms": skill.confirms,
    }


def described(skill: Skill, language: str) -> dict[str, Any]:
    """Return a skill's summary with the schemas of its input and its output."""
    schemas = {"input_schema": input_schema(skill.contract, language), "output_schema": output_schema(skill.contract)}
    return summary(skill, language) | schemas

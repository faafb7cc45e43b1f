"""The web page's files, and the routes that only it calls."""

import asyncio
import json
from functools import partial
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse

from skill_md.authoring import reports
from skill_md.execution.scope import Mode
from skill_md.locales import LANGUAGES, lookup
from skill_md.server import forms, views, welcome
from skill_md.server.access import Gate
from skill_md.server.api import skill_named, visible_skills
from skill_md.server.findings import Findings
from skill_md.server.refusals import Refusal
from skill_md.server.requests import language_asked
from skill_md.server.turns import Run, Turns
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message, Turn

MEDIA = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}


def file_routes(gate: Gate) -> APIRouter:
    """Return the routes for the page's HTML, scripts and styles, which are read once and need no key."""
    router = APIRouter()
    paths = [*Path(__file__).with_name("static").iterdir(), Path(reports.__file__).with_name("page.css")]
    files = {path.name: (path.read_bytes(), MEDIA[path.suffix]) for path in paths if path.suffix in MEDIA}

    @router.get("/")
    async def index(request: Request) -> Response:
        return await static(request, "index.html")

    @router.get("/static/{name}")
    async def static(request: Request, name: str) -> Response:
        gate.admit_anyone(request)
        if name not in files:
            raise Refusal("NOT_FOUND")
        content, media_type = files[name]
        return Response(content, media_type=media_type)

    return router


def routes(engine: Engine, gate: Gate, turns: Turns, *, can_edit: bool) -> APIRouter:
    """Return the routes under /page, which give the page its data and may change in any release."""
    router, findings = APIRouter(), Findings(engine)

    def language_of(request: Request) -> str:
        return language_asked(request, engine.config.language)

    @router.get("/page/words")
    async def words(request: Request) -> Response:
        gate.admit_anyone(request)
        language = language_of(request)
        return JSONResponse(
            {
                "language": language,
                "languages": {each: lookup(each, "web", "name") for each in LANGUAGES},
                "needs_key": gate.has_keys,
                "words": _words(language),
            }
        )

    @router.get("/page/project")
    async def project(request: Request) -> Response:
        client, language = gate.admit(request), language_of(request)
        allowed = visible_skills(engine.catalog, client, request)
        skills = allowed.values()
        examples = await asyncio.to_thread(welcome.examples, engine, allowed, language)
        limits = engine.config.limits
        total_bytes = max(engine.config.server.upload_bytes, engine.config.server.body_bytes)
        return JSONResponse(
            {
                "name": engine.root.name.encode(errors="replace").decode(),
                "key": client.name,
                "speaks_for_users": client.speaks_for_users,
                "can_edit": can_edit and client.is_operator,
                "takes_files": any(skill.contract.with_files for skill in skills),
                "uploads": {"count": limits.files, "file_bytes": limits.file_bytes, "total_bytes": total_bytes},
                "skills": [views.listed(skill, language) for skill in skills],
                "examples": examples,
            }
        )

    @router.get("/page/findings")
    async def list_findings(request: Request) -> Response:
        client, catalog = gate.admit(request), engine.catalog
        skills = visible_skills(catalog, client, request)
        found = await asyncio.to_thread(findings.about, catalog, skills, language_of(request), client.is_operator)
        return JSONResponse([each.as_json() for each in found])

    @router.get("/page/skills/{name}")
    async def card(request: Request, name: str) -> Response:
        catalog, language = engine.catalog, language_of(request)
        skills = visible_skills(catalog, gate.admit(request), request)
        skill = skill_named(skills, name)
        described = {"skill": views.listed(skill, language), "card": views.card(skill, skills.values(), language)}
        return JSONResponse(described | {"form": forms.form(skill, catalog, language)})

    @router.post("/page/skills/{name}")
    async def run(request: Request, name: str) -> Response:
        language = language_of(request)
        conventions = engine.scope(Message(text=""), Mode.DIRECT).conventions

        def serialize(run: Run, turn: Turn) -> str:
            contract = views.contract_of(turn, engine.catalog) if turn.asking else None
            problems = dict(forms.problems(contract, run.params, conventions, language)) if contract else {}
            return json.dumps(views.shown(turn, engine.catalog, language) | {"problems": problems})

        return await turns.run(request, name, lambda run: partial(serialize, run))

    @router.post("/page/chat")
    async def chat(request: Request) -> Response:
        language = language_of(request)
        return await turns.chat(request, lambda turn: json.dumps(views.shown(turn, engine.catalog, language)))

    return router


def _words(language: str) -> dict[str, Any]:
    """Return all the words that the page's scripts look up: its own, and those that it shares with other tables."""
    return {
        **lookup(language, "web", "page"),
        **lookup(language, "editor", "page"),
        **{name: lookup(language, "reports", name) for name in ("catalog", "level", "terms", "report")},
        "why": lookup(language, "chat", "why"),
        "answer": lookup(language, "chat", "confirm"),
        "input": lookup(language, "chat", "input"),
        "too_much": lookup(language, "web", "refusal.UPLOAD_TOO_LARGE"),
    }

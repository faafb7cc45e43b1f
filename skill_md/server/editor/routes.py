"""The editor's routes. Whoever can save a skill can run any tool, so these answer only to this machine."""

from asyncio import to_thread
from pathlib import Path

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse

from skill_md.server.access import Gate, require_local
from skill_md.server.editor.drafts import Drafts
from skill_md.server.editor.files import Files
from skill_md.server.refusals import language_asked, read_object, validated
from skill_md.support.frozen import Frozen
from skill_md.turn.engine import Engine

# The most bytes that JSON spends on one byte of text.
ESCAPED = 6


class EditedFile(Frozen):
    file: str
    text: str
    version: str = ""
    """Of the file when it was opened."""


def routes(engine: Engine, gate: Gate, project: Path) -> APIRouter:
    config = engine.config
    files, drafts = Files(engine.root, config), Drafts(engine, project)

    async def admit(request: Request) -> None:
        require_local(request)
        gate.admit_operator(request)

    async def draft_in(request: Request) -> EditedFile:
        draft = validated(EditedFile, await read_object(request, ESCAPED * config.limits.skill_bytes + 10_000))
        files.refuse_too_large(draft.text)
        return draft

    async def to_review(request: Request) -> tuple[Path, str, str]:
        draft = await draft_in(request)
        return await to_thread(files.path, draft.file), draft.text, language_asked(request, config.language)

    router = APIRouter(prefix="/page/editor", dependencies=[Depends(admit)])

    @router.get("/files")
    def listed() -> Response:
        return JSONResponse([*files.paths()])

    @router.get("/file")
    def opened(file: str = "") -> Response:
        text, version = files.open(file)
        return JSONResponse({"text": text, "version": version})

    @router.put("/file")
    async def save(request: Request) -> Response:
        draft = await draft_in(request)
        return JSONResponse({"version": await to_thread(files.save, draft.file, draft.text, draft.version)})

    @router.post("/check")
    async def check(request: Request) -> Response:
        return JSONResponse(await to_thread(drafts.check, *await to_review(request)))

    @router.post("/diff")
    async def diff(request: Request) -> Response:
        return JSONResponse(await to_thread(drafts.diff, *await to_review(request)))

    return router

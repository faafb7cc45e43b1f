"""The editor's routes. Whoever can save a skill can run any tool, so these answer only to this machine."""

import json
from asyncio import to_thread
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import JSONResponse
from fastapi.sse import format_sse_event

from skill_md.authoring.importing.convert import MAX_BYTES
from skill_md.authoring.inbox.suggestions import Suggestion
from skill_md.contract.findings import first_errors
from skill_md.errors import ProjectError
from skill_md.server.access import Gate, require_local
from skill_md.server.editor import starts
from skill_md.server.editor.bodies import EditedFile, Period, Proposed, Spreadsheet, Start, Suggested
from skill_md.server.editor.drafts import Drafts
from skill_md.server.editor.files import NEW, Files
from skill_md.server.editor.inbox import Inbox
from skill_md.server.editor.proposals import SavedEdits
from skill_md.server.editor.trials import Trials
from skill_md.server.refusals import Refusal
from skill_md.server.requests import Model, language_asked, read_object, validated
from skill_md.turn.engine import Engine
from skill_md.turn.model import Message

# The most bytes that JSON spends on one byte of text.
MAX_ESCAPED_BYTES = 6
# Room for the rest of a request, beside the file's text.
SPARE_BYTES = 10_000


class Editor:
    """The routes under /page/editor. `project` is the config file or folder that is edited."""

    def __init__(self, engine: Engine, gate: Gate, project: Path) -> None:
        self._engine, self._gate, self._project = engine, gate, project
        self._files, self._drafts = Files(engine.root, engine.config), Drafts(engine, project)
        self._trials = Trials(engine, self._drafts)
        self._inbox = Inbox(engine, self._files)
        self._limit = MAX_ESCAPED_BYTES * engine.config.limits.skill_bytes + SPARE_BYTES
        self.router = router = APIRouter(prefix="/page/editor", dependencies=[Depends(self._admit)])
        router.get("/files")(self._list_files)
        router.get("/file")(self._open)
        router.put("/file")(self._save)
        router.get("/live")(self._live)
        router.post("/check")(self._review_route(self._drafts.check))
        router.post("/diff")(self._review_route(self._drafts.diff))
        router.post("/test")(self._review_route(self._trials.test))
        router.post("/chat")(self._chat)
        router.get("/new")(self._list_callables)
        router.post("/new")(self._start)
        router.post("/import")(self._import)
        router.get("/proposal")(self._list_edited)
        router.post("/proposal")(self._propose)
        router.get("/inbox")(self._list_troubles)
        router.get("/conversation")(self._conversation)
        router.post("/replay")(self._replay)

    def close(self) -> None:
        self._trials.close()
        self._drafts.close()

    async def _admit(self, request: Request) -> AsyncIterator[None]:
        require_local(request)
        self._gate.admit_operator(request)
        try:
            yield
        except ProjectError as error:  # how the authoring tools refuse
            raise Refusal("NOT_DONE", problem=error) from None

    def _list_files(self) -> Response:
        return JSONResponse([*self._files.paths()])

    def _open(self, file: str = "") -> Response:
        text, version = self._files.open(file)
        return JSONResponse({"text": text, "version": version})

    async def _save(self, request: Request) -> Response:
        draft = await self._read(request, EditedFile)
        self._files.refuse_too_large(draft.text)
        return JSONResponse({"version": await to_thread(self._files.save, draft.file, draft.text, draft.version)})

    def _live(self, file: str = "") -> Response:
        """Tell what runs of the file as it is saved, and which other files an error keeps from running at all.

        The file `runs`, or is `idle` as it is disabled or not the version in use. With an error, its last good version
        is `kept`, or it is `offline`.
        """
        catalog = self._engine.catch_up()
        broken = {finding.file for finding in first_errors(catalog.findings)}
        loaded = {skill.path for skill in catalog.loaded}
        if file in broken:
            state = "kept" if file in loaded else "offline"
        else:
            runs = any(skill.path == file for name in catalog.skills for skill in catalog.targets(name, ""))
            state = "runs" if runs else "idle"
        offline = (broken - loaded - {file}) & self._files.paths().keys()
        return JSONResponse({"state": state, "offline": sorted(offline)})

    def _review_route(self, review: Callable[[Path, str, str], object]) -> Callable[[Request], Any]:
        """Make a route of a function that takes a draft's path, its text and a language."""

        async def route(request: Request) -> Response:
            draft = await self._read(request, EditedFile)
            return JSONResponse(await to_thread(lambda: review(*self._to_review(request, draft))))

        return route

    async def _chat(self, request: Request) -> Response:
        """Answer a chat message with the `draft` that comes with it, as the one event that the page waits for."""
        fields = await read_object(request, self._limit + self._engine.config.server.upload_bytes)
        draft = validated(EditedFile, fields.pop("draft", {}))
        message = self._gate.admit(request).vouched(validated(Message, fields))
        shown = await to_thread(lambda: self._trials.chat(*self._to_review(request, draft), message))
        return Response(format_sse_event(event="turn", data_str=json.dumps(shown)), media_type="text/event-stream")

    def _list_callables(self) -> Response:
        return JSONResponse(starts.choices(self._engine))

    async def _start(self, request: Request) -> Response:
        start = await self._read(request, Start)
        language = self._language(request)
        draft = await to_thread(starts.started, self._engine, start.kind, start.name, start.calls, language)
        file = self._files.name_for(draft.id)
        return JSONResponse({"file": file, "text": draft.text, "version": NEW, "notes": draft.notes})

    async def _import(self, request: Request) -> Response:
        sheet = validated(Spreadsheet, await read_object(request, 2 * MAX_BYTES))
        given = sheet.file, sheet.base64, sheet.name, sheet.is_kept, self._language(request)
        return JSONResponse(await to_thread(starts.imported, self._engine, *given))

    def _list_edited(self, request: Request) -> Response:
        return JSONResponse([*self._saved_edits(request).edited])

    async def _propose(self, request: Request) -> Response:
        proposed = await self._read(request, Proposed)
        return JSONResponse(await to_thread(lambda: self._saved_edits(request).commit(proposed.files, proposed.title)))

    def _list_troubles(self, request: Request) -> Response:
        period = validated(Period, dict(request.query_params))
        return JSONResponse(self._inbox.groups(period.days, self._language(request)))

    def _conversation(self, request: Request, trace: str = "") -> Response:
        return JSONResponse(self._inbox.conversation(trace, self._language(request)))

    async def _replay(self, request: Request) -> Response:
        asked = await self._read(request, Suggested)
        suggestion = Suggestion(asked.kind, asked.text, asked.skill)
        return JSONResponse(await to_thread(self._inbox.replay, suggestion, asked.days, self._language(request)))

    def _saved_edits(self, request: Request) -> SavedEdits:
        return SavedEdits(self._project, self._engine.root, self._files.paths(), self._language(request))

    def _to_review(self, request: Request, draft: EditedFile) -> tuple[Path, str, str]:
        """Return the arguments of a review: the draft's path, its text and the language."""
        self._files.refuse_too_large(draft.text)
        return self._files.path(draft.file, draft.version), draft.text, self._language(request)

    async def _read(self, request: Request, model: type[Model]) -> Model:
        return validated(model, await read_object(request, self._limit))

    def _language(self, request: Request) -> str:
        return language_asked(request, self._engine.config.language)

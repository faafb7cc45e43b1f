"""Holds a project, and starts its turns. Every entry point goes through here."""

import asyncio
import os
import secrets
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from pydantic import ValidationError

from skill_md.catalog.loader import Loader, Snapshot
from skill_md.catalog.skills import Catalog
from skill_md.catalog.watcher import Watcher
from skill_md.config import MEMORY, Config, StoreConfig
from skill_md.contract.model import Contract, Trigger, file_id, skill_id
from skill_md.dialogue.answers import failed
from skill_md.errors import Base, StoreDown
from skill_md.execution.attached import Attached
from skill_md.execution.scope import Listener, Mode, Runtime, Scope
from skill_md.llm.client import LlmClient, Usage
from skill_md.locales import LANGUAGES, language_of, say
from skill_md.policy.redaction import Redactor
from skill_md.state import State
from skill_md.support.traces import TracedLog
from skill_md.turn import direct, handler
from skill_md.turn.approvals import Approval
from skill_md.turn.handler import Handled
from skill_md.turn.model import Message, Turn, turn_of
from skill_md.turn.performer import Checkpoint
from skill_md.turn.uploads import Intake, Unusable
from skill_md.turn.warm_start import WarmStart, without_collection
from skill_md.understanding.llm_routes import LlmRoutes
from skill_md.understanding.local.reader import LocalReader
from skill_md.understanding.routing.encoder import ENGLISH, Encoder, EncoderError, ModelEncoder, load_encoder
from skill_md.understanding.routing.router import Router
from skill_md.understanding.routing.vectors import VECTORS, VectorCache
from skill_md.understanding.situation import Situation
from skill_md.values.finding import Utterance
from skill_md.values.types import Conventions

if TYPE_CHECKING:
    from skill_md.store.conversations import Store

# One core is left to the loop, which would otherwise wait for its turn while it holds the GIL.
ENCODING_THREADS = min(max((os.cpu_count() or 1) - 1, 1), 4)


class Engine:
    """A loaded project, which answers messages and runs skills.

    It lives on one event loop. No method raises for anything that a user sends or a tool does.
    """

    def __init__(self, root: Path, config: Config) -> None:
        self.root, self.config = root, config
        self.notices: list[str] = []
        """What works less well than configured, one line each."""
        self.llm = LlmClient(config.llm) if config.llm.provider != "none" else None
        if self.llm and not self.llm.has_key:
            self.notices.append(f"{self.llm.key_variable} is not set, so there is no LLM.")
            self.llm = None
        self._loader = Loader(root, config)
        self._warm_start = WarmStart(root)
        with without_collection():
            self.catalog = self._loader.load(parsed=self._warm_start.parsed)
        self._llm_routes = LlmRoutes()
        self.runtime = Runtime(root, config, self.llm)
        self._encoding = ThreadPoolExecutor(ENCODING_THREADS, "skill-md encoder")
        self._swap = threading.Lock()
        self._watcher: Watcher | None = None

    @cached_property
    def encoder(self) -> Encoder | None:
        try:
            return load_encoder(self.config.routing.encoder, self.root)
        except EncoderError as error:
            self.notices.append(f"{str(error).rstrip('.')}, so messages are routed on n-grams alone.")
            return None

    @cached_property
    def reader(self) -> LocalReader:
        is_english = self.config.routing.encoder in ("english", ENGLISH)
        return LocalReader(cast("ModelEncoder | None", self.encoder) if is_english else None)

    @cached_property
    def store(self) -> "Store":
        """The store, opened on first use, so that a command which holds no conversation never imports SQLAlchemy."""
        from skill_md.store.conversations import Store
        from skill_md.store.database import Database
        from skill_md.store.vault import NO_KEY

        config, folder = self.config.store, self.root / ".skill-md"
        if config.url == StoreConfig().url and not os.access(folder if folder.exists() else self.root, os.W_OK):
            self.notices.append(
                "The project's folder is read-only, so conversations last only as long as this process."
            )
            config = config.model_copy(update={"url": MEMORY})
        store = Store(Database(self.root, config), config)
        if not store.vault.has_key and self.catalog.secret_types:
            self.notices.append(NO_KEY)
        try:
            store.database.run_sync(lambda connection: None)
        except StoreDown as error:
            self.notices.append(f"The store can't be opened, so messages get UNAVAILABLE until it can: {error}")
        return store

    @cached_property
    def router(self) -> Router:
        contracts, encoder = [skill.contract for skill in self.catalog.skills.values()], self.encoder
        with without_collection():
            router = self.router_for(contracts, self._warm_start.router_for(encoder))
        self._warm_start.keep(router, encoder)
        return router

    def router_for(
        self, contracts: Sequence[Contract], previous: Router | None = None, not_for: tuple[Trigger, ...] | None = None
    ) -> Router:
        """A router over these contracts. `previous` lends its work on those that have not changed."""
        not_for = self.catalog.not_for if not_for is None else not_for
        cache = VectorCache(self.root / VECTORS)
        return Router(contracts, self.encoder, cache=cache, previous=previous, not_for=not_for)

    def watch(self, tell: Callable[[Catalog], None]) -> None:
        """From now on, take up saved skills and tools. `tell` gets each new catalog, on another thread."""
        self.warm_up()
        self._watcher = Watcher(self._loader, lambda snapshot: tell(self.reload(snapshot)))

    def catch_up(self) -> Catalog:
        """Take up every saved edit now, if the engine is watching, and return the catalog."""
        if self._watcher:
            self._watcher.catch_up()
        return self.catalog

    def reload(self, snapshot: Snapshot | None = None) -> Catalog:
        """Load the project again. A file that no longer loads stays at its last good version."""
        before = self._loader.seen
        catalog = self._loader.load(snapshot)
        router = self.router_for([skill.contract for skill in catalog.skills.values()], self.router, catalog.not_for)
        with self._swap:
            self.catalog, self.router, self._llm_routes = catalog, router, LlmRoutes()
        if before and self._loader.seen and before.code != self._loader.seen.code:
            self.runtime.forget()
        return catalog

    def warm_up(self) -> None:
        """Do at the start what the first message would otherwise wait for."""
        _ = self.router, self.store, self.llm and self.llm.preparing

    async def send(
        self,
        fields: object,
        progress: Listener | None = None,
        stream: Listener | None = None,
        arrived: float | None = None,
        is_shared: bool = False,
        opens_paths: bool = False,
    ) -> Turn:
        """Answer a message. `arrived` is when it reached this process, by `time.monotonic`, if not just now.

        `progress` gets the tools' reports, and `stream` the pieces of an LLM's prose, both on this loop.
        `is_shared` says that strangers may share the conversation, and `opens_paths` that a `Path` is the caller's own.
        """
        from skill_md.turn.session import Session

        arrived = arrived or time.monotonic()
        if isinstance(message := self._message(fields), Turn):
            return message
        with self._swap:
            catalog, router, routes = self.catalog, self.router, self._llm_routes
        ahead = router.read_ahead(message.text.strip(), self._encoding)

        async def handle(scope: Scope, state: State, saw_question: bool, checkpoint: Checkpoint) -> Handled:
            situation = replace(
                self.situation(message.text.strip(), scope),
                state=state,
                router=router,
                llm_routes=routes,
                saw_question=saw_question,
                is_shared=is_shared,
                query=await ahead() if ahead else None,
            )
            return await handler.chat(message, situation, scope, checkpoint, opens_paths=opens_paths)

        scope = replace(self.scope(message, Mode.CHAT, catalog), progress=progress, stream=stream)
        return await Session(self.store, message, scope, arrived).turn((message.conversation,), handle, lambda _: True)

    async def run(
        self,
        skill: str,
        values: Mapping[str, Any],
        caller: Mapping[str, Any],
        confirmed: bool | Turn,
        language: str | None,
        progress: Listener | None = None,
        opens_paths: bool = False,
    ) -> Turn:
        """Run a skill on given values, outside any conversation. A turn as `confirmed` is a yes to that one."""
        from skill_md.turn.session import Session

        stated = {**caller, "text": "", "language": language if language in LANGUAGES else None}
        if isinstance(message := self._message(stated), Turn):
            return message
        if not isinstance(values, Mapping):
            return self.refuse("the values should be a mapping")
        skill = file_id(skill_id(skill))
        scope = replace(self.scope(message, Mode.DIRECT), progress=progress)
        known = scope.catalog.skills.get(skill)
        if known and known.contract.with_files and known.allows(scope.roles):
            try:
                values = await asyncio.to_thread(Intake(scope, opens_paths=opens_paths).of_call, known.contract, values)
            except Unusable as unusable:
                return turn_of(failed(Base.INVALID_PARAMS, scope.language, str(unusable)), scope)
        if isinstance(confirmed, Turn) and not message.id:
            message = message.but(id=direct.id_of_yes(confirmed, known, values))
        if known and known.rows and "question" in values:
            values = dict(values)
            skill = self.router.row_for(str(values.pop("question") or ""), skill) or skill
        approval = Approval(confirmed, self.store, scope)

        def handle(scope: Scope, _: State, __: bool, checkpoint: Checkpoint) -> Awaitable[Handled]:
            return direct.run(skill, values, approval, scope, checkpoint)

        # The call that brings the yes is not a repeat of the one that asked for it.
        place = ("run", skill, str(bool(confirmed)), message.id) if message.id else None
        return await Session(self.store, message, scope, time.monotonic()).turn(place, handle, approval.is_final)

    async def forget(self, user: str) -> dict[str, int]:
        """Delete a user's data, and count it. Unlike a turn, this raises ProjectError when it could not finish."""
        from skill_md.turn.forgetting import forget

        with suppress(StoreDown):  # which the deletion then reports
            await self.store.flush()
        counts = await forget(self.store.database, user)
        self.runtime.cache.forget(user)
        return counts

    def scope(self, message: Message, mode: Mode, catalog: Catalog | None = None) -> Scope:
        """The facts of a turn for this message."""
        config = self.config
        catalog = (catalog or self.catalog).for_user(message.user.get("id", message.conversation))
        now = message.now or datetime.now(config.timezone)
        if now.tzinfo and config.timezone:
            now = now.astimezone(config.timezone)
        zone = now.tzinfo or config.timezone
        attached = Attached()
        conventions = Conventions(
            now.replace(tzinfo=None), config.date_order, config.limits.regex_ms, zone, files=attached.references
        )
        redactor = Redactor(catalog, conventions)
        log = TracedLog(secrets.token_hex(10), redactor.for_log)
        return Scope(
            mode=mode,
            runtime=self.runtime,
            catalog=catalog,
            user=message.user,
            conversation=message.conversation,
            roles=message.roles,
            language=message.language or language_of(message.text) or config.language,
            conventions=conventions,
            log=log,
            usage=Usage(log),
            redactor=redactor,
            attached=attached,
        )

    def situation(self, text: str, scope: Scope) -> Situation:
        """What is needed to read a message as the first of a conversation."""
        return Situation(
            utterance=Utterance(text, scope.conventions),
            state=State(),
            catalog=scope.catalog,
            hidden=scope.catalog.hidden_from(scope.roles),
            config=self.config,
            router=self.router,
            reader=self.reader,
            llm=self.llm,
            llm_routes=self._llm_routes,
            usage=scope.usage,
            redactor=scope.redactor,
        )

    def refuse(self, problem: str) -> Turn:
        """The turn for input that is no message."""
        return self.error(Base.INVALID_PARAMS, say(self.config.language, "input.malformed", problem=problem))

    def error(self, base: Base, message: str) -> Turn:
        """The turn for a call that reaches no skill."""
        return turn_of(failed(base, self.config.language, message), self.scope(Message(text=""), Mode.DIRECT))

    async def close(self) -> None:
        if self._watcher:
            self._watcher.stop()
        self.runtime.close()
        self._encoding.shutdown(wait=False)
        if "store" in vars(self):
            await self.store.close()
        if self.llm:
            await self.llm.close()

    def _message(self, fields: object) -> Message | Turn:
        """The valid message, or else the turn that refuses it."""
        try:
            return Message.model_validate(fields)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            place = str(first["loc"][0])[:100] if first["loc"] else ""
            return self.refuse(f"{place}: {first['msg'].lower()}" if place else 'it should be an object with "text"')

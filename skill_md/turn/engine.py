"""Wires one turn together. Every entry point goes through here."""

import os
import threading
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from skill_md.catalog.loader import Loader, Snapshot
from skill_md.catalog.skills import Catalog
from skill_md.catalog.watcher import Watcher
from skill_md.config import MEMORY, Config, StoreConfig
from skill_md.contract.findings import closest
from skill_md.contract.model import Contract, skill_id
from skill_md.dialogue.extraction import Extraction
from skill_md.dialogue.state import Reading
from skill_md.errors import Base, StoreDown
from skill_md.execution.scope import Runtime
from skill_md.llm.client import LlmClient
from skill_md.locales import LANGUAGES, say
from skill_md.turn.handler import Exchange, Tell
from skill_md.turn.model import Message, Turn
from skill_md.understanding.commands import slash_command
from skill_md.understanding.llm_routes import LlmRoutes
from skill_md.understanding.reader import Reader
from skill_md.understanding.routing.encoder import Encoder, EncoderError, load_encoder
from skill_md.understanding.routing.router import Router
from skill_md.understanding.routing.vectors import VECTORS, VectorCache
from skill_md.values.finding import Utterance

if TYPE_CHECKING:
    from skill_md.store.conversations import Store


class Engine:
    """Lives on one event loop. No method raises for anything that a user sends or a tool does."""

    def __init__(self, root: Path, config: Config) -> None:
        self.root, self.config = root, config
        self.notices: list[str] = []
        """What works less well than configured, one line each."""
        self.llm = LlmClient(config.llm) if config.llm.provider != "none" else None
        if self.llm and not self.llm.has_key:
            self.notices.append(f"{self.llm.key_variable} is not set, so there is no LLM.")
            self.llm = None
        self._loader = Loader(root, config)
        self.catalog = self._loader.load()
        self._llm_routes = LlmRoutes()
        self.runtime = Runtime(root, config, self.llm)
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
    def store(self) -> "Store":
        """Only what holds conversations pays for SQLAlchemy's import."""
        from skill_md.store.conversations import Store
        from skill_md.store.database import Database

        config, folder = self.config.store, self.root / ".skill-md"
        if config.url == StoreConfig().url and not os.access(folder if folder.exists() else self.root, os.W_OK):
            self.notices.append(
                "The project's folder is read-only, so conversations last only as long as this process."
            )
            config = config.model_copy(update={"url": MEMORY})
        store = Store(Database(self.root, config), config)
        try:
            store.database.run_sync(lambda connection: None)
        except StoreDown as error:
            self.notices.append(f"The store can't be opened, so messages get UNAVAILABLE until it can: {error}")
        return store

    @cached_property
    def router(self) -> Router:
        return self.router_for([skill.contract for skill in self.catalog.skills.values()])

    def router_for(self, contracts: Sequence[Contract], previous: Router | None = None) -> Router:
        return Router(contracts, self.encoder, cache=VectorCache(self.root / VECTORS), previous=previous)

    def watch(self, tell: Callable[[Catalog], None]) -> None:
        """From now on, take up saved skills and tools. `tell` gets each new catalog, on another thread."""
        self.warm_up()
        self._watcher = Watcher(self._loader, lambda snapshot: tell(self.reload(snapshot)))

    def reload(self, snapshot: Snapshot | None = None) -> Catalog:
        """A file that no longer loads stays at its last good version."""
        before = self._loader.seen
        catalog = self._loader.load(snapshot)
        router = self.router_for([skill.contract for skill in catalog.skills.values()], self.router)
        with self._swap:
            self.catalog, self.router, self._llm_routes = catalog, router, LlmRoutes()
        if before and self._loader.seen and before.code != self._loader.seen.code:
            self.runtime.forget()
        return catalog

    def warm_up(self) -> None:
        """Do at the start what the first message would otherwise wait for."""
        _ = self.router, self.store, self.llm and self.llm.preparing

    async def send(self, fields: object, progress: Tell | None = None, stream: Tell | None = None) -> Turn:
        """`progress` gets the tools' reports, and `stream` the pieces of an LLM's prose, both on this loop."""
        with self._swap:
            catalog, router, routes = self.catalog, self.router, self._llm_routes
        message = self._message(fields)
        if isinstance(message, Turn):
            return message
        exchange = Exchange(catalog, self.runtime, message, progress, stream)
        return await self._kept(exchange, partial(self._converse, router, routes), (message.conversation,))

    async def run(
        self,
        skill: str,
        values: Mapping[str, Any],
        caller: Mapping[str, Any],
        confirmed: bool | Turn,
        language: str | None,
        progress: Tell | None = None,
    ) -> Turn:
        """Run a skill on given values, outside any conversation. A turn as `confirmed` is a yes to that one."""
        message, skill = self._message({**caller, "text": ""}), skill_id(skill)
        if isinstance(message, Turn):
            return message
        exchange = Exchange(self.catalog, self.runtime, message, progress)
        exchange.language = language if language in LANGUAGES else exchange.language
        # The call that brings the yes is not a repeat of the one that asked for it.
        place = ("run", skill, str(bool(confirmed)), message.id) if message.id else None
        return await self._kept(exchange, lambda exchange: self._run(exchange, skill, values, confirmed), place)

    def refuse(self, problem: str) -> Turn:
        """The turn for input that is no message."""
        exchange = Exchange(self.catalog, self.runtime, Message(text=""))
        return exchange.error(Base.INVALID_PARAMS, say(exchange.language, "input.malformed", problem=problem))

    async def close(self) -> None:
        if self._watcher:
            self._watcher.stop()
        self.runtime.close()
        if "store" in vars(self):
            await self.store.close()
        if self.llm:
            await self.llm.close()

    def _message(self, fields: object) -> Message | Turn:
        try:
            return Message.model_validate(fields)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            place = str(first["loc"][0])[:100] if first["loc"] else ""
            return self.refuse(f"{place}: {first['msg'].lower()}" if place else 'it should be an object with "text"')

    async def _kept(
        self, exchange: Exchange, answer: Callable[[Exchange], Awaitable[Turn]], place: tuple[str, ...] | None
    ) -> Turn:
        from skill_md.turn.session import Keeper

        return await Keeper(self.store, exchange, answer).turn(place)

    async def _converse(self, router: Router, routes: LlmRoutes, exchange: Exchange) -> Turn:
        message, limit = exchange.message, self.config.limits.message_characters
        picked = slash_command(message.text, exchange.catalog.skills)
        if len(message.text) > limit:
            return exchange.error(Base.INVALID_PARAMS, say(exchange.language, "input.too_long", limit=f"{limit:,}"))
        if not message.text.strip():
            return exchange.error(Base.INVALID_PARAMS, say(exchange.language, "input.empty"))
        if picked and picked[0] not in exchange.catalog.skills and exchange.awaits_free_text():
            picked = None
        if picked and (refusal := self._unreachable(exchange, picked[0])):
            return refusal
        utterance = Utterance(picked[1] if picked else message.text.strip(), exchange.conventions)
        reader = self.reader(exchange, utterance, router, routes)
        reading = await (reader.read_for(picked[0]) if picked else reader.read(among_others=self.store.holds_several))
        exchange.note_route(reader.by, reader.routed)
        return exchange.close(await exchange.respond(reading, reader.utterance.text))

    def reader(self, exchange: Exchange, utterance: Utterance, router: Router, routes: LlmRoutes) -> Reader:
        means = exchange.catalog, router, self.llm, routes
        return Reader(
            *means,
            exchange.state,
            utterance,
            exchange.hidden,
            exchange.log,
            exchange.usage,
            self.config.routing.no_match,
            self.config.handoff,
        )

    def _unreachable(self, exchange: Exchange, skill: str) -> Turn | None:
        if skill in exchange.hidden:
            return exchange.error(Base.PERMISSION_DENIED, skill=skill)
        if skill in exchange.catalog.skills:
            return None
        reply = say(exchange.language, "note.unknown_skill", name=skill)
        if meant := closest(skill, exchange.catalog.skills.keys() - exchange.hidden):
            reply += say(exchange.language, "space") + say(exchange.language, "note.did_you_mean", name=meant)
        return exchange.turn("no_match", reply)

    async def _run(self, exchange: Exchange, skill: str, values: Mapping[str, Any], confirmed: bool | Turn) -> Turn:
        if refusal := self._unreachable(exchange, skill):
            return refusal if refusal.error else exchange.error(Base.NOT_FOUND, refusal.reply)
        if not isinstance(values, Mapping):
            return self.refuse("the values should be a mapping")
        contract = exchange.catalog.skills[skill].contract.user_supplied
        found, values = Extraction(), dict(values)
        request = str(values.pop("request", "")) if contract.prompt and not contract.parameters else ""
        for name, value in values.items():
            if name not in contract.by_name:
                reply = say(exchange.language, "input.unknown_parameter", skill=skill, name=name)
                return exchange.error(Base.INVALID_PARAMS, reply, skill=skill)
            if value is not None:
                found.take(contract, name, value, Utterance("", exchange.conventions))
        exchange.note_route("user", None)
        reading = Reading(skill=skill, found=found, sources=dict.fromkeys(found.values, "user"))
        return await exchange.respond_at_once(reading, confirmed, request)

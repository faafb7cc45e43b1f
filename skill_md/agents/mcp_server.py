"""The skills as MCP tools, over stdio, for one caller."""

import asyncio
import json
import secrets
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from itertools import count
from typing import Any, TextIO

import anyio
from mcp import MCPError, types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.session import ServerSession
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from skill_md.agents import exports
from skill_md.catalog.skills import Catalog, Skill
from skill_md.contract.model import skill_id
from skill_md.contract.output import json_type
from skill_md.contract.schema import output_schema
from skill_md.locales import lookup, sentence
from skill_md.turn.engine import Engine
from skill_md.turn.model import Turn

# The argument by which a model relays a yes. It can't clash with a parameter, whose name has no hyphen.
CODE = "confirmation-code"
# The box to tick in a client's own dialog.
YES = "yes"
VALID_MINUTES = 10
MAX_QUESTIONS = 1000
Context = ServerRequestContext[Any, Any]
Result = types.CallToolResult | types.InputRequiredResult


@dataclass(frozen=True)
class _Call:
    """A call of a tool. A yes counts only for a call that equals the one that was asked about."""

    skill: str
    digest: str
    arguments: dict[str, Any]
    can_elicit: bool
    """Whether the client can ask its user. A code that was meant for its dialog never counts from the model."""
    now: datetime = field(compare=False)


@dataclass(frozen=True)
class _Question:
    """A confirmation that waits for its answer."""

    call: _Call
    turn: Turn
    put_at: float = field(default_factory=time.monotonic)


class McpServer:
    """Serves an engine's skills to one caller. With `elicit_only`, no yes is taken through the model."""

    def __init__(self, engine: Engine, caller: Mapping[str, Any], *, elicit_only: bool = False) -> None:
        self._engine, self._caller, self._elicit_only = engine, caller, elicit_only
        self._who = exports.as_message(caller)
        self._language = engine.config.language
        self._words = lookup(self._language, "usage", "mcp")
        self._questions: dict[str, _Question] = {}
        self._runs: set[asyncio.Task[Turn]] = set()
        self._changes = InMemorySubscriptionBus()
        self._older_client: ServerSession | None = None
        self.server: Server[Any] = Server(
            "skill-md",
            version=version("skill-md"),
            on_list_tools=self._list,
            on_call_tool=self._call,
            on_subscriptions_listen=ListenHandler(self._changes),
        )

    async def serve(self, lines: TextIO, out: TextIO, on_reload: Callable[[Catalog], None]) -> None:
        """Serve until `lines` ends, and then close the engine. `on_reload` gets each edited catalog."""
        loop = asyncio.get_running_loop()

        def edited(catalog: Catalog) -> None:
            on_reload(catalog)
            asyncio.run_coroutine_threadsafe(self._announce_edit(), loop)

        self._engine.watch(edited)
        options = self.server.create_initialization_options(NotificationOptions(tools_changed=True))
        try:
            async with stdio_server(anyio.wrap_file(lines), anyio.wrap_file(out)) as (reading, writing):
                await self.server.run(reading, writing, options)
        finally:
            await asyncio.gather(*self._runs)
            await self._engine.close()

    async def _announce_edit(self) -> None:
        await self._changes.publish(ToolsListChanged())
        if self._older_client:
            await self._older_client.send_tool_list_changed()

    async def _list(self, context: Context, _: object) -> types.ListToolsResult:
        if context.protocol_version not in MODERN_PROTOCOL_VERSIONS:
            self._older_client = context.session
        takes_code = not (_can_elicit(context) or self._elicit_only)
        skills = exports.offered(self._engine, self._who)
        return types.ListToolsResult(tools=[self._tool(skill, takes_code) for skill in skills])

    def _tool(self, skill: Skill, takes_code: bool) -> types.Tool:
        """Describe a skill as an MCP tool. With `takes_code`, one that may ask gets an argument for the yes."""
        name, description, schema = exports.definition(skill, self._language)
        # A write with no confirmation of its own still asks about a value that was looked up.
        looks_up = any(each.lookup for parent in skill.contract.parameters for each in (parent, *parent.fields))
        if takes_code and (skill.confirms or (skill.writes and looks_up)):
            if skill.confirms:
                description += "\n" + self._words["two_calls"].format(argument=CODE)
            schema["properties"][CODE] = {"type": "string", "description": self._words["code"]}
        writes = skill.writes or self._may_write_by_handoff(skill)
        return types.Tool(
            name=name,
            title=skill.contract.name(self._language),
            description=description,
            input_schema=schema,
            output_schema=output_schema(skill.contract),
            # A contract does not say what a write destroys, or how far a tool reaches, so these assume the worst.
            annotations=types.ToolAnnotations(
                read_only_hint=not writes,
                destructive_hint=skill.writes,
                idempotent_hint=not writes,
                open_world_hint=bool(skill.tools or skill.uses or skill.contract.prompt),
            ),
        )

    def _may_write_by_handoff(self, skill: Skill) -> bool:
        """Whether a failure may be handed off to a skill that writes, such as a ticket, which runs with no yes."""
        catalog = self._engine.catalog
        desk = catalog.skills.get(skill_id(self._engine.config.handoff or ""))
        reached = (each for name in catalog.reached_from([skill.id]) for each in catalog.versions[name])
        return bool(desk and desk.writes) and any(rule.handoff for each in reached for rule in each.contract.errors)

    async def _call(self, context: Context, request: types.CallToolRequestParams) -> Result:
        skill = exports.skill_named(exports.catalog_for(self._engine, self._who), request.name)
        if not skill:
            unknown = sentence(self._language, "usage", "tool.unknown", name=repr(request.name[:100]))
            raise MCPError(types.INVALID_PARAMS, unknown)
        arguments = dict(request.arguments or {})
        relayed_code = arguments.pop(CODE, None)
        now = datetime.now(self._engine.config.timezone)
        call = _Call(skill.id, skill.digest, arguments, _can_elicit(context), now)
        outcome: Turn | Result
        if code := request.request_state or relayed_code:
            # Where there is no dialog, the model sends the code only after the user's yes.
            is_yes = not call.can_elicit or _is_yes((request.input_responses or {}).get(YES))
            outcome = await self._answered(context, call, str(code), is_yes)
        else:
            outcome = await self._run(context, call, None)
        while isinstance(outcome, Turn) and outcome.question:
            outcome = await self._ask(context, _Question(call, outcome), outcome.question.text)
        return self._result(skill, outcome) if isinstance(outcome, Turn) else outcome

    async def _ask(self, context: Context, question: _Question, text: str) -> Turn | Result:
        """Put a question to the user, by the best way that the client has.

        The answer comes with the client's next call, except in an older client's dialog, which is waited for here.
        """
        if self._elicit_only and not question.call.can_elicit:
            return _failure(self._words["cannot_ask"])
        code = self._keep(question)
        if not question.call.can_elicit:
            facts = {"question": text, "argument": CODE, "code": code, "minutes": VALID_MINUTES}
            return _failure(self._words["ask_the_user"].format(**facts))
        # A client may accept an empty form by itself, so there is a box to tick.
        box = {YES: {"type": "boolean", "title": self._words["agree"]}}
        form = {"type": "object", "properties": box, "required": [YES]}
        if context.protocol_version in MODERN_PROTOCOL_VERSIONS:
            request = types.ElicitRequest(params=types.ElicitRequestFormParams(message=text, requested_schema=form))
            return types.InputRequiredResult(input_requests={YES: request}, request_state=code)
        try:
            answer = await context.session.elicit_form(text, form, context.request_id)
        except MCPError:
            return _failure(self._words["cannot_ask"])
        return await self._answered(context, question.call, code, _is_yes(answer))

    def _keep(self, question: _Question) -> str:
        """Remember a question, and return the code under which it can be answered once."""
        if len(self._questions) >= MAX_QUESTIONS:
            del self._questions[next(iter(self._questions))]
        code = secrets.token_hex(8)
        self._questions[code] = question
        return code

    async def _answered(self, context: Context, call: _Call, code: str, yes: bool) -> Turn | types.CallToolResult:
        """Spend a question's code, and run its call if the answer is a yes that still counts."""
        question = self._questions.pop(code, None)
        if not question or question.call != call or time.monotonic() - question.put_at > VALID_MINUTES * 60:
            return _failure(self._words["stale"])
        if not yes:
            return _failure(self._words["declined"])
        skill = exports.catalog_for(self._engine, self._who).skills.get(call.skill)
        if not skill or skill.digest != call.digest:  # edited while an older client's dialog was open
            return _failure(self._words["stale"])
        return await self._run(context, question.call, question.turn)

    async def _run(self, context: Context, call: _Call, agreed: Turn | None) -> Turn:
        reports: list[asyncio.Task[None]] = []
        numbers = count(1)

        def report(text: str) -> None:
            reports.append(asyncio.create_task(context.session.report_progress(next(numbers), message=text)))

        caller = {**self._caller, "now": call.now}
        run = asyncio.create_task(exports.call(self._engine, call.skill, call.arguments, caller, agreed, None, report))
        self._runs.add(run)
        run.add_done_callback(self._runs.discard)
        # A client that gives up must not leave a write half done and unlogged.
        turn = await asyncio.shield(run)
        await asyncio.gather(*reports, return_exceptions=True)
        return turn

    def _result(self, skill: Skill, turn: Turn) -> types.CallToolResult:
        if turn.status != "done":
            lines = [f"{turn.error.code if turn.error else turn.status.upper()}: {turn.reply}"]
            if turn.asking and turn.options:
                choices = {
                    "name": exports.portable_path(turn.asking),
                    "options": json.dumps(turn.options, ensure_ascii=False),
                }
                lines.append(sentence(self._language, "usage", "tool.options", **choices))
            return _failure("\n".join(lines), _meta_of(turn))
        output = turn.output or {}
        promised = {each.name: each.type for each in skill.contract.output}
        texts = [turn.reply, json.dumps(output, ensure_ascii=False)] if output else [turn.reply]
        return types.CallToolResult(
            content=[types.TextContent(text=text) for text in texts],
            # A fallback's field, or a masked one, may not be of the promised type. The text still has it.
            structured_content={
                name: value
                for name, value in output.items()
                if value is None or promised.get(name) in (None, json_type(value))
            },
            _meta=_meta_of(turn),
        )


def _can_elicit(context: Context) -> bool:
    forms = types.ElicitationCapability(form=types.FormElicitationCapability())
    return context.session.check_client_capability(types.ClientCapabilities(elicitation=forms))


def _is_yes(answer: object) -> bool:
    return (
        isinstance(answer, types.ElicitResult) and answer.action == "accept" and (answer.content or {}).get(YES) is True
    )


def _meta_of(turn: Turn) -> dict[str, Any]:
    return {"skill-md/turn": turn.model_dump(include={"trace_id", "skill", "version", "error"})}


def _failure(text: str, meta: dict[str, Any] | None = None) -> types.CallToolResult:
    """Return an error result. Whatever did not run is one, since only an error may lack the promised output."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True, _meta=meta)

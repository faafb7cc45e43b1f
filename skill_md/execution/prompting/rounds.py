"""The LLM works on a skill, round by round. It calls only the declared tools, and a write waits for the user's yes."""

import json
import os
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import Tool
from skill_md.contract.output import RESULT
from skill_md.errors import Base, SkillError
from skill_md.execution.failures import FAULTS, Paused, rule_for, worded
from skill_md.execution.output import NOT_JSON, as_json, checked_output
from skill_md.execution.prompting import briefing
from skill_md.execution.prompting.files import READ_FILE, files_in, read_file
from skill_md.execution.prompting.offers import OfferedTool, as_listed, offered_tools
from skill_md.execution.scope import Mode, Scope
from skill_md.execution.steps import Chain
from skill_md.execution.tool_calls import call_tool
from skill_md.llm.client import LlmClient, json_in, repair, size_of
from skill_md.llm.protocol import Call, Entry, LlmError, Request
from skill_md.llm.tokens import Count
from skill_md.locales import say
from skill_md.policy import consent
from skill_md.policy.redaction import as_shown
from skill_md.state import Pause
from skill_md.support.templates import TemplateError
from skill_md.values.validation import to_python

MAX_CALLS_A_ROUND = 8
PAGES_IN_VIEW = 4  # how many pages of a file fit into llm.skill_tokens
DROPPED = '{"note": "This result was dropped to make room."}'


def llm_of(scope: Scope) -> LlmClient:
    """The project's LLM. Without one, it raises an error that tells the user so."""
    if not scope.runtime.llm:
        raise worded(Base.UNAVAILABLE, say(scope.language, "needs_llm"))
    return scope.runtime.llm


class Rounds:
    """One run of a skill by the LLM. `done` names the writes that have run, and `thread` is what a follow-up needs."""

    def __init__(
        self, skill: Skill, values: Mapping[str, Any], scope: Scope, chain: Chain, pause: Pause | None
    ) -> None:
        self._skill, self._contract, self._values, self._scope = skill, skill.contract, values, scope
        self._chain = chain
        self._agreed_call = pause.proposed if pause and scope.consent.answers_pause else None
        """The one write that this message has said yes to."""
        self._earlier = [] if scope.mode is Mode.STEP else list(scope.origin.talk)
        """The requests and answers of the thread that this request follows up."""
        self.follows_up = bool(self._earlier)
        self._talk = list(pause.talk) if pause else []
        """This run's messages, starting with `_earlier`."""
        # A secret may have been said before it was known for one.
        self._history = tuple(entry.but(text=scope.redactor.masked(entry.text)) for entry in self._history_for(pause))
        self._folder = (scope.runtime.root / os.fsdecode(skill.path.encode())).parent
        self._files = files_in(self._folder) if self._contract.kind == "free-form" else []
        # Where steps call the tools, the LLM only words the result.
        self._tools = {} if self._contract.steps else offered_tools(skill, with_writes=scope.mode is Mode.CHAT)
        self.done = list(pause.done) if pause and self._talk else []
        self.thread: tuple[Entry, ...] = ()

    def _history_for(self, pause: Pause | None) -> tuple[Entry, ...]:
        """The conversation before the request. It matters only where no parameter says what the skill needs."""
        if pause and pause.talk:
            return pause.history
        return () if self._contract.user_supplied.parameters or self._earlier else self._scope.history

    async def run(self, found: Mapping[str, Any]) -> dict[str, Any]:
        """Asks the LLM and makes its calls until it answers, and returns the output. Raises Paused before a write.

        `found` holds what the skill's steps returned.
        """
        llm = llm_of(self._scope)
        try:
            self._talk = self._talk or self._opening(found)
            is_repaired = False
            while True:
                await self._answer_calls()
                answer = await self._ask(llm)
                if answer.calls:
                    self._accept_calls(answer, llm.config.rounds)
                    continue
                try:
                    output = self._output(answer.text)
                except (ValueError, SkillError) as error:
                    if is_repaired:
                        raise SkillError(Base.INVALID_OUTPUT, f"the LLM's answer: {error}") from None
                    is_repaired = True
                    self._talk += repair(answer.text, error)
                    continue
                self._keep_thread(answer.text)
                return output
        except LlmError as error:
            raise SkillError(error.base, str(error)) from None
        except TemplateError as error:
            raise SkillError(Base.INTERNAL_ERROR, f"the Prompt template failed: {error}") from None

    def recall(self, output: Mapping[str, Any]) -> None:
        """Sets `thread` from a cached output, so that it can be followed up too."""
        self._talk = self._opening({})
        self._keep_thread(json.dumps(output, ensure_ascii=False) if self._contract.output else output[RESULT])

    def _keep_thread(self, answer: str) -> None:
        """Sets `thread` to what was asked and answered, with none of the calls between."""
        self.thread = (*self._talk[: len(self._earlier) + 1], Entry(role="assistant", text=answer))

    def _accept_calls(self, answer: Entry, rounds: int) -> None:
        """Adds an answer with calls to the talk, unless it is over the limit on rounds or on calls."""
        if sum(bool(entry.calls) for entry in self._talk) >= rounds:
            raise SkillError(Base.INVALID_OUTPUT, f"no answer after llm.rounds, {rounds}")
        if len(answer.calls) > MAX_CALLS_A_ROUND:
            raise SkillError(Base.INVALID_OUTPUT, f"more than {MAX_CALLS_A_ROUND} calls in one round")
        self._talk.append(answer)

    def _opening(self, found: Mapping[str, Any]) -> list[Entry]:
        scope, masked = self._scope, self._scope.redactor.masked
        if self._earlier:
            return [*self._earlier, Entry(role="user", text=scope.origin.request)]
        values = masked(as_json({name: self._capped(value) for name, value in found.items()} | dict(self._values)))
        opening = briefing.opening_of(self._contract, values, scope.origin.request, scope.language)
        return [Entry(role="user", text=opening)]

    async def _ask(self, llm: LlmClient) -> Entry:
        contract, scope = self._contract, self._scope
        tools = (*(each.offer for each in self._tools.values()), *([READ_FILE] if self._files else []))
        system, count = briefing.system_of(contract, self._files), await llm.counter()
        left = llm.config.skill_tokens - sum(map(count, [*system, *map(str, tools)]))
        messages = self._messages_within(left, count, llm.config.skill_tokens)
        schema = None if tools else briefing.schema_of(contract)  # some servers can't call a tool under a schema
        stream = None if scope.mode is Mode.STEP or contract.output or contract.reply else scope.stream
        answer = await llm.converse(
            Request(system, messages, schema, tools, llm.config.answer_tokens), scope.usage, stream
        )
        if stream and answer.calls and answer.text:
            stream("\n\n")
        return answer

    def _messages_within(self, budget: int, count: Count, limit: int) -> tuple[Entry, ...]:
        """The messages to send, cut down to `budget` tokens. `limit` is the setting to name if they can't be.

        The history goes first, then earlier follow-ups, then old results. The request is never cut.
        """
        talk, earlier = list(self._talk), len(self._earlier)
        while size_of(talk, count) > budget:
            results = [place for place, entry in enumerate(talk) if entry.role == "tool" and entry.text != DROPPED]
            if earlier > 2:
                del talk[1:3]  # the oldest answer and its follow-up; the opening stays
                earlier -= 2
            elif len(results) > 1:
                talk[results[0]] = talk[results[0]].but(text=DROPPED)
            else:
                raise worded(Base.INVALID_PARAMS, say(self._scope.language, "input.over_budget", limit=f"{limit:,}"))
        history = list(self._history)
        while history and (history[0].role != "user" or size_of([*history, *talk], count) > budget):
            del history[0]
        return (*history, *talk)

    async def _answer_calls(self) -> None:
        """Makes those calls of the last round that have no result yet, and adds their results to the talk."""
        last = max((place for place, entry in enumerate(self._talk) if entry.role != "tool"), default=0)
        answered = len(self._talk) - last - 1
        for call in self._talk[last].calls[answered:]:
            try:
                result = json.dumps(self._scope.redactor.masked(await self._result(call)), ensure_ascii=False)
            except (ValueError, RecursionError) as error:
                self._scope.log.warning("The LLM's call of %.100s was refused: %.200s", call.name, error)
                result = json.dumps({"error": f"The call was not made: {error}"}, ensure_ascii=False)
            self._talk.append(Entry(role="tool", text=result, call_id=call.id))

    async def _result(self, call: Call) -> Any:
        """What the LLM gets for one call. Raises ValueError for a bad call, and Paused for a write with no yes."""
        if call.name == READ_FILE.name and self._files:
            llm = llm_of(self._scope)
            page_tokens = llm.config.skill_tokens // PAGES_IN_VIEW
            return read_file(self._folder, call.arguments, page_tokens, await llm.counter())
        if not (offered := self._tools.get(call.name)):
            raise ValueError("this skill has no such tool")
        arguments = offered.arguments(call.arguments)
        if not self._skill.may_write(offered.tool):
            return await self._call(offered.tool, arguments, consent.NONE)
        if call != self._agreed_call:
            raise Paused(self._waiting_for(call, offered, arguments))
        self._agreed_call = None  # one yes, one call
        return await self._call(offered.tool, arguments, consent.GIVEN)

    async def _call(self, tool: Tool, arguments: Mapping[str, Any], granted: consent.Consent) -> Any:
        """Calls a tool with the LLM's arguments and the user's values. Returns its fields, or the code of a refusal."""
        contract, scope = self._contract, replace(self._scope, consent=granted)
        from_user = {name: to_python(contract.by_name[name].type, value) for name, value in self._values.items()}
        run = partial(self._chain.run_by_name, scope, 1)
        try:
            fields = await call_tool(self._skill, tool, {**arguments, **from_user}, scope, run)
        except SkillError as error:
            base, rule = rule_for(contract, error.code)
            if rule or base in FAULTS:  # the author has words for it, or there is nothing for the LLM to mend
                raise
            return {"error": error.code}
        if self._skill.may_write(tool):
            self.done.append(tool.label(scope.language) or tool.name)
        try:
            return self._capped(as_json(as_shown(contract, fields)))
        except NOT_JSON as error:
            raise SkillError(Base.INVALID_OUTPUT, f"the result of {tool.name} is not JSON: {error}") from None

    def _waiting_for(self, call: Call, offered: OfferedTool, arguments: Mapping[str, Any]) -> Pause:
        return Pause(
            values=dict(self._values),
            used=tuple(self._contract.by_name),
            done=tuple(self.done),
            wrote=self._scope.wrote,
            talk=tuple(self._talk),
            history=self._history,
            proposed=call,
            proposal=(offered.tool.name, as_json(arguments)),
        )

    def _capped(self, value: Any) -> Any:
        """The value, or the start of its JSON if that is over `limits.result_characters`."""
        text = json.dumps(value, ensure_ascii=False, default=str)
        limit = self._scope.config.limits.result_characters
        # Masked first, or the cut could leave part of a secret.
        return value if len(text) <= limit else {"cut_short": self._scope.redactor.masked(text)[:limit]}

    def _output(self, answer: str) -> dict[str, Any]:
        """The skill's output in the LLM's answer. Raises ValueError or SkillError with what the LLM should mend."""
        if not self._contract.output:
            if not answer.strip():
                raise ValueError("it is empty")
            return {RESULT: answer.strip()}
        fields = json_in(answer)
        if absent := [field.name for field in self._contract.output if field.name not in fields]:
            raise ValueError(f"it lacks {', '.join(absent)}")
        chosen = {field.name: as_listed(fields[field.name], field.choices) for field in self._contract.output}
        return checked_output(self._contract, chosen)

"""The one path by which a skill runs: roles, its tools in order, the output check, the reply or the error."""

import asyncio
import random
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.catalog.toolbox import Tool
from skill_md.contract.model import Contract, ErrorRule
from skill_md.errors import Base, Failure, SkillError, base_of, failure
from skill_md.execution.calls import call
from skill_md.execution.output import checked_output
from skill_md.execution.replies import listed
from skill_md.locales import say
from skill_md.templates import TemplateError, render
from skill_md.toolkit import Context
from skill_md.values.validation import to_python

FIRST_BACKOFF = 0.1
MAX_BACKOFF = 2.0
# These mean that code or a backend needs a look. The other bases are ordinary answers.
FAULTS = (Base.INTERNAL_ERROR, Base.INVALID_OUTPUT, Base.OUTCOME_UNKNOWN, Base.TIMEOUT, Base.UNAVAILABLE)


@dataclass(frozen=True)
class Outcome:
    reply: str
    output: dict[str, Any] | None = None
    error: Failure | None = None
    ask: str | None = None
    """The parameter to ask for again, by the Errors section."""


class Run:
    """One run of a skill, on values that are valid and complete."""

    def __init__(self, skill: Skill, values: Mapping[str, Any], roles: Collection[str], context: Context) -> None:
        self._skill = skill
        self._contract = skill.contract
        self._values = values
        self._roles = roles
        self._context = context
        self._wrote = False

    async def outcome(self) -> Outcome:
        if not self._skill.allows(self._roles):
            return self._failed(SkillError(Base.PERMISSION_DENIED))
        if self._contract.kind == "free-form" or not (self._skill.tools or self._contract.reply):
            error = failure(Base.UNAVAILABLE, self._context.language, say(self._context.language, "needs_llm"))
            return Outcome(error.message, error=error)
        try:
            output = checked_output(self._contract, await self._call_tools())
            return Outcome(self._reply(output), output)
        except SkillError as error:
            return self._failed(error)

    async def _call_tools(self) -> dict[str, Any]:
        values = {name: to_python(self._contract.by_name[name].type, value) for name, value in self._values.items()}
        fields: dict[str, Any] = {}
        for position, tool in enumerate(self._skill.tools):
            lacking = [name for name in tool.needs if fields.get(name) is None and name not in self._contract.by_name]
            if position and lacking:
                self._context.logger.info("%s skipped: earlier tools returned no %s", tool.name, lacking[0])
            else:
                returned = {name: value for name, value in fields.items() if value is not None}
                fields |= await self._call_with_retries(tool, returned | values)  # what was confirmed stands
        return fields

    async def _call_with_retries(self, tool: Tool, values: Mapping[str, Any]) -> dict[str, Any]:
        # Where the contract writes and no tool says that it is the one, any of them may be.
        writes = tool.facts.writes or (self._skill.writes and not any(each.facts.writes for each in self._skill.tools))
        tries = 0
        while True:
            try:
                fields = await call(tool, values, self._context, self._contract.settings.timeout, writes)
            except SkillError as error:
                _, rule = _rule_for(self._contract, error.code)
                if not rule or tries >= rule.retries or (writes and not tool.facts.idempotent):
                    raise
                self._context.logger.info("%s failed with %s and is tried again", tool.name, error.code)
                await asyncio.sleep(min(FIRST_BACKOFF * 2**tries, MAX_BACKOFF) * random.uniform(0.5, 1))
                tries += 1
            else:
                self._wrote |= writes
                return fields

    def _reply(self, output: Mapping[str, Any]) -> str:
        language = self._context.language
        returned = {name: value for name, value in output.items() if value is not None or name not in self._values}
        try:
            reply = render(self._contract.reply.pick(language), {**self._values, **returned})
        except TemplateError as error:
            if not self._wrote:
                raise SkillError(Base.INTERNAL_ERROR, f"the Reply template failed: {error}") from None
            # An error here would invite the user to write again.
            self._context.logger.error("%s: the Reply template failed: %s", self._skill.id, error)
            reply = ""
        return reply or listed(self._contract, output, language)

    def _failed(self, error: SkillError) -> Outcome:
        language, logger = self._context.language, self._context.logger
        base, rule = _rule_for(self._contract, error.code)
        if base in FAULTS:
            logger.error("%s failed with %s", self._skill.id, error, exc_info=error.__cause__)
        else:
            logger.info("%s answered %s", self._skill.id, error.__cause__ or error)
        try:
            message = render(rule.message.pick(language), {**self._values, **error.facts}) if rule else ""
        except TemplateError as broken:
            logger.error("%s: the message for %s failed: %s", self._skill.id, error.code, broken)
            message = ""
        if self._wrote and base in FAULTS and base != Base.OUTCOME_UNKNOWN:
            message = message or say(language, "failed_after_write")
        shown = failure(base, language, message, code=str(error.code), wrote=self._wrote)
        may_repeat = not self._wrote and base != Base.OUTCOME_UNKNOWN
        return Outcome(shown.message, error=shown, ask=rule.ask if rule and may_repeat else None)


def _rule_for(contract: Contract, code: str) -> tuple[Base, ErrorRule | None]:
    """A code's base and its row. A row for a base covers that base's codes that have none."""
    if rule := contract.rule_for(code):
        return rule.base, rule
    return base_of(code), contract.rule_for(base_of(code))

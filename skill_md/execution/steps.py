"""Runs a skill's Steps table, or its list of tools, and merges what they return."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import RestTool
from skill_md.contract.model import Step
from skill_md.contract.operands import as_compared, clock_of
from skill_md.errors import Base, SkillError
from skill_md.execution.failures import Paused
from skill_md.execution.output import NOT_JSON, as_json
from skill_md.execution.scope import Mode, Scope
from skill_md.execution.step_table import StepTable
from skill_md.execution.tool_calls import call_tool
from skill_md.policy.binding import is_due
from skill_md.policy.redaction import without_secrets
from skill_md.state import MAX_KEPT_CHARACTERS, Pause
from skill_md.support.described import plain
from skill_md.support.templates import TemplateError, fill
from skill_md.values.validation import to_python

MAX_NESTED_CALLS = 10

RunSkill = Callable[[Skill, Mapping[str, Any], Scope], Awaitable[dict[str, Any]]]


class Chain:
    """One run of a skill's steps. `done` names those that have run, for when a later one fails."""

    def __init__(
        self, skill: Skill, values: Mapping[str, Any], scope: Scope, run_skill: RunSkill, resumed: Pause | None
    ) -> None:
        self._skill, self._contract, self._values, self._scope = skill, skill.contract, values, scope
        self._run_skill = run_skill
        self._resumed = resumed
        self._table = StepTable(skill, scope.catalog)
        start = resumed or Pause()
        self._position = start.step
        self._fields = dict(start.fields)
        """What the steps have returned so far, merged."""
        self._by_step = dict(start.by_step)
        self._used = set(start.used)
        """The names that the steps so far have read or taken."""
        self._writes_before_wave = scope.writes.done
        self.done = list(start.done)

    async def run(self) -> dict[str, Any]:
        """The merged fields of all the steps. Raises Paused at a question, and SkillError when a step fails."""
        if not self._contract.steps:
            return await self._run_tools()
        if self._resumed and self._resumed.is_stale:
            await self._read_again()
        while self._position < len(self._contract.steps):
            wave = self._table.wave(self._position, self._values.keys(), self._by_step.keys())
            await self._run_wave(wave)
            self._position += len(wave)
        return self._fields

    async def _run_wave(self, wave: list[Step]) -> None:
        """Runs steps side by side. All that succeeded are kept before the first failure is raised."""
        self._writes_before_wave = self._scope.writes.done
        results = await asyncio.gather(*map(self._step, wave), return_exceptions=True)
        failures = []
        for step, result in zip(wave, results, strict=True):
            if isinstance(result, BaseException):
                failures.append(result)
                continue
            self._used |= step.reads
            if result is not None:
                self._used |= self._table.wanted(step)
                self._keep(step, result)
                self.done.append(self._label(step))
        if failures:
            raise failures[0]

    async def _read_again(self) -> None:
        """Repeats the reads and guards before the pause, and none of the writes. If a read differs, the yes is void."""
        before, self._fields, self._by_step = self._by_step, {}, {}
        for step in self._contract.steps[: self._position]:
            given = self._arguments_if_due(step)
            if self._scope.catalog.step_writes(self._skill, step):
                if step.name in before:
                    self._keep(step, before[step.name])
            elif given is not None and not (step.asks or step.confirms):
                self._keep(step, await self._result(step, given))
        if self._by_step != before:
            self._scope = replace(self._scope, consent=self._scope.consent.on_changed_facts())

    def _label(self, step: Step) -> str:
        """What the user is told that a step was."""
        language, tool = self._scope.language, self._skill.tool(step.tool or "")
        if target := self._scope.catalog.target_of(step):
            return target.contract.name(language)
        return (tool and tool.label(language)) or step.name.replace("_", " ")

    def _keep(self, step: Step, fields: dict[str, Any]) -> None:
        self._by_step[step.name] = fields
        self._fields |= fields

    def _pause(self, asking: str | None = None, *, worded: bool = False) -> Pause:
        """All that the run needs to go on from here, once it has the parameter `asking`, or else a yes."""
        try:
            fields, by_step = as_json([self._fields, self._by_step])
            if len(json.dumps(by_step)) > MAX_KEPT_CHARACTERS:
                raise ValueError(f"they are longer than {MAX_KEPT_CHARACTERS:,} characters")
        except NOT_JSON as error:
            raise SkillError(Base.INVALID_OUTPUT, f"the steps' outputs can't be kept: {error}") from None
        return Pause(
            step=self._position,
            asking=asking,
            worded=worded,
            values=dict(self._values),
            used=tuple(sorted(self._used_parameters())),
            agreed=without_secrets(self._contract, self._values) if self._scope.consent.is_given else None,
            fields=fields,
            by_step=by_step,
            done=tuple(self.done),
            wrote=self._scope.wrote,
        )

    def retry_from(self, name: str) -> Pause | None:
        """A pause at the step that has just failed, from which it can be tried with another value for `name`.

        None if earlier steps rest on that value, or if the step has written.
        """
        has_written = self._scope.writes.done != self._writes_before_wave
        if has_written or not self._contract.has_questions or self._position >= len(self._contract.steps):
            return None
        pause = self._pause(name)
        return None if name in pause.used else pause

    def _used_parameters(self) -> set[str]:
        """The parameters that the steps so far rest on, also by their absence.

        One that a later step asks for was not meant for the earlier ones, though they would have taken it.
        """
        asked_later = {step.asks for step in self._contract.steps}
        return self._used & (self._values.keys() | (self._contract.by_name.keys() - asked_later))

    def _put_question(self, step: Step) -> None:
        """Raises Paused where this step has to wait for the user."""
        scope, contract = self._scope, self._contract
        if scope.mode is Mode.STEP or not contract.has_questions:
            return
        paused_here = self._resumed if self._resumed and self._resumed.step == self._position else None
        if step.asks:
            if step.asks not in self._values and not (paused_here and paused_here.asking == step.asks):
                raise Paused(self._pause(step.asks))
        elif step.confirms:
            if not (scope.consent.answers_pause and paused_here and not paused_here.asking):
                raise Paused(self._pause(worded=True))
        elif scope.consent.is_due_before(step, self._skill, scope.catalog):
            raise Paused(self._pause(worded=not any(each.confirms for each in contract.steps)))

    async def _run_tools(self) -> dict[str, Any]:
        """Runs the Tools list in order. A later tool is skipped if it needs a field that none has returned."""
        for position, tool in enumerate(self._skill.chain):
            lacking = [
                name for name in tool.needs if self._fields.get(name) is None and name not in self._contract.by_name
            ]
            if position and lacking:
                self._scope.log.info("%s skipped: earlier tools returned no %s", tool.name, lacking[0])
            else:
                run = partial(self.run_by_name, self._scope, 1)
                self._fields |= await call_tool(self._skill, tool, self._at_hand(), self._scope, run)
        return self._fields

    def _at_hand(self, *, as_python: bool = True) -> dict[str, Any]:
        """The fields returned so far, with the parameters' values over them.

        What was confirmed stands, whatever has been returned since, and no tool's field can pass for a Source.
        """
        parameters = self._contract.by_name
        returned = {
            name: value
            for name, value in self._fields.items()
            if value is not None and not (name in parameters and parameters[name].source)
        }
        return returned | {
            name: to_python(parameters[name].type, value) if as_python else value
            for name, value in self._values.items()
        }

    async def _step(self, step: Step) -> dict[str, Any] | None:
        """Runs one step, and returns its fields. None if it is skipped, or is a question that has its answer."""
        if (given := self._arguments_if_due(step)) is None:
            if step.confirms:
                self._scope = replace(self._scope, consent=self._scope.consent.past_skipped_confirm())
            return None
        self._put_question(step)
        return None if step.asks or step.confirms else await self._result(step, given)

    def _arguments_if_due(self, step: Step) -> dict[str, Any] | None:
        """The step's With, filled in. If its When is false, raises its Else or returns None."""
        names = clock_of(self._scope.conventions) | self._at_hand(as_python=False) | self._by_step
        try:
            compared = as_compared(self._contract.by_name, self._values) if step.when else {}
            if is_due(step.name, step.when, names | compared, self._by_step):
                return {name: self._filled(text, names) for name, text in step.arguments}
        except TemplateError as error:
            raise SkillError(Base.INTERNAL_ERROR, f"step {step.name}: {error}") from None
        if step.otherwise:
            raise SkillError(step.otherwise, f"step {step.name}: {step.when} is false", **names)
        self._scope.log.info("step %s skipped: %s is false", step.name, step.when)
        return None

    async def _result(self, step: Step, given: Mapping[str, Any]) -> dict[str, Any]:
        fields = await self._call(step, given, self._scope, 0)
        try:  # later steps get the same types whether or not a question came between
            return as_json(fields) if self._contract.has_questions else fields
        except NOT_JSON as error:
            raise SkillError(Base.INVALID_OUTPUT, f"step {step.name} returned what is not JSON: {error}") from None

    def _filled(self, template: str, names: Mapping[str, Any]) -> Any:
        """The value of one argument in a With."""
        name = template.removeprefix("{{").removesuffix("}}").strip()
        is_handed_on = name != template and name in self._values  # and so keeps its Python type
        return self._at_hand()[name] if is_handed_on else plain(fill(template, names))

    async def _call(self, step: Step, given: Mapping[str, Any], scope: Scope, depth: int) -> dict[str, Any]:
        """Calls the step's tool or runs its skill. `depth` counts the calls of `ctx.run` that led here."""
        if tool := self._skill.tool(step.tool or ""):
            values = self._at_hand()
            if isinstance(tool, RestTool):  # which would otherwise send all that it may take
                values = {name: value for name, value in values.items() if name in self._table.wanted(step)}
            values |= given
            lacking = [
                name
                for name in tool.needs
                if values.get(name) is None and (name in given or name not in self._contract.by_name)
            ]
            if lacking:
                raise SkillError(Base.INVALID_OUTPUT, f"step {step.name} has no value for {lacking[0]}")
            return await call_tool(self._skill, tool, values, scope, partial(self.run_by_name, scope, depth + 1))
        if skill := scope.catalog.target_of(step):
            return await self._run_skill(skill, self._at_hand(as_python=False) | dict(given), scope)
        raise SkillError(Base.UNAVAILABLE, f"step {step.name}: {step.skill} does not run")

    async def run_by_name(self, scope: Scope, depth: int, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """Serves `ctx.run`. It reaches only what the contract names, under the consent that the calling tool had."""
        named = (step for step in self._contract.steps if name in (step.name, step.skill) and (step.tool or step.skill))
        step = Step(name=name, tool=name) if self._skill.tool(name) else next(named, None)
        if step is None or depth > MAX_NESTED_CALLS:
            why = "is nested too deeply" if step else f"is not declared in {self._skill.path}"
            raise SkillError(Base.INTERNAL_ERROR, f"ctx.run: {name} {why}")
        return await self._call(step, values, scope, depth)

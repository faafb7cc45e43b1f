"""Runs a skill's Steps table, or its list of tools, and merges what they return."""

import asyncio
import json
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.catalog.tools import RestTool
from skill_md.contract.expressions import excluded_fields
from skill_md.contract.model import Step
from skill_md.contract.obligations import as_compared, clock_of
from skill_md.errors import Base, SkillError
from skill_md.execution.output import as_json
from skill_md.execution.pauses import MAX_KEPT_CHARACTERS, Pause, Paused, Standing
from skill_md.execution.scope import Scope
from skill_md.execution.step_table import StepTable
from skill_md.execution.tool_calls import call_tool
from skill_md.support.templates import TemplateError, evaluate, fill
from skill_md.values.validation import to_python

MAX_NESTED_CALLS = 10

RunSkill = Callable[[Skill, Mapping[str, Any]], Awaitable[dict[str, Any]]]


def is_due(step: str, when: str, names: Mapping[str, Any], by_step: Mapping[str, Mapping[str, Any]]) -> bool:
    """Whether a step's When holds. A field that was never returned must not pass for one that differs."""
    for name, field in excluded_fields(when) if when else ():
        if field not in by_step.get(name, [field]):
            raise SkillError(Base.INVALID_OUTPUT, f"step {step}: {name} returned no {field}")
    return not when or bool(evaluate(when, names))


class Chain:
    """`done` names the steps that have run, for when a later one fails.

    With no `standing`, another skill started this one and has put its own questions.
    """

    def __init__(
        self, skill: Skill, values: Mapping[str, Any], scope: Scope, run_skill: RunSkill, standing: Standing | None
    ) -> None:
        self._skill, self._contract, self._scope, self._run_skill = skill, skill.contract, scope, run_skill
        self._values, self._standing, self._table = values, standing, StepTable(skill, scope.catalog)
        self._resumed = standing and standing.pause
        start = self._resumed or Pause()
        self._position, self._fields, self.by_step = start.step, dict(start.fields), dict(start.by_step)
        self._writes_before = scope.writes
        self._used, self.done = set(start.used), list(start.done)
        self._agreed = self._visible() if standing and standing.yes else start.agreed

    async def run(self) -> dict[str, Any]:
        steps = self._contract.steps
        if not steps:
            return await self._run_tools()
        while self._position < len(steps):
            wave = self._table.wave(self._position, self._values.keys(), self.by_step.keys())
            self._writes_before = self._scope.writes
            results = await asyncio.gather(*map(self._step, wave), return_exceptions=True)
            for step, result in zip(wave, results, strict=True):
                if isinstance(result, dict):
                    self.by_step[step.name] = result
                    self._fields |= result
                    self.done.append(step.skill or step.name if step.name.isdecimal() else step.name)
                if not isinstance(result, BaseException):
                    self._used |= step.reads | (self._table.wanted(step) if isinstance(result, dict) else set())
            for result in results:
                if isinstance(result, BaseException):
                    raise result
            self._position += len(wave)
        return self._fields

    def pause(self, asking: str | None = None, *, worded: bool = False) -> Pause:
        try:
            fields, by_step = as_json([self._fields, self.by_step])
            if len(json.dumps(by_step)) > MAX_KEPT_CHARACTERS:
                raise ValueError(f"they are longer than {MAX_KEPT_CHARACTERS:,} characters")
        except (TypeError, ValueError, RecursionError) as error:
            raise SkillError(Base.INVALID_OUTPUT, f"the steps' outputs can't be kept: {error}") from None
        return Pause(
            step=self._position,
            asking=asking,
            worded=worded,
            values=dict(self._values),
            used=tuple(sorted(self._used & self._values.keys() | self._unset_and_used())),
            agreed=self._agreed,
            fields=fields,
            by_step=by_step,
            done=tuple(self.done),
            wrote=self._scope.wrote,
        )

    def retry_from(self, name: str) -> Pause | None:
        """After a step failed for this value: a pause at that step, unless earlier ones or its own write rest on it."""
        is_clean = self._contract.has_questions and self._writes_before == self._scope.writes
        pause = self.pause(name) if is_clean and self._position < len(self._contract.steps) else None
        return pause if pause and name not in pause.used else None

    def _unset_and_used(self) -> set[str]:
        """A value that a later step asks for was not meant for the earlier ones, though they would have taken it."""
        return self._used & self._contract.by_name.keys() - {step.asks for step in self._contract.steps}

    def _visible(self) -> dict[str, Any]:
        return {name: value for name, value in self._values.items() if name not in self._contract.secrets}

    def _put_question(self, step: Step) -> None:
        """Raises Paused where this step has to wait for the user."""
        standing, steps = self._standing, self._contract.steps
        if not (standing and self._contract.has_questions):
            return
        waited = self._resumed if self._resumed and self._resumed.step == self._position else None
        if step.asks:
            if step.asks not in self._values and not (waited and waited.asking == step.asks):
                raise Paused(self.pause(step.asks))
        elif step.confirms:
            if not (standing.yes and waited and not waited.asking):
                raise Paused(self.pause(worded=True))
        elif self._agreed != self._visible():
            has_own_place = any(each.confirms for each in steps)
            writes, target = self._table.writes(step), self._table.target(step)
            guarded = writes or (target and target.confirms) or not (self._skill.writes or has_own_place)
            if guarded and (self._skill.confirms or (standing.guessed and writes)):
                raise Paused(self.pause(worded=not has_own_place))

    async def _run_tools(self) -> dict[str, Any]:
        for position, tool in enumerate(self._skill.chain):
            lacking = [
                name for name in tool.needs if self._fields.get(name) is None and name not in self._contract.by_name
            ]
            if position and lacking:
                self._scope.log.info("%s skipped: earlier tools returned no %s", tool.name, lacking[0])
            else:
                run = partial(self.run_by_name, 1)
                self._fields |= await call_tool(self._skill, tool, self._at_hand(), self._scope, run)
        return self._fields

    def _at_hand(self, *, as_python: bool = True) -> dict[str, Any]:
        """What was confirmed stands, whatever has been returned since."""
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
        names = clock_of(self._scope.conventions) | self._at_hand(as_python=False) | self.by_step
        try:
            compared = as_compared(self._contract.by_name, self._values) if step.when else {}
            if not is_due(step.name, step.when, names | compared, self.by_step):
                if step.otherwise:
                    raise SkillError(step.otherwise, f"step {step.name}: {step.when} is false", **names)
                self._scope.log.info("step %s skipped: %s is false", step.name, step.when)
                if step.confirms and not (self._standing and self._standing.guessed):
                    self._agreed = self._visible()  # the author wants no yes in this case
                return None
            given = {name: self._filled(text, names) for name, text in step.arguments}
        except TemplateError as error:
            raise SkillError(Base.INTERNAL_ERROR, f"step {step.name}: {error}") from None
        self._put_question(step)
        if step.asks or step.confirms:
            return None
        fields = await self._call(step, given)
        try:  # later steps get the same types whether or not a question came between
            return as_json(fields) if self._contract.has_questions else fields
        except (TypeError, ValueError, RecursionError) as error:
            raise SkillError(Base.INVALID_OUTPUT, f"step {step.name} returned what is not JSON: {error}") from None

    def _filled(self, template: str, names: Mapping[str, Any]) -> Any:
        name = template.removeprefix("{{").removesuffix("}}").strip()
        is_handed_on = name != template and name in self._values  # and so keeps its Python type
        return self._at_hand()[name] if is_handed_on else fill(template, names)

    async def _call(
        self, step: Step, given: Mapping[str, Any], depth: int = 0, may_write: bool = True
    ) -> dict[str, Any]:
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
            return await call_tool(
                self._skill, tool, values, self._scope, partial(self.run_by_name, depth + 1, may_write=may_write)
            )
        if skill := self._table.target(step):
            return await self._run_skill(skill, self._at_hand(as_python=False) | dict(given))
        raise SkillError(Base.UNAVAILABLE, f"step {step.name}: {step.skill} does not run")

    async def run_by_name(
        self, depth: int, name: str, values: Mapping[str, Any], may_write: bool = True
    ) -> dict[str, Any]:
        """`ctx.run`. It reaches only what the contract names."""
        named = (step for step in self._contract.steps if name in (step.name, step.skill) and (step.tool or step.skill))
        step = Step(name=name, tool=name) if self._skill.tool(name) else next(named, None)
        if step is None or depth > MAX_NESTED_CALLS:
            why = "is nested too deeply" if step else f"is not declared in {self._skill.path}"
            raise SkillError(Base.INTERNAL_ERROR, f"ctx.run: {name} {why}")
        if self._table.writes(step) and not may_write:
            raise SkillError(
                Base.INTERNAL_ERROR, f"ctx.run: {name} writes, so the tool that runs it must say that it does"
            )
        return await self._call(step, values, depth, may_write)

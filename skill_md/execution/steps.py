"""Runs a skill's Steps table, or its list of tools, and merges what they return."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import partial
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Step
from skill_md.errors import Base, SkillError
from skill_md.execution.scope import Scope
from skill_md.execution.tool_calls import call_tool
from skill_md.templates import TemplateError, evaluate, fill
from skill_md.values.validation import to_python

MAX_NESTED_CALLS = 10

RunSkill = Callable[[Skill, Mapping[str, Any]], Awaitable[dict[str, Any]]]


class Chain:
    """`done` names the steps that have run, for when a later one fails."""

    def __init__(self, skill: Skill, values: Mapping[str, Any], scope: Scope, run_skill: RunSkill) -> None:
        self._skill, self._contract, self._scope, self._run_skill = skill, skill.contract, scope, run_skill
        self._values = values
        self._fields: dict[str, Any] = {}
        self._by_step: dict[str, dict[str, Any]] = {}
        self.done: list[str] = []

    async def run(self) -> dict[str, Any]:
        if not self._contract.steps:
            return await self._run_tools()
        waiting = list(self._contract.steps)
        while waiting:
            wave = [waiting.pop(0)]
            while waiting and self._joins(waiting[0], wave):
                wave.append(waiting.pop(0))
            results = await asyncio.gather(*map(self._step, wave), return_exceptions=True)
            for step, result in zip(wave, results, strict=True):
                if isinstance(result, dict):
                    self._by_step[step.name] = result
                    self._fields |= result
                    self.done.append(step.name if not step.name.isdecimal() else step.skill or step.name)
            for result in results:
                if isinstance(result, BaseException):
                    raise result
        return self._fields

    async def _run_tools(self) -> dict[str, Any]:
        for position, tool in enumerate(self._skill.tools):
            lacking = [
                name for name in tool.needs if self._fields.get(name) is None and name not in self._contract.by_name
            ]
            if position and lacking:
                self._scope.log.info("%s skipped: earlier tools returned no %s", tool.name, lacking[0])
            else:
                self._fields |= await call_tool(
                    self._skill, tool, self._at_hand(), self._scope, partial(self._run_by_name, 1)
                )
        return self._fields

    def _at_hand(self, *, as_python: bool = True) -> dict[str, Any]:
        """What was confirmed stands, whatever has been returned since."""
        returned = {name: value for name, value in self._fields.items() if value is not None}
        parameters = self._contract.by_name
        return returned | {
            name: to_python(parameters[name].type, value) if as_python else value
            for name, value in self._values.items()
        }

    def _joins(self, step: Step, wave: Sequence[Step]) -> bool:
        """Whether a step can run beside these: all only read, and it uses nothing that they may return."""
        if not all(map(self._only_reads, (*wave, step))):
            return False
        tool, skill = self._skill.tool(step.tool or ""), self._target(step)
        wanted = {*(tool.arguments if tool else ()), *(skill.contract.by_name if skill else ())} - {
            "ctx",
            *dict(step.arguments),
        }
        # A name with no value yet may be one of their fields, but the caller may also just have left it out.
        needed = (
            set(tool.needs) if tool else {name for name in wanted if skill and skill.contract.by_name[name].required}
        )
        unfilled = {
            name for name in wanted - self._values.keys() if name in needed or name not in self._contract.by_name
        }
        return not unfilled and step.reads <= {*self._values, *self._by_step}

    def _only_reads(self, step: Step) -> bool:
        tool, skill = self._skill.tool(step.tool or ""), self._target(step)
        return not (self._skill.may_write(tool) if tool else skill is None or skill.writes)

    def _target(self, step: Step) -> Skill | None:
        return self._scope.catalog.resolve(step.skill, step.versions) if step.skill else None

    async def _step(self, step: Step) -> dict[str, Any] | None:
        names = self._at_hand(as_python=False) | self._by_step
        try:
            if step.when and not evaluate(step.when, names):
                if step.otherwise:
                    raise SkillError(step.otherwise, f"step {step.name}: {step.when} is false", **names)
                self._scope.log.info("step %s skipped: %s is false", step.name, step.when)
                return None
            given = {name: self._filled(text, names) for name, text in step.arguments}
        except TemplateError as error:
            raise SkillError(Base.INTERNAL_ERROR, f"step {step.name}: {error}") from None
        return await self._call(step, given)

    def _filled(self, template: str, names: Mapping[str, Any]) -> Any:
        name = template.removeprefix("{{").removesuffix("}}").strip()
        is_handed_on = name != template and name in self._values  # and so keeps its Python type
        return self._at_hand()[name] if is_handed_on else fill(template, names)

    async def _call(self, step: Step, given: Mapping[str, Any], depth: int = 0) -> dict[str, Any]:
        if tool := self._skill.tool(step.tool or ""):
            values = self._at_hand() | dict(given)
            lacking = [
                name
                for name in tool.needs
                if values.get(name) is None and (name in given or name not in self._contract.by_name)
            ]
            if lacking:
                raise SkillError(Base.INVALID_OUTPUT, f"step {step.name} has no value for {lacking[0]}")
            return await call_tool(self._skill, tool, values, self._scope, partial(self._run_by_name, depth + 1))
        if skill := self._target(step):
            return await self._run_skill(skill, self._at_hand(as_python=False) | dict(given))
        raise SkillError(Base.UNAVAILABLE, f"step {step.name}: {step.skill} does not run")

    async def _run_by_name(self, depth: int, name: str, values: Mapping[str, Any]) -> dict[str, Any]:
        """`ctx.run`. It reaches only what the contract names."""
        named = (step for step in self._contract.steps if name in (step.name, step.skill))
        step = Step(name=name, tool=name) if self._skill.tool(name) else next(named, None)
        if step is None or depth > MAX_NESTED_CALLS:
            why = "is nested too deeply" if step else f"is not declared in {self._skill.path}"
            raise SkillError(Base.INTERNAL_ERROR, f"ctx.run: {name} {why}")
        return await self._call(step, values, depth)

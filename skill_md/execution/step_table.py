"""What each step of a skill runs and takes, and so which steps can run together."""

from collections.abc import Sequence, Set
from dataclasses import dataclass

from skill_md.catalog.skills import Catalog, Skill
from skill_md.catalog.tools import CONTEXT, RestTool
from skill_md.contract.model import Step
from skill_md.contract.operands import CLOCK


@dataclass(frozen=True)
class StepTable:
    skill: Skill
    catalog: Catalog

    def wanted(self, step: Step) -> set[str]:
        """The names that a step takes as they are at hand."""
        tool, skill = self.skill.tool(step.tool or ""), self.catalog.target_of(step)
        if isinstance(tool, RestTool) and step.arguments:
            names = set(tool.in_path)
        elif tool:
            names = {*tool.arguments, *(self.skill.contract.by_name if tool.takes_everything else ())}
        else:
            names = set(skill.contract.user_supplied.by_name if skill else ())
        return names - {CONTEXT, *dict(step.arguments)}

    def wave(self, position: int, values: Set[str], finished: Set[str]) -> list[Step]:
        """The step at `position`, and the next ones that can run beside it."""
        first, *later = self.skill.contract.steps[position:]
        wave = [first]
        for step in later:
            if not (self._joins(step, wave, values) and step.reads <= {*values, *finished, *CLOCK}):
                break
            wave.append(step)
        return wave

    def _joins(self, step: Step, wave: Sequence[Step], values: Set[str]) -> bool:
        """Whether all only read, and it takes nothing that the others may return."""
        contract, together = self.skill.contract, (*wave, step)
        if not all(
            (each.tool or self.catalog.target_of(each)) and not self.catalog.step_writes(self.skill, each)
            for each in together
        ):
            return False
        tool, skill, wanted = self.skill.tool(step.tool or ""), self.catalog.target_of(step), self.wanted(step)
        # A name with no value yet may be one of their fields, but the caller may also just have left it out.
        needed = tool.needs if tool else [name for name in wanted if skill and skill.contract.by_name[name].required]
        unfilled = any(name in needed or name not in contract.by_name for name in wanted - values)
        # A question in the middle of a wave would have the steps beside it run again.
        may_ask = contract.has_questions and any(
            each and each.confirms for each in map(self.catalog.target_of, together)
        )
        return not (unfilled or may_ask)

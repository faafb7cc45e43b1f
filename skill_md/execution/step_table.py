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
        """The names that a step takes from the values and earlier outputs, apart from those that its With sets."""
        tool, skill = self.skill.tool(step.tool or ""), self.catalog.target_of(step)
        if isinstance(tool, RestTool) and step.arguments:
            names = set(tool.in_path)
        elif tool:
            names = {*tool.arguments, *(self.skill.contract.by_name if tool.takes_everything else ())}
        else:
            names = set(skill.contract.user_supplied.by_name if skill else ())
        return names - {CONTEXT, *dict(step.arguments)}

    def wave(self, position: int, values: Set[str], finished: Set[str]) -> list[Step]:
        """The step at `position`, and the next ones that can run beside it.

        `values` names the parameters that have a value, and `finished` the steps that have run.
        """
        first, *later = self.skill.contract.steps[position:]
        wave = [first]
        for step in later:
            if not (self._joins(step, wave, values) and step.reads <= {*values, *finished, *CLOCK}):
                break
            wave.append(step)
        return wave

    def _joins(self, step: Step, wave: Sequence[Step], values: Set[str]) -> bool:
        """Whether a step can run beside the wave: all only read, none asks, and it takes nothing that they return."""
        together = (*wave, step)
        if not all(map(self._only_reads, together)):
            return False
        # A question in the middle of a wave would have the steps beside it run again.
        targets = filter(None, map(self.catalog.target_of, together))
        may_ask = self.skill.contract.has_questions and any(target.confirms for target in targets)
        return not (may_ask or self._awaits_output(step, values))

    def _only_reads(self, step: Step) -> bool:
        return bool(step.tool or self.catalog.target_of(step)) and not self.catalog.step_writes(self.skill, step)

    def _awaits_output(self, step: Step, values: Set[str]) -> bool:
        """Whether it takes a name that has no value yet. An optional parameter is taken to have been left out."""
        tool, skill, wanted = self.skill.tool(step.tool or ""), self.catalog.target_of(step), self.wanted(step)
        needed = tool.needs if tool else [name for name in wanted if skill and skill.contract.by_name[name].required]
        return any(name in needed or name not in self.skill.contract.by_name for name in wanted - values)

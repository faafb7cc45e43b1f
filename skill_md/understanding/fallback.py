"""Asks the LLM about what code could not read. Nothing else sends it a message to read."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeVar

from skill_md.contract.model import skill_id
from skill_md.dialogue import filling
from skill_md.dialogue.reading import Reading
from skill_md.llm.protocol import LlmError
from skill_md.policy.redaction import may_reach_llm
from skill_md.state import CUT, Plan, Task
from skill_md.understanding.planning import PLANNING, read_plan
from skill_md.understanding.prompt import READING, Form, write_prompt
from skill_md.understanding.proposal import Proposal, read_proposal, with_values
from skill_md.understanding.requests import Requests
from skill_md.understanding.situation import Situation, Understood

Answer = TypeVar("Answer")


async def completed(situation: Situation, understood: Understood, task: Task | None) -> Understood:
    """With what the LLM makes of the words that code could not account for, if something is still open."""
    reading, found = understood.reading, understood.reading.found
    if not situation.llm or all(word.isdecimal() for word in found.unexplained):
        return understood
    skill = reading.skill or (task.skill if task else "")
    contract, conventions = situation.contract(skill), situation.utterance.conventions
    trial, _ = filling.merged(task or Task(skill=skill, digest=""), contract, reading, conventions)
    if reading.points_back:
        trial = filling.recalled(trial, contract, situation.state.recalled(reading.row), conventions)
    lacking = set(filling.missing(filling.with_defaults(trial, contract, conventions), contract))
    is_for_skill = bool(reading.skill or found.values or found.candidates or found.denied or found.halves)
    if is_for_skill and not lacking - found.candidates.keys():
        return understood
    # A message that gave the running skill nothing may be a change of subject.
    others = [] if is_for_skill or situation.routing.outcome == "none" else situation.routing.candidates
    proposal = await propose(situation, [skill, *(match.skill for match in others)], is_routed=bool(reading.skill))
    if not proposal:
        return understood
    if proposal.command and not is_for_skill:
        return understood._replace(reading=Reading(command=proposal.command))
    if proposal.skill not in (skill, None):
        return started(situation, proposal)
    return understood._replace(reading=_with(situation, proposal, reading, skill, task.values if task else ()))


def started(situation: Situation, proposal: Proposal) -> Understood:
    """The message as a request for the skill that the LLM chose."""
    skill = proposal.skill or ""
    return Understood(_with(situation, proposal, situation.opening(skill), skill, ()), "llm", situation.routing)


async def propose(situation: Situation, skills: list[str], *, is_routed: bool = False) -> Proposal | None:
    skills = list(dict.fromkeys(skills))
    return await _ask(situation, skills, lambda text: read_proposal(text, skills), READING, is_routed)


async def plan(situation: Situation, requests: Requests) -> Plan | None:
    routings = (situation.routing, *(part.routing for part in requests.parts))
    near = (situation.catalog.skills[match.skill] for each in routings for match in each.candidates[:3])
    # A secret must not pass the LLM, and the conversation is the engine's to hand over.
    handoff_skill = skill_id(situation.config.handoff or "")
    skills = {each.id: each for each in near if not each.contract.secrets and each.id != handoff_skill}
    if any(skill not in skills for each in routings for skill in (each.choice, *each.offered) if skill):
        return None  # one that it may ask for can't be in a plan
    earlier = [text for _, text in situation.state.history]
    read = partial(read_plan, skills=skills, utterance=situation.utterance, earlier=earlier)
    return await _ask(situation, [*skills], read, PLANNING, is_routed=False)


def _with(situation: Situation, proposal: Proposal, reading: Reading, skill: str, held: Iterable[str]) -> Reading:
    contract = situation.contract(skill)
    earlier = [text for role, text in situation.state.history if role == "user"]
    # The start of a pasted text must not be worked on as if it were the whole.
    earlier = [text for text in earlier if not (contract.pasted_text and text.endswith(CUT))]
    return with_values(reading, proposal, contract, situation.utterance, earlier, set(held))


async def _ask(
    situation: Situation, skills: list[str], read: Callable[[str], Answer], form: Form, is_routed: bool
) -> Answer | None:
    llm, usage, utterance = situation.llm, situation.usage, situation.utterance
    if not llm or usage.failed:
        return None
    likely = [*skills[:1], *(() if is_routed else situation.routing.offered)]
    if not may_reach_llm(situation.state, situation.catalog, likely, is_routed=is_routed):
        return None
    contracts, text = [*map(situation.contract, skills)], situation.redactor.heard(utterance.text)
    budget = llm.config.prompt_tokens
    write = partial(write_prompt, contracts, situation.state, text, utterance.conventions, budget, form=form)
    try:
        return await llm.ask(write, read, usage)
    except LlmError as error:
        usage.log.warning("The LLM gave nothing to use, so the user is asked: %s", error)
        usage.failed = True
        return None

"""Asks the LLM about what code could not read. Nothing else sends it a message to read."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeVar

from skill_md.contract.model import OutputField, skill_id
from skill_md.dialogue import filling
from skill_md.dialogue.reading import Command, Reading
from skill_md.llm.protocol import LlmError
from skill_md.policy.redaction import may_reach_llm
from skill_md.state import CUT, Plan, Task
from skill_md.support.background import at_home
from skill_md.understanding import agreement, carrying
from skill_md.understanding.planning import PLANNING, read_plan
from skill_md.understanding.prompt import READING, Form, write_prompt
from skill_md.understanding.proposal import Proposal, read_proposal, with_values
from skill_md.understanding.requests import Requests
from skill_md.understanding.situation import Situation, Understood
from skill_md.values.patterns import shape_of

Answer = TypeVar("Answer")
# Below this, what the local reader found is worth a call.
SURE = 0.85
# Patterns find these kinds wherever they stand.
EXACT = ("phone", "email", "url", "secret", "object")
# How many candidates of the message, and of each of its parts, a plan may use.
PLANNED_CANDIDATES = 3


def is_open(situation: Situation, reading: Reading, task: Task | None) -> bool:
    """Whether words that code could not account for may still give the skill something."""
    found, conventions = reading.found, situation.utterance.conventions
    is_doubted = any(each.reason == "unsure" for each in found.problems.values())
    if found.unsure or is_doubted or min(found.guessed.values(), default=1) < SURE:
        return True
    if all(word.isdecimal() for word in found.unexplained):
        return False
    skill = reading.skill or (task.skill if task else "")
    contract = situation.contract(skill)
    is_unanswered = not reading.skill and task and task.asking and task.asking not in {*found.values, *found.candidates}
    if not (reading.skill or found) or is_unanswered or found.problems or found.unused:
        return True
    trial, _ = filling.merged(task or Task(skill=skill, digest=""), contract, reading, conventions)
    trial = filling.with_earlier(trial, contract, reading, situation.state, conventions)
    lacking = filling.missing(filling.with_defaults(trial, contract, conventions), contract)
    # The local reader has said that it saw nothing of those that it looked for.
    read = {*found.values, *found.candidates, *found.looked_for}
    unread = (each for each in contract.parameters if each.name not in read and each.type.kind != "file")
    return any(each.name in lacking or (each.type.kind not in EXACT and not shape_of(each.type)) for each in unread)


async def completed(
    situation: Situation, understood: Understood, task: Task | None, others: Sequence[str] = ()
) -> Understood:
    """Complete a reading with what the LLM makes of the message, which it may take for one of the `others`."""
    reading = understood.reading
    skill = reading.skill or (task.skill if task else "")
    if not (proposal := await propose(situation, [skill, *others], is_routed=bool(reading.skill))):
        return understood
    has_exact_values = reading.found.values.keys() - reading.found.guessed - reading.found.weak
    if not (has_exact_values or proposal.values) and (remark := remark_in(situation, proposal)):
        is_overruled = not reading.skill or others
        return understood._replace(reading=remark) if is_overruled else understood
    if proposal.skill not in (skill, None):
        return started(situation, proposal)
    reading = _with_proposed_values(situation, proposal, reading, skill, task)
    return understood._replace(reading=carrying.with_carried(situation, reading))


def remark_in(situation: Situation, proposal: Proposal) -> Reading | None:
    """The command that the LLM read, or the question about the result. A yes counts only if the words bear it out."""
    task, result = situation.state.task, situation.state.result
    if proposal.command is Command.YES:
        return agreement.reading_of(situation, task, proposal.fields) if task and not task.asking else None
    if proposal.command:
        return Reading(command=proposal.command)
    is_confirming = task and not task.asking
    if is_confirming or not result or result.fields is None:
        return None
    fields = tuple(each.name for each in _askable_fields(situation) if each.name in proposal.fields)
    return Reading(fields=fields) if fields else None


def started(situation: Situation, proposal: Proposal) -> Understood:
    """The message as a request for the skill that the LLM chose."""
    skill = proposal.skill or ""
    reading = _with_proposed_values(situation, proposal, situation.as_request(skill), skill, None)
    return Understood(carrying.with_carried(situation, reading), "llm", situation.routing)


async def propose(situation: Situation, skills: list[str], *, is_routed: bool = False) -> Proposal | None:
    """Ask the LLM to read the message for one of these skills. None if it can't or may not be asked."""
    skills = list(dict.fromkeys(skills))
    return await _ask(situation, skills, lambda text: read_proposal(text, skills), READING, is_routed)


async def plan(situation: Situation, requests: Requests) -> Plan | None:
    """Ask the LLM for a plan over the skills that are near the message and its parts."""
    routings = (situation.routing, *(part.routing for part in requests.parts))
    near = (
        situation.catalog.skills[match.skill] for each in routings for match in each.candidates[:PLANNED_CANDIDATES]
    )
    # A secret must not pass the LLM, and the conversation is the engine's to hand over.
    handoff_skill = skill_id(situation.config.handoff or "")
    skills = {each.id: each for each in near if not each.contract.secrets and each.id != handoff_skill}
    if any(skill not in skills for each in routings for skill in (each.choice, *each.offered) if skill):
        return None  # one that it may ask for can't be in a plan
    earlier = [text for _, text in situation.state.history]
    read = partial(read_plan, skills=skills, utterance=situation.utterance, earlier=earlier)
    return await _ask(situation, [*skills], read, PLANNING, is_routed=False)


def _with_proposed_values(
    situation: Situation, proposal: Proposal, reading: Reading, skill: str, task: Task | None
) -> Reading:
    contract = situation.contract(skill)
    earlier = [text for role, text in situation.state.history if role == "user"]
    # The start of a pasted text must not be worked on as if it were the whole.
    earlier = [text for text in earlier if not (contract.pasted_text and text.endswith(CUT))]
    held, menus = (task.values, task.menus) if task else ({}, {})
    return with_values(reading, proposal, contract, situation.utterance, earlier, held, menus)


def _askable_fields(situation: Situation) -> list[OutputField]:
    """The fields that may be asked for: of the run that waits for a yes, or else of the last result."""
    task, result = situation.state.task, situation.state.result
    subject = task if task and not task.asking else result
    return [field for field in situation.contract(subject.skill).output if field.is_told] if subject else []


async def _ask(
    situation: Situation, skills: list[str], read: Callable[[str], Answer], form: Form, is_routed: bool
) -> Answer | None:
    """Make one call, unless there is no LLM, it has failed in this turn, or the message may hold a secret."""
    llm, usage, utterance = situation.llm, situation.usage, situation.utterance
    if not llm or usage.failed:
        return None
    likely = [*skills[:1], *(() if is_routed else situation.routing.offered)]
    if not may_reach_llm(situation.state, situation.catalog, likely, is_routed=is_routed):
        return None
    contracts, text = [*map(situation.contract, skills)], situation.redactor.heard(utterance.text)
    budget = llm.config.prompt_tokens
    write = partial(
        write_prompt,
        contracts,
        situation.state,
        text,
        utterance.conventions,
        budget,
        form=form,
        told=_askable_fields(situation) if form is READING else (),
    )
    try:
        return await at_home(llm.ask(write, read, usage))
    except LlmError as error:
        usage.log.warning("The LLM gave nothing to use, so the user is asked: %s", error)
        usage.failed = True
        return None

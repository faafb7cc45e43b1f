"""Reads one message: the stages in their order. The first that gives a reading wins, and the LLM comes last in each."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from skill_md.dialogue.reading import Command, Reading
from skill_md.locales import phrases
from skill_md.policy.redaction import digest_of
from skill_md.understanding import answering, attachments, requesting
from skill_md.understanding.situation import Situation, Understood

Stage = Callable[[Situation], Awaitable[Understood | None]]


async def early_yes(situation: Situation) -> Understood | None:
    """A yes answers no question that its sender has not seen, be it a confirmation, a value or a pick."""
    state = situation.state
    if situation.saw_question or situation.command is not Command.YES or not (state.task or state.offer):
        return None
    return Understood(Reading(command=Command.AGAIN), "context")


async def repeated_secret(situation: Situation) -> Understood | None:
    """A password that comes once too often is no answer to the request that had waited meanwhile."""
    last = situation.state.last_secret
    is_one_more_try = last == "" and not (situation.command or situation.routing.choice)
    if is_one_more_try or last == digest_of(situation.utterance.text):
        return Understood(Reading(command=Command.WITHHELD), "context")
    return None


async def about_line(situation: Situation) -> Understood | None:
    """While one line's field is asked for, a message is read for that line, unless it edits the list."""
    *waiting, task = situation.state.tasks
    if task.line is None or not task.asking:
        return None
    skill, line = situation.catalog.skills[task.skill], task.lines[task.asking][task.line]
    record, folded = skill.records[task.asking].contract, situation.utterance.folded
    inner = replace(situation, state=situation.state.but(tasks=(*waiting, line)), record=record)
    whole = Reading(found=situation.extract(situation.contract(task.skill), task.but(asking=None)))
    lead, is_list = skill.contract.by_name[task.asking].row.name, skill.contract.by_name[task.asking].type.many
    edits = any(phrases("acts", f"lines.{key}").search(folded) for key in ("adds", "removes", "only"))
    names_other = is_list and inner.extract(inner.contract(task.skill)).values.get(
        lead, line.values.get(lead)
    ) != line.values.get(lead)
    if is_list and (edits or (names_other and line.asking != lead)) and (whole.found or whole.found.cleared):
        return Understood(whole, "context")
    understood = await _first(ANSWERING, inner) or Understood(Reading())
    reading = understood.reading
    if reading.skill == task.skill:
        return understood._replace(reading=replace(whole, skill=task.skill))
    if whole.found.values.keys() - whole.found.weak - {task.asking} and not (reading.found.values or reading.command):
        return Understood(whole, "context")
    return understood._replace(
        reading=replace(reading, is_for_line=not (reading.skill or reading.command or reading.drops or reading.fields))
    )


ANSWERING: tuple[Stage, ...] = (
    answering.command_or_pick,
    answering.natural_yes,
    answering.act_in_a_sentence,
    answering.values_or_detour,
)
WHILE_A_SKILL_RUNS: tuple[Stage, ...] = (early_yes, repeated_secret, attachments.removed_file, about_line, *ANSWERING)
OTHERWISE: tuple[Stage, ...] = (
    early_yes,
    requesting.picked_skill,
    requesting.one_of_several,
    requesting.follow_up,
    requesting.remark,
    requesting.about_result,
    requesting.after_dropping,
    requesting.new_request,
    requesting.catch_all,
)


async def read(situation: Situation) -> Understood:
    # The encoder frees the GIL, so other turns can go on meanwhile. A lone turn is quicker on one thread.
    if situation.among_others and not (situation.state.task or situation.state.offer):
        encoded = await asyncio.to_thread(situation.router.encoded, situation.utterance.text)
        situation = replace(situation, encoded=encoded)
    if understood := await _first(WHILE_A_SKILL_RUNS if situation.state.task else OTHERWISE, situation):
        is_early = understood.reading.command is Command.YES and not situation.saw_question
        return understood._replace(reading=Reading(command=Command.AGAIN)) if is_early else understood
    return Understood(Reading(), None, situation.routing)


async def _first(stages: tuple[Stage, ...], situation: Situation) -> Understood | None:
    for stage in stages:
        if understood := await stage(situation):
            return understood
    return None

"""Reads one message: the stages in their order. The first that gives a reading wins, and the LLM comes last in each."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from skill_md.dialogue.reading import Command, Reading
from skill_md.policy.redaction import digest_of
from skill_md.understanding import answering, requesting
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


WHILE_A_SKILL_RUNS: tuple[Stage, ...] = (
    early_yes,
    repeated_secret,
    answering.command_or_pick,
    answering.natural_yes,
    answering.act_in_a_sentence,
    answering.values_or_detour,
)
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
    for stage in WHILE_A_SKILL_RUNS if situation.state.task else OTHERWISE:
        if understood := await stage(situation):
            is_early = understood.reading.command is Command.YES and not situation.saw_question
            return understood._replace(reading=Reading(command=Command.AGAIN)) if is_early else understood
    return Understood(Reading(), None, situation.routing)

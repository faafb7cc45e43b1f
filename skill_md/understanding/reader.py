"""Reads one message: the stages in their order. The first that gives a reading wins, and the LLM comes last in each."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from skill_md.dialogue.reading import Command, Reading
from skill_md.policy.redaction import digest_of
from skill_md.state import Task
from skill_md.understanding import answering, attachments, introductions, picks, requesting
from skill_md.understanding.situation import Situation, Understood

Stage = Callable[[Situation], Awaitable[Understood | None]]
"""Reads one kind of message, and returns None to leave any other to the next stage."""


async def early_yes(situation: Situation) -> Understood | None:
    """Catch a yes to a question that its sender has not seen, be it a confirmation, a value or a pick."""
    state = situation.state
    if situation.saw_question or situation.command is not Command.YES or not (state.task or state.offer):
        return None
    return Understood(Reading(command=Command.AGAIN), "context")


async def repeated_secret(situation: Situation) -> Understood | None:
    """Catch a password that is sent once too often, so that it answers no request that had waited meanwhile."""
    last = situation.state.last_secret
    is_one_more_try = last == "" and not (situation.command or situation.routing.choice)
    if is_one_more_try or last == digest_of(situation.utterance.text):
        return Understood(Reading(command=Command.WITHHELD), "context")
    return None


async def about_line(situation: Situation) -> Understood | None:
    """Read the message for the line whose field is asked for, unless it edits the list or the request."""
    *waiting, task = situation.state.tasks
    if task.line is None or not task.asking:
        return None
    skill, line = situation.catalog.skills[task.skill], task.lines[task.asking][task.line]
    whole = Reading(found=situation.extract(situation.contract(task.skill), task))
    if whole.found.edits_lines and not (situation.command or _asks_for_another(situation)):
        return Understood(whole, "context")
    record = skill.records[task.asking].contract
    inner = replace(situation, state=situation.state.but(tasks=(*waiting, line)), record=record)
    understood = await _first(ANSWERING, inner) or Understood(Reading())
    reading = understood.reading
    if reading.skill == task.skill:
        return understood._replace(reading=replace(whole, skill=task.skill))
    is_for_line = not (reading.skill or reading.command or reading.drops or reading.fields)
    is_unanswered = is_for_line and (line.asking not in reading.found.values or _is_no_row(reading, line))
    is_doubtful_detour = (
        reading.skill and answering.is_brief(situation, whole.found) and not situation.routing.is_trigger
    )
    if (is_unanswered or is_doubtful_detour) and (for_request := _for_whole_request(situation, whole, reading)):
        return Understood(for_request, "context")
    return understood._replace(reading=replace(reading, is_for_line=is_for_line))


def _for_whole_request(situation: Situation, whole: Reading, for_line: Reading) -> Reading | None:
    """The message as a change to the request's other parameters, if it has a value for any."""
    task, found = situation.state.tasks[-1], whole.found
    assert task.asking
    found.values.pop(task.asking, None)
    others = {name: menu for name, menu in task.menus.items() if name != task.asking}
    picks.add_correction(found, task.but(menus=others), situation.catalog.skills[task.skill].contract, situation.head)
    if not found.values.keys() - (found.weak if for_line.found else set()):
        return None
    found.problems.pop(task.asking, None)
    return replace(whole, found=replace(found, doubted_fields=[]))


def _is_no_row(reading: Reading, line: Task) -> bool:
    """Whether the answer for a line is none of the rows that were offered."""
    menu = line.menus.get(line.asking or "")
    return bool(menu and reading.found.values[line.asking or ""] not in menu.values)


def _asks_for_another(situation: Situation) -> bool:
    """Whether the message is surely for another skill, as "how much can I spend on a meal?" is."""
    routing, task = situation.routing, situation.state.tasks[-1]
    return routing.choice not in (None, task.skill) and routing.confidence >= answering.SURE


ANSWERING: tuple[Stage, ...] = (
    answering.command_or_pick,
    answering.natural_yes_or_no,
    answering.act_in_a_sentence,
    answering.values_or_detour,
)
WHILE_A_SKILL_RUNS: tuple[Stage, ...] = (early_yes, repeated_secret, attachments.removed_file, about_line, *ANSWERING)
OTHERWISE: tuple[Stage, ...] = (
    early_yes,
    requesting.picked_skill,
    introductions.with_request,
    requesting.one_of_several,
    requesting.follow_up,
    requesting.remark,
    requesting.about_result,
    requesting.after_dropping,
    requesting.new_request,
    requesting.catch_all,
)


async def read(situation: Situation) -> Understood:
    """Understand a message. The reading is empty if no stage could."""
    if understood := await _first(WHILE_A_SKILL_RUNS if situation.state.task else OTHERWISE, situation):
        is_early = understood.reading.command is Command.YES and not situation.saw_question
        return understood._replace(reading=Reading(command=Command.AGAIN)) if is_early else understood
    return Understood(Reading(), None, situation.routing)


async def _first(stages: tuple[Stage, ...], situation: Situation) -> Understood | None:
    for stage in stages:
        if understood := await stage(situation):
            return understood
    return None

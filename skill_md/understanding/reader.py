"""Reads one message: the stages in their order. The first that gives a reading wins, and the LLM comes last in each."""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from skill_md.dialogue.reading import Command, Reading
from skill_md.policy.redaction import digest_of
from skill_md.state import Task
from skill_md.understanding import answering, attachments, introductions, picks, requesting
from skill_md.understanding.situation import OPENING, Situation, Understood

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
    is_brief = len(whole.found.unexplained) <= 1 and "?" not in situation.utterance.folded
    if is_unanswered or (reading.skill and is_brief and situation.routing.confidence < 1):
        found = whole.found
        found.values.pop(task.asking, None)
        others = {name: menu for name, menu in task.menus.items() if name != task.asking}
        picks.add_correction(found, task.but(menus=others), skill.contract, situation.utterance.folded[:OPENING])
        if found.values.keys() - (found.weak if reading.found else set()):  # it is for the request as a whole
            found.problems.pop(task.asking, None)
            return Understood(replace(whole, found=replace(found, doubted_fields=[])), "context")
    return understood._replace(reading=replace(reading, is_for_line=is_for_line))


def _is_no_row(reading: Reading, line: Task) -> bool:
    menu = line.menus.get(line.asking or "")
    return bool(menu and reading.found.values[line.asking or ""] not in menu.values)


def _asks_for_another(situation: Situation) -> bool:
    """Such as "how much can I spend on a meal?", which names a kind of line and adds none."""
    routing, task = situation.routing, situation.state.tasks[-1]
    return routing.choice not in (None, task.skill) and routing.confidence >= answering.SURE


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
    if understood := await _first(WHILE_A_SKILL_RUNS if situation.state.task else OTHERWISE, situation):
        is_early = understood.reading.command is Command.YES and not situation.saw_question
        return understood._replace(reading=Reading(command=Command.AGAIN)) if is_early else understood
    return Understood(Reading(), None, situation.routing)


async def _first(stages: tuple[Stage, ...], situation: Situation) -> Understood | None:
    for stage in stages:
        if understood := await stage(situation):
            return understood
    return None

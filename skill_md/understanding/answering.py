"""The stages that read a message while a skill waits for a value or a yes."""

from typing import Any

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.locales import meanings, phrases
from skill_md.state import Task
from skill_md.understanding import fallback, picks, requesting
from skill_md.understanding.commands import answer_to_cancelling, is_about_cancelling, pick_in, skips
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.situation import OPENING, Situation, Understood
from skill_md.values.choices import spellings
from skill_md.values.finding import Utterance
from skill_md.values.text import fillers, tokens
from skill_md.values.types import NUMERIC, BadValue
from skill_md.values.validation import validate

# How sure the router must be to take a message away from a skill that could use it.
SURE = 0.9
# An answer of no more words than this was meant as the value, however bad.
SHORT_ANSWER = 4
WORDED = ("enum", "boolean", "date", "time", "datetime", "duration")


async def command_or_pick(situation: Situation) -> Understood | None:
    """A message that is one command, one of the options, or a yes or no to a question that takes one."""
    task = situation.state.tasks[-1]
    contract, folded, command = situation.contract(task.skill), situation.utterance.folded, situation.command
    if is_about_cancelling(contract, folded):
        answer = answer_to_cancelling(folded)
        if answer is Command.CANCEL or (not task.asking and (answer or command is Command.CANCEL)):
            is_early = answer is Command.YES and not situation.saw_question
            return Understood(Reading(command=Command.AGAIN if is_early else answer), "context")
    if task.asking:
        value_type = contract.by_name[task.asking].type
        if folded.strip(" .!。") in spellings(value_type.choices):  # a choice may be called "cancel" or "2"
            return None
        if picked := _picked(situation, task, task.asking):
            return Understood(Reading(found=picked), "context")
        if (
            not command
            and value_type.kind != "boolean"
            and skips(folded, fillers(), cues_of(contract)[task.asking].tokens)
        ):
            command = Command.SKIP
    return Understood(Reading(command=command), "context") if command else None


async def values_or_detour(situation: Situation) -> Understood:
    task, utterance = situation.state.tasks[-1], situation.utterance
    contract, conventions = situation.contract(task.skill), utterance.conventions
    if task.asking and task.asking == contract.pasted_text:  # whatever it seems to ask for
        whole = Extraction()
        whole.take(contract, task.asking, utterance.text, conventions)
        return Understood(Reading(found=whole), "context")
    held = {name: value for name, value in task.values.items() if name in contract.by_name}
    found = extract(contract, utterance, task.asking, held)
    if wonders := _only_wonders(contract, found, utterance.folded[:OPENING]):
        found = Extraction(unexplained=found.unexplained)
    elif task.menus:
        picks.add_correction(found, task, contract, utterance.folded[:OPENING])
    points_back = situation.points_back and not found and not found.answer
    routing = situation.routing if found.unexplained or not (found or found.named) else None
    wanted = routing.choice if routing else None
    if routing and wanted and wanted != task.skill and (routing.confidence >= SURE or not (found or found.answer)):
        return await requesting.start(situation, wanted, "local")
    if wanted == task.skill and not found.unexplained and not found:  # the request again is no answer
        return Understood(
            Reading(skill=wanted, points_back=situation.points_back, row=situation.row), "context", routing
        )
    if task.asking and found.answer:
        found.take(contract, task.asking, found.answer, conventions)
    elif task.asking and not (found or found.named or wonders or (points_back and not found.unexplained)):
        found = _as_a_whole(contract, task.asking, found, utterance)
    understood = Understood(Reading(found=found, points_back=points_back, row=situation.row), "context", routing)
    return understood if task.asking and found.answer else await fallback.completed(situation, understood, task)


def _picked(situation: Situation, task: Task, name: str) -> Extraction | None:
    contract, utterance, command = situation.contract(task.skill), situation.utterance, situation.command
    value_type, folded = contract.by_name[name].type, utterance.folded
    chosen: Any = None
    if value_type.kind == "boolean" and command in (Command.YES, Command.NO):
        chosen = command is Command.YES
    elif value_type.kind == "boolean" and (word := meanings("format", "yes_no").get(folded.strip(" .!。"))):
        chosen = word == "yes"
    elif task.options and name in task.menus:
        return None if command else picks.answered(task, contract, folded[:OPENING])
    elif task.options and not (value_type.kind in NUMERIC and _starts_with_number(utterance)):
        index = pick_in(folded, len(task.options))
        chosen = None if index is None else task.options[index]
    return None if chosen is None else Extraction({name: [chosen] if value_type.many else chosen})


def _starts_with_number(utterance: Utterance) -> bool:
    return any(each.readings and each.start == 0 for each in utterance.of_kind("number"))


def _only_wonders(contract: Contract, found: Extraction, folded: str) -> bool:
    """Such as "what does locked mean?", which names a choice and does not make it."""
    if phrases("speech", "hesitation").fullmatch(folded) and not found.values:
        return True
    only_choices = all(contract.by_name[name].type.kind == "enum" for name in (*found.values, *found.candidates))
    return bool(found and found.unexplained and only_choices and phrases("speech", "asks_about").search(folded))


def _as_a_whole(contract: Contract, name: str, found: Extraction, utterance: Utterance) -> Extraction:
    """An answer in which no value was found may still be one, or else show what is wrong with it."""
    text, value_type = utterance.text.strip(" \n.!。！"), contract.by_name[name].type
    try:
        return Extraction({name: validate(value_type, text, utterance.conventions)})
    except BadValue as bad:
        # A remark such as "hurry up" is no attempt at a number or a code.
        most = SHORT_ANSWER if value_type.kind in WORDED else 1
        if len(tokens(utterance.folded)) <= most or any(each.isdecimal() or each == "@" for each in text):
            return Extraction(problems={name: bad.problem}, unexplained=found.unexplained)
        return found

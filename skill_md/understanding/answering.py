"""The stages that read a message while a skill waits for a value or a yes."""

from dataclasses import replace
from typing import Any

import regex

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.locales import meanings, phrases
from skill_md.policy.binding import alternatives
from skill_md.state import Task, can_be_numbered
from skill_md.understanding import acts, agreement, fallback, picks, requesting
from skill_md.understanding.commands import (
    after_objection,
    answer_to_cancelling,
    command_in,
    is_about_cancelling,
    skips,
)
from skill_md.understanding.extraction.phrases import phrase_parameters
from skill_md.understanding.local.reader import Act
from skill_md.understanding.situation import OPENING, Situation, Understood
from skill_md.values.choices import spellings
from skill_md.values.finding import Utterance
from skill_md.values.naming import place_in
from skill_md.values.text import fillers, tokens
from skill_md.values.types import NUMERIC, BadValue, Problem
from skill_md.values.validation import validate

# How sure the router must be to take a message away from a skill that could use it.
SURE = 0.9
# A skill whose score is this share of the best is hard to tell from it.
CLOSE = 0.5
SURE_OF_ACT, SURE_OF_ACT_OVER_ANSWER, SURE_OF_QUESTION = 0.85, 0.95, 0.5
BY_READER = {
    Act.CANCEL: Command.CANCEL,
    Act.SKIP: Command.SKIP,
    Act.PERSON: Command.PERSON,
    Act.ASIDE: Command.ASIDE,
    Act.HELP: Command.HELP,
    Act.THANKS: Command.THANKS,
}
# An answer of no more words than this was meant as the value, however bad.
SHORT_ANSWER = 4
WORDED = ("enum", "boolean", "date", "month", "time", "datetime", "duration")


async def command_or_pick(situation: Situation) -> Understood | None:
    """A message that is one command, one of the options, or a yes or no to a question that takes one."""
    task = situation.state.tasks[-1]
    contract, folded, command = situation.contract(task.skill), situation.utterance.folded, situation.command
    if is_about_cancelling(contract, folded):
        answer = answer_to_cancelling(folded)
        if answer:
            is_idle = answer is Command.YES and task.asking
            return Understood(Reading(command=Command.ASIDE if is_idle else answer), "context")
        if command is Command.CANCEL and not task.asking:
            return Understood(agreement.reading_of(situation, task) or Reading(), "context")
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
        if not command and phrases("acts", "no_preference").fullmatch(folded.strip(" .!。")):
            command = Command.SKIP
        if command is Command.WRONG and phrases("acts", "waits").fullmatch(folded.strip(" .!。")):
            command = Command.WAIT  # "wait" objects only to values that were put up for a yes
    return Understood(Reading(command=command), "context") if command else None


async def natural_yes(situation: Situation) -> Understood | None:
    task = situation.state.tasks[-1]
    reading = None if task.asking else agreement.reading_of(situation, task)
    return Understood(reading, "context") if reading else None


async def act_in_a_sentence(situation: Situation) -> Understood | None:
    """Giving up, asking for a person, stepping aside or thanking, whatever question is open."""
    task, folded = situation.state.tasks[-1], situation.utterance.folded
    contract = situation.contract(task.skill)
    if task.asking and task.asking in (contract.pasted_text, *contract.secrets):
        return None
    if not (act := acts.act_in(folded)):
        # "No, that's it" may answer "Anything else?".
        closing = acts.closing_in(folded) if _yes_or_no(situation, task, Extraction()) is None else None
        return Understood(Reading(command=closing), "context") if closing else None
    command, clause = act
    if command is Command.CANCEL:
        return await _giving_up(situation, clause)
    # "Hold on, make it 35" is a correction.
    says_more = command is not Command.PERSON and len(acts.clauses(folded)) > 1 and situation.extract(contract, task)
    return None if says_more else Understood(Reading(command=command), "context")


async def values_or_detour(situation: Situation) -> Understood:
    task, utterance = situation.state.tasks[-1], situation.utterance
    contract, conventions, opening = situation.contract(task.skill), utterance.conventions, utterance.folded[:OPENING]
    if task.asking and task.asking == contract.pasted_text:  # whatever it seems to ask for
        whole = Extraction()
        whole.take(contract, task.asking, utterance.text, conventions)
        return Understood(Reading(found=whole), "context")
    task, found = _extracted(situation, task)
    if wonders := _only_wonders(contract, found, opening):
        found = Extraction(unexplained=found.unexplained)
    elif task.menus:
        picks.add_correction(found, task, contract, opening)
    points_back = situation.points_back and not found and not found.answer
    routing = situation.routing if found.unexplained or not (found or found.named or found.cleared) else None
    said = _yes_or_no(situation, task, found)
    is_answered = said is not None and not (routing and routing.choice not in (None, task.skill))
    if routing and not is_answered and (other := await _other_than_answer(situation, task, found)):
        return other
    if task.asking and said is not None:
        found.values[task.asking] = said
    elif task.asking and not found.values.keys() - {task.asking} and picks.is_unclear(task, contract, opening):
        found = Extraction(problems={task.asking: Problem(reason="which_rows")}, unexplained=found.unexplained)
    elif task.asking and found.answer:
        found.take(contract, task.asking, found.answer, conventions)
    elif task.asking and not (
        found or found.named or found.cleared or wonders or (points_back and not found.unexplained)
    ):
        found = _as_a_whole(contract, task.asking, found, utterance)
    reading = Reading(found=found, points_back=points_back, row=situation.row)
    understood = Understood(reading, "context", routing)
    if situation.llm and not (task.asking and found.answer) and fallback.is_open(situation, reading, task):
        # A message that gave the running skill nothing may be a change of subject.
        others = [] if found or situation.routing.outcome == "none" else situation.routing.candidates
        understood = await fallback.completed(situation, understood, task, [match.skill for match in others])
    return understood._replace(reading=_or_remark(understood.reading, situation, task))


def _extracted(situation: Situation, task: Task) -> tuple[Task, Extraction]:
    """The task as asking for what the message answers, and the message's values."""
    contract = situation.contract(task.skill)
    found = situation.extract(contract, task)
    is_open = not (found.answer or found.problems or task.asking in found.values) and (found.unexplained or not found)
    if is_open and (worded := _worded_alternative(situation, task, found)):
        task = task.but(asking=worded)
        found = situation.extract(contract, task)
    return task, found


def _or_remark(reading: Reading, situation: Situation, task: Task) -> Reading:
    """An objection or a question that gave nothing is still no bad answer."""
    found, folded = reading.found, situation.utterance.folded[:OPENING]
    if (
        found
        or found.named
        or found.cleared
        or reading.is_read
        or reading.command
        or (reading.points_back and task.asking)
    ):
        return reading
    if not task.asking and after_objection(folded) != folded:
        return Reading(command=Command.WRONG)
    is_question = acts.asks(folded) and situation.acts[Act.QUESTION] + situation.acts[Act.ASIDE] >= SURE_OF_QUESTION
    return Reading(command=Command.QUESTION) if is_question else reading


def _worded_alternative(situation: Situation, task: Task, found: Extraction) -> str | None:
    """The question "your email or your name?" is asked for the one, and a name answers it too."""
    contract = situation.contract(task.skill)
    if not task.asking or "@" in situation.utterance.text or _is_attempt(" ".join(found.unexplained)):
        return None
    open_ones = phrase_parameters(contract) - found.values.keys()
    return next((name for name in alternatives(contract, task.asking) if name in open_ones), None)


def _is_attempt(text: str) -> bool:
    """Whether it tries to give a number, a code or an address."""
    return any(each.isdecimal() or each == "@" for each in text)


async def _other_than_answer(situation: Situation, task: Task, found: Extraction) -> Understood | None:
    """A detour, the same request again, a question about the result, or an act that only the local reader knows."""
    routing, contract = situation.routing, situation.contract(task.skill)
    best = routing.candidates[0].score if routing.candidates else 0
    is_close = any(each.skill == task.skill and each.score >= CLOSE * best for each in routing.candidates)
    # Of two skills as alike as finding a bus and booking one, the running one keeps what answers its question.
    is_answer = bool(found) and (not task.asking or task.asking in found.values) and routing.confidence < 1
    is_for_running = is_answer and (is_close or (len(found.unexplained) <= 1 and "?" not in situation.utterance.folded))
    is_wanted = routing.confidence >= SURE or not (found or found.answer)
    if routing.choice and routing.choice != task.skill and is_wanted and not is_for_running:
        understood = await requesting.start(situation, routing.choice, "local")
        is_instead = phrases("acts", "instead").search(situation.utterance.folded[:OPENING])
        return understood._replace(reading=replace(understood.reading, drops=task.skill)) if is_instead else understood
    if found:
        return None
    if routing.choice == task.skill and not found.unexplained:  # the request again is no answer
        return Understood(
            Reading(skill=task.skill, points_back=situation.points_back, row=situation.row), "context", routing
        )
    if task.asking in contract.secrets or (found.answer and task.asking not in phrase_parameters(contract)):
        return None
    if picks.is_unclear(task, contract, situation.utterance.folded[:OPENING]):  # "both", of three
        return None
    act = max(situation.acts, key=situation.acts.__getitem__)
    may_be_own_verb = act is Act.CANCEL and is_about_cancelling(contract, situation.utterance.folded)
    if (
        act in BY_READER
        and not may_be_own_verb
        and situation.acts[act] >= (SURE_OF_ACT_OVER_ANSWER if found.answer else SURE_OF_ACT)
    ):
        return Understood(Reading(command=BY_READER[act]), "context", routing)
    # At a confirmation, the last result of the same skill would pass for this one's.
    is_twin = not task.asking and situation.state.result and situation.state.result.skill == task.skill
    return None if found.answer or is_twin else await requesting.about_result(situation)


async def _giving_up(situation: Situation, clause: regex.Match[str]) -> Understood | None:
    """The clause may name a waiting request, and the rest of the message may ask for something else."""
    tasks, what = situation.state.tasks, set(tokens(clause.groupdict().get("what") or "")) - fillers()
    if situation.extract(situation.contract(tasks[-1].skill), tasks[-1]).cleared:  # "never mind the floor"
        return None
    named = [task for task in tasks if {word[:5] for word in what} & acts.own_words(situation.contract(task.skill))]
    dropped, text, start = (
        (named or tasks)[-1].skill,
        situation.utterance.text,
        situation.utterance.folded.index(clause[0]),
    )
    rest = situation.about(text[start + len(clause[0]) :].lstrip(" ,.;!，。、"))
    if rest.utterance.text and rest.routing.choice not in (None, dropped):
        understood = await requesting.start(rest, rest.routing.choice or "", "local")
        return understood._replace(reading=replace(understood.reading, drops=dropped), request=rest.utterance.text)
    if (
        rest.utterance.text
        and (found := rest.extract(rest.contract(tasks[-1].skill), tasks[-1])).values.keys() - found.guessed
    ):
        return None  # "never mind, make it 35"
    return Understood(
        Reading(command=Command.CANCEL) if dropped == tasks[-1].skill else Reading(drops=dropped), "context"
    )


def _yes_or_no(situation: Situation, task: Task, found: Extraction) -> bool | None:
    """How a sentence answers the question for a boolean, where it opens with a yes or a no."""
    name, opening = task.asking or "", [*acts.clauses(situation.utterance.folded[:OPENING]), ""][0]
    is_asked = name and situation.contract(task.skill).by_name[name].type.kind == "boolean"
    if not is_asked or name in found.values.keys() - found.guessed:
        return None
    said = {Command.YES: True, Command.NO: False}.get(command_in(opening) or Command.ASIDE)
    is_in_doubt = said and (
        not situation.saw_question or phrases("acts", "doubts").search(situation.utterance.folded[:OPENING])
    )
    if said is None or is_in_doubt:
        return None
    found.guessed.pop(name, None)
    found.unsure.pop(name, None)
    return said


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
        parts = phrases("acts", "rows.between").split(folded) if value_type.kind == "enum" and value_type.many else []
        if len(parts) > 1 and can_be_numbered(task.options) and name not in task.candidates:  # "1 and 3"
            places = [place for part in parts if (place := place_in(part, len(task.options))) is not None]
            if len(places) == len(parts):
                return Extraction({name: [task.options[place] for place in dict.fromkeys(places)]})
        index = place_in(folded, len(task.options))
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
    if name in contract.records or (name in phrase_parameters(contract) and name in found.unsure):
        return found
    try:
        return Extraction({name: validate(value_type, text, utterance.conventions)})
    except BadValue as bad:
        # A remark such as "hurry up" is no attempt at a number or a code.
        most = SHORT_ANSWER if value_type.kind in WORDED else 1
        if len(tokens(utterance.folded)) <= most or _is_attempt(text):
            return Extraction(problems={name: bad.problem}, unexplained=found.unexplained)
        return found

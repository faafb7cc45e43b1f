"""The stages that read a message while a skill waits for a value or a yes."""

from dataclasses import replace
from typing import Any

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract, file_id
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.locales import meanings, phrases
from skill_md.policy.binding import alternatives
from skill_md.state import Task, can_be_numbered
from skill_md.understanding import acts, agreement, fallback, in_context, picks, requesting
from skill_md.understanding.commands import (
    answer_to_cancelling,
    command_in,
    is_about_cancelling,
    opens_with_objection,
    skips,
)
from skill_md.understanding.extraction.phrases import phrase_parameters
from skill_md.understanding.local.reader import Act
from skill_md.understanding.situation import Situation, Understood
from skill_md.values.choices import spellings
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.naming import place_in
from skill_md.values.text import fillers, fold, tokens
from skill_md.values.types import NUMERIC, BadValue, Problem
from skill_md.values.validation import validate

# How sure the router must be to take a message away from a skill that could use it.
SURE = 0.9
# A skill whose score is this share of the best is hard to tell from it.
CLOSE = 0.5
# How sure the local reader must be of an act, and of one in a message that could be the free text that is asked for.
SURE_OF_ACT = 0.85
SURE_OF_ACT_OVER_ANSWER = 0.95
# How sure it must be that a message which gave nothing is a question or an aside.
SURE_OF_QUESTION = 0.5
# The acts that are taken on the local reader's word alone. A yes never is.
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
# The kinds whose values are said in words, so that a bad one may take several.
WORDED = ("enum", "boolean", "date", "month", "time", "datetime", "duration")


async def command_or_pick(situation: Situation) -> Understood | None:
    """Read a message that is one command, one of the options, or a yes or no to a question that takes one."""
    task = situation.state.tasks[-1]
    contract, folded, command = situation.contract(task.skill), situation.utterance.folded, situation.command
    if is_about_cancelling(contract, folded):
        answer = answer_to_cancelling(folded)
        if answer:
            is_idle = answer is Command.YES and task.asking
            return Understood(Reading(command=Command.ASIDE if is_idle else answer), "context")
        if command is Command.CANCEL and not task.asking:
            return Understood(agreement.reading_of(situation, task) or Reading(), "context")
    if command is Command.CANCEL and agreement.relents(contract, folded):
        return Understood(Reading(), "context")
    if task.asking:
        if situation.bare in spellings(contract.by_name[task.asking].type.choices):  # one may be "cancel" or "2"
            return None
        if picked := _picked(situation, task, task.asking):
            return Understood(picks.as_reading(picked, task), "context")
        if not command and _declines(situation, contract, task.asking):
            command = Command.SKIP
        if command is Command.WRONG and phrases("acts", "waits").fullmatch(situation.bare):
            command = Command.WAIT  # "wait" objects only to values that were put up for a yes
    return Understood(Reading(command=command), "context") if command else None


def _declines(situation: Situation, contract: Contract, name: str) -> bool:
    """Whether the user passes on the value that is asked for: "I don't know the number", "no preference"."""
    is_boolean = contract.by_name[name].type.kind == "boolean"
    if not is_boolean and skips(situation.utterance.folded, fillers(), cues_of(contract)[name].tokens):
        return True
    return bool(phrases("acts", "no_preference").fullmatch(situation.bare))


async def natural_yes_or_no(situation: Situation) -> Understood | None:
    """Read a sentence that answers a confirmation, such as "sounds good, go ahead" or "no, keep it"."""
    task = situation.state.tasks[-1]
    if task.asking:
        return None
    is_refusal = agreement.keeps(situation.contract(task.skill), situation.head)
    reading = Reading(command=Command.CANCEL) if is_refusal else agreement.reading_of(situation, task)
    return Understood(reading, "context") if reading else None


async def act_in_a_sentence(situation: Situation) -> Understood | None:
    """Read a sentence that gives up, asks for a person, steps aside or thanks, whatever question is open."""
    task, folded = situation.state.tasks[-1], situation.utterance.folded
    contract = situation.contract(task.skill)
    if task.asking and task.asking in (contract.pasted_text, *contract.secrets):
        return None
    if not (act := situation.act_clause):
        # "No, that's it" may answer "Anything else?".
        closing = acts.closing_in(folded) if _yes_or_no(situation, task, Extraction()) is None else None
        return Understood(Reading(command=closing), "context") if closing else None
    command, clause = act
    if command is Command.CANCEL:
        return await _giving_up(situation, clause[0], clause.groupdict().get("what") or "")
    if acts.is_a("urges", clause[0]):
        return await _beside_urging(situation, task)
    if acts.is_a("defers", clause[0]) and _asks_for_sentence(contract, task):  # a message may say "I'll call you today"
        return None
    if command is not Command.PERSON and len(acts.clauses(folded)) > 1:
        # "Hold on, make it 35" is a correction, and the day of "I'll confirm tonight" is no value.
        rest = situation.about(acts.without(situation.utterance.text, "defers", "waits"))
        if rest.utterance.text and rest.extract(contract, task):
            return await values_or_detour(rest if acts.has("defers", folded) else situation)
    return Understood(Reading(command=command), "context")


def _asks_for_sentence(contract: Contract, task: Task) -> bool:
    """Whether the open question is for free text that is kept whole, such as a description."""
    asked = contract.by_name.get(task.asking or "")
    return bool(
        asked and is_free_text(asked.type) and not asked.lookup and asked.name not in phrase_parameters(contract)
    )


async def _beside_urging(situation: Situation, task: Task) -> Understood | None:
    """Read what a message says apart from its "hurry up". Said twice, that may be the very text that is asked for."""
    contract = situation.contract(task.skill)
    found = situation.extract(contract, task)
    if found.values.keys() - found.guessed or (found.answer and situation.previous == situation.utterance.text):
        return None  # "quick" may be a choice
    rest = situation.about(acts.without(situation.utterance.text, "urges"))
    if rest.utterance.text and rest.command is not Command.YES:  # an exasperated "ok" is no yes
        return await command_or_pick(rest) or await values_or_detour(rest)
    return Understood(Reading(command=Command.ASIDE), "context")


async def values_or_detour(situation: Situation) -> Understood:
    """Read any other message: as values for the running skill, or else as a request for another.

    This is the last stage, so it always gives a reading. It asks the LLM if words are left over.
    """
    task, utterance = situation.state.tasks[-1], situation.utterance
    contract, conventions, head = situation.contract(task.skill), utterance.conventions, situation.head
    if task.asking and task.asking == contract.pasted_text:  # whatever it seems to ask for
        whole = Extraction()
        whole.take(contract, task.asking, utterance.text, conventions)
        return Understood(Reading(found=whole), "context")
    task, found = _extracted(situation, task)
    if not task.asking and (row := _side_question(situation, found)):
        return await requesting.start(situation, row, "local")
    in_context.settle_hour(situation, task, found)
    if wonders := _only_wonders(contract, found, head):
        found = Extraction(unexplained=found.unexplained)
    elif task.menus:
        picks.add_correction(found, task, contract, head)
    points_back = situation.points_back and not found and not found.answer
    routing = situation.routing if found.unexplained or not found.touches_parameter else None
    yes_or_no = _yes_or_no(situation, task, found)
    is_answered = yes_or_no is not None and not (routing and routing.choice not in (None, task.skill))
    if routing and not is_answered and (other := await _other_than_answer(situation, task, found)):
        return other
    if task.asking and yes_or_no is not None:
        found.values[task.asking] = yes_or_no
    elif task.asking:
        is_no_attempt = wonders or (points_back and not found.unexplained)
        found = _with_answer(situation, task, found, may_be_whole=not is_no_attempt)
    reading = Reading(found=found, points_back=points_back, row=situation.row)
    understood = Understood(reading, "context", routing)
    if situation.llm and not (task.asking and found.answer) and fallback.is_open(situation, reading, task):
        # A message that gave the running skill nothing may be a change of subject.
        others = [] if found or situation.routing.outcome == "none" else situation.routing.candidates
        understood = await fallback.completed(situation, understood, task, [match.skill for match in others])
    return understood._replace(reading=_or_remark(understood.reading, situation, task))


def _side_question(situation: Situation, found: Extraction) -> str | None:
    """The Questions row that a message surely asks. A value in such a question corrects nothing."""
    if len(found.unexplained) <= 1 or not phrases("acts", "enquires").search(situation.head):
        return None
    choice = situation.routing.choice
    return choice if choice and choice != file_id(choice) and situation.routing.confidence >= SURE else None


def _with_answer(situation: Situation, task: Task, found: Extraction, *, may_be_whole: bool) -> Extraction:
    """Settle the value that is asked for: as an unclear pick, as free text, or else as the whole message."""
    assert task.asking
    name, contract = task.asking, situation.contract(task.skill)
    if found.values.keys() <= {name} and picks.is_unclear(task, contract, situation.head):
        return Extraction(problems={name: Problem(reason="which_rows")}, unexplained=found.unexplained)
    if found.answer and in_context.repeats_last_answer(situation, task):
        return Extraction(problems={name: Problem(reason="repeated")})
    if found.answer:
        found.take(contract, name, found.answer, situation.utterance.conventions)
    elif may_be_whole and not found.touches_parameter:
        return _as_a_whole(contract, name, found, situation.utterance)
    return found


def is_brief(situation: Situation, found: Extraction) -> bool:
    """Whether the message is its values and at most one more word, and no question."""
    return len(found.unexplained) <= 1 and "?" not in situation.utterance.folded


def _extracted(situation: Situation, task: Task) -> tuple[Task, Extraction]:
    """Extract the message's values. If it answers an alternative of the question, the task returned asks for that."""
    contract = situation.contract(task.skill)
    found = situation.extract(contract, task)
    is_open = not (found.answer or found.problems or task.asking in found.values) and (found.unexplained or not found)
    if is_open and (worded := _worded_alternative(situation, task, found)):
        task = task.but(asking=worded)
        found = situation.extract(contract, task)
    return task, found


def _or_remark(reading: Reading, situation: Situation, task: Task) -> Reading:
    """Take a message that gave nothing for an objection or a question if it is one, so that it is no bad answer."""
    folded = situation.head
    if reading.found.touches_parameter or reading.is_read or reading.command or (reading.points_back and task.asking):
        return reading
    if not task.asking and (correction := in_context.bare_correction(situation, task)):
        return Reading(found=correction)
    if not task.asking and opens_with_objection(folded):
        return Reading(command=Command.WRONG)
    is_question = acts.asks(folded) and situation.acts[Act.QUESTION] + situation.acts[Act.ASIDE] >= SURE_OF_QUESTION
    return Reading(command=Command.QUESTION) if is_question else reading


def _worded_alternative(situation: Situation, task: Task, found: Extraction) -> str | None:
    """The free-text alternative that the message may answer, as a name does "your email or your name?"."""
    contract = situation.contract(task.skill)
    if not task.asking or "@" in situation.utterance.text or _is_attempt(" ".join(found.unexplained)):
        return None
    open_ones = phrase_parameters(contract) - found.values.keys()
    return next((name for name in alternatives(contract, task.asking) if name in open_ones), None)


def _is_attempt(text: str) -> bool:
    """Whether it tries to give a number, a code or an address."""
    return any(each.isdecimal() or each == "@" for each in text)


async def _other_than_answer(situation: Situation, task: Task, found: Extraction) -> Understood | None:
    """Read the message as something else than an answer, or return None if it is one.

    It may be a detour, the same request again, an act that only the local reader knows, or a question about the result.
    """
    routing, contract = situation.routing, situation.contract(task.skill)
    if routing.choice and _is_detour(situation, task, found):
        understood = await requesting.start(situation, routing.choice, "local")
        is_instead = phrases("acts", "instead").search(situation.head)
        return understood._replace(reading=replace(understood.reading, drops=task.skill)) if is_instead else understood
    if found:
        return None
    # The request again is no answer, though a description may use its words.
    is_description = _asks_for_sentence(contract, task) and not (routing.is_trigger or _is_wish(situation))
    if routing.choice == task.skill and not (found.unexplained or is_description):
        again = Reading(skill=task.skill, points_back=situation.points_back, row=situation.row)
        return Understood(again, "context", routing)
    if task.asking in contract.secrets or (found.answer and task.asking not in phrase_parameters(contract)):
        return None
    if picks.is_unclear(task, contract, situation.head):  # "both", of three
        return None
    act = situation.likeliest_act
    may_be_own_verb = act is Act.CANCEL and is_about_cancelling(contract, situation.utterance.folded)
    threshold = SURE_OF_ACT_OVER_ANSWER if found.answer else SURE_OF_ACT
    if act in BY_READER and not may_be_own_verb and situation.acts[act] >= threshold:
        return Understood(Reading(command=BY_READER[act]), "context", routing)
    # At a confirmation, the last result of the same skill would pass for this one's.
    is_twin = not task.asking and situation.state.result and situation.state.result.skill == task.skill
    return None if found.answer or is_twin else await requesting.about_result(situation)


def _is_wish(situation: Situation) -> bool:
    """Whether the message asks for the running skill, in so many words or by its title."""
    title = situation.contract(situation.state.tasks[-1].skill).title
    return bool(phrases("acts", "wishes").search(situation.head)) or situation.bare in map(fold, title.texts)


def _is_detour(situation: Situation, task: Task, found: Extraction) -> bool:
    """Whether the skill that the router chose takes the message away from the running one."""
    routing = situation.routing
    if routing.choice == task.skill:
        return False
    best = routing.candidates[0].score
    is_close = any(each.skill == task.skill and each.score >= CLOSE * best for each in routing.candidates)
    # Of two skills as alike as finding a bus and booking one, the running one keeps what answers its question.
    is_answer = found and (not task.asking or task.asking in found.values) and not routing.is_trigger
    if is_answer and (is_close or is_brief(situation, found)):
        return False
    return routing.confidence >= SURE or not (found or found.answer)


async def _giving_up(situation: Situation, clause: str, what: str) -> Understood | None:
    """Read a message with a clause such as "forget the refund", or return None if it only changes a value.

    `what` is given up, and may name a waiting request. The rest of the message may ask for something else.
    """
    tasks = situation.state.tasks
    running, contract = tasks[-1], situation.contract(tasks[-1].skill)
    if situation.extract(contract, running).cleared:  # "never mind the floor"
        return None
    stems = {word[: acts.STEM] for word in set(tokens(what)) - fillers()}
    named = [task for task in tasks if stems & acts.skill_stems(situation.contract(task.skill))]
    dropped = (named or tasks)[-1].skill
    rest = situation.after(situation.utterance.folded.index(clause) + len(clause))
    if rest.utterance.text:
        if (wanted := rest.routing.choice) and wanted != dropped:
            understood = await requesting.start(rest, wanted, "local")
            return understood._replace(reading=replace(understood.reading, drops=dropped), request=rest.utterance.text)
        found = rest.extract(contract, running)
        if found.values.keys() - found.guessed:  # "never mind, make it 35"
            return None
        if dropped == running.skill and agreement.relents(contract, rest.head):
            return Understood(Reading(), "context")
    reading = Reading(command=Command.CANCEL) if dropped == running.skill else Reading(drops=dropped)
    return Understood(reading, "context")


def _yes_or_no(situation: Situation, task: Task, found: Extraction) -> bool | None:
    """The answer to a question for a boolean, from a sentence that opens with a yes or a no.

    It overrules the local reader, whose guess is taken out of `found`.
    """
    name = task.asking or ""
    is_asked = name and situation.contract(task.skill).by_name[name].type.kind == "boolean"
    if not is_asked or name in found.values.keys() - found.guessed:
        return None
    command = command_in(next(iter(acts.clauses(situation.head)), ""))
    if command not in (Command.YES, Command.NO):
        return None
    is_yes = command is Command.YES
    if is_yes and (not situation.saw_question or phrases("acts", "doubts").search(situation.head)):
        return None
    found.guessed.pop(name, None)
    found.unsure.pop(name, None)
    return is_yes


def _picked(situation: Situation, task: Task, name: str) -> Extraction | None:
    """The option that the message picks, by its place or its words, or the yes or no that answers a boolean."""
    contract, utterance, command = situation.contract(task.skill), situation.utterance, situation.command
    value_type, folded = contract.by_name[name].type, utterance.folded
    chosen: Any = None
    if value_type.kind == "boolean" and command in (Command.YES, Command.NO):
        chosen = command is Command.YES
    elif value_type.kind == "boolean" and (word := meanings("format", "yes_no").get(situation.bare)):
        chosen = word == "yes"
    elif task.options and name in task.menus:
        return None if command else picks.answered(task, contract, situation.head)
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
    """Whether the user hesitates, or asks about a choice without making it: "what does locked mean?"."""
    if phrases("speech", "hesitation").fullmatch(folded) and not found.values:
        return True
    only_choices = all(contract.by_name[name].type.kind == "enum" for name in (*found.values, *found.candidates))
    return bool(found and found.unexplained and only_choices and phrases("speech", "asks_about").search(folded))


def _as_a_whole(contract: Contract, name: str, found: Extraction, utterance: Utterance) -> Extraction:
    """Validate the whole of an answer in which no value was found. It may be one, or else show what is wrong."""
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

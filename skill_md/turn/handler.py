"""Handles one turn of a chat, top to bottom: check the message, read it, let the dialogue decide, act, and remember."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from skill_md.catalog.skills import HANDED_OVER
from skill_md.contract.model import file_id, skill_id
from skill_md.dialogue import providers
from skill_md.dialogue.answers import Answer, Status, failed
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.errors import Base
from skill_md.execution.scope import Scope
from skill_md.locales import language_of, listing, say
from skill_md.policy.masks import MASK
from skill_md.state import Attachment, State
from skill_md.store.trouble import Trouble
from skill_md.support.background import aside
from skill_md.support.files import Reference
from skill_md.turn import remembering, screening
from skill_md.turn.model import Candidate, Message, Route
from skill_md.turn.performer import Answered, Checkpoint, Performer
from skill_md.turn.remembering import Heard
from skill_md.turn.troubles import trouble_of
from skill_md.turn.uploads import Intake, Unusable
from skill_md.understanding import attachments, reader, requesting
from skill_md.understanding.commands import slash_command
from skill_md.understanding.situation import Situation, Understood
from skill_md.values.finding import is_free_text
from skill_md.values.text import fold, tokens

MAX_ABILITIES = 8
# Characters. Reading a longer message could keep other users waiting.
READ_ON_THE_LOOP = 400


@dataclass(frozen=True)
class Handled:
    """An answer, with what the store and the log keep of its turn."""

    answer: Answer
    state: State | None = None
    """None leaves the conversation as it was, but for a waiting yes."""
    route: Route = field(default_factory=Route)
    heard: str | None = None
    """The message as it may be kept. None until it has been read, since nothing says whether it holds a secret."""
    is_unmatched: bool = False
    """Whether it is a request for which no skill was chosen."""
    trouble: Trouble | None = None


def language_for(text: str, state: State, scope: Scope) -> str:
    """The language to answer in, which is the message's. "ok", a name or a password does not change it."""
    named, task = slash_command(text, scope.catalog.skills), state.task
    words = named[1] if named else text
    is_one_word = (task or state.offer) and words.isascii() and len(words.split(maxsplit=2)) == 1
    is_secret = task and task.asking in scope.catalog.skills[task.skill].contract.secrets
    return (None if is_one_word or is_secret else language_of(words)) or state.language or scope.config.language


async def chat(
    message: Message, situation: Situation, scope: Scope, checkpoint: Checkpoint, *, opens_paths: bool
) -> Handled:
    """Answer one message of a conversation."""
    text, state = message.text, situation.state
    try:
        intake = Intake(scope, opens_paths=opens_paths)
        files = await asyncio.to_thread(intake.of_message, message.files) if message.files else []
    except Unusable as unusable:
        return _refused(str(unusable), state, scope)
    if why := screening.why_unreadable(text, files, situation, scope):
        return _refused(why, state, scope)

    skill, rest = _named_skill(text, situation)
    if skill is not None:
        if refusal := screening.refusal_of_skill(skill, scope, may_echo=not state.after_secret):
            # What follows a mistyped id may be a secret.
            kept = MASK if refusal.error or scope.catalog.secret_types else remembering.masked_start(text, scope)
            return Handled(screening.with_open_question(refusal, state, scope), heard=kept)
        situation = situation.about(rest)

    work = _read(files, situation, skill)
    understood = await (aside(work) if len(text) > READ_ON_THE_LOOP else work)
    return await _answer(text, files, understood, situation, scope, checkpoint)


async def _answer(
    text: str,
    files: Sequence[Reference],
    understood: Understood,
    situation: Situation,
    scope: Scope,
    checkpoint: Checkpoint,
) -> Handled:
    """Act on a message that has been read. `situation` is about what follows its `/skill-id`, if it has one."""
    state = situation.state
    is_private = remembering.is_private(text, understood.reading, state, scope)
    reading = _prepared(understood.reading, understood.request or text.strip(), is_private, scope)
    heard = Heard(text, MASK if is_private else remembering.masked_start(text, scope), is_private)
    words = ""
    if not (is_private or reading.command):
        words = remembering.masked_start(understood.request or situation.utterance.text, scope)
    if reading.skill and scope.catalog.skills[reading.skill].contract.tools:
        reading = replace(reading, origin=reading.origin.but(said=words))

    part = reading.introduction or understood.request
    for_provider = partial(_read_for_provider, situation.about(part) if part else situation, reading, scope)
    performer = Performer(
        # A reply that opens with word of the other requests can't be shown as it comes.
        scope=replace(scope, stream=None) if reading.left else scope,
        checkpoint=checkpoint,
        heard=heard.kept,
        words=words,
        abilities=_abilities(understood, situation),
        read_for=None if situation.is_shared else for_provider,
    )
    before = providers.without_result(state, reading.renews or "", scope.catalog.skills)
    after, answer = await _act(performer, before.but(thread=None), reading)
    answer = with_question(answer, situation.utterance.text, scope)
    after, answer = _settle_unplaced_files(after, answer, files, scope)

    after = remembering.remember(state, after, heard, reading, answer, scope)
    after = after.but(language=scope.language, result=None if situation.is_shared else after.result, has_expired=False)
    return Handled(
        answer=answer,
        state=after,
        route=_route(understood, scope),
        heard=heard.kept,
        is_unmatched=bool(text.strip()) and _is_unmatched(understood, situation),
        trouble=trouble_of(state, reading, answer, after),
    )


def _refused(why: str, state: State, scope: Scope) -> Handled:
    return Handled(screening.with_open_question(failed(Base.INVALID_PARAMS, scope.language, why), state, scope))


async def _read(files: Sequence[Reference], situation: Situation, skill: str | None) -> Understood:
    """What the message and its files mean. `skill` is the one that it names after a slash."""
    if skill:
        understood = await requesting.named_skill(situation, skill)
        reading = replace(understood.reading, files=tuple(Attachment(file=file) for file in files))
    else:
        understood = await (attachments.read_with(files, situation, reader.read) if files else reader.read(situation))
        reading = attachments.with_held_files(understood.reading, situation)
    return understood._replace(reading=reading)


def _settle_unplaced_files(state: State, answer: Answer, files: Sequence[Reference], scope: Scope) -> Answered:
    """Keep the files that have no place while a question could give them one, or else drop them, and tell the user."""
    if not state.unplaced:
        return state, answer
    skills, language = scope.catalog.skills, scope.language
    questioning = (task for task in state.tasks if task.asking or task.awaits)
    may_wait = state.offer or any(skills[task.skill].contract.with_files for task in questioning)
    names = listing(language, (each.file["name"] for each in state.unplaced if not may_wait or each.file in files))
    if may_wait:
        return state, answer.after(names and say(language, "note.file_waits", names=names))
    is_open = state.task and skills[state.task.skill].contract.with_files
    note = say(language, "note.file_unplaced" if is_open else "note.file_unused", names=names)
    return state.but(unplaced=()), answer.after(note)


async def _act(performer: Performer, state: State, reading: Reading) -> Answered:
    """Carry out what the reading asks for, and then return to any request that waited meanwhile."""
    dialogue, speaker = performer.dialogue, performer.speaker
    if plan := reading.origin.plan:
        state, answer = await performer.go_on(state, plan, reading.origin.request, Answer(Status.DONE, ""))
    else:
        state, answer = await performer.carry_out(dialogue.step(state, reading))
    has_stopped = answer.status is not Status.DONE and not any(each.origin.plan for each in state.tasks)
    if has_stopped and answer.task and answer.task.origin.plan:
        answer = speaker.cut_short(answer, answer.task.origin.plan)
    if reading.fields and answer.output is not None and state.result:  # "Yes. What's the address?"
        told = speaker.told(state.result, reading.fields)
        answer = replace(answer, reply=told.after(answer.reply).reply, told=told.told)
    while not answer.question:
        state = dialogue.without_stranded(state)
        if not (waiting := state.task):
            break
        state, resumed = await replace(performer, words="").carry_out(dialogue.resume(state))
        answer = speaker.back_to(waiting, answer, resumed)
    return state, speaker.with_remarks(answer, reading)


def _read_for_provider(situation: Situation, reading: Reading, scope: Scope, skill: str) -> Reading:
    """The values that a request holds for the skill that provides its Source.

    "Cancel my order, I'm ann@example.com" says who the customer is. An answer to some other question does not.
    """
    is_readable = reading.skill and not scope.catalog.skills[skill].contract.secrets
    found = situation.as_request(skill).found if is_readable else Extraction()
    taken = [*_leaves(reading.found.values)]
    values = {name: value for name, value in found.values.items() if value not in taken}
    return Reading(skill=skill, found=Extraction(values, guessed=found.guessed))


def _leaves(value: Any) -> Iterator[Any]:
    """The value and all that is inside it, since the postcode of a new address is not the one on the account."""
    yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _leaves(inner)


def with_question(answer: Answer, text: str, scope: Scope) -> Answer:
    """Opens the answer of a Questions row with its question, so that a mix-up shows, unless that was asked."""
    task = answer.task
    if not task or task.skill == file_id(task.skill) or answer.status is not Status.DONE:
        return answer
    row = scope.catalog.skills[task.skill].contract
    if any(tokens(fold(trigger.text)) == tokens(fold(text)) for trigger in row.triggers):
        return answer
    return replace(answer, reply=f"{row.name(scope.language)}\n{answer.reply}")


def _named_skill(text: str, situation: Situation) -> tuple[str | None, str]:
    """The id in `/order-status 42`, and the rest. A path or a password may start with a slash too."""
    named, task = slash_command(text, situation.catalog.skills), situation.state.task
    takes_any_text = task and task.asking and is_free_text(situation.contract(task.skill).by_name[task.asking].type)
    if not named or (takes_any_text and named[0] not in situation.catalog.skills):
        return None, text
    return named


def _prepared(reading: Reading, request: str, is_private: bool, scope: Scope) -> Reading:
    """The reading as the dialogue gets it. The redactor learns its secrets here."""
    skill = scope.catalog.skills.get(reading.skill or "")
    if skill:
        scope.redactor.learn(skill.contract, reading.found.values)
    if skill and skill.id == skill_id(scope.config.handoff or "") and skill.contract.by_name.keys() & HANDED_OVER:
        return Reading(command=Command.PERSON)  # the transcript is the engine's to give
    if reading.offer:
        return replace(reading, offer=reading.offer.but(is_private=is_private))
    return remembering.with_request(
        reading, MASK if is_private and skill and skill.contract.secrets else request, scope
    )


def _abilities(understood: Understood, situation: Situation) -> list[str]:
    """The skills to name when nothing fits: all of a few, or else the nearest."""
    skills = situation.catalog.skills
    if len(skills) - sum(each == file_id(each) for each in situation.hidden) <= MAX_ABILITIES:
        return [skill for skill in skills if skill not in situation.hidden]
    return [*dict.fromkeys(file_id(each.skill) for each in understood.routing.candidates)] if understood.routing else []


def _is_unmatched(understood: Understood, situation: Situation) -> bool:
    reading, catch_all = understood.reading, skill_id(situation.config.routing.no_match or "")
    if understood.by == "local" and reading.skill == catch_all:
        return True
    return not (reading.skill or reading.origin.plan or reading.command or reading.fields or situation.state.task)


def _route(understood: Understood, scope: Scope) -> Route:
    if not (routing := understood.routing):
        return Route(by=understood.by)
    best: dict[str, Candidate] = {}
    for each in routing.candidates:  # a table of questions counts once, by its best row
        known, skill = scope.catalog.skills.get(each.skill), file_id(each.skill)
        question = known.contract.question if known else None
        best.setdefault(skill, Candidate(skill=skill, score=round(each.score, 4), question=question))
    candidates, excluded = [*best.values()], [*dict.fromkeys(map(file_id, routing.excluded))]
    return Route(by=understood.by, confidence=round(routing.confidence, 4), candidates=candidates, excluded=excluded)

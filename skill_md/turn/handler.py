"""Handles one turn, top to bottom: check the message, read it, let the dialogue decide, act, and remember."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from skill_md.catalog.skills import HANDED_OVER
from skill_md.contract.findings import closest
from skill_md.contract.model import Contract, file_id, skill_id
from skill_md.dialogue import providers
from skill_md.dialogue.answers import Answer, Speaker, Status, failed
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.errors import Base
from skill_md.execution.scope import Scope
from skill_md.locales import language_of, listing, say
from skill_md.policy import masks, redaction
from skill_md.policy.masks import MASK
from skill_md.state import CUT, Attachment, State, Task
from skill_md.store.trouble import Trouble
from skill_md.support.background import aside
from skill_md.support.files import Reference
from skill_md.turn.approvals import Approval
from skill_md.turn.model import Candidate, Route
from skill_md.turn.performer import Answered, Checkpoint, Performer
from skill_md.turn.troubles import trouble_of
from skill_md.understanding import attachments, reader, requesting
from skill_md.understanding.commands import slash_command
from skill_md.understanding.situation import Situation, Understood
from skill_md.values.finding import is_free_text
from skill_md.values.text import fold, tokens

HISTORY_ENTRIES = 20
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
    """That of the message's words. "ok", a name, a product or a password is no change of language."""
    named, task = slash_command(text, scope.catalog.skills), state.task
    words = named[1] if named else text
    is_one_word = (task or state.offer) and words.isascii() and len(words.split(maxsplit=2)) == 1
    is_secret = task and task.asking in scope.catalog.skills[task.skill].contract.secrets
    return (None if is_one_word or is_secret else language_of(words)) or state.language or scope.config.language


async def chat(
    text: str, files: Sequence[Reference], situation: Situation, scope: Scope, checkpoint: Checkpoint
) -> Handled:
    """Answer one message of a conversation."""
    state, named = situation.state, _named_skill(text, situation)
    if why := _unreadable(text, files, situation, scope):
        return refused(why, state, scope)
    if named and (refusal := _unreachable(named[0], scope, is_echoed=not state.after_secret)):
        # What follows a mistyped id may be a secret.
        heard = MASK if refusal.error or scope.catalog.secret_types else _heard(text, scope)
        return Handled(_with_open_question(refusal, state, scope), heard=heard)

    said = situation.about(named[1]) if named else situation
    work = _read(files, said, named[0] if named else None)
    understood = await (aside(work) if len(text) > READ_ON_THE_LOOP else work)
    reading = understood.reading
    is_private = _is_private(text, reading, state, scope)
    reading = _prepared(reading, understood.request or situation.utterance.text, is_private, scope)
    heard = MASK if is_private else _heard(text, scope)
    words = "" if is_private or reading.command else _heard(understood.request or said.utterance.text, scope)
    if reading.skill and scope.catalog.skills[reading.skill].contract.tools:
        reading = replace(reading, origin=reading.origin.but(said=words))

    for_provider = reading.introduction or understood.request
    request = said.about(for_provider) if for_provider else said
    performer = Performer(
        # A reply that opens with word of the other requests can't be shown as it comes.
        replace(scope, stream=None) if reading.left else scope,
        checkpoint,
        heard,
        words,
        _abilities(understood, situation),
        None if situation.is_shared else partial(_for_provider, request, reading, scope),
    )
    before = providers.without_result(state, reading.renews or "", scope.catalog.skills)
    after, answer = await _act(performer, before.but(thread=None), reading)
    after, answer = _without_unplaced(after, _with_question(answer, said.utterance.text, scope), files, scope)

    is_about_secret = bool(answer.question and answer.question.secret) or (is_private and _has_secrets(answer, scope))
    after = after.but(
        language=scope.language,
        history=_history(after, text, heard, answer.reply, scope),
        after_secret=redaction.after_secret(state, is_about_secret=is_about_secret, is_read=reading.is_read),
        last_secret=_last_secret(text, reading, answer, state, after, scope),
        result=None if situation.is_shared else after.result,
        has_expired=False,
    )
    is_unmatched = bool(text.strip()) and _is_unmatched(understood, situation)
    return Handled(
        answer, after, _route(understood, scope), heard, is_unmatched, trouble_of(state, reading, answer, after)
    )


def refused(why: str, state: State, scope: Scope) -> Handled:
    """For a message that is not read at all."""
    return Handled(_with_open_question(failed(Base.INVALID_PARAMS, scope.language, why), state, scope))


async def run(
    skill: str, values: Mapping[str, Any], approval: Approval, scope: Scope, checkpoint: Checkpoint
) -> Handled:
    """Run a skill on given values. With no one to ask, a question for a value is an error."""
    if refusal := _unreachable(skill, scope):
        return Handled(refusal if refusal.error else failed(Base.NOT_FOUND, scope.language, refusal.reply))
    contract, found, values = scope.catalog.skills[skill].contract.user_supplied, Extraction(), dict(values)
    request = str(values.pop("request", "")) if contract.prompt and not contract.parameters else ""
    for name, value in values.items():
        if name not in contract.by_name:
            reply = say(scope.language, "input.unknown_parameter", skill=file_id(skill), name=name)
            return Handled(failed(Base.INVALID_PARAMS, scope.language, reply, Task(skill=skill, digest="")))
        if value is not None:
            found.take(contract, name, value, scope.conventions)
    reading = Reading(skill=skill, found=found, sources=dict.fromkeys(found.values, "user"))
    performer = Performer(scope, checkpoint)
    state, answer = await performer.carry_out(performer.dialogue.step(State(), _with_request(reading, request, scope)))
    answer = _with_question(answer, "", scope)
    while answer.status is Status.CONFIRM and await approval.covers(answer):
        state, answer = await performer.carry_out(performer.dialogue.step(state, Reading(command=Command.YES)))
    if answer.status is Status.ASK and answer.task:
        answer = _at_bad_field(performer.speaker.as_error(answer, answer.task), found, contract, scope.language)
    await approval.settle(answer)
    return Handled(answer, route=Route(by="user"))


def _at_bad_field(answer: Answer, found: Extraction, contract: Contract, language: str) -> Answer:
    """A bad field refuses its whole record or list, and a caller needs to know which it was."""
    name = (answer.asking or "").partition(".")[0]
    if not (name in contract.records and name in found.problems and found.problems[name].path and answer.error):
        return answer
    path, message = found.problems[name].path, answer.error.message
    if isinstance(path[0], int):
        line = say(language, "ask.line", label=contract.by_name[name].label(language), number=path[0] + 1)
        message = say(language, "ask.for_line", line=line[:1].upper() + line[1:], question=message)
    steps = path[: 2 if contract.by_name[name].type.many else 1]
    asking = name + "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in steps)
    return replace(answer, asking=asking, options=(), reply=message, error=answer.error.but(message=message))


async def _read(files: Sequence[Reference], said: Situation, named: str | None) -> Understood:
    if named:
        understood = await requesting.named_skill(said, named)
        return understood._replace(reading=replace(understood.reading, files=tuple(Attachment(file=f) for f in files)))
    understood = await (attachments.read_with(files, said, reader.read) if files else reader.read(said))
    return understood._replace(reading=attachments.with_held_files(understood.reading, said))


def _without_unplaced(state: State, answer: Answer, files: Sequence[Reference], scope: Scope) -> Answered:
    """A file waits for its place only while questions are put that could give it one. The user is told either way."""
    if not state.unplaced:
        return state, answer
    skills, language = scope.catalog.skills, scope.language
    may_wait = state.offer or any((t.asking or t.awaits) and skills[t.skill].contract.with_files for t in state.tasks)
    names = listing(language, (each.file["name"] for each in state.unplaced if not may_wait or each.file in files))
    if may_wait:
        return state, answer.after(names and say(language, "note.file_waits", names=names))
    is_open = state.task and skills[state.task.skill].contract.with_files
    note = say(language, "note.file_unplaced" if is_open else "note.file_unused", names=names)
    return state.but(unplaced=()), answer.after(note)


async def _act(performer: Performer, state: State, reading: Reading) -> Answered:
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
    while not answer.question and (waiting := (state := dialogue.without_stranded(state)).task):  # back from a detour
        state, resumed = await replace(performer, words="").carry_out(dialogue.resume(state))
        answer = speaker.back_to(waiting, answer, resumed)
    return state, speaker.with_remarks(answer, reading)


def _for_provider(situation: Situation, reading: Reading, scope: Scope, skill: str) -> Reading:
    """ "Cancel my order, I'm ann@example.com" says who the customer is. An answer to some other question does not."""
    is_readable = reading.skill and not scope.catalog.skills[skill].contract.secrets
    found = situation.opening(skill).found if is_readable else Extraction()
    taken = [*_leaves(reading.found.values)]
    values = {name: value for name, value in found.values.items() if value not in taken}
    return Reading(skill=skill, found=Extraction(values, guessed=found.guessed))


def _leaves(value: Any) -> Iterator[Any]:
    """With those inside lists and records: the postcode of a new address is not the one on the account."""
    yield value
    for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _leaves(inner)


def _with_question(answer: Answer, text: str, scope: Scope) -> Answer:
    """The answer of a Questions row opens with its question, so that a mix-up shows."""
    row = (
        answer.task
        and answer.task.skill != file_id(answer.task.skill)
        and scope.catalog.skills[answer.task.skill].contract
    )
    if (
        not row
        or answer.status is not Status.DONE
        or any(tokens(fold(each.text)) == tokens(fold(text)) for each in row.triggers)
    ):
        return answer
    return replace(answer, reply=f"{row.name(scope.language)}\n{answer.reply}")


def _named_skill(text: str, situation: Situation) -> tuple[str, str] | None:
    """The id in `/order-status 42`, and the rest. A path or a password may start with a slash too."""
    named, task = slash_command(text, situation.catalog.skills), situation.state.task
    takes_any_text = task and task.asking and is_free_text(situation.contract(task.skill).by_name[task.asking].type)
    return None if named and named[0] not in situation.catalog.skills and takes_any_text else named


def _unreadable(text: str, files: Sequence[Reference], situation: Situation, scope: Scope) -> str | None:
    language, limits = scope.language, scope.config.limits
    if len(text) > limits.message_characters:
        return say(language, "input.too_long", limit=f"{limits.message_characters:,}")
    if files and len(scope.attached.references) > limits.files:
        return say(language, "input.too_many_files", limit=limits.files)
    if text.strip() or (files and attachments.takers(situation)):
        return None
    return say(language, "input.no_files" if files else "input.empty")


def _unreachable(skill: str, scope: Scope, *, is_echoed: bool = True) -> Answer | None:
    language, skills = scope.language, scope.catalog.skills
    if skill in skills:
        is_allowed = skills[skill].allows(scope.roles)
        return None if is_allowed else failed(Base.PERMISSION_DENIED, language, task=Task(skill=skill, digest=""))
    reply = say(language, "note.unknown_skill", name=skill if is_echoed else MASK)
    if meant := closest(skill, skills.keys() - scope.catalog.hidden_from(scope.roles)):
        reply += say(language, "space") + say(language, "note.did_you_mean", name=meant)
    return Answer(Status.NO_MATCH, reply)


def _with_open_question(refusal: Answer, state: State, scope: Scope) -> Answer:
    """A message that is refused unread leaves the question for a value open."""
    if not (state.task and state.task.asking):
        return refusal
    speaker = Speaker(scope.catalog.skills, scope.conventions, scope.language)
    return replace(refusal, question=speaker.asking(state.task, "", None).question)


def _is_private(text: str, reading: Reading, state: State, scope: Scope) -> bool:
    if reading.command or not scope.catalog.secret_types:
        return reading.command is Command.WITHHELD
    rest = masks.masked(_heard(text, scope), [*map(str, reading.found.values.values())])
    has_stray = bool(reading.found.problems or re.search(r"\d\W?\d\W?\d", rest))
    return redaction.is_private(state, scope.catalog, reading.skills, is_read=reading.is_read, has_stray=has_stray)


def _last_secret(text: str, reading: Reading, answer: Answer, before: State, after: State, scope: Scope) -> str | None:
    """What `State.last_secret` becomes. It matters only while another request waits for an answer."""
    if reading.command is Command.WITHHELD:
        return redaction.digest_of(text) if before.after_secret > 1 else None
    has_ended = _has_secrets(answer, scope) and answer.task and after.task and after.task.skill != answer.task.skill
    if reading.command or not has_ended:
        return None
    return "" if answer.error else redaction.digest_of(text)


def _prepared(reading: Reading, request: str, is_private: bool, scope: Scope) -> Reading:
    """The reading as the dialogue gets it."""
    skill = scope.catalog.skills.get(reading.skill or "")
    if skill:
        scope.redactor.learn(skill.contract, reading.found.values)
    if skill and skill.id == skill_id(scope.config.handoff or "") and skill.contract.by_name.keys() & HANDED_OVER:
        return Reading(command=Command.PERSON)  # the transcript is the engine's to give
    if reading.offer:
        return replace(reading, offer=reading.offer.but(is_private=is_private))
    return _with_request(reading, MASK if is_private and skill and skill.contract.secrets else request, scope)


def _with_request(reading: Reading, request: str, scope: Scope) -> Reading:
    """A skill that the LLM runs may need the whole message, and only after questions that take several turns."""
    origin, skill = reading.origin, reading.skill
    if not (scope.runtime.llm and (origin.plan or origin.talk or (skill and scope.catalog.reads_message(skill)))):
        return reading
    return replace(reading, origin=origin.but(request=scope.redactor.heard(request)))


def _heard(text: str, scope: Scope) -> str:
    """The start of a message. It is masked before the cut, which could leave half a secret."""
    limit = scope.config.limits.history_characters
    return scope.redactor.heard(text[: limit + 100])[:limit]


def _history(state: State, text: str, heard: str, reply: str, scope: Scope) -> tuple[tuple[Any, str], ...]:
    """With this turn added. A secret may have been said before it was known for one."""
    limit, masked = scope.config.limits.history_characters, scope.redactor.masked
    said = ("user", heard + CUT if len(text) > limit else heard)
    answered = ("assistant", masked(reply[: limit + 100])[:limit] + CUT if len(reply) > limit else reply)
    return tuple((role, masked(each)) for role, each in (*state.history, said, answered)[-HISTORY_ENTRIES:])


def _has_secrets(answer: Answer, scope: Scope) -> bool:
    return bool(answer.task and scope.catalog.skills[answer.task.skill].contract.secrets)


def _abilities(understood: Understood, situation: Situation) -> list[str]:
    skills = situation.catalog.skills
    if len(skills) - sum(each == file_id(each) for each in situation.hidden) <= MAX_ABILITIES:
        return [skill for skill in skills if skill not in situation.hidden]
    return [*dict.fromkeys(file_id(each.skill) for each in understood.routing.candidates)] if understood.routing else []


def _is_unmatched(understood: Understood, situation: Situation) -> bool:
    reading, catch_all = understood.reading, skill_id(situation.config.routing.no_match or "")
    if understood.by == "local" and reading.skill == catch_all:
        return True
    return not (reading.skill or reading.origin.plan or reading.command or situation.state.task)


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

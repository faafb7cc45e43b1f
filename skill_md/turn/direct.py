"""Handles a direct run: a skill on given values, outside any conversation."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from skill_md.catalog.skills import Skill
from skill_md.contract.model import Contract, file_id
from skill_md.dialogue.answers import Answer, Status, failed
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.errors import Base
from skill_md.execution.scope import Scope
from skill_md.locales import say
from skill_md.policy.redaction import without_secrets
from skill_md.state import State, Task
from skill_md.turn.approvals import Approval
from skill_md.turn.handler import Handled, with_question
from skill_md.turn.model import Route, Turn
from skill_md.turn.performer import Checkpoint, Performer
from skill_md.turn.remembering import with_request
from skill_md.turn.screening import refusal_of_skill


async def run(
    skill: str, values: Mapping[str, Any], approval: Approval, scope: Scope, checkpoint: Checkpoint
) -> Handled:
    """Run a skill through the same dialogue as a chat. With no one to ask, a question for a value is an error."""
    if refusal := refusal_of_skill(skill, scope):
        return Handled(refusal if refusal.error else failed(Base.NOT_FOUND, scope.language, refusal.reply))
    contract = scope.catalog.skills[skill].contract.user_supplied
    values = dict(values)
    request = str(values.pop("request", "")) if contract.prompt and not contract.parameters else ""
    found = Extraction()
    for name, value in values.items():
        if name not in contract.by_name:
            reply = say(scope.language, "input.unknown_parameter", skill=file_id(skill), name=name)
            return Handled(failed(Base.INVALID_PARAMS, scope.language, reply, Task(skill=skill, digest="")))
        if value is not None:
            found.take(contract, name, value, scope.conventions)

    reading = Reading(skill=skill, found=found, sources=dict.fromkeys(found.values, "user"))
    performer = Performer(scope, checkpoint)
    state, answer = await performer.carry_out(performer.dialogue.step(State(), with_request(reading, request, scope)))
    answer = with_question(answer, "", scope)
    while answer.status is Status.CONFIRM and await approval.covers(answer):
        state, answer = await performer.carry_out(performer.dialogue.step(state, Reading(command=Command.YES)))
    if answer.status is Status.ASK and answer.task:
        answer = _at_bad_field(performer.speaker.as_error(answer, answer.task), found, contract, scope.language)
    await approval.settle(answer)
    return Handled(answer, route=Route(by="user"))


def id_of_yes(question: Turn, skill: Skill | None, values: Mapping[str, Any]) -> str:
    """An id for a yes that came without one, so that a repeat of it gets the same turn."""
    shown = without_secrets(skill.contract, values) if skill else values
    return hashlib.sha256(ascii([question.trace_id, sorted(map(ascii, shown.items()))]).encode()).hexdigest()


def _at_bad_field(answer: Answer, found: Extraction, contract: Contract, language: str) -> Answer:
    """Points an error at the field that caused it, since a bad field refuses its whole record or list."""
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

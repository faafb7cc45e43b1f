"""Turns a message away before it is read: one that is empty or too long, or that names a skill which it can't reach."""

from collections.abc import Sequence
from dataclasses import replace

from skill_md.contract.findings import closest
from skill_md.dialogue.answers import Answer, Speaker, Status, failed
from skill_md.errors import Base
from skill_md.execution.scope import Scope
from skill_md.locales import say
from skill_md.policy.masks import MASK
from skill_md.state import State, Task
from skill_md.support.files import Reference
from skill_md.understanding import attachments
from skill_md.understanding.situation import Situation


def why_unreadable(text: str, files: Sequence[Reference], situation: Situation, scope: Scope) -> str | None:
    """The sentence that refuses a message which is over a limit, or has nothing to read."""
    language, limits = scope.language, scope.config.limits
    if len(text) > limits.message_characters:
        return say(language, "input.too_long", limit=f"{limits.message_characters:,}")
    if files and len(scope.attached.references) > limits.files:
        return say(language, "input.too_many_files", limit=limits.files)
    if text.strip() or (files and attachments.takers(situation)):
        return None
    return say(language, "input.no_files" if files else "input.empty")


def refusal_of_skill(skill: str, scope: Scope, *, may_echo: bool = True) -> Answer | None:
    """The answer to a caller who names a skill that does not exist, or that their roles don't allow.

    Without `may_echo` the name is masked, since it may be a password that starts with a slash.
    """
    language, skills = scope.language, scope.catalog.skills
    if skill in skills:
        is_allowed = skills[skill].allows(scope.roles)
        return None if is_allowed else failed(Base.PERMISSION_DENIED, language, task=Task(skill=skill, digest=""))
    reply = say(language, "note.unknown_skill", name=skill if may_echo else MASK)
    if meant := closest(skill, skills.keys() - scope.catalog.hidden_from(scope.roles)):
        reply += say(language, "space") + say(language, "note.did_you_mean", name=meant)
    return Answer(Status.NO_MATCH, reply)


def with_open_question(refusal: Answer, state: State, scope: Scope) -> Answer:
    """The refusal with the question for a value that was open, which an unread message leaves open."""
    if not (state.task and state.task.asking):
        return refusal
    speaker = Speaker(scope.catalog.skills, scope.conventions, scope.language)
    return replace(refusal, question=speaker.asking(state.task, "", None).question)

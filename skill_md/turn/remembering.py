"""What a conversation may keep of a message and its reply, given that either may hold a secret."""

import re
from dataclasses import replace
from typing import NamedTuple

from skill_md.dialogue.answers import Answer
from skill_md.dialogue.reading import Command, Reading
from skill_md.execution.scope import Scope
from skill_md.policy import masks, redaction
from skill_md.state import CUT, State

HISTORY_ENTRIES = 20
# A text is masked this far beyond where it is cut, since the cut could leave half a secret that nothing recognises.
MASKED_BEYOND_CUT = 100
_THREE_DIGITS = re.compile(r"\d\W?\d\W?\d")


class Heard(NamedTuple):
    """A message that has been read."""

    text: str
    kept: str
    """As much of it as may be kept."""
    is_private: bool


def masked_start(text: str, scope: Scope) -> str:
    """The start of a message, with every secret masked that can be found."""
    limit = scope.config.limits.history_characters
    return scope.redactor.heard(text[: limit + MASKED_BEYOND_CUT])[:limit]


def is_private(text: str, reading: Reading, state: State, scope: Scope) -> bool:
    """Whether a message may hold a secret that nothing can find, and so is masked whole."""
    if reading.command or not scope.catalog.secret_types:
        return reading.command is Command.WITHHELD
    rest = masks.masked(masked_start(text, scope), [*map(str, reading.found.values.values())])
    has_stray = bool(reading.found.problems or _THREE_DIGITS.search(rest))
    return redaction.is_private(state, scope.catalog, reading.skills, is_read=reading.is_read, has_stray=has_stray)


def with_request(reading: Reading, request: str, scope: Scope) -> Reading:
    """The reading with the whole message, where the LLM will need that after questions that take several turns."""
    origin, skill = reading.origin, reading.skill
    is_needed = origin.plan or origin.talk or (skill and scope.catalog.reads_message(skill))
    if not (scope.runtime.llm and is_needed):
        return reading
    return replace(reading, origin=origin.but(request=scope.redactor.heard(request)))


def remember(before: State, after: State, heard: Heard, reading: Reading, answer: Answer, scope: Scope) -> State:
    """The state after a turn, with the turn in its history, and with its guards against secrets brought up to date."""
    limit, masked = scope.config.limits.history_characters, scope.redactor.masked
    message = heard.kept + CUT if len(heard.text) > limit else heard.kept
    reply = answer.reply
    if len(reply) > limit:
        reply = masked(reply[: limit + MASKED_BEYOND_CUT])[:limit] + CUT
    history = (*after.history, ("user", message), ("assistant", reply))[-HISTORY_ENTRIES:]

    asks_for_secret = bool(answer.question and answer.question.secret)
    is_about_secret = asks_for_secret or (heard.is_private and _has_secrets(answer, scope))
    return after.but(
        # All of it is masked again, since a secret may have been said before it was known for one.
        history=tuple((role, masked(text)) for role, text in history),
        after_secret=redaction.after_secret(before, is_about_secret=is_about_secret, is_read=reading.is_read),
        last_secret=_last_secret(heard.text, reading, answer, before, after, scope),
    )


def _last_secret(text: str, reading: Reading, answer: Answer, before: State, after: State, scope: Scope) -> str | None:
    """What `State.last_secret` becomes. It matters only while another request waits for an answer."""
    if reading.command is Command.WITHHELD:
        return redaction.digest_of(text) if before.after_secret > 1 else None
    has_ended = _has_secrets(answer, scope) and answer.task and after.task and after.task.skill != answer.task.skill
    if reading.command or not has_ended:
        return None
    return "" if answer.error else redaction.digest_of(text)


def _has_secrets(answer: Answer, scope: Scope) -> bool:
    return bool(answer.task and scope.catalog.skills[answer.task.skill].contract.secrets)

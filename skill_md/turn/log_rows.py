"""Words a turn as a row of the turn log, with its secrets and contacts masked."""

import time

from skill_md.execution.scope import Mode, Scope
from skill_md.policy.masks import MASK
from skill_md.policy.redaction import Redactor
from skill_md.store.conversations import key_of, owner_of
from skill_md.store.trouble import Trouble
from skill_md.store.turn_log import PLAN, LogRow
from skill_md.turn.handler import Handled
from skill_md.turn.model import Message, Turn

MAX_LOGGED = 500
# A text is masked this far beyond where it is cut, since half a contact is not recognised.
MASKED_BEYOND_CUT = 200


def log_row(message: Message, turn: Turn, handled: Handled, scope: Scope, arrived: float, previous: str) -> LogRow:
    """The row for a turn that ends now. `previous` is the trace id of the turn before it."""
    redactor, is_chat = scope.redactor, scope.mode is Mode.CHAT
    details = {
        "user": redactor.for_log(message.user.get("id", "")[:MAX_LOGGED]) or None,
        "conversation": redactor.for_log(message.conversation) if is_chat else None,
        "reply": _shortened(turn.reply, redactor),
        "params": {name: _shortened(value, redactor) for name, value in turn.params.items()},
        "sources": turn.sources,
        "route": turn.route.model_dump(),
        "calls": redactor.for_log(scope.log.calls),
        "tokens": {"prompt": scope.usage.prompt_tokens, "answer": scope.usage.answer_tokens},
    }
    skill, version = turn.skill, turn.version
    if scope.tally.planned:
        details["planned"] = [*dict.fromkeys(scope.tally.planned)]
        skill, version = PLAN, None
    elif turn.told and turn.output is None:  # a question about a result is no use of its skill
        skill = None
    if scope.tally.passed:
        details["passed"] = scope.tally.passed
    if handled.trouble is Trouble.PICKED:
        details["answers"] = previous
    if (task := handled.answer.task) and (question := scope.catalog.skills[task.skill].contract.question):
        details["question"] = question
    return LogRow(
        trace_id=turn.trace_id,
        at=time.time(),
        status=turn.status,
        skill=skill,
        version=version,
        error=turn.error.code if turn.error else None,
        llm_calls=turn.llm_calls,
        milliseconds=round((time.monotonic() - arrived) * 1000, 2),
        unmatched=handled.is_unmatched,
        owner=owner_of(message.user),
        conversation=key_of(message.user.get("id"), message.conversation) if is_chat else None,
        trouble=handled.trouble,
        text=message.text and (MASK if handled.heard is None else redactor.for_log(handled.heard)),
        details=details,
    )


def _shortened(value: object, redactor: Redactor) -> object:
    text = str(value)
    if len(text) <= MAX_LOGGED:
        return redactor.for_log(value)
    return f"{redactor.for_log(text[: MAX_LOGGED + MASKED_BEYOND_CUT])[:MAX_LOGGED]}…"

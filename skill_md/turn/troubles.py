"""Whether a turn went badly in a way that its status does not show."""

from skill_md.dialogue.answers import Answer, Status
from skill_md.dialogue.reading import Reading
from skill_md.errors import Base
from skill_md.state import State
from skill_md.store.trouble import Trouble


def trouble_of(before: State, reading: Reading, answer: Answer, after: State) -> Trouble | None:
    """What went wrong in a turn, for the inbox, judged by the states before and after it."""
    old, new = before.task, answer.task
    if before.offer and reading.skill in before.offer.skills:
        return Trouble.PICKED
    if any(each.reason == "unsure" for each in reading.found.problems.values()):
        return Trouble.UNREAD
    if not (old and new and old.skill == new.skill) or reading.afresh:
        return None
    if answer.status is Status.ERROR and answer.error and answer.error.code == Base.INVALID_PARAMS:
        return Trouble.ABANDONED
    if after.task and after.task.misses > old.misses:
        return Trouble.UNREAD
    said = reading.found.values
    is_corrected = any(
        name in old.values and old.values[name] != value and not isinstance(value, list | dict)
        for name, value in said.items()
    )
    return Trouble.CORRECTED if is_corrected and not reading.is_for_line else None

"""What the dialogue tells the engine to do next."""

from dataclasses import dataclass
from enum import Enum, auto

from skill_md.policy.consent import NONE, Consent
from skill_md.state import State, Task
from skill_md.values.types import Problem


class Do(Enum):
    """The kinds of action."""

    ASK = auto()
    CONFIRM = auto()
    ASK_WHAT_CHANGES = auto()
    CLARIFY = auto()
    LOOK_UP = auto()
    RUN = auto()
    IDENTIFY = auto()
    """Run the skill that the task awaits."""
    HAND_OFF = auto()
    CANCEL = auto()
    GIVE_UP = auto()
    DENY = auto()
    TELL = auto()
    """Answer a question about the last result."""
    REMARK = auto()
    """Answer a message that starts no skill."""


@dataclass(frozen=True)
class Action:
    """One thing for the engine to do, with all that it needs to do it."""

    do: Do
    task: Task | None = None
    """The task to act on, with its defaults filled in."""
    note: str | None = None
    """What to say first: a key of [note] in chat.toml."""
    refused: tuple[str, Problem] | None = None
    """The parameter whose value was refused, and why."""
    consent: Consent = NONE
    """For a run: its leave to write."""
    must_confirm: bool = False
    """For a lookup, which is of `task.asking`: whether nothing may run after it without a yes."""
    fields: tuple[str, ...] = ()
    """The fields of the last result to tell."""
    crowded_out: tuple[Task, ...] = ()
    """The waiting requests that were dropped to make room for this one."""


Transition = tuple[State, Action]

"""What the dialogue tells the engine to do next."""

from dataclasses import dataclass
from enum import Enum, auto

from skill_md.policy.consent import NONE, Consent
from skill_md.state import State, Task
from skill_md.values.types import Problem


class Do(Enum):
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
    do: Do
    task: Task | None = None
    """With its defaults filled in."""
    note: str | None = None
    """What to say first: a key of [note] in chat.toml."""
    refused: tuple[str, Problem] | None = None
    consent: Consent = NONE
    """For a run."""
    must_confirm: bool = False
    """For a lookup, which is of `task.asking`: whether nothing may run after it without a yes."""
    fields: tuple[str, ...] = ()
    """What to tell."""


Transition = tuple[State, Action]

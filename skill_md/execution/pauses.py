"""A run that has stopped to put a question, and what lets it go on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from skill_md.llm.protocol import Call, Entry
from skill_md.support.frozen import Frozen

MAX_KEPT_CHARACTERS = 200_000


class Pause(Frozen):
    """All that a run needs to resume, on any replica, without repeating a step."""

    step: int = 0
    """The position of the step that is next."""
    asking: str | None = None
    """The parameter that it waits for. With none, it waits for a yes."""
    worded: bool = False
    """Whether the Confirmation template is this question's."""
    values: dict[str, Any] = Field(default_factory=dict)
    used: tuple[str, ...] = ()
    """The parameters that the steps so far depended on."""
    agreed: dict[str, Any] | None = None
    """The values that the user last said yes to."""
    fields: dict[str, Any] = Field(default_factory=dict)
    by_step: dict[str, dict[str, Any]] = Field(default_factory=dict)
    done: tuple[str, ...] = ()
    wrote: bool = False
    talk: tuple[Entry, ...] = ()
    """Of a skill that the LLM runs: its messages so far, the write that it wants, and that one's tool and values."""
    proposed: Call | None = None
    proposal: tuple[str, dict[str, Any]] | None = None

    def changed_in(self, values: Mapping[str, Any]) -> list[str]:
        return [name for name in self.used if self.values.get(name) != values.get(name)]

    @property
    def fixed(self) -> tuple[str, ...]:
        """The parameters that it is too late to change."""
        return self.used if self.wrote else ()


class Paused(Exception):
    def __init__(self, pause: Pause) -> None:
        self.pause = pause


@dataclass(frozen=True)
class Standing:
    """How a run that can put questions stands with its user."""

    pause: Pause | None = None
    yes: bool = False
    """Whether this very turn said yes to the values."""
    guessed: bool = False
    """Whether some value, or the run itself, is not in the user's own words."""
    can_ask: bool = True
    """False outside a conversation, where a yes is given beforehand and can't be for what an LLM comes up with."""

"""What a conversation remembers, what a message was understood as, and what the engine does next."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from pydantic import Field

from skill_md.dialogue.extraction import Extraction
from skill_md.execution.lookups import Menu
from skill_md.execution.pauses import Pause
from skill_md.llm.protocol import Entry
from skill_md.support.frozen import Frozen
from skill_md.values.types import Problem

# Ends a message in the history of which only the start is kept.
CUT = " […]"
Source = Literal["pattern", "answer", "history", "user", "llm", "default", "tool"]


class Record(Frozen):
    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class PlannedStep(Record):
    name: str
    skill: str
    values: dict[str, Any] = Field(default_factory=dict)
    """In the conversation's own words, and valid."""
    links: dict[str, str] = Field(default_factory=dict)
    """For the others, where in an earlier step's output each is, as in `first.order_id`."""
    when: str = ""


class Plan(Record):
    """Several skills for one message, as far as they have run."""

    ahead: tuple[PlannedStep, ...]
    """In a task, the first is its own."""
    outputs: dict[str, dict[str, Any]] = Field(default_factory=dict)
    writes: bool = False
    """Whether any step could."""
    written: tuple[str, ...] = ()
    """The skills that did."""


class Origin(Record):
    """What a task was started from. It outlasts questions, detours, restarts and edits, and ends with the task."""

    request: str = ""
    """The user's message, where an LLM may need it."""
    talk: tuple[Entry, ...] = ()
    """That of the thread which it follows up."""
    plan: Plan | None = None


class Task(Record):
    """A skill that was started and has not run to its end."""

    skill: str
    digest: str
    """Of the contract that the values were checked against."""
    origin: Origin = Field(default_factory=Origin)
    values: dict[str, Any] = Field(default_factory=dict)
    sources: dict[str, Source] = Field(default_factory=dict)
    candidates: dict[str, tuple[Any, ...]] = Field(default_factory=dict)
    halves: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    undecided: dict[str, Any] = Field(default_factory=dict)
    """A correction that waits to be told which parameter it is for."""
    doubted: tuple[str, ...] = ()
    """Parameters to ask for whether or not they are required. No default stands in for them."""
    skipped: tuple[str, ...] = ()
    asking: str | None = None
    demanded: str | None = None
    """An optional parameter that a rule can't do without."""
    options: tuple[Any, ...] = ()
    shown: dict[str, Any] | None = None
    """The values that wait for a yes."""
    misses: int = 0
    refusals: int = 0
    """How often a tool has sent the user back for another value."""
    menus: dict[str, Menu] = Field(default_factory=dict)
    pause: Pause | None = None
    is_orphan: bool = False
    """Its contract was edited after a step wrote, so it can neither go on nor start again."""


class Offer(Record):
    """Skills to pick from, and the message that the picked one will read."""

    skills: tuple[str, ...]
    text: str


class Thread(Record):
    """The last answer, if the LLM wrote it. The next message may follow it up."""

    skill: str
    values: dict[str, Any]
    talk: tuple[Entry, ...]


class State(Record):
    tasks: tuple[Task, ...] = ()
    """The last one is running. The others wait for a detour to end."""
    offer: Offer | None = None
    thread: Thread | None = None
    recent: dict[str, Any] = Field(default_factory=dict)
    """The latest parameter or output of each name, for pronouns."""
    listed: tuple[dict[str, Any], ...] = ()
    """The rows of the latest output that held a list, for "the second one"."""
    language: str | None = None
    history: tuple[tuple[Literal["user", "assistant"], str], ...] = ()

    @property
    def task(self) -> Task | None:
        return self.tasks[-1] if self.tasks else None

    def recalled(self, row: int | None) -> dict[str, Any]:
        return self.recent if row is None else self.listed[row]

    def unconfirmed(self) -> Self:
        """With nothing that waits for a yes."""
        return self.but(tasks=tuple(task.but(shown=None) for task in self.tasks)) if self.tasks else self


@dataclass
class Reading:
    """A message as it was understood. With nothing set, it was not."""

    command: str | None = None
    """A key of [commands] in speech.toml."""
    skill: str | None = None
    """The skill that it asks for."""
    afresh: bool = False
    offer: Offer | None = None
    found: Extraction = field(default_factory=Extraction)
    sources: dict[str, Source] = field(default_factory=dict)
    """Of the values that no pattern found."""
    points_back: bool = False
    row: int | None = None
    """Which of the listed rows it points at."""
    origin: Origin = field(default_factory=Origin)
    """For the task that it starts. With a plan and no skill, the plan has yet to begin."""
    left: tuple[str, ...] = ()
    """The other skills that it asks for, which are not taken up."""


@dataclass(frozen=True)
class Action:
    kind: Literal[
        "ask", "confirm", "run", "look_up", "gave_up", "denied", "cancelled", "clarify", "handoff", "no_match"
    ]
    task: Task | None = None
    """With its defaults filled in."""
    note: str | None = None
    """What to say first: a key of [note] in chat.toml."""
    refused: tuple[str, Problem] | None = None
    yes: bool = False
    """For a run: whether this message said yes to it."""
    must_confirm: bool = False
    """For a look-up, which is of `task.asking`: whether nothing may run after it without a yes."""


Step = tuple[State, Action]

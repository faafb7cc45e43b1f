"""What a conversation remembers between turns. It is stored as JSON, so a new field needs a default."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from skill_md.llm.protocol import Call, Entry
from skill_md.support.described import described
from skill_md.support.files import Reference
from skill_md.support.frozen import Frozen

# Ends a message in the history of which only the start is kept.
CUT = " […]"
MAX_KEPT_CHARACTERS = 200_000
Source = Literal["pattern", "answer", "history", "user", "llm", "default", "tool", "reader"]


def can_be_numbered(values: Sequence[Any]) -> bool:
    """Whether options may be picked by number. They may not where "2" could also be the option whose value is 2."""
    places = {str(place) for place in range(1, len(values) + 1)}
    return places.isdisjoint(str(value).removesuffix(".0").lstrip("0") for value in values)


class Menu(Frozen):
    """The rows that a lookup returned for a parameter."""

    given: dict[str, Any]
    """What the tool was called with."""
    values: tuple[Any, ...]
    labels: tuple[str, ...]
    rows: tuple[dict[str, Any], ...] = ()
    """The fields of each row that the contract reads. Empty if it reads none."""
    is_stale: bool = False
    """Whether it was looked up before a write or an edit of the tools, and so must be looked up again."""

    def label(self, value: Any) -> str:
        return self.labels[self.values.index(value)] if value in self.values else ""

    def describe(self, value: Any) -> Any:
        """A picked value, or a list of them, with its row and its label."""
        if isinstance(value, list):
            return [*map(self.describe, value)]
        if value not in self.values:
            return value
        place = self.values.index(value)
        return described(value, self.labels[place], self.rows[place] if self.rows else None)

    @property
    def is_numbered(self) -> bool:
        return can_be_numbered(self.values)


class Pause(Frozen):
    """A run that has stopped to put a question, with all that it needs to go on, on any replica."""

    step: int = 0
    """The position of the step that is next."""
    asking: str | None = None
    """The parameter that it waits for. With none, it waits for a yes."""
    worded: bool = False
    """Whether the Confirmation template is this question's."""
    values: dict[str, Any] = Field(default_factory=dict)
    """The values that the run had when it stopped."""
    used: tuple[str, ...] = ()
    """The parameters that the steps so far depended on."""
    agreed: dict[str, Any] | None = None
    """The values that the user last said yes to."""
    fields: dict[str, Any] = Field(default_factory=dict)
    """The output so far. `by_step` has the same under each step's name."""
    by_step: dict[str, dict[str, Any]] = Field(default_factory=dict)
    done: tuple[str, ...] = ()
    """The names of the steps that have run."""
    wrote: bool = False
    is_stale: bool = False
    """Whether its reads must be repeated before it goes on."""
    talk: tuple[Entry, ...] = ()
    """For a skill that the LLM runs: its messages so far."""
    proposed: Call | None = None
    """The write that the LLM wants, as it asked for it."""
    proposal: tuple[str, dict[str, Any]] | None = None
    """That write's tool and values, which the user is shown."""
    history: tuple[Entry, ...] = ()
    """The conversation that the LLM was shown before `talk`, which must not grow while it works."""

    def changed_in(self, values: Mapping[str, Any]) -> list[str]:
        """The parameters that the steps so far depended on, and that have other values now."""
        return [name for name in self.used if self.values.get(name) != values.get(name)]

    @property
    def fixed(self) -> tuple[str, ...]:
        """The parameters that it is too late to change."""
        return self.used if self.wrote else ()


class PlannedStep(Frozen):
    """One skill of a plan, with its values and the condition on which it runs."""

    name: str
    skill: str
    values: dict[str, Any] = Field(default_factory=dict)
    """The values that the conversation gave. They are valid."""
    links: dict[str, str] = Field(default_factory=dict)
    """For each other parameter, where its value is in an earlier step's output, as in `first.order_id`."""
    when: str = ""


class Plan(Frozen):
    """Several skills for one message, as far as they have run."""

    ahead: tuple[PlannedStep, ...]
    """The steps that have yet to run. In a task, the first is the task's own."""
    outputs: dict[str, dict[str, Any]] = Field(default_factory=dict)
    writes: bool = False
    """Whether any of its steps could write."""
    written: tuple[str, ...] = ()
    """The skills that have written so far."""


class Origin(Frozen):
    """What a task was started from. It outlasts questions, detours, restarts and edits, and ends with the task."""

    request: str = ""
    """The user's message, where an LLM may need it."""
    talk: tuple[Entry, ...] = ()
    """The messages of the thread that the task follows up."""
    plan: Plan | None = None
    is_follow_up: bool = False
    """Whether it leans on the request before, which the user did not point at."""
    said: str = ""
    """The start of the user's message, where it may name the rows of a later lookup."""


class Task(Frozen):
    """A skill that was started and has not run to its end."""

    skill: str
    digest: str
    """The digest of the contract that the values were checked against."""
    origin: Origin = Field(default_factory=Origin)
    values: dict[str, Any] = Field(default_factory=dict)
    sources: dict[str, Source] = Field(default_factory=dict)
    candidates: dict[str, tuple[Any, ...]] = Field(default_factory=dict)
    """For each parameter that was given several valid values: those, for the user to pick from."""
    halves: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """For each datetime of which only the day or only the time is known: the readings of that half."""
    undecided: dict[str, Any] = Field(default_factory=dict)
    """A correction that waits to be told which parameter it is for."""
    doubted: tuple[str, ...] = ()
    """Parameters to ask for whether or not they are required. No default stands in for them."""
    skipped: tuple[str, ...] = ()
    asking: str | None = None
    """The parameter that the open question is about. It is None at a confirmation."""
    demanded: str | None = None
    """An optional parameter that a rule can't do without."""
    options: tuple[Any, ...] = ()
    """The answers that the open question lists."""
    shown: dict[str, Any] | None = None
    """The values that wait for a yes."""
    misses: int = 0
    """How many answers in a row were of no use."""
    refusals: int = 0
    """How often a tool has sent the user back for another value."""
    menus: dict[str, Menu] = Field(default_factory=dict)
    page: int = 0
    """How many of the rows come before those that are listed."""
    lines: dict[str, tuple["Task", ...]] = Field(default_factory=dict)
    """For each parameter with fields, a task for each of its records."""
    line: int | None = None
    """Which of the lines of `asking` the question is about."""
    awaits: str | None = None
    """The skill that runs meanwhile, to give it a value."""
    pause: Pause | None = None
    is_orphan: bool = False
    """Whether what it rests on has changed since it wrote, so that it can neither go on nor start again."""


class Offer(Frozen):
    """Skills to pick from, and the message that the picked one will read."""

    skills: tuple[str, ...]
    text: str
    is_private: bool = False
    """Whether the message may hold a secret."""


class Thread(Frozen):
    """The last answer, if the LLM wrote it. The next message may follow it up."""

    skill: str
    values: dict[str, Any]
    talk: tuple[Entry, ...]


class Result(Frozen):
    """The last request that ended, for questions about it and for requests that follow from it."""

    skill: str
    values: dict[str, Any]
    """What the user gave it: no secret, no default and nothing from a Source."""
    shown: dict[str, Any] = Field(default_factory=dict)
    """The plain fields of its output that the user has seen or may ask for."""
    fields: dict[str, Any] | None = None
    """What the answers to such questions read. None if it failed."""
    menus: dict[str, Menu] = Field(default_factory=dict)


class Attachment(Frozen):
    """A file that has yet to get its place in a request."""

    file: Reference
    place: tuple[str | int, ...] = ()
    """Where the user meant it, if that is known: a parameter, or a parameter, a line and a field."""
    replaces: bool = False
    """Whether it takes the place of a list's files, rather than joining them."""


class State(Frozen):
    """All that one conversation remembers."""

    tasks: tuple[Task, ...] = ()
    """The open requests. The last one is running, and the others wait for a detour to end."""
    offer: Offer | None = None
    thread: Thread | None = None
    result: Result | None = None
    provided: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """By skill, the fields of its last output that a Source names."""
    files: tuple[Reference, ...] = ()
    """The files whose bytes wait in the store."""
    unplaced: tuple[Attachment, ...] = ()
    recent: dict[str, Any] = Field(default_factory=dict)
    """The latest parameter or output of each name, for pronouns."""
    listed: tuple[dict[str, Any], ...] = ()
    """The rows of the latest output that held a list, for "the second one"."""
    language: str | None = None
    history: tuple[tuple[Literal["user", "assistant"], str], ...] = ()
    turn: str = ""
    """The trace id of the last turn, which put the open question."""
    code: str = ""
    """The digest of the tools' code at that turn."""
    after_secret: int = 0
    """For how many more messages one that nothing accounts for is taken for a secret."""
    last_secret: str | None = None
    """A digest of the message that ended a request with a secret, or "" if that request failed. Kept only sealed."""
    has_expired: bool = False
    """Whether a request was open when the conversation expired."""

    @property
    def task(self) -> Task | None:
        return self.tasks[-1] if self.tasks else None

    def recalled(self, row: int | None) -> dict[str, Any]:
        """The values that a message points back at: those of a listed row, or else the recent ones."""
        return self.recent if row is None else self.listed[row]

    def remnant(self) -> "State | None":
        """What is still worth knowing once the conversation has expired. It holds nothing that the user said."""
        is_open = bool(self.tasks or self.offer)
        return State(has_expired=is_open, after_secret=self.after_secret) if is_open or self.after_secret else None

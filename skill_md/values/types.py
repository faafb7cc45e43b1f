"""What a value must look like, and what is needed to read one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, tzinfo
from typing import Any, Literal, NamedTuple

from pydantic import Field

from skill_md.support.files import Reference
from skill_md.support.frozen import Frozen

Kind = Literal[
    "string", "text", "secret", "integer", "number", "boolean", "date", "time", "datetime", "month",
    "duration", "phone", "email", "url", "enum", "object", "file",
]  # fmt: skip
NUMERIC = ("integer", "number")
TEXTUAL = ("string", "text", "secret")
DATED = ("date", "datetime", "month")
Direction = Literal["past", "future"]
MAX_LINES = 100


Path = tuple[str | int, ...]
"""The way to a value inside others: ("lines", 1, "amount") is `lines[1].amount`."""


class Choice(Frozen):
    value: str
    synonyms: tuple[str, ...] = ()


class ValueType(Frozen):
    """What a parameter's value must look like. With `many`, it is a list of such values."""

    kind: Kind = "string"
    many: bool = False
    choices: tuple[Choice, ...] = ()
    pattern: str | None = None
    digits: int | None = None
    """Exactly this many digits."""
    characters: int | None = None
    """Exactly this many letters or digits, a digit among them."""
    minimum: float | None = None
    maximum: float | None = None
    # A dump feeds the contract's digest, which a stored request must still match after an upgrade.
    fields: tuple[tuple[str, "ValueType"], ...] = Field(default=(), exclude_if=lambda fields: not fields)
    """The name and type of each field of a record. An object with none takes any JSON."""
    endings: tuple[str, ...] = Field(default=(), exclude_if=lambda endings: not endings)
    """The endings that a file's name may have, without the dot. With none, any file will do."""
    direction: Direction | None = Field(default=None, exclude=True)
    """Which way a date with no year, a weekday or a month is read. It changes no value that is held."""

    @property
    def item(self) -> "ValueType":
        """The type of one item of a list."""
        return self.but(many=False)

    @property
    def has_files(self) -> bool:
        return self.kind == "file" or any(each.kind == "file" for _, each in self.fields)

    def at(self, path: Path) -> "ValueType":
        """The type of the value that a path leads to."""
        if not path:
            return self
        return (self.item if isinstance(path[0], int) else dict(self.fields)[path[0]]).at(path[1:])


@dataclass(frozen=True)
class Conventions:
    """What reading a value depends on, besides its words."""

    now: datetime
    date_order: Literal["mdy", "dmy"] | None = None
    regex_ms: int = 100
    zone: tzinfo | None = None
    """The zone of `now`. None is the machine's."""
    direction: Direction | None = None
    files: Sequence[Reference] = field(default=(), compare=False)
    """The files that the caller has attached."""


class Mention(NamedTuple):
    """A stretch of text that names a value.

    With no readings, it looks like a value but is not fully understood, and keeps its parts from being read alone.
    With several, it is ambiguous.
    """

    start: int
    end: int
    kind: str
    readings: tuple[Any, ...] = ()
    money: bool = False
    unit: str = ""
    """The word for the unit of measure that a number carries."""


class Problem(Frozen):
    """Why a value is refused: a key under `problem` in chat.toml, and the facts for that sentence."""

    reason: str
    facts: dict[str, Any] = Field(default_factory=dict)
    path: Path = ()
    """Where in a list or a record the bad value is."""


class BadValue(Exception):
    """A value breaks its type. `problem` says how."""

    def __init__(self, reason: str, **facts: object) -> None:
        super().__init__(reason)
        self.problem = Problem(reason=reason, facts=facts)

    def inside(self, place: str | int) -> "BadValue":
        """The same error, with the index or field that holds the bad value put before its path."""
        self.problem = self.problem.but(path=(place, *self.problem.path))
        return self

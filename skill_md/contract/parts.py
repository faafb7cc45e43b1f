"""The parts that a contract is made of: its settings, triggers, parameters, rules, steps, output and errors."""

from typing import Annotated, Any, Literal

from pydantic import Field

from skill_md.contract.versions import release_of
from skill_md.errors import Base
from skill_md.support.frozen import Frozen
from skill_md.values.types import ValueType
from skill_md.values.units import Measure

# Where something was written is no part of what it means, so dumps and the digest leave it out.
Line = Annotated[int, Field(exclude=True)]
JsonType = Literal["string", "number", "boolean", "array", "object"]


class Wording(Frozen):
    """Something that users read, in each language that the author wrote it in."""

    versions: tuple[tuple[str, str], ...] = ()

    def __bool__(self) -> bool:
        return bool(self.versions)

    def exactly(self, language: str) -> str:
        """The text in this language, or "" when the author wrote none."""
        return dict(self.versions).get(language, "")

    def pick(self, language: str) -> str:
        """The text in this language, or else in another."""
        return self.exactly(language) or next(iter(self.texts), "")

    @property
    def texts(self) -> tuple[str, ...]:
        return tuple(text for _, text in self.versions)


class Settings(Frozen):
    version: str = "1.0"
    priority: int = 0
    group: str = ""
    writes: bool | None = None
    confirm: bool | None = None
    timeout: float = 10
    cache: float | None = None
    fallback: str | None = None
    roles: tuple[str, ...] = ()
    isolate: bool = False
    enabled: bool = True

    @property
    def release(self) -> tuple[int, ...]:
        """The version in a form that sorts."""
        return release_of(self.version)


class Mark(Frozen):
    """Where a parameter's value sits in a trigger."""

    parameter: str
    start: int
    end: int


class Trigger(Frozen):
    """An example of what a user says, with the values that are marked in it."""

    text: str
    marks: tuple[Mark, ...] = ()
    line: Line = 0


class Lookup(Frozen):
    """The tool that supplies a parameter's choices."""

    tool: str
    label: str = ""
    """A template over one row."""


class Parameter(Frozen):
    """One row of the Parameters table."""

    name: str
    type: ValueType
    required: bool = False
    required_when: str = ""
    source: str = ""
    """The caller's attribute that fills it, another skill's output as `skill.field`, or both with " or " between."""
    lookup: Lookup | None = None
    default: str | None = None
    """The text as it is written, because `today` is worked out at each turn."""
    is_worked_out: bool = Field(default=False, exclude=True)
    """Whether its default is a template over other parameters."""
    labels: Wording
    description: Wording
    ask: Wording
    example: str | None = None
    aliases: tuple[str, ...] = ()
    fields: tuple["Parameter", ...] = Field(default=(), exclude_if=lambda fields: not fields)
    """The parameters inside it, if it is a record or a list of records."""
    inferred: tuple[str, ...] = Field(default=(), exclude=True)
    """The words of the description that became constraints."""
    measure: Measure = Field(default=Measure(), exclude=True)
    """What its number measures, going by its name, labels and description."""
    line: Line = 0

    @property
    def must_be_given(self) -> bool:
        """Whether a caller that can't be asked has to give it. A lookup may find its only row, and so need not."""
        return self.required and self.default is None and not (self.source or self.lookup)

    @property
    def attribute(self) -> str | None:
        """The attribute of the caller that fills it, if its Source names one."""
        return next((each for each in self.source.split(" or ") if each and "." not in each), None)

    @property
    def provider(self) -> tuple[str, str] | None:
        """The skill whose output fills it, and the field."""
        skill, _, field = self.source.rpartition(" or ")[2].rpartition(".")
        return (skill, field) if skill else None

    @property
    def origin(self) -> str:
        """Its Source as it is written."""
        return f"user.{self.source}" if self.attribute else self.source

    @property
    def row(self) -> "Parameter":
        """The parameter that one row of its lookup fills: itself, one of its items, or the first field of a line."""
        return self.fields[0] if self.fields else self.but(type=self.type.item)

    def rows_in(self, value: Any) -> list[Any]:
        """The values of the rows that this value of it was picked from."""
        if self.fields:
            return [line[self.row.name] for line in value if self.row.name in line]
        return value if self.type.many else [value]

    def of_rows(self, rows: list[Any]) -> Any:
        """The value that picking these rows gives it. This is the reverse of `rows_in`."""
        if self.fields:
            return [{self.row.name: row} for row in rows]
        return rows if self.type.many else rows[0]

    def label(self, language: str) -> str:
        return self.labels.pick(language) or self.name.rpartition(".")[2].replace("_", " ")


class OneOf(Frozen):
    """A rule that at least one, or exactly one, of some parameters is given."""

    names: tuple[str, ...]
    exactly: bool = False


class Rule(Frozen):
    """One row of the Rules table: a condition that the values must meet, and what users read when they don't."""

    check: str
    message: Wording
    reads: frozenset[str] = Field(default=frozenset(), exclude=True)
    line: Line = 0


class ToolRef(Frozen):
    """A tool as the contract names it. The catalog finds its function."""

    name: str
    """`module.function`, or `service: METHOD /path`."""
    only_looks_up: bool = False
    """It supplies choices, and is no part of the run."""
    line: Line = 0


class Step(Frozen):
    """One row of the Steps table. It runs a tool or a skill, asks for a parameter, or waits for a yes."""

    name: str
    tool: str | None = None
    skill: str | None = None
    asks: str | None = None
    confirms: bool = False
    versions: str = ""
    arguments: tuple[tuple[str, str], ...] = ()
    """The With cell: the name of each argument, and the template that gives its value."""
    when: str = ""
    otherwise: str | None = None
    """The code to fail with when `when` is false. With none, the step is skipped."""
    reads: frozenset[str] = Field(default=frozenset(), exclude=True)
    line: Line = 0

    @property
    def run(self) -> str:
        """What the step does, as it is written under Run."""
        return self.tool or self.skill or (f"ask {self.asks}" if self.asks else "confirm")


class OutputField(Frozen):
    name: str
    type: JsonType | None = None
    choices: tuple[str, ...] = ()
    description: Wording = Field(default_factory=Wording, exclude=True)
    words: ValueType | None = Field(default=None, exclude=True)
    """Its choices with their other words, for the `label` filter."""
    is_told: bool = Field(default=False, exclude=True)
    """Whether users may ask for it after the result."""
    tell: Wording = Field(default_factory=Wording, exclude=True)
    """A template for the answer. With none, that is its description and its value."""

    def label(self, language: str) -> str:
        return self.description.pick(language) or self.name.replace("_", " ")


class ErrorRule(Frozen):
    """What users read, and what the engine does next, when a run fails with one code."""

    code: str
    base: Base
    message: Wording
    retries: int = 0
    ask: str | None = None
    fallback: str | None = None
    handoff: bool = False
    goes_to: str | None = Field(default=None, exclude_if=lambda skill: not skill)
    """The skill that the user is sent on to."""
    as_prose: Wording = Field(default_factory=Wording, exclude=True)
    """A bullet's message where no skill has that name, as in "Go to settings"."""
    line: Line = 0


class QuestionRow(Frozen):
    """One row of a Questions table."""

    question: Wording
    also: tuple[str, ...] = ()
    answer: Wording
    line: Line = 0

    @property
    def wordings(self) -> tuple[str, ...]:
        return (*self.question.texts, *self.also)

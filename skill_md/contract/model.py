"""The contract: what a SKILL.md means, whatever its layout or language."""

import hashlib
import re
from collections import Counter
from functools import cached_property
from typing import Annotated, Any, Literal

from pydantic import Field

from skill_md.contract.derived import record_of, templates_of
from skill_md.contract.expected import Expectation
from skill_md.contract.ids import ROW as ROW
from skill_md.contract.ids import file_id as file_id
from skill_md.contract.ids import is_skill_id as is_skill_id
from skill_md.contract.ids import place_of as place_of
from skill_md.contract.ids import skill_id as skill_id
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
        return dict(self.versions).get(language, "")

    def pick(self, language: str) -> str:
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
        return release_of(self.version)


class Mark(Frozen):
    """Where a parameter's value sits in a trigger."""

    parameter: str
    start: int
    end: int


class Trigger(Frozen):
    text: str
    marks: tuple[Mark, ...] = ()
    line: Line = 0


class Lookup(Frozen):
    """The tool that supplies a parameter's choices."""

    tool: str
    label: str = ""
    """A template over one row."""


class Parameter(Frozen):
    name: str
    type: ValueType
    required: bool = False
    required_when: str = ""
    source: str = ""
    """The caller's attribute that fills it, another skill's output as `skill.field`, or both with " or " between."""
    lookup: Lookup | None = None
    default: str | None = None
    """As written, because `today` is worked out at each turn."""
    is_worked_out: bool = Field(default=False, exclude=True)
    """Whether its default is a template over other parameters."""
    labels: Wording
    description: Wording
    ask: Wording
    example: str | None = None
    aliases: tuple[str, ...] = ()
    fields: tuple["Parameter", ...] = Field(default=(), exclude_if=lambda fields: not fields)
    """Of a record or a list of records."""
    inferred: tuple[str, ...] = Field(default=(), exclude=True)
    """The words of the description that became constraints."""
    listed_choices: str = Field(default="", exclude=True)
    """Those of the words that `choice_lists` took as its choices."""
    measure: Measure = Field(default=Measure(), exclude=True)
    """What a number measures, by the words above."""
    line: Line = 0

    @property
    def must_be_given(self) -> bool:
        """By whoever starts the skill with no one to ask. A lookup may find its only row."""
        return self.required and self.default is None and not (self.source or self.lookup)

    @property
    def attribute(self) -> str | None:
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
        """What one row of its lookup gives: itself, one of its items, or the first field of a line."""
        return self.fields[0] if self.fields else self.but(type=self.type.item)

    def rows_in(self, value: Any) -> list[Any]:
        """The values of the rows that this value of it was picked from."""
        if self.fields:
            return [line[self.row.name] for line in value if self.row.name in line]
        return value if self.type.many else [value]

    def of_rows(self, rows: list[Any]) -> Any:
        return [{self.row.name: each} for each in rows] if self.fields else rows if self.type.many else rows[0]

    def label(self, language: str) -> str:
        return self.labels.pick(language) or self.name.rpartition(".")[2].replace("_", " ")


class OneOf(Frozen):
    names: tuple[str, ...]
    exactly: bool = False


class Rule(Frozen):
    check: str
    message: Wording
    reads: frozenset[str] = Field(default=frozenset(), exclude=True)
    line: Line = 0


class ToolRef(Frozen):
    name: str
    """`module.function`, or `service: METHOD /path`."""
    only_looks_up: bool = False
    """It supplies choices, and is no part of the run."""
    line: Line = 0


class Step(Frozen):
    """It runs a tool or a skill, asks for a parameter, or waits for a yes."""

    name: str
    tool: str | None = None
    skill: str | None = None
    asks: str | None = None
    confirms: bool = False
    versions: str = ""
    arguments: tuple[tuple[str, str], ...] = ()
    """Names and templates."""
    when: str = ""
    otherwise: str | None = None
    """The code to fail with when `when` is false. With none, the step is skipped."""
    reads: frozenset[str] = Field(default=frozenset(), exclude=True)
    line: Line = 0

    @property
    def run(self) -> str:
        """As it is written under Run."""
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


class Contract(Frozen):
    id: str
    kind: Literal["contract", "free-form"]
    title: Wording
    description: Wording
    settings: Settings
    triggers: tuple[Trigger, ...] = ()
    not_for: tuple[Trigger, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    one_of: tuple[OneOf, ...] = ()
    rules: tuple[Rule, ...] = ()
    tools: tuple[ToolRef, ...] = ()
    """Those under Tools, then those that only steps or Values name."""
    steps: tuple[Step, ...] = ()
    output: tuple[OutputField, ...] = ()
    output_example: str = Field(default="", exclude=True)
    """As written and cut short, to show a planner what is inside the fields."""
    reply: Wording = Field(default_factory=Wording)
    confirmation: Wording = Field(default_factory=Wording)
    errors: tuple[ErrorRule, ...] = ()
    questions: tuple[QuestionRow, ...] = Field(default=(), exclude_if=lambda rows: not rows)
    prompt: str = ""
    """Instructions for the LLM: the Prompt section, or a free-form skill's body."""
    examples: str = ""
    """For the LLM: the Output and Examples sections beside a Prompt, as written."""
    tests: tuple[tuple[Expectation, ...], ...] = Field(default=(), exclude=True)
    """One conversation a table. They are about the contract, and no part of it."""
    is_record: bool = Field(default=False, exclude=True)
    inherited_names: frozenset[str] = Field(default=frozenset(), exclude=True)
    """Of a record, the `names_used` of its skill."""
    notes: tuple[str, ...] = Field(default=(), exclude=True)
    """The headings of the sections that are only for people."""
    lines: tuple[tuple[str, int], ...] = Field(default=(), exclude=True)
    """The line of the name, of the Confirmation and of each setting that the file gives."""

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16]

    @cached_property
    def by_name(self) -> dict[str, Parameter]:
        return {parameter.name: parameter for parameter in self.parameters}

    @cached_property
    def by_path(self) -> dict[str, Parameter]:
        """The rows of its table: each parameter, and then its fields under names such as `lines.amount`."""
        rows = {}
        for parent in self.parameters:
            rows[parent.name] = parent.but(lookup=None) if parent.fields else parent
            rows |= {(path := f"{parent.name}.{each.name}"): each.but(name=path) for each in parent.fields}
        return rows

    @cached_property
    def secrets(self) -> frozenset[str]:
        return frozenset(parameter.name for parameter in self.parameters if parameter.type.kind == "secret")

    @cached_property
    def with_files(self) -> frozenset[str]:
        """The parameters that are files, or have fields that are."""
        return frozenset(parameter.name for parameter in self.parameters if parameter.type.has_files)

    @cached_property
    def records(self) -> dict[str, "Contract"]:
        """For each parameter with fields, the contract of one record. The other values are given, as by a Source."""
        return {each.name: record_of(self, each) for each in self.parameters if each.fields}

    @cached_property
    def without_records(self) -> "Contract":
        return self.but(parameters=tuple(each for each in self.parameters if not each.fields)) if self.records else self

    @cached_property
    def names_used(self) -> frozenset[str]:
        """The words by which its templates and conditions may read a row's fields: `order.status`, `map("status")`."""
        texts = " ".join(each.text for each in templates_of(self))
        return frozenset(re.findall(r"""(?<=[."'])\w+""", texts)) | self.inherited_names

    @cached_property
    def rows(self) -> tuple["Contract", ...]:
        """Each row of its Questions table as a skill of its own, whose id is `file#question`."""
        rows: dict[str, Contract] = {}
        base, taken = self.but(questions=(), tests=()), Counter[str]()
        for row in self.questions:
            taken[name := skill_id(f"{self.id}{ROW}{row.question.texts[0][:60]}")] += 1
            name += f"{ROW}{taken[name]}" if taken[name] > 1 else ""
            triggers = tuple(Trigger(text=text, line=row.line) for text in row.wordings)
            own = {"id": name, "title": row.question, "description": row.question, "reply": row.answer}
            rows[name] = base.model_copy(update=own | {"triggers": triggers})
        return tuple(rows.values())

    @property
    def question(self) -> str | None:
        """Of a row of a Questions table, as its author wrote it."""
        return self.title.texts[0] if ROW in self.id else None

    @property
    def place(self) -> str:
        return place_of(file_id(self.id), self.question)

    @property
    def candidates(self) -> tuple["Contract", ...]:
        """What the router gets of it. A table of questions stands for itself only through its triggers."""
        return (*self.rows, *([self] if self.triggers or not self.rows else []))

    @property
    def is_project_wide(self) -> bool:
        """Whether it is no skill, and only lists what the whole assistant is not for."""
        return bool(self.not_for) and not (self.description or self.triggers or self.questions)

    @cached_property
    def has_questions(self) -> bool:
        """Whether its steps put their own questions."""
        return any(step.asks or step.confirms for step in self.steps)

    @property
    def pasted_text(self) -> str | None:
        """The parameter that takes a pasted text for the LLM to work on."""
        texts = [each.name for each in self.parameters if each.type.kind == "text" and not each.source]
        return texts[0] if self.prompt and len(texts) == 1 else None

    @property
    def user_supplied(self) -> "Contract":
        """As a message, the LLM or an API's caller sees it: without the values that come from who is calling."""
        return self._without_sources or self

    @cached_property
    def _without_sources(self) -> "Contract | None":
        given = {parameter.name for parameter in self.parameters if parameter.source}
        if not given:
            return None
        return self.but(
            parameters=tuple(parameter for parameter in self.parameters if not parameter.source),
            one_of=tuple(rule for rule in self.one_of if given.isdisjoint(rule.names)),
        )

    def but(self, **changes: object) -> "Contract":
        """Unlike model_copy, it leaves behind what was cached."""
        return Contract.model_validate({name: getattr(self, name) for name in Contract.model_fields} | changes)

    @property
    def has_title(self) -> bool:
        """Whether its title is more than its id."""
        return any(text != self.id or not re.search("[-_.]", text) for text in self.title.texts)

    def name(self, language: str) -> str:
        return self.title.pick(language) if self.has_title else self.id.replace("-", " ")

    def summary(self, language: str) -> str:
        """What a user knows it by: its title, or else the start of its description."""
        opening = re.match(r"[^\n。]{1,80}?(?=\.(?: |$)|[\n。]|$)", self.description.pick(language))
        return opening[0] if opening and not self.has_title else self.name(language)

    def line_of(self, setting: str) -> int:
        return dict(self.lines).get(setting, 1)

    def rule_for(self, code: str) -> ErrorRule | None:
        return next((rule for rule in self.errors if rule.code == code), None)

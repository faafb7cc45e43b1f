"""The contract: what a SKILL.md means, whatever its layout or language. Its parts are imported from here too."""

import hashlib
import re
from collections import Counter
from functools import cached_property
from typing import Literal

from pydantic import Field

from skill_md.contract.derived import record_of, templates_of
from skill_md.contract.expected import Expectation
from skill_md.contract.ids import ROW, file_id, is_skill_id, place_of, skill_id
from skill_md.contract.parts import (
    ErrorRule,
    JsonType,
    Lookup,
    Mark,
    OneOf,
    OutputField,
    Parameter,
    QuestionRow,
    Rule,
    Settings,
    Step,
    ToolRef,
    Trigger,
    Wording,
)
from skill_md.support.frozen import Frozen

__all__ = [
    "ROW",
    "Contract",
    "ErrorRule",
    "JsonType",
    "Lookup",
    "Mark",
    "OneOf",
    "OutputField",
    "Parameter",
    "QuestionRow",
    "Rule",
    "Settings",
    "Step",
    "ToolRef",
    "Trigger",
    "Wording",
    "file_id",
    "is_skill_id",
    "place_of",
    "skill_id",
]

MAX_QUESTION_IN_ID = 60


class Contract(Frozen):
    """What one SKILL.md means. A field that is excluded from dumps is no part of the digest."""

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
    """The start of the Output section, to show a planner what is inside the fields."""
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
    """Whether it is one of the `records` of another contract."""
    inherited_names: frozenset[str] = Field(default=frozenset(), exclude=True)
    """If so, the `names_used` of that contract."""
    notes: tuple[str, ...] = Field(default=(), exclude=True)
    """The headings of the sections that are only for people."""
    lines: tuple[tuple[str, int], ...] = Field(default=(), exclude=True)
    """The line of the name, of the Confirmation and of each setting that the file gives."""

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        """A hash of its meaning, by which a stored task knows whether its skill was edited."""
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
        """The names of the parameters whose type is secret."""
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
        base = self.but(questions=(), tests=())
        uses = Counter[str]()
        for row in self.questions:
            name = skill_id(f"{self.id}{ROW}{row.question.texts[0][:MAX_QUESTION_IN_ID]}")
            uses[name] += 1
            if uses[name] > 1:
                name += f"{ROW}{uses[name]}"
            triggers = tuple(Trigger(text=text, line=row.line) for text in row.wordings)
            texts = {"title": row.question, "description": row.question, "reply": row.answer}
            rows[name] = base.model_copy(update=texts | {"id": name, "triggers": triggers})
        return tuple(rows.values())

    @property
    def question(self) -> str | None:
        """The question as its author wrote it, if this is a row of a Questions table."""
        return self.title.texts[0] if ROW in self.id else None

    @property
    def place(self) -> str:
        """The name by which authors are told of it: its id, or `file#question`."""
        return place_of(file_id(self.id), self.question)

    @property
    def candidates(self) -> tuple["Contract", ...]:
        """The contracts that the router chooses among: its rows, and itself unless it is only a table of them."""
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
        """The contract as a message, the LLM or an API's caller sees it: without the parameters that have a Source."""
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
        """A copy with these changes. Unlike model_copy, it leaves behind what was cached."""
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
        """The line of a setting, of "name" or of "confirmation". It is 1 where the file has none."""
        return dict(self.lines).get(setting, 1)

    def rule_for(self, code: str) -> ErrorRule | None:
        return next((rule for rule in self.errors if rule.code == code), None)

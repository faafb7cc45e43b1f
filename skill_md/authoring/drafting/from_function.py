"""A draft from a tool's signature and docstring. It needs no LLM."""

import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import product
from types import NoneType

import docstring_parser

from skill_md.authoring.agent_skills import LONGEST
from skill_md.authoring.annotations import SkillType, options_of, output_fields, record_fields, skill_type
from skill_md.authoring.check.tool_codes import codes_of
from skill_md.authoring.drafting.drafts import Draft, NoDraft, Workspace
from skill_md.authoring.skill_text import first_sentence, is_output_name, markdown_table, read_parameters, skill_text
from skill_md.catalog.toolbox import Toolbox
from skill_md.catalog.tools import CONTEXT, Tool
from skill_md.contract.findings import Report
from skill_md.contract.model import skill_id
from skill_md.contract.parameter_types import read_type
from skill_md.contract.parser import parse
from skill_md.contract.tools import endpoint_of, tool_in
from skill_md.errors import Base, ProjectError
from skill_md.locales import language_of

MAX_TITLE = 20
_COLUMNS = ("name", "type", "required", "default", "values", "description")
# These reach a tool as a str too, so an argument's name may choose them.
_BY_NAME = {"email": "email", "phone": "phone", "url": "url", "password": "secret", "secret": "secret"}


def draft_from(workspace: Workspace, name: str, skill: str | None) -> Draft:
    """Draft a skill for the tool of this name. Without an id in `skill`, it is named after the function."""
    tool = _tool(workspace, name)
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_+", " ", name.rpartition(".")[2]).lower().strip()
    skill = skill or skill_id(words)
    workspace.refuse_id(skill)
    writer = _Writer(workspace, tool, skill, words)
    draft, _ = workspace.check(writer.draft(writes=tool.facts.writes))
    if any(finding.rule.startswith("write-") for finding in draft.findings):
        draft, _ = workspace.check(writer.draft(writes=True))
    if draft.count("error"):
        raise NoDraft(workspace.report(draft))
    return draft


def _tool(workspace: Workspace, name: str) -> Tool:
    report = Report("", workspace.language)
    contract = tool_in(name) == name and not endpoint_of(name) and parse(f"## Tools\n- {name}", report)
    if not contract:
        raise ProjectError(workspace.worded("function.invalid", name=name))
    folders = workspace.tool_folders
    if tools := [*Toolbox(folders, workspace.config).tools_of(contract, folders[0], report)]:
        return tools[0]
    raise ProjectError(f"{report.findings[-1].message} {report.findings[-1].fix}")


class _Writer:
    """Writes the SKILL.md for one function."""

    def __init__(self, workspace: Workspace, tool: Tool, skill: str, words: str) -> None:
        self._workspace, self._tool, self._id = workspace, tool, skill
        self._words = words.capitalize()
        docstring = docstring_parser.parse(inspect.getdoc(tool.function) or "")
        self._documented = {each.arg_name: each for each in docstring.params}
        # In a description, a phrase in quotes would count as a trigger.
        opening = re.sub(r'["“”「」『』]', "", (docstring.description or "").strip().split("\n\n")[0])
        self._summary = " ".join(opening.split())[: LONGEST["description"]]
        self._arguments = {name: each for name, each in tool.arguments.items() if name != CONTEXT}
        self._untyped: list[str] = []
        self._types = {name: self._type(each) for name, each in self._arguments.items()}

    def draft(self, *, writes: bool) -> Draft:
        front = {
            "name": self._id,
            "description": self._summary or f"{self._words}.",
            "metadata": {"version": "1.0"} | ({"writes": "yes"} if writes else {}),
        }
        notes = [
            self._workspace.worded("function.inexact", name=name, kind=found.word, tool=self._tool.name)
            for name, found in self._types.items()
            if not (found.is_exact or name in self._tool.converters)
        ]
        if self._untyped:
            notes.append(self._workspace.worded("function.untyped", names=", ".join(self._untyped)))
        if not writes:
            notes.append(self._workspace.worded("function.reads", tool=self._tool.name))
        text = skill_text(self._workspace.language, front, self._title(), self._sections())
        return Draft(self._id, text, notes=tuple(notes))

    def _title(self) -> str:
        """The skill's title. Users read it, so a Chinese docstring does not get the function's English name."""
        if language_of(self._summary) == "zh" and language_of(self._id) != "zh":
            for clause in re.finditer(r"\w[\w 、/-]*", self._summary):
                if language_of(clause[0]) == "zh":
                    return clause[0][:MAX_TITLE].rstrip(" 、/-")
        return self._id.replace("-", " ").capitalize()

    def _sections(self) -> Iterator[tuple[str, str]]:
        sentence = first_sentence(self._summary)
        triggers = [self._words, *([sentence] if re.fullmatch(r"\w[\w ,，'-]{1,80}", sentence) else [])]
        yield "triggers", "".join(f"- {text}\n" for text in {each.lower(): each for each in triggers}.values())
        yield "parameters", self._parameter_table([*self._rows()])
        yield "tools", f"- {self._tool.name}\n"
        fields = output_fields(self._tool.resolved(inspect.signature(self._tool.function).return_annotation))
        if all(map(is_output_name, fields)):  # or a field would be held back
            rows = [(name, "string" if each.word == "enum" else each.word) for name, each in fields.items()]
            yield "output", self._table("output_columns", ("name", "type"), rows)
        codes = sorted(codes_of(self._tool.function).found.difference(Base))
        rows = [(code, "") for code in codes]
        yield "errors", self._table("error_columns", ("code", "message"), rows, keep_empty=True)
        needed = [name for name, each in self._arguments.items() if self._is_required(each)]
        rows = [(f"/{self._id}", self._workspace.worded("function.asks", name=name)) for name in needed[:1]]
        yield "tests", self._table("test_columns", ("say", "expect"), rows)

    def _type(self, argument: inspect.Parameter) -> SkillType:
        """The type that its annotation gives, or else its docstring or default. With none, it is noted as untyped."""
        found = skill_type(self._tool.resolved(argument.annotation))
        if not (found.kind or found.many):
            documented = getattr(self._documented.get(argument.name), "type_name", None)
            read = read_type(documented or type(argument.default).__name__)
            if not (read or _kind_by_name(argument.name)):
                self._untyped.append(argument.name)
            kind, many = read or ("string", False)
            found = SkillType("string" if kind == "enum" else kind, many)
        return _narrowed_by_name(found, argument.name)

    def _is_required(self, argument: inspect.Parameter) -> bool:
        may_be_none = NoneType in options_of(self._tool.resolved(argument.annotation))
        return argument.default is argument.empty and not may_be_none

    def _rows(self) -> Iterator[Sequence[str]]:
        """The rows of the Parameters table: one for each argument, and after a record those of its fields."""
        for argument in self._arguments.values():
            found = self._types[argument.name]
            name, kind, *rest = self._row(argument)
            fields = self._field_rows(argument) if found.kind == "object" else []
            yield name, "list" if fields and found.many else kind, *rest
            yield from fields

    def _field_rows(self, argument: inspect.Parameter) -> list[Sequence[str]]:
        """The rows for a record's fields. Unless each can have one, none does, and the argument takes any JSON."""
        rows: list[Sequence[str]] = []
        for name, field in record_fields(self._tool.resolved(argument.annotation)).items():
            found = _narrowed_by_name(skill_type(field.annotation), name)
            required = self._yes_or_no(field.is_required)
            rows.append((f"{argument.name}.{name}", found.word, required, "", ", ".join(found.choices), ""))
        _, findings = read_parameters(self._parameter_table([(argument.name, "object", "", "", "", ""), *rows]))
        return [] if findings else rows

    def _row(self, argument: inspect.Parameter) -> Sequence[str]:
        """The fullest row that reads back as meant. A docstring was not written to be enforced."""
        found = self._types[argument.name]
        without_choices = found._replace(kind="string" if found.kind == "enum" else found.kind, choices=())
        description = " ".join((getattr(self._documented.get(argument.name), "description", "") or "").split())
        descriptions = (description, first_sentence(description), "")
        defaults = ("" if found.kind == "secret" else _default_cell(argument.default), "")
        required = self._yes_or_no(self._is_required(argument))
        for kind, text, default in product((found, without_choices), descriptions, defaults):
            row = argument.name, kind.word, required, default, ", ".join(kind.choices), text
            parameters, findings = read_parameters(self._parameter_table([row]))
            read = [(each.default or "", tuple(choice.value for choice in each.type.choices)) for each in parameters]
            if not findings and (default, kind.choices) in read:
                break
        return row

    def _yes_or_no(self, is_so: bool) -> str:
        return self._workspace.worded("function.yes" if is_so else "function.no")

    def _parameter_table(self, rows: Sequence[Sequence[str]]) -> str:
        return self._table("parameter_columns", _COLUMNS, rows)

    def _table(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]], keep_empty: bool = False) -> str:
        escaped = [[*map(_cell, row)] for row in rows]
        return markdown_table(self._workspace.language, name, columns, escaped, keep_empty=keep_empty)


def _kind_by_name(name: str) -> str | None:
    return _BY_NAME.get(name.lower().rpartition("_")[2])


def _narrowed_by_name(found: SkillType, name: str) -> SkillType:
    """The type, with a string made an email, a phone, a URL or a secret where the name says so."""
    return found._replace(kind=_kind_by_name(name) or "string") if found.kind == "string" else found


def _default_cell(default: object) -> str:
    if isinstance(default, bool):
        return str(default).lower()
    return str(default) if type(default) in (str, int, float) else ""


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("<!--", "&lt;!--")

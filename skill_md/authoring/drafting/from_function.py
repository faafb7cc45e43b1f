"""A draft from a tool's signature and docstring. It needs no LLM."""

import inspect
import re
from collections.abc import Iterator, Sequence
from itertools import product
from types import NoneType

import docstring_parser

from skill_md.authoring.check.portability import LONGEST
from skill_md.authoring.check.signatures import options_of
from skill_md.authoring.check.tool_codes import codes_of
from skill_md.authoring.drafting.annotations import Typed, fields_of, record_keys, typed
from skill_md.authoring.drafting.drafts import Draft, NoDraft, Workspace
from skill_md.authoring.skill_text import first_sentence, skill_text, table
from skill_md.catalog.toolbox import Toolbox
from skill_md.catalog.tools import CONTEXT, Tool
from skill_md.contract.findings import Report
from skill_md.contract.model import skill_id
from skill_md.contract.parameters import read_type
from skill_md.contract.parser import parse
from skill_md.contract.tools import endpoint_of, tool_in
from skill_md.errors import Base, ProjectError
from skill_md.locales import language_of

MAX_TITLE = 20
_COLUMNS = ("name", "type", "required", "default", "values", "description")
# These reach a tool as a str too, so an argument's name may choose them.
_BY_NAME = {"email": "email", "phone": "phone", "url": "url", "password": "secret", "secret": "secret"}


def draft_from(workspace: Workspace, name: str, skill: str | None) -> Draft:
    tool = _tool(workspace, name)
    words = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|_+", " ", name.rpartition(".")[2]).lower().strip()
    workspace.refuse_id(skill := skill or skill_id(words))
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
    folders = [workspace.root / each for each in workspace.config.tools]
    for tool in Toolbox(folders, workspace.config).tools_of(contract, folders[0], report):
        return tool
    raise ProjectError(f"{report.findings[-1].message} {report.findings[-1].fix}")


class _Writer:
    """Writes the SKILL.md for one function."""

    def __init__(self, workspace: Workspace, tool: Tool, skill: str, words: str) -> None:
        self._workspace, self._tool, self._id, self._words = workspace, tool, skill, words.capitalize()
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
        """Users read it, so a Chinese docstring does not get the function's English name."""
        if language_of(self._summary) == "zh" and language_of(self._id) != "zh":
            for clause in re.finditer(r"\w[\w 、/-]*", self._summary):
                if language_of(clause[0]) == "zh":
                    return clause[0][:MAX_TITLE].rstrip(" 、/-")
        return self._id.replace("-", " ").capitalize()

    def _sections(self) -> Iterator[tuple[str, str]]:
        sentence = first_sentence(self._summary)
        triggers = [self._words, *([sentence] if re.fullmatch(r"\w[\w ,，'-]{1,80}", sentence) else [])]
        yield "triggers", "".join(f"- {text}\n" for text in {each.lower(): each for each in triggers}.values())
        yield "parameters", self._table("parameter_columns", _COLUMNS, [*self._rows()])
        yield "tools", f"- {self._tool.name}\n"
        fields = fields_of(self._tool.resolved(inspect.signature(self._tool.function).return_annotation))
        if all(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) for name in fields):  # or a field would be held back
            rows = [(name, "string" if each.word == "enum" else each.word) for name, each in fields.items()]
            yield "output", self._table("output_columns", ("name", "type"), rows)
        codes = sorted(codes_of(self._tool.function).found.difference(Base))
        yield "errors", self._table("error_columns", ("code", "message"), [(code, "") for code in codes], whole=True)
        needed = [name for name, each in self._arguments.items() if self._is_required(each)]
        rows = [(f"/{self._id}", self._workspace.worded("function.asks", name=name)) for name in needed[:1]]
        yield "tests", self._table("test_columns", ("say", "expect"), rows)

    def _type(self, argument: inspect.Parameter) -> Typed:
        found = typed(self._tool.resolved(argument.annotation))
        stated = getattr(self._documented.get(argument.name), "type_name", None)
        named = _BY_NAME.get(argument.name.lower().rpartition("_")[2])
        if not (found.kind or found.many):
            read = read_type(stated or type(argument.default).__name__)
            self._untyped += [] if read or named else [argument.name]
            kind, many = read or ("string", False)
            found = Typed("string" if kind == "enum" else kind, many)
        return found._replace(kind=named) if named and found.kind == "string" else found

    def _is_required(self, argument: inspect.Parameter) -> bool:
        may_be_none = NoneType in options_of(self._tool.resolved(argument.annotation))
        return argument.default is argument.empty and not may_be_none

    def _rows(self) -> Iterator[Sequence[str]]:
        for argument in self._arguments.values():
            row, found = self._row(argument), self._types[argument.name]
            fields = self._field_rows(argument) if found.kind == "object" else []
            yield (row[0], "list" if found.many else row[1], *row[2:]) if fields else row
            yield from fields

    def _field_rows(self, argument: inspect.Parameter) -> list[Sequence[str]]:
        """Of a record. Unless each field can have a row, none gets one, and the argument takes any JSON."""
        rows: list[Sequence[str]] = []
        for name, key in record_keys(self._tool.resolved(argument.annotation)).items():
            found, named = typed(key.annotation), _BY_NAME.get(name.lower().rpartition("_")[2])
            found = found._replace(kind=named) if named and found.kind == "string" else found
            required = self._workspace.worded("function.yes" if key.is_required else "function.no")
            rows.append((f"{argument.name}.{name}", found.word, required, "", ", ".join(found.choices), ""))
        table = self._table("parameter_columns", _COLUMNS, [(argument.name, "object", "", "", "", ""), *rows])
        report = Report("")
        parse(f"## Description\nA row.\n## Reply\nDone.\n## Parameters\n{table}", report)
        return [] if report.findings else rows

    def _row(self, argument: inspect.Parameter) -> Sequence[str]:
        """The fullest row that reads back as meant. A docstring was not written to be enforced."""
        found, given = self._types[argument.name], argument.default
        default = str(given) if type(given) in (str, int, float, bool) and found.kind != "secret" else ""
        default = default.lower() if isinstance(given, bool) else default
        description = " ".join((getattr(self._documented.get(argument.name), "description", "") or "").split())
        required = self._workspace.worded("function.yes" if self._is_required(argument) else "function.no")
        unlisted = found._replace(kind="string" if found.kind == "enum" else found.kind, choices=())
        for kind, text, value in product(
            (found, unlisted), (description, first_sentence(description), ""), (default, "")
        ):
            row = argument.name, kind.word, required, value, ", ".join(kind.choices), text
            report = Report("")
            table = self._table("parameter_columns", _COLUMNS, [row])
            contract = parse(f"## Description\nA row.\n## Reply\nDone.\n## Parameters\n{table}", report)
            for read in contract.parameters if contract and not report.findings else ():
                if (read.default or "", tuple(each.value for each in read.type.choices)) == (value, kind.choices):
                    return row
        return row

    def _table(self, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]], *, whole: bool = False) -> str:
        return table(self._workspace.language, name, columns, [[*map(_cell, row)] for row in rows], whole=whole)


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|").replace("<!--", "&lt;!--")

"""The Tests section: one table a conversation.

A slip here can't make the skill run wrongly, so every finding is a warning, and its rule starts with TEST_RULE.
"""

import re

from skill_md.contract.blocks import Block, Heading, Text
from skill_md.contract.columns import NamedRow, has_column, read_rows
from skill_md.contract.expectations import MAX_CELL, read_expect
from skill_md.contract.expected import Expectation
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract
from skill_md.contract.sections import Section
from skill_md.contract.stubs import read_stubs
from skill_md.contract.table_rule import Table
from skill_md.contract.vocabulary import is_blank, plain, recognise, split_list, unquoted

TEST_RULE = "test-"
_ATTRIBUTE = re.compile(r"""(?:user\.)?(\w+) ?[=＝:：] ?("[^"]*"|“[^”]*”|[^\s,，;；、"“=＝]+)(?:[\s,，;；、]+|$)""")


def read_tests(sections: list[Section], contract: Contract, report: Report) -> tuple[tuple[Expectation, ...], ...]:
    conversations = (
        _expectations(Section(section.kind, section.heading, tables), title, contract, report)
        for section in sections
        for title, tables in _conversations(section, report)
    )
    return tuple(filter(None, conversations))


def _conversations(section: Section, report: Report) -> list[tuple[str, list[Block]]]:
    """The title and the tables of each conversation. It has several tables where a blank line has split one."""
    found: list[tuple[str, list[Block]]] = []
    title = ""
    for block, following in zip(section.blocks, [*section.blocks[1:], None], strict=False):
        if isinstance(block, Table):
            if title or not found or block.headed or has_column(block, "test_columns", "say"):
                found.append((title, []))
            found[-1][1].append(block)
            title = ""
        elif isinstance(block, Heading) or (
            isinstance(block, Text) and isinstance(following, Table) and not block.bullet
        ):
            title = title or plain(block.text).rstrip(":：")
        elif not (isinstance(block, Text) and (block.runs_on or is_blank(block.text))):
            report.add("test-prose", block.line)
    return found


def _expectations(section: Section, title: str, contract: Contract, report: Report) -> tuple[Expectation, ...]:
    """The rows of one conversation. After any slip they keep only what the user says, and are not run."""
    drawing, slips = Report(report.file, report.language), Report(report.file, report.language)
    rows = list(read_rows(section, "test_columns", "say", drawing))
    if rows and not any("expect" in row.cells for row in rows):
        drawing.add("column-missing", section.tables[0].line, column="Expect")
    elif not (rows or drawing.findings):
        slips.add("test-empty", section.tables[0].line)
    for finding in drawing.findings:
        slips.add("test-table", finding.line, message=finding.message, fix=finding.fix)
    # The cells of a table that is drawn wrongly would only give more findings for the same slip.
    expectations = [_expectation(row, title, contract, drawing if drawing.findings else slips) for row in rows]
    report.findings += slips.findings
    if slips.findings:  # with a stub misread, a real tool would run in its place
        return tuple(Expectation(say=each.say, line=each.line) for each in expectations if each.say or each.files)
    return tuple(expectations)


def _expectation(row: NamedRow, title: str, contract: Contract, report: Report) -> Expectation:
    say = unquoted(plain(row.raw("say")))  # "none" and 没有 are things to say, not empty cells
    files = tuple(split_list(row.text("attach"), ",，、;；\n"))
    if not re.search(r"[^-—–\s]", say):
        say = ""
        if not files:
            report.add("test-say", row.line)
    return Expectation(
        say=say,
        line=row.line,
        title=title,
        files=files,
        stubs=read_stubs(row.raw("returns"), row.line, report),
        judge=row.text("judge"),
        caller=_caller(row, report),
        **read_expect(plain(row.raw("expect")), row.line, contract, report),
    )


def _caller(row: NamedRow, report: Report) -> tuple[tuple[str, str], ...] | None:
    """The attributes in a Caller cell: none for an anonymous caller, and None for an empty cell."""
    text = row.text("caller")
    if not text or recognise("no_caller", text):
        return () if text else None
    if re.fullmatch(r"[\w.@+-]+", text):
        return (("id", text),)
    attributes = [(name, unquoted(value)) for name, value in _ATTRIBUTE.findall(text[:MAX_CELL])]
    if len(text) > MAX_CELL or _ATTRIBUTE.sub("", text) or len(dict(attributes)) < len(attributes):
        report.add("test-caller", row.line, text=text)
    return tuple(attributes)

"""The Tests section: one table a conversation.

A slip here can't make the skill run wrongly, so every finding is a warning, and its rule starts with TEST_RULE.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from skill_md.contract.blocks import Block, Heading, Text
from skill_md.contract.columns import Record, has_column, read_records
from skill_md.contract.expectations import MAX_CELL, read_expect
from skill_md.contract.findings import Report
from skill_md.contract.model import Contract, Expectation
from skill_md.contract.sections import Section
from skill_md.contract.stubs import read_stubs
from skill_md.contract.table_rule import Table
from skill_md.contract.vocabulary import is_blank, plain, recognise, unquoted

TEST_RULE = "test-"
_ATTRIBUTE = re.compile(r"""(?:user\.)?(\w+) ?[=＝:：] ?("[^"]*"|“[^”]*”|[^\s,，;；、"“=＝]+)(?:[\s,，;；、]+|$)""")


@dataclass
class _Conversation:
    title: str
    tables: list[Block] = field(default_factory=list)
    """More than one where a blank line has split it."""


def read_tests(sections: list[Section], contract: Contract, report: Report) -> tuple[tuple[Expectation, ...], ...]:
    conversations = (
        _rows(Section(section.kind, section.heading, conversation.tables), conversation.title, contract, report)
        for section in sections
        for conversation in _conversations(section, report)
    )
    return tuple(filter(None, conversations))


def _conversations(section: Section, report: Report) -> Iterator[_Conversation]:
    found: list[_Conversation] = []
    title = ""
    for block, following in zip(section.blocks, [*section.blocks[1:], None], strict=False):
        if isinstance(block, Table):
            if title or not found or block.headed or has_column(block, "test_columns", "say"):
                found.append(_Conversation(title))
            found[-1].tables.append(block)
            title = ""
        elif isinstance(block, Heading) or (
            isinstance(block, Text) and isinstance(following, Table) and not block.bullet
        ):
            title = title or plain(block.text).rstrip(":：")
        elif not (isinstance(block, Text) and (block.runs_on or is_blank(block.text))):
            report.add("test-prose", block.line)
    yield from found


def _rows(section: Section, title: str, contract: Contract, report: Report) -> tuple[Expectation, ...]:
    drawing, slips = Report(report.file, report.language), Report(report.file, report.language)
    records = list(read_records(section, "test_columns", "say", drawing))
    if records and not any("expect" in record.cells for record in records):
        drawing.add("column-missing", section.tables[0].line, column="Expect")
    elif not (records or drawing.findings):
        slips.add("test-empty", section.tables[0].line)
    for finding in drawing.findings:
        slips.add("test-table", finding.line, message=finding.message, fix=finding.fix)
    # The cells of a table that is drawn wrongly would only give more findings for the same slip.
    rows = [_row(record, title, contract, drawing if drawing.findings else slips) for record in records]
    report.findings += slips.findings
    if slips.findings:  # with a stub misread, a real tool would run in its place
        return tuple(Expectation(say=row.say, line=row.line) for row in rows if row.say)
    return tuple(rows)


def _row(record: Record, title: str, contract: Contract, report: Report) -> Expectation:
    say = unquoted(plain(record.raw("say")))  # "none" and 没有 are things to say, not empty cells
    if not re.search(r"[^-—–\s]", say):
        report.add("test-say", record.line)
    return Expectation(
        say=say,
        line=record.line,
        title=title,
        stubs=read_stubs(record.raw("returns"), record.line, report),
        judge=record.text("judge"),
        caller=_caller(record, report),
        **read_expect(plain(record.raw("expect")), record.line, contract, report),
    )


def _caller(record: Record, report: Report) -> tuple[tuple[str, str], ...] | None:
    text = record.text("caller")
    if not text or recognise("no_caller", text):
        return () if text else None
    if re.fullmatch(r"[\w.@+-]+", text):
        return (("id", text),)
    attributes = [(name, unquoted(value)) for name, value in _ATTRIBUTE.findall(text[:MAX_CELL])]
    if len(text) > MAX_CELL or _ATTRIBUTE.sub("", text) or len(dict(attributes)) < len(attributes):
        report.add("test-caller", record.line, text=text)
    return tuple(attributes)

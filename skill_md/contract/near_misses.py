"""Spots what an author meant as part of a contract, where a slip keeps it from being read as one."""

import re
from collections.abc import Iterator
from itertools import islice

from skill_md.contract.blocks import Block, Fence, Heading, Text
from skill_md.contract.columns import has_column
from skill_md.contract.findings import Report, misspelling_of
from skill_md.contract.likeness import likeness_of
from skill_md.contract.sections import MAX_SPELLING_CHECKS, NOTES, Document, Section, kind_of
from skill_md.contract.tools import entries, mentioned_tools, names_only_tools, tool_in, tools_anywhere
from skill_md.contract.vocabulary import labelled, own_word, plain, recognise, term, vocabulary
from skill_md.locales import phrases

_BARE_TOOL = re.compile(r"[\w.]+(\(.*\))?")
_BOLD_LINE = re.compile(r"\*\*.{1,30}\*\*\W?")
_ERROR_BULLET = re.compile(r"[A-Z]+(?:_[A-Z]+)+ ?[:：]")
_NAME_LINE = re.compile(r"(?m)^name ?[:=]")
# Subheadings that mean something of their own inside a section.
_AT_HOME = (("errors", "timeout"), ("triggers", "not_for"), ("description", "triggers"), ("description", "not_for"))
_TELLING_COLUMNS = (
    ("parameters", "parameter_columns", ("name", "required")),
    ("parameters", "parameter_columns", ("name", "type")),
    ("errors", "error_columns", ("code", "message")),
    ("tests", "test_columns", ("say", "expect")),
)


def warn_if_almost_contract(document: Document, has_front_matter: bool, report: Report) -> None:
    """Warn once of a free-form file that seems to be meant as a contract."""
    # Public skills use most of the format's headings for other things. Few list triggers or lack front matter.
    is_ours = bool(document.of("triggers")) or not has_front_matter
    takes_values = any(section.tables for section in document.of("parameters"))
    for section in [document.preamble, *document.sections][:MAX_SPELLING_CHECKS]:
        for line in _slips(section, is_ours, takes_values):
            report.add("almost-contract", max(line, 1), section=section.heading.text)
            return


def _is_almost_tools_or_reply(section: Section, is_ours: bool, takes_values: bool) -> bool:
    if section.kind == "tools":
        cells = (cell for table in section.tables for row in table.rows for cell in row.cells)
        starts = [*cells, *(fence.text for fence in section.fences), *(entry.text for entry in entries(section))]
        starts += [labelled(text.text)[1] for text in section.texts]
        return any(map(tool_in, starts)) or (is_ours and not section.is_empty)
    if names_only_tools(section):
        bare = all(_BARE_TOOL.fullmatch(plain(entry.text)) for entry in entries(section))
        return bare or is_ours or _is_near(section.heading.text)
    if _is_near(section.heading.text):
        return is_ours or bool(mentioned_tools(section.heading.text))
    like = likeness_of(section.heading.text) if is_ours else None
    if like and like.by != "part" and (like.kind == "reply" or (like.kind == "tools" and tools_anywhere(section))):
        return True
    return (is_ours or takes_values) and any("{{" in text.text for text in section.texts)


def _slips(section: Section, is_ours: bool, takes_values: bool) -> Iterator[int]:
    """The lines of a section at which its author may have tried to say how the skill runs."""
    if _is_almost_tools_or_reply(section, is_ours, takes_values):
        yield section.line
    if is_ours:
        yield from (block.line for block in section.blocks[:MAX_SPELLING_CHECKS] if _is_near(_as_heading(block)))
    # A fence left open swallows the sections after it, and so does one around the whole file.
    for fence in section.fences:
        if not fence.closed or (is_ours and len(section.blocks) == 1 and not section.line):
            kinds = map(kind_of, re.findall(r"(?m)^## (.*)", fence.text))
            if any(kind in ("tools", "reply") for kind in kinds):
                yield fence.line


def _as_heading(block: Block) -> str:
    """The text of a subheading, or of a line that stands in for one."""
    if isinstance(block, Text) and not block.bullet:
        return block.text if labelled(block.text)[0] or block.text.startswith("**") else ""
    return block.text if isinstance(block, Heading) else ""


def _is_near(heading: str) -> bool:
    """Whether a heading is, or is a slip for, one that people put over a reply or tools."""
    return bool(misspelling_of(term(labelled(heading)[0] or heading), vocabulary("near_sections")))


def report_misplaced_front_matter(document: Document, report: Report) -> None:
    for block in document.preamble.blocks:
        if isinstance(block, Text | Fence) and _NAME_LINE.search(block.text):
            report.add("front-matter-misplaced", block.line)
            return


def _would_be_headings(section: Section) -> Iterator[tuple[str, int]]:
    """The start of a heading such as `## Output: JSON`, subheadings, and lines that are all bold."""
    if section.kind == NOTES and section.heading.level > 1:
        yield labelled(section.heading.text)[0], section.line
    if section.kind == "tests" or recognise("examples", section.heading.text):
        return
    for block in section.blocks:
        if isinstance(block, Heading) or (isinstance(block, Text) and _BOLD_LINE.fullmatch(block.text)):
            yield block.text, block.line


def warn_of_lost_sections(document: Document, report: Report) -> None:
    """Warn of notes and subheadings that hold what the contract lacks, and so were probably meant as that section."""
    present = {section.kind for section in document.sections}
    reported = {finding.line for finding in report.findings if finding.rule == "heading-unread"}
    for section in [document.preamble, *document.sections]:
        for heading, line in islice(_would_be_headings(section), MAX_SPELLING_CHECKS):
            meant, word = kind_of(heading), plain(heading).rstrip(":：")
            if not meant and (like := likeness_of(heading)) and like.by == "sound":
                meant, word = like.kind, like.heading
            if meant and meant not in present and (section.kind, meant) not in _AT_HOME:
                report.add("heading-missing", line, word=word)
    for section in [document.preamble, *document.of(NOTES)]:
        if section.line not in reported:
            _warn_of_telling_notes(section, present, report)


def _warn_of_telling_notes(section: Section, present: set[str], report: Report) -> None:
    """Warn of a note whose tables or bullets show that it is meant as a section."""
    for kind, columns, needed in _TELLING_COLUMNS:
        for table in section.tables:
            if kind not in present and all(has_column(table, columns, column) for column in needed):
                report.add("heading-missing", table.line, word=own_word(kind, report.written_in))
    if "tools" not in present and names_only_tools(section):
        report.add("heading-missing", entries(section)[0].line, word=own_word("tools", report.written_in))
    bullets = [text for text in section.texts if text.bullet]
    if "errors" not in present and bullets and all(_ERROR_BULLET.match(plain(text.text)) for text in bullets):
        report.add("heading-missing", bullets[0].line, word=own_word("errors", report.written_in))
    for text in section.texts:
        if "_" in text.text and phrases("format", "one_of.remark").search(text.text):
            report.add("parameter-prose", text.line, text=text.text)

"""Notes whose heading resembles a section's. Each is read as that section where that is plain and safe, or reported."""

import re
from collections.abc import Callable
from dataclasses import replace

from skill_md.contract.columns import has_column
from skill_md.contract.findings import Report
from skill_md.contract.likeness import Likeness, likeness_of
from skill_md.contract.questions import OTHER_WAYS_TO_RUN, runs_another_way
from skill_md.contract.sections import MAX_SPELLING_CHECKS, NOTES, Document, Section
from skill_md.contract.settings import GUARDS, READERS, before_remark, is_value_of
from skill_md.contract.steps import has_steps
from skill_md.contract.tools import names_only_tools, tools_anywhere
from skill_md.contract.triggers import SAYINGS
from skill_md.contract.vocabulary import plain, term, vocabulary

# A note may hold private text, or name a tool that nobody meant to be called.
SHOW_OR_CALL = (*OTHER_WAYS_TO_RUN, "confirmation")
# What stands under these shows well enough what they are.
TELLING = (*SAYINGS, "parameters", "errors", "tests", "writes", "confirm")
ONCE_A_LANGUAGE = (*SAYINGS, "reply", "confirmation")
_ERROR_CODE = re.compile(r"[A-Z]+\\?_[A-Z]+|TIMEOUT")


def _table(columns: str, *needed: str) -> Callable[[Section], bool]:
    """A test of whether a section has a table with these columns."""
    return lambda section: any(all(has_column(table, columns, each) for each in needed) for table in section.tables)


def _has_sayings(section: Section) -> bool:
    return any(text.bullet or not text.text.endswith(("。", ".")) or '"' in text.text for text in section.texts)


# For a kind of section, whether a note holds what would stand in one.
_HOLDS: dict[str, Callable[[Section], bool]] = {
    **dict.fromkeys(SAYINGS, _has_sayings),
    "parameters": _table("parameter_columns", "name"),
    "rules": _table("rule_columns", "check"),
    "tests": _table("test_columns", "say"),
    "steps": has_steps,
    "tools": lambda section: bool(tools_anywhere(section)),
    "errors": lambda section: bool(_ERROR_CODE.search(section.source)),
    "output": lambda section: "{" in section.source or _table("output_columns", "name")(section),
}


def with_meant_sections(document: Document, report: Report, *, guessing: bool) -> Document:
    """A contract's document, with each note that is plainly meant as a section read as that section.

    Without `guessing`, only the guards are read so, and the others are reported.
    """
    sections = [*document.sections]
    for index, section in enumerate(sections[:MAX_SPELLING_CHECKS]):
        like = likeness_of(section.heading.text) if section.kind == NOTES and not section.is_empty else None
        if not (like and _is_meant(section, like, document)):
            continue
        facts = {"word": plain(section.heading.text), "meant": like.heading}
        if (guessing or like.kind in GUARDS) and _is_safe_to_read(section, like, document):
            sections[index] = replace(section, kind=like.kind)
            if like.by != "meaning":
                report.add("heading-spelling", section.line, **facts)
        else:
            is_plain = like.by == "sound" or (like.by != "part" and _is_unmistakable(section, like))
            report.add("heading-unread", section.line, **facts, kind=like.kind, plain="yes" if is_plain else "")
    return replace(document, sections=sections)


def with_meant_sayings(document: Document, report: Report) -> Document:
    """A free-form document, with each heading that sounds like 触发示例 or 反例 read as that section."""
    sections = [*document.sections]
    for index, section in enumerate(sections[:MAX_SPELLING_CHECKS]):
        like = (
            likeness_of(section.heading.text) if section.kind == NOTES and not section.heading.text.isascii() else None
        )
        if like and like.by == "sound" and like.kind in SAYINGS:
            sections[index] = replace(section, kind=like.kind)
            report.add("heading-spelling", section.line, word=plain(section.heading.text), meant=like.heading)
    return replace(document, sections=sections)


def as_if_meant(document: Document) -> Document:
    """The document as it would be if each heading that surely means a section were one. Nothing is reported.

    This tells a contract from a free-form file, so the vaguer headings, which those use too, stay notes.
    """

    def meant(section: Section) -> Section:
        like = likeness_of(section.heading.text) if section.kind == NOTES else None
        is_vague = term(section.heading.text) in vocabulary("near_sections")
        is_sure = like and like.is_sure and not is_vague and _is_safe_to_read(section, like, document)
        return replace(section, kind=like.kind) if like and is_sure else section

    return replace(document, sections=[*map(meant, document.sections[:MAX_SPELLING_CHECKS])])


def _is_meant(section: Section, like: Likeness, document: Document) -> bool:
    """Whether a note was probably meant as the section that it resembles."""
    if like.by == "sound":
        return True
    if like.kind == "tools" and like.by != "part" and names_only_tools(section):
        listed = {name for each in document.of("tools") + document.of("steps") for name in tools_anywhere(each)}
        return not listed.issuperset(tools_anywhere(section))
    if _is_given(like, document):
        return False
    return _is_unmistakable(section, like) if like.by == "part" else like.is_sure or _holds(section, like.kind)


def _is_given(like: Likeness, document: Document) -> bool:
    """Whether the document has that section already, under its right heading."""
    rivals = document.of(like.kind) + (document.of("steps") if like.kind == "tools" else [])
    if like.kind in ONCE_A_LANGUAGE and like.by != "part":
        return any(each.heading.text.isascii() == like.heading.isascii() for each in rivals)
    return bool(rivals)


def _holds(section: Section, kind: str) -> bool:
    """Whether what stands there could stand in a section of that kind."""
    if kind in READERS:
        return len(section.texts) > 0 and is_value_of(kind, before_remark(kind, plain(section.texts[0].text)))
    return _HOLDS[kind](section) if kind in _HOLDS else bool(section.texts or section.fences)


def _is_unmistakable(section: Section, like: Likeness) -> bool:
    """Whether what a note holds shows its kind. Any prose could be a reply, a description or a group's name."""
    if like.kind in SHOW_OR_CALL and like.kind not in _HOLDS:
        return "{{" in section.source
    if like.kind in SAYINGS:
        return all(text.bullet for text in section.texts) and len(like.heading) > 2
    return like.kind in (*_HOLDS, "writes", "confirm", "enabled", "timeout") and _holds(section, like.kind)


def _is_safe_to_read(section: Section, like: Likeness, document: Document) -> bool:
    """Whether a note can be read as that section with no risk of showing private text or calling a stray tool."""
    if like.by == "part" or not _holds(section, like.kind):
        return False
    if like.kind == "tools":
        return names_only_tools(section) and (not runs_another_way(document) or _reply_needs_a_tool(document))
    if like.kind in SHOW_OR_CALL:
        return like.is_sure and not runs_another_way(document)
    if like.kind in TELLING:
        return like.kind in SAYINGS or not document.of(like.kind)
    return like.by == "sound" and not document.of(like.kind)


def _reply_needs_a_tool(document: Document) -> bool:
    """Whether the reply reads a name that only a tool can give, and the file lists no tool.

    Then the file could not load without one, so no note that was private can become a call.
    """
    if any(map(document.of, ("tools", "steps", "prompt", "output"))):
        return False
    given = {word for each in document.of("parameters") for word in re.findall(r"\w+", each.source.replace("\\_", "_"))}
    replies = " ".join(each.source for each in document.of("reply")).replace("\\_", "_")
    local_names = re.findall(r"\{%-? *(?:for|set) +(\w+)", replies)
    read = set(re.findall(r"(?:\{\{ *|\{%-? *for \w+ in )([^\W\d]\w*)", replies))
    return bool(read - {*given, *local_names, "loop"})

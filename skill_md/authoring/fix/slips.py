"""How each mechanical slip is mended. Whether the result still means the same is judged in mending.py."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from skill_md.contract.findings import Finding, Report, closest
from skill_md.contract.front_matter import split_front_matter
from skill_md.contract.likeness import likeness_of
from skill_md.contract.meant import SHOW_OR_CALL, as_if_meant
from skill_md.contract.sections import NOTES, Document, Outline
from skill_md.contract.vocabulary import term
from skill_md.locales import meanings
from skill_md.support.yaml_text import YamlNode

Edits = dict[int, list[str]]
"""A line's number, and the lines that take its place."""

_COLUMN_TABLES = tuple(f"{table}_columns" for table in ("parameter", "error", "output", "step", "rule", "question"))
_KEY = re.compile(r"(\s*)([\w-]+)\s?[:：]\s*(.*)")
_DELIMITER = re.compile(r"[-—–－=:：|｜+\s]*[-—–－=][:：|｜+\s]*")
_WIDE_BAR = re.compile(r"(`[^`]*`|\{\{.*?\}\}|\{%.*?%\}|\\.)|｜")
_HEADING_WORDS = re.compile(r"[^\W\d_]+(?: [^\W\d_]+)*")


@dataclass(frozen=True)
class SkillLines:
    """A file's lines without their endings, and what the parser makes of them."""

    lines: list[str]

    def __getitem__(self, number: int) -> str:
        """The line of this number, counted from 1. Past the end it is empty."""
        return self.lines[number - 1] if number <= len(self.lines) else ""

    @cached_property
    def _parts(self) -> tuple[dict[str, YamlNode], str]:
        return split_front_matter(re.sub("[\u00a0\u3000]", " ", "\n".join(self.lines)), Report(""))

    @property
    def front(self) -> dict[str, YamlNode]:
        return self._parts[0]

    @cached_property
    def document(self) -> Document:
        return Outline(self._parts[1], Report("")).forgivingly(Report(""))


def quoted(text: str) -> str:
    """The text as a quoted YAML string.

    A --- is escaped, as the standard's validator would end the front matter there.
    """
    return json.dumps(text, ensure_ascii=False).replace("---", "--\\x2d")


def _heading_space(source: SkillLines, slip: Finding) -> Edits:
    return {slip.line: [re.sub(r"^\s*([#＃]+)\s*", lambda marks: "#" * len(marks[1]) + " ", source[slip.line])]}


def _heading_level(source: SkillLines, slip: Finding) -> Edits:
    # Notes at the sections' level move with them, or they would become part of the section above.
    headings = [section.heading for section in source.document.sections]
    levels = {heading.level for heading in headings if heading.line == slip.line}
    edits: Edits = {}
    for heading in headings:
        if heading.level in levels:
            edits[heading.line] = [re.sub(r"^\s*[#＃]*\s*", "## ", source[heading.line], count=1)]
            edits |= {heading.line + 1: []} if heading.underlined else {}
    return edits


def _heading_spelling(source: SkillLines, slip: Finding) -> Edits:
    written = max(_HEADING_WORDS.findall(slip.facts["word"]), key=len, default="")
    like = likeness_of(slip.facts["word"])
    meant = like.heading if like else _spelling(written, "sections", "settings")
    edits = {slip.line: [source[slip.line].replace(written, meant, 1)]} if written else {}
    # Once one way to run has its usual heading, the others would be notes without theirs.
    if like and like.kind in SHOW_OR_CALL:
        for section, read in zip(source.document.sections, as_if_meant(source.document).sections, strict=False):
            if read.kind in SHOW_OR_CALL and section.kind == NOTES and (other := likeness_of(section.heading.text)):
                edits.setdefault(section.line, [f"## {other.heading}"])
    return edits


def _unread_heading(source: SkillLines, slip: Finding) -> Edits:
    return {slip.line: [f"## {slip.facts['meant']}"]} if slip.facts["plain"] else {}


def _column_spelling(source: SkillLines, slip: Finding) -> Edits:
    written = slip.facts["word"]
    meant = _spelling(written, *_COLUMN_TABLES)
    cell = rf"(?<![^|｜])(\s*){re.escape(written)}(?=\s*(?:[|｜]|$))"
    return {slip.line: [re.sub(cell, lambda match: match[1] + meant, source[slip.line], count=1)]}


def _spelling(word: str, *tables: str) -> str:
    """The word in these tables of format.toml that is nearest to a misspelt one, and so in the author's language."""
    known = {term(each): each for table in tables for each in meanings("format", table)}
    meant = known.get(closest(term(word), known) or "", word)
    return meant[:1].upper() + meant[1:]


def _table_drawing(source: SkillLines, slip: Finding) -> Edits:
    edits: Edits = {}
    for table in (table for section in source.document.sections for table in section.tables if table.line == slip.line):
        edits |= {line: [] for line in range(table.line, table.pasted_to + 1)}
        for row in table.rows:
            drawn = "| " + " | ".join(cell.replace("|", "\\|") for cell in row.cells) + " |"
            edits[row.line] = [drawn if table.pasted_to else _WIDE_BAR.sub(lambda bar: bar[1] or "|", source[row.line])]
        indent = edits[table.line][0].removesuffix(edits[table.line][0].lstrip())
        edits[table.line].append(indent + "|---" * len(table.rows[0].cells) + "|")
        if _DELIMITER.fullmatch(source[table.line + 1]):
            edits[table.line + 1] = []
    return edits


def _front_matter(source: SkillLines, slip: Finding) -> Edits:
    # A # may be found on a later line of the value.
    starts = [entry for entry in source.front.values() if entry.line <= slip.line]
    entry = max(starts, key=lambda each: each.line, default=None)
    line = entry.line if entry and slip.rule == "front-matter-hash" else slip.line
    if not (match := _KEY.fullmatch(source[line])):
        return {}
    indent, key, value = match.groups()
    if not (entry and entry.line == line and isinstance(entry.value, str)):
        return {line: [f"{indent}{key}: {value}".rstrip()]}
    edits = {line: [f"{indent}{key}: {quoted(entry.value)}"]}
    for number in range(line + 1, len(source.lines) + 1):
        if (more := source[number].strip()) and (more not in entry.value or _starts_anew(source[number], indent)):
            break
        edits |= {number: []} if more else {}
    return edits


def _starts_anew(line: str, indent: str) -> bool:
    """Whether this line ends the value above it, as the front matter's end or the next key does."""
    key = _KEY.fullmatch(line)
    return line.startswith(("---", "...")) or bool(key and key[2].isascii() and len(key[1]) <= len(indent))


def _id_spelling(source: SkillLines, slip: Finding) -> Edits:
    return {slip.line: [source[slip.line].replace(slip.facts["word"], slip.facts["meant"], 1)]}


def _template_braces(source: SkillLines, slip: Finding) -> Edits:
    name = slip.facts["word"]
    word = re.escape(name).replace("_", r"\\?_")
    slipped = rf"(?<![{{$])\{{ ?{word} ?\}}(?!\}})|｛｛ ?{word} ?｝｝|\$\{{{word}\}}"
    return {slip.line: [re.sub(slipped, f"{{{{ {name} }}}}", source[slip.line])]}


# These mend a heading that was not read, so the file comes to mean what its author meant.
CHANGE_MEANING = ("write-lost", "tool-lost", "heading-unread")
MENDS: dict[str, Callable[[SkillLines, Finding], Edits]] = {
    **dict.fromkeys(CHANGE_MEANING, _unread_heading),
    "front-matter-text": _front_matter,
    "front-matter-hash": _front_matter,
    "id-spelling": _id_spelling,
    "heading-spelling": _heading_spelling,
    "heading-space": _heading_space,
    "heading-level": _heading_level,
    "table-drawing": _table_drawing,
    "column-spelling": _column_spelling,
    "template-braces": _template_braces,
}

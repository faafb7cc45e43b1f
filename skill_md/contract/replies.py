"""The templates that users read: the reply and the error messages."""

import re
import textwrap

from skill_md.contract.blocks import Fence, Heading, Text
from skill_md.contract.findings import Report
from skill_md.contract.model import Wording
from skill_md.contract.sections import Section
from skill_md.contract.vocabulary import recognise, wording
from skill_md.support.templates import TemplateError, names_in

_SLIPPED_BRACES = re.compile(r"(?<![{$])\{ ?(\w+) ?\}(?!\})|｛｛ ?(\w+) ?｝｝|\$\{(\w+)\}")


def read_reply(sections: list[Section], known: set[str], closed: bool, report: Report) -> Wording:
    """The template of a Reply or a Confirmation, in each language. `known` and `closed` are those of `checked`."""
    templates = []
    for section in sections:
        source, line = body_of(section)
        if not source:
            report.add("section-empty", section.line, section=section.heading.text)
        _warn_of_stage_directions(section, report)
        templates.append((section.heading.text, checked(source, line, known, closed, report)))
    reply = wording(templates)
    if len(reply.versions) < len([text for _, text in templates if text]):
        report.add("section-duplicate", sections[-1].line, section=sections[-1].heading.text)
    return reply


def _warn_of_stage_directions(section: Section, report: Report) -> None:
    """Warn of a line that presents the template, or a subheading for each language. Users would see either."""
    match section.blocks:
        case [Text() as opening, Fence() as fence] if "{{" in fence.text and "{{" not in opening.text:
            report.add("reply-verbatim", opening.line)
    for block in section.blocks:
        if isinstance(block, Heading) and recognise("languages", block.text):
            report.add("reply-verbatim", block.line)


def body_of(section: Section) -> tuple[str, int]:
    """A section's text, without a fence or quote marks around all of it, and the line where it starts."""
    source, line = section.source, section.line + 1
    if len(section.blocks) == 1 and isinstance(fence := section.blocks[0], Fence):
        source, line = fence.text, fence.line + 1
    rows = [row.rstrip() for row in source.split("\n")]
    while rows and re.fullmatch(r"(?:[-*_] ?){3,}|", rows[-1]):
        rows.pop()
    if all(row.startswith(">") for row in rows if row):
        rows = [row[1:] for row in rows]
    text = textwrap.dedent("\n".join(rows))
    return text.strip(), line + text[: len(text) - len(text.lstrip())].count("\n")


def checked_wording(texts: Wording, line: int, known: set[str], closed: bool, report: Report) -> Wording:
    """Check and mend the template of each language."""
    return Wording(versions=tuple((code, checked(text, line, known, closed, report)) for code, text in texts.versions))


def checked(source: str, line: int, known: set[str], closed: bool, report: Report) -> str:
    """Check a template, and return it with slips such as `{name}` mended.

    `known` holds the names that it may use. With `closed` any other is an error, and without it a tool may return more.
    """

    def line_at(position: int) -> int:
        return line + source.count("\n", 0, position)

    def mend(match: re.Match[str]) -> str:
        name = "".join(match.groups(""))
        if name not in known and (closed or not name.isascii() or name.isdigit()):
            return match[0]
        report.add("template-braces", line_at(match.start()), word=name)
        return f"{{{{ {name} }}}}"

    # Formatters escape underscores, in templates too.
    source = source.replace("\\_", "_")
    try:
        names_in(source)
        source = _SLIPPED_BRACES.sub(mend, source)
        unknown = names_in(source) - known
    except TemplateError as error:
        report.add("template-invalid", line + min(error.line - 1, source.count("\n")), problem=error)
        return source
    for hyphenated in re.finditer(r"\{\{ *(\w+(?:-\w+)+) *\}\}", source):  # Jinja would subtract
        if hyphenated[1].replace("-", "_") in known:
            report.add("template-name", line_at(hyphenated.start()), word=hyphenated[1], among=known)
            return source
    for name in sorted(unknown) if closed else ():
        used = re.search(rf"\{{[{{%][^}}]*?\b{re.escape(name)}\b", source)
        report.add("template-name", line_at(used.end() if used else 0), word=name, among=known)
    return source

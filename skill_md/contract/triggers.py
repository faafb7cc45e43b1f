"""What a skill is for: its description, its triggers and the things that it is not for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from skill_md.contract.blocks import Fence, Text
from skill_md.contract.findings import Report
from skill_md.contract.model import Mark, Trigger, Wording
from skill_md.contract.sections import Document, Section
from skill_md.contract.table_rule import Table
from skill_md.contract.vocabulary import is_blank, plain, recognise, unquoted, wording
from skill_md.locales import LANGUAGES, language_of, phrases
from skill_md.yaml_text import Entry

_QUOTE = re.compile(r'“([^“”\n]{1,300})”|「([^「」\n]{1,300})」|(?<![A-Za-z0-9])"([^"\n]{1,300})"')
_MARK = re.compile(r"(?<!\\)\[([^\[\]]{1,200})\][(（]([\w\\-]{1,100})[)）]")
_SENTENCE = re.compile(r"(?:[^.!?。！？；;\n]|\.(?=\S)|(?<=e\.g)\.|(?<=[:：])\n|\n(?=- ))+")


@dataclass
class Purpose:
    description: Wording
    triggers: list[Trigger] = field(default_factory=list)
    not_for: list[Trigger] = field(default_factory=list)


def read_purpose(front: dict[str, Entry], document: Document, report: Report) -> Purpose:
    given = {recognise("sections", key): entry for key, entry in front.items()}
    descriptions = [(_prose(section.texts), section.line + 1) for section in document.of("description")]
    if (entry := given.get("description")) and entry.value:
        descriptions.insert(0, (", ".join(_strings(entry)).strip(), entry.line))
    if not any(text for text, _ in descriptions):
        opening = [
            text for text in document.preamble.texts if not recognise("settings", re.split("[:：]", text.text)[0])
        ]
        descriptions = [(_prose(opening), document.preamble.line + 1)]
    by_language: dict[str, list[str]] = {}
    for text in dict.fromkeys(text for text, _ in descriptions if text):
        by_language.setdefault(language_of(text) or LANGUAGES[0], []).append(text)
    purpose = Purpose(wording(("", "\n".join(texts)) for texts in by_language.values()))
    for kind, found in (("triggers", purpose.triggers), ("not_for", purpose.not_for)):
        if entry := given.get(kind):
            found += [_trigger(text, entry.line) for text in _strings(entry)]
        for section in document.of(kind):
            found += [_trigger(text, line) for text, line in _sayings(section, report) if not is_blank(text)]
    for text, line in descriptions:
        for phrase, wanted in _quoted(text):
            (purpose.triggers if wanted else purpose.not_for).append(_trigger(phrase, line))
    for found in (purpose.triggers, purpose.not_for):
        found[:] = {(trigger.text, trigger.marks): trigger for trigger in found if trigger.text}.values()
    return purpose


def _strings(entry: Entry) -> list[str]:
    value = entry.plain()
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item]


def _prose(texts: list[Text]) -> str:
    parts: list[str] = []
    for text in texts:
        # A wrapped line goes on with its sentence, and a line after a full stop or colon starts anew.
        wrapped = text.runs_on and parts and parts[-1][-1:].isascii() and parts[-1][-1:] != ":"
        parts += [" " if wrapped else "\n", "- " * text.bullet + plain(text.text)]
    return "".join(parts).strip()


def _sayings(section: Section, report: Report) -> Iterator[tuple[str, int]]:
    has_bullets = any(text.bullet for text in section.texts)
    for block in section.blocks:
        if isinstance(block, Text):
            quotes = ["".join(groups) for groups in _QUOTE.findall(block.text)]
            rest = _QUOTE.sub("", block.text)
            if quotes and (not re.search(r"\w", rest) or re.search("[:：]", rest) or not block.bullet):
                yield from ((quote, block.line) for quote in quotes)
            elif block.text.rstrip("*").endswith((":", "：")):
                continue  # it introduces the list
            elif block.bullet or block.runs_on or not has_bullets:
                yield block.text, block.line
            else:
                report.add("text-ignored", block.line, section=section.heading.text)
        elif isinstance(block, Fence):
            for line, row in enumerate(block.text.split("\n"), block.line + 1):
                yield row.strip().removeprefix("- "), line
        elif isinstance(block, Table):
            report.add("text-ignored", block.line, section=section.heading.text)


def _quoted(description: str) -> Iterator[tuple[str, bool]]:
    """Each quoted phrase, and whether its sentence says that the skill is for it."""
    masked = _QUOTE.sub(lambda quote: "_" * len(quote[0]), description)
    for sentence in _SENTENCE.finditer(masked):
        quotes = list(_QUOTE.finditer(description, *sentence.span()))
        denial = quotes and phrases("format", "not_for").search(masked, *sentence.span())
        for quote in quotes:
            # In `Use for "a", not for "b"` only the second is denied.
            wanted = not denial or quote.start() < denial.start() < quotes[-1].start()
            yield "".join(quote.groups("")), wanted


def _trigger(markdown: str, line: int) -> Trigger:
    names = iter([plain(mark[2]) for mark in _MARK.finditer(markdown)])
    # Control characters hold each mark's place while the Markdown around it is removed.
    held = unquoted(plain(_MARK.sub(lambda mark: f"\1{mark[1]}\1", markdown)))
    text, marks = "", []
    for index, piece in enumerate(held.split("\1")):
        if index % 2:
            marks.append(Mark(parameter=next(names, ""), start=len(text), end=len(text) + len(piece)))
        text += piece
    return Trigger(text=text, marks=tuple(marks), line=line)

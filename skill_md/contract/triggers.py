"""What a skill is for: its description, its triggers and the things that it is not for."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest

from skill_md.contract.blocks import Block, Fence, Heading, Text
from skill_md.contract.findings import Report
from skill_md.contract.model import Mark, Trigger, Wording
from skill_md.contract.sections import Document, Section
from skill_md.contract.table_rule import Table
from skill_md.contract.vocabulary import is_blank, labelled, plain, recognise, split_list, unquoted, wording
from skill_md.locales import DEFAULT_LANGUAGE, LANGUAGES, language_of, phrases
from skill_md.support.yaml_text import YamlNode

_QUOTE = re.compile(r'“([^“”\n]{1,300})”|「([^「」\n]{1,300})」|(?<![A-Za-z0-9])"([^"\n]{1,300})"')
_MARK = re.compile(r"(?<!\\)\[([^\[\]]{1,200})\] ?[(（]([\w\\-]{1,100})[)）]")
_SENTENCE = re.compile(r"(?:[^.!?。！？；;\n]+|\.(?=\S)|(?<=e\.g)\.|(?<=[:：])\n|\n(?=- ))++")
SAYINGS = ("triggers", "not_for")


@dataclass
class Purpose:
    description: Wording
    triggers: tuple[Trigger, ...]
    not_for: tuple[Trigger, ...]


def read_purpose(front: dict[str, YamlNode], document: Document, report: Report) -> Purpose:
    """Gather the description, triggers and counterexamples from front matter, sections and quoted phrases."""
    given = {recognise("sections", key.removeprefix("metadata.")): entry for key, entry in reversed(front.items())}
    descriptions = _descriptions(given.get("description"), document)
    by_language: dict[str, list[str]] = {}
    for text in dict.fromkeys(text for text, _ in descriptions if text):
        by_language.setdefault(language_of(text) or DEFAULT_LANGUAGE, []).append(text)
    sayings = [
        (text, entry.line, kind == "triggers")
        for kind in SAYINGS
        if (entry := given.get(kind))
        for text in _texts(entry)
    ]
    for section in [document.preamble, *document.sections]:
        listed = section.kind in SAYINGS
        if listed or section.kind == "description" or section is document.preamble:
            blocks = section.blocks if listed else _labelled_lists(section)
            sayings += [saying for saying in _sayings(blocks, section, report) if not is_blank(saying[0])]
    sayings += [(phrase, line, wanted) for text, line in descriptions for phrase, wanted in _quoted(text)]
    return Purpose(
        wording(("", "\n".join(texts)) for texts in by_language.values()),
        _distinct(_trigger(text, line) for text, line, wanted in sayings if wanted),
        _distinct(_trigger(text, line) for text, line, wanted in sayings if not wanted),
    )


def _distinct(triggers: Iterable[Trigger]) -> tuple[Trigger, ...]:
    return tuple({(trigger.text, trigger.marks): trigger for trigger in triggers if trigger.text}.values())


def _descriptions(entry: YamlNode | None, document: Document) -> list[tuple[str, int]]:
    """Each description with its line: from front matter and from sections, or else the text under the title."""
    found = [(text.strip(), entry.line) for text in _texts(entry)] if entry else []
    found += [(_prose(section.texts), section.line + 1) for section in document.of("description")]
    if any(text for text, _ in found):
        return found
    opening = [text for text in document.preamble.texts if not recognise("settings", labelled(text.text)[0])]
    return [(_prose(opening), document.preamble.line + 1)]


def _texts(entry: YamlNode) -> list[str]:
    by_language = entry.value if isinstance(entry.value, dict) and entry.value.keys() <= set(LANGUAGES) else None
    return [text for each in by_language.values() for text in each.texts()] if by_language else entry.texts()


def _prose(texts: list[Text]) -> str:
    parts: list[str] = []
    for text in texts:
        # A wrapped line goes on with its sentence, and a line after a full stop or colon starts anew.
        wrapped = text.runs_on and parts and parts[-1][-1:].isascii() and parts[-1][-1:] != ":"
        parts += [" " if wrapped else "\n", "- " if text.bullet else "", plain(text.text)]
    return "".join(parts).strip()


def _labelled_lists(section: Section) -> list[Block]:
    """The lines of a description that start `Triggers:` or `Not for:`, and the bullets under them."""
    blocks: list[Block] = []
    inside = False
    for text in section.texts:
        label, rest = labelled(plain(text.text))
        if not label and text.text.startswith("**"):
            label, rest = rest, ""
        opens = recognise("sections", label) in SAYINGS
        if opens or (inside and text.bullet):
            blocks.append(text)
        inside = not rest if opens else inside and text.bullet
    return blocks


def _denies(label: str) -> bool:
    return recognise("sections", label) == "not_for" or bool(phrases("format", "not_for").search(label[:200]))


def _sayings(blocks: list[Block], section: Section, report: Report) -> Iterator[tuple[str, int, bool]]:
    """Each thing that users say, its line, and whether the skill is for it."""
    has_bullets = any(isinstance(block, Text) and block.bullet for block in blocks)
    wanted = usual = section.kind != "not_for"
    for block, following in zip_longest(blocks, blocks[1:]):
        if isinstance(block, Heading) or (isinstance(block, Text) and _introduces(block, following)):
            wanted = usual and not _denies(block.text)
        elif isinstance(block, Text):
            if found := _sayings_in(block, has_bullets):
                texts, is_denied = found
                yield from ((text, block.line, wanted and not is_denied) for text in texts)
            else:
                report.add("text-ignored", block.line, section=section.heading.text)
        elif isinstance(block, Fence):
            for line, row in enumerate(block.text.split("\n"), block.line + 1):
                yield row.strip().removeprefix("- "), line, wanted
        elif isinstance(block, Table):
            report.add("text-ignored", block.line, section=section.heading.text)


def _sayings_in(text: Text, has_bullets: bool) -> tuple[list[str], bool] | None:
    """The sayings on one line, and whether its own words deny them. None for prose beside a list."""
    label, rest = labelled(text.text)
    is_labelled = bool(label) and recognise("sections", label) in SAYINGS
    quotes = ["".join(groups) for groups in _QUOTE.findall(text.text)]
    if quotes and (is_labelled or _only_quotes(text, len(quotes), has_bullets)):
        return quotes, _denies(_QUOTE.split(text.text, maxsplit=1)[0])
    if is_labelled:
        return split_list(rest.lstrip("* ").rstrip("。"), "、；"), _denies(label)
    if not (text.bullet or has_bullets):
        return split_list(text.text, "、；"), False
    if text.bullet or text.runs_on:
        return [re.sub(r"^\[[ x]\] ", "", text.text)], False
    return None


def _introduces(text: Text, following: Block | None) -> bool:
    """Whether it heads a list. The bullet `Translate this:` does so only when bullets are indented under it."""
    if text.bullet and not (isinstance(following, Text) and following.depth > text.depth):
        return False
    return text.text.rstrip("*").endswith((":", "：")) or recognise("sections", text.text) in SAYINGS


def _only_quotes(text: Text, count: int, has_bullets: bool) -> bool:
    """Whether the words around the quotes only present them, unlike those of `Play "Hello"`."""
    around = _QUOTE.sub("", text.text)
    if text.bullet:
        return not re.search(r"\w", around) or (count > 1 and bool(labelled(around)[0]))
    return not re.search(r"\w", around) or count > 1 or has_bullets or bool(labelled(around)[0])


def _quoted(description: str) -> Iterator[tuple[str, bool]]:
    """Each quoted phrase, and whether its sentence says that the skill is for it."""
    masked = _QUOTE.sub(lambda quote: "_" * len(quote[0]), description)
    for sentence in _SENTENCE.finditer(masked):
        quotes = list(_QUOTE.finditer(description, *sentence.span()))
        denial = quotes and phrases("format", "not_for").search(masked, *sentence.span())
        # `Triggers: "a"` keeps its quotes, and so does a sentence that goes on to deny something else.
        is_apart = denial and (
            recognise("sections", labelled(sentence[0])[0]) == "triggers"
            or phrases("format", "denies_another").match(masked, denial.start())
        )
        for quote in quotes:
            # In `Use for "a", not for "b"` only the second is denied.
            wanted = not denial or (
                quote.start() < denial.start() and (bool(is_apart) or denial.start() < quotes[-1].start())
            )
            yield "".join(quote.groups("")), wanted


def _trigger(markdown: str, line: int) -> Trigger:
    """A trigger from its Markdown, in which `[Paris](city)` marks a value."""
    names = iter([plain(mark[2]) for mark in _MARK.finditer(markdown)])
    # Control characters hold each mark's place while the Markdown around it is removed.
    held = unquoted(plain(_MARK.sub(lambda mark: f"\1{mark[1]}\1", markdown)))
    text, marks = "", []
    for index, piece in enumerate(held.split("\1")):
        if index % 2:
            marks.append(Mark(parameter=next(names, ""), start=len(text), end=len(text) + len(piece)))
        text += piece
    return Trigger(text=text, marks=tuple(marks), line=line)

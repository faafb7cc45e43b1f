"""Cuts a document into its title and sections, and says what each section is."""

from collections import Counter
from dataclasses import dataclass, field

from skill_md.contract.blocks import Block, Fence, Heading, Text, read_blocks, without_comments
from skill_md.contract.findings import Report, misspelling_of
from skill_md.contract.table_rule import Table
from skill_md.contract.vocabulary import is_blank, labelled, own_word, plain, recognise, term, vocabulary
from skill_md.locales import language_of, phrases

NOTES = "notes"
# A subheading in these is theirs, whatever it says.
OWN_HEADINGS = (NOTES, "tests")
TAKE_A_VALUE = ("description", "triggers", "not_for")
MAX_SPELLING_CHECKS = 200


@dataclass
class Section:
    kind: str
    """A key of `sections` or `settings` in format.toml, or NOTES."""
    heading: Heading
    blocks: list[Block] = field(default_factory=list)
    source: str = ""
    """Its Markdown, which starts on the line after the heading."""

    @property
    def line(self) -> int:
        return self.heading.line

    @property
    def texts(self) -> list[Text]:
        return [block for block in self.blocks if isinstance(block, Text)]

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def fences(self) -> list[Fence]:
        return [block for block in self.blocks if isinstance(block, Fence)]

    @property
    def is_empty(self) -> bool:
        return all(isinstance(block, Text) and is_blank(block.text) for block in self.blocks)


@dataclass
class Document:
    title: str
    preamble: Section
    sections: list[Section]

    def of(self, kind: str) -> list[Section]:
        return [section for section in self.sections if section.kind == kind]


class Outline:
    """A body's blocks, which can be cut into sections strictly or forgivingly."""

    def __init__(self, body: str, report: Report, *, pasted: bool = True) -> None:
        markdown = without_comments(body)
        self._lines = markdown.split("\n")
        self.blocks = read_blocks(markdown, report, pasted=pasted)
        self._headings = [block for block in self.blocks if isinstance(block, Heading)]
        self._kinds = {heading: kind_of(heading.text) for heading in self._headings}
        languages = Counter(language_of(heading.text) for heading in self._headings if self._kinds[heading])
        self.language = max(languages, key=languages.__getitem__, default=None)
        self._level = self._section_level()
        self._title = self._title_heading()

    def _section_level(self) -> int:
        """The level of the headings that open sections. It is 2, unless the file has them all at # or all at ###."""
        headings = self._headings
        levels = Counter(heading.level for heading in headings if self._kinds[heading] not in (None, "tests"))
        if not levels:
            return 2
        if not self._kinds[headings[0]] and all(heading.level > 2 for heading in headings[1:]):
            headings = headings[1:]  # a title may be ##
        has_h2 = any(heading.level == 2 and not heading.underlined for heading in headings)
        return 2 if has_h2 else levels.most_common(1)[0][0]

    def _title_heading(self) -> Heading | None:
        """The first heading, if it stands above the sections or is a # that names none."""
        if not self._headings:
            return None
        first = self._headings[0]
        if first.level == 1:
            return None if self._level == 1 and self._kinds[first] else first
        return first if first.level == 2 and self._level > 2 else None

    def strictly(self) -> Document:
        """Cut only at the headings that plainly open a section. Other people's Markdown is read this way."""
        return self._cut({heading: self._kinds[heading] or NOTES for heading in self._headings if self._opens(heading)})

    def forgivingly(self, report: Report) -> Document:
        """Cut also at the headings that a contract's author must have meant as sections, and warn of each."""
        present = {self._kinds[heading] for heading in self._headings if self._opens(heading)}
        starts: dict[Heading, str] = {}
        current = ""
        for count, heading in enumerate(self._headings):
            kind = self._kinds[heading]
            if heading == self._title:
                continue
            if self._opens(heading):
                if not kind and heading.level < self._level and current == "reply":  # it ends the reply
                    report.add("text-ignored", heading.line, section=own_word(current, self.language))
                meant = _misspelt(heading, report) if not kind and count < MAX_SPELLING_CHECKS else None
                current = starts[heading] = kind or meant or NOTES
            elif kind and kind not in present and not _is_subheading(kind, current):
                current = starts[heading] = kind
            if kind and heading in starts and heading.level != 2:
                report.add("heading-level", heading.line, word=heading.text)
            if kind and heading in starts and heading.tight:
                report.add("heading-space", heading.line, word=heading.text)
        self._report_damage(report)
        return self._cut(starts)

    def _report_damage(self, report: Report) -> None:
        for block in self.blocks:
            if isinstance(block, Fence) and not block.closed:
                report.add("fence-open", block.line)
            elif isinstance(block, Text) and block.text.startswith("<<<<<<<"):
                report.add("merge-conflict", block.line)

    def _opens(self, heading: Heading) -> bool:
        if heading == self._title or heading.level > self._level:
            return False
        # A line of dashes under a sentence, or a #hashtag, is text unless it names a section.
        return bool(self._kinds[heading]) or not (heading.underlined or (heading.tight and heading.level == 1))

    def _cut(self, starts: dict[Heading, str]) -> Document:
        """The document whose sections start at these headings, each with its kind."""
        sections = [Section(NOTES, self._title or Heading("", 0, 0))]
        for block in self.blocks:
            if not isinstance(block, Heading):
                sections[-1].blocks.append(block)
            elif block in starts:
                sections.append(Section(starts[block], block))
                if starts[block] != NOTES and (value := _inline_value(block.text)):
                    sections[-1].blocks.append(Text(value, block.line))
            elif block.underlined and block != self._title:
                sections[-1].blocks.append(Text(block.text, block.line))
            elif block.tight and block.level == 1 and block != self._title:
                sections[-1].blocks.append(Text(self._lines[block.line - 1].strip(), block.line))
            elif block != self._title:
                sections[-1].blocks.append(block)
        ends = [section.line - 1 for section in sections[1:]] + [len(self._lines)]
        for section, end in zip(sections, ends, strict=True):
            if section.heading.underlined:  # the underline is left blank, so that lines keep their numbers
                section.source = "\n" + "\n".join(self._lines[section.line + 1 : end])
            else:
                section.source = "\n".join(self._lines[section.line : end])
        return Document(_title(sections), sections[0], sections[1:])


def _is_subheading(kind: str, within: str) -> bool:
    return within in OWN_HEADINGS or (within, kind) == ("errors", "timeout")


def _title(sections: list[Section]) -> str:
    """The H1, or the line under a heading that only says "Skill name"."""
    title = plain(sections[0].heading.text)
    for section in sections:
        if (not title or kind_of(title) == "title") and kind_of(section.heading.text) == "title" and section.texts:
            title = plain(section.texts[0].text)
            section.blocks.remove(section.texts[0])
    prefix = phrases("format", "title_prefix").match(title)
    return title[prefix.end() :] if prefix else title


def kind_of(heading: str) -> str | None:
    """The section or setting that a heading names, if any."""
    name = labelled(heading)[0] if _inline_value(heading) else heading
    return recognise("sections", name) or recognise("settings", name)


def _inline_value(heading: str) -> str:
    """The value in a heading such as `## Version: 1.2`."""
    name, value = labelled(plain(heading))
    takes_value = name and (recognise("settings", name) or recognise("sections", name) in TAKE_A_VALUE)
    return value if takes_value else ""


def _misspelt(heading: Heading, report: Report) -> str | None:
    """The section or setting that a heading is a slip for, if any. The slip is reported."""
    known = vocabulary("sections") | vocabulary("settings")
    word = term(heading.text)
    meant = misspelling_of(word, known)
    if meant is None or word in vocabulary("notes"):
        return None
    report.add("heading-spelling", heading.line, word=heading.text, meant=own_word(known[meant], language_of(meant)))
    return known[meant]

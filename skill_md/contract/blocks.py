"""Markdown -> a flat list of headings, lines of text, tables and fences, each with its line number."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from skill_md.contract.findings import Report
from skill_md.contract.table_rule import Table, pasted_table_rule, table_rule

MAX_NESTING = 40

_TIGHT_HEADING = re.compile(r"([#＃]{1,6})(?![#＃])[ \t]*(\S.*)")
# Bullets that Markdown does not know, from word processors and Chinese keyboards.
_TYPED_BULLET = re.compile(r"[•·●▪◦－—–]\s*|-(?=[^\s\d-])|\d{1,3}[、．）]\s*|\d{1,3}\.(?=[^\s\d])|[(（]\d{1,3}[)）]\s*")


@dataclass(frozen=True)
class Heading:
    text: str
    line: int
    level: int
    underlined: bool = False
    tight: bool = False
    """It has no space after its # signs."""


@dataclass(frozen=True)
class Text:
    """One bullet, or one line of a paragraph."""

    text: str
    line: int
    bullet: bool = False
    depth: int = 0
    """How many lists it is in."""
    runs_on: bool = False
    """It is not the first line of its paragraph."""


@dataclass(frozen=True)
class Fence:
    text: str
    line: int
    """The line of the opening mark."""
    closed: bool


Block = Heading | Text | Table | Fence


def read_blocks(markdown: str, report: Report, *, pasted: bool = True) -> list[Block]:
    """The blocks of a Markdown text, in order. With `pasted`, rows with tabs are a table."""
    return list(_flatten(_parser().parse(markdown, {"pasted": pasted}), markdown.split("\n"), report))


def without_comments(markdown: str) -> str:
    """Blank out HTML comments, keeping the line numbers."""

    def blank(match: re.Match[str]) -> str:
        return "\n" * match[0].count("\n") if match[0].endswith("-->") else match[0]

    return re.sub(r"`[^`\n]*`|<!--.*?(?:-->|\Z)", blank, markdown, flags=re.DOTALL)


@cache
def _parser() -> MarkdownIt:
    # Indented code, HTML blocks and link definitions would each swallow what an author meant to be read.
    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING}).disable(
        ["code", "html_block", "reference", "inline"]
    )
    interrupts = ["paragraph", "blockquote"]
    parser.block.ruler.before("fence", "pasted_table", pasted_table_rule, {"alt": interrupts})
    parser.block.ruler.before("fence", "typed_table", table_rule, {"alt": interrupts})
    parser.block.ruler.after("heading", "tight_heading", _tight_heading_rule, {"alt": interrupts})
    return parser


def _tight_heading_rule(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A markdown-it block rule for a heading with no space, such as `##描述`."""
    position = state.bMarks[start] + state.tShift[start]
    match = _TIGHT_HEADING.fullmatch(state.src, position, state.eMarks[start])
    if not match or state.src[state.bMarks[start] : position].strip():  # `- #123` is a bullet's text
        return False
    if not silent:
        token = state.push("tight_heading", "", 0)
        token.map, token.markup, token.content = [start, start + 1], match[1], match[2].rstrip("# ")
        state.line = start + 1
    return True


def _flatten(tokens: list[Token], lines: list[str], report: Report) -> Iterator[Block]:
    depth = 0
    for index, token in enumerate(tokens):
        line = token.map[0] + 1 if token.map else 0
        if token.type.startswith("list_item"):
            depth += token.nesting
        if token.nesting > 0 and token.level >= MAX_NESTING - 1:  # markdown-it drops whatever follows
            report.add("nesting-too-deep", line)
        elif token.type == "table":
            yield token.meta["table"]
        elif token.type == "fence" and token.map:
            last = lines[token.map[1] - 1].strip("> \t") if token.map[1] > line else ""
            yield Fence(token.content, line, closed=last.startswith(token.markup) and not last.strip(token.markup[0]))
        elif token.type == "tight_heading" and token.level:  # inside a list or a quote, it is text
            yield Text(lines[line - 1].strip(), line)
        elif token.type == "tight_heading":
            yield Heading(token.content, line, len(token.markup), tight=True)
        elif token.type == "heading_open" and not token.level:
            *above, title = tokens[index + 1].content.split("\n")
            yield from _texts("\n".join(above), line, depth, bullet=False)
            yield Heading(title, line + len(above), int(token.tag[1]), underlined=token.markup in ("-", "="))
        elif token.type in ("paragraph_open", "heading_open"):
            yield from _paragraph(tokens, index, lines, line, depth)


def _paragraph(tokens: list[Token], index: int, lines: list[str], line: int, depth: int) -> Sequence[Block]:
    """The blocks of a paragraph, or of a heading inside a list or a quote."""
    opening, content = tokens[index], tokens[index + 1].content
    if opening.markup.startswith("#") and lines[line - 1].lstrip().startswith("#"):  # indented under a list
        return [Heading(content, line, int(opening.tag[1]))]
    is_bullet = tokens[index - 1].type == "list_item_open"
    indented = [row[:1].isspace() for row in lines[line - 1 : line + content.count("\n")]]
    return _texts(content, line, depth, bullet=is_bullet, indented=indented)


def _texts(content: str, line: int, depth: int, *, bullet: bool, indented: Sequence[bool] = ()) -> list[Text]:
    """Cut a paragraph into its lines and typed bullets. An indented line under a bullet is more of that bullet."""
    texts: list[tuple[list[str], int, bool]] = []
    in_bullet = False
    for offset, row in enumerate(map(str.strip, content.split("\n")) if content else ()):
        if bullet and not offset:
            in_bullet = True
        elif typed := _TYPED_BULLET.match(row):
            in_bullet, row = True, row[typed.end() :]
        elif in_bullet and indented and indented[offset]:
            texts[-1][0].append(row)
            continue
        else:
            in_bullet = False
        texts.append(([row], offset, in_bullet))
    return [
        Text(" ".join(rows), line + offset, is_bullet, max(depth, int(is_bullet)), runs_on=offset > 0 and not is_bullet)
        for rows, offset, is_bullet in texts
    ]

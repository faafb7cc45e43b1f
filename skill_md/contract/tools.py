"""The Tools section."""

import re

from skill_md.contract.blocks import Fence, Text
from skill_md.contract.findings import Report
from skill_md.contract.model import ToolRef
from skill_md.contract.sections import Section
from skill_md.contract.table_rule import Table
from skill_md.contract.vocabulary import is_blank, plain
from skill_md.values.text import narrow

MAX_MENTION = 500

_TOOL = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+(?![\w/-]|\.\w)", re.ASCII)
_REST = re.compile(
    r"([\w-]+) ?: ?((?i:GET|POST|PUT|PATCH|DELETE)) +(/(?:\{\{? ?\w+ ?\}\}?|[A-Za-z0-9._~%/?&=+@$!*-]|[:,](?=\w))*)"
)
_PLACEHOLDER = re.compile(r"\{\{? ?(\w+) ?\}\}?|(?<=/):(\w+)")
# `convert.py` and `Node.js` are things that a free-form skill uses, not functions.
_NO_TOOL = re.compile(r"e\.g|i\.e|.*\.(?:py|js|ts|sh|md|json|ya?ml|toml|txt|csv|sql|html|exe|com|io|org|ai|net|dev)")
_ANOTHER_TOOL = re.compile(rf"(?:\([^()]*\))? ?(?:[,、;+/&]|and|then|->|→|和)? ?({_TOOL.pattern})", re.ASCII)


def tool_in(bullet: str) -> str | None:
    """The tool that a text starts with, as `module.function` or `service: METHOD /path`."""
    text = narrow(plain(bullet))
    if rest := _REST.match(text):
        path = _PLACEHOLDER.sub(r"{\1\2}", rest[3]).rstrip(".")
        is_whole = re.match(r"$|[ ,:;(。]", text[rest.end() :])  # else the path would be cut short
        return f"{rest[1]}: {rest[2].upper()} {path}" if is_whole else None
    match = _TOOL.match(text)
    return match[0] if match and not _NO_TOOL.fullmatch(match[0]) else None


def after_tool(bullet: str) -> str:
    """The text that follows the tool at its start."""
    text = narrow(plain(bullet))
    match = _REST.match(text) or _TOOL.match(text)
    return text[match.end() :] if match else text


def endpoint_of(tool: str) -> tuple[str, str, str] | None:
    """The service, method and path of a REST tool."""
    rest = _REST.fullmatch(tool)
    return (rest[1], rest[2], rest[3]) if rest else None


def entries(section: Section) -> list[Text]:
    """The lines that should each name a tool. What is indented under a bullet is a remark on it."""
    texts = [text for text in section.texts if not is_blank(text.text)]
    has_bullets = any(text.bullet for text in texts)

    def is_entry(text: Text) -> bool:
        if text.bullet:
            return text.depth == 1
        if text.depth <= 1 and tool_in(text.text):
            return True
        return not has_bullets and not text.text.endswith((":", "："))

    return [text for text in texts if is_entry(text)]


def names_only_tools(section: Section) -> bool:
    listed = entries(section)
    return bool(listed) and all(tool_in(entry.text) for entry in listed)


def read_tools(sections: list[Section], report: Report) -> list[ToolRef]:
    tools: dict[str, ToolRef] = {}
    for section in sections:
        listed = entries(section)
        for entry in listed:
            name = tool_in(entry.text)
            # In "a.one, a.two" the second would be lost as a remark.
            another = name and _ANOTHER_TOOL.match(after_tool(entry.text))
            if name is None or (another and tool_in(another[1])):
                report.add("tool-unclear", entry.line, text=entry.text)
            elif name in tools:
                report.add("tool-duplicate", entry.line, word=name)
            else:
                tools[name] = ToolRef(name=name, line=entry.line)
        read = {entry.line for entry in listed}
        for block in section.blocks:
            if isinstance(block, Table) or (isinstance(block, Fence) and not listed):
                report.add("tool-unclear", block.line, text=getattr(block, "text", "|").strip())
            elif isinstance(block, Text) and block.line not in read:
                if block.bullet and tool_in(block.text):
                    report.add("tool-unclear", block.line, text=block.text)
                elif any(name not in tools for name in mentioned_tools(block.text)):
                    report.add("text-ignored", block.line, section=section.heading.text)
    return list(tools.values())


def tools_anywhere(section: Section) -> list[str]:
    """The tools that a section names in any way: in a bullet, a sentence, a cell or a fence."""
    texts = [text.text for text in section.texts]
    texts += [cell for table in section.tables for row in table.rows for cell in row.cells]
    texts += [row for fence in section.fences for row in fence.text.split("\n")]
    prose = (re.sub(r"\{\{.*?\}\}|\S+@\S+|\w+://\S+", " ", text[:MAX_MENTION]) for text in texts)
    found = [*filter(None, map(tool_in, texts)), *(name for text in prose for name in mentioned_tools(text))]
    return list(dict.fromkeys(found))


def mentioned_tools(text: str) -> list[str]:
    words = re.findall(r"[\w.]+", narrow(plain(text)), re.ASCII)
    return [name for name in map(tool_in, words) if name]

"""The Tools section."""

import re

from skill_md.contract.blocks import Fence, Text
from skill_md.contract.findings import Report
from skill_md.contract.model import ToolRef
from skill_md.contract.sections import Section
from skill_md.contract.table_rule import Table
from skill_md.contract.vocabulary import is_blank, plain
from skill_md.values.text import narrow

_TOOL = re.compile(r"[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+(?![\w/-]|\.\w)", re.ASCII)
_REST = re.compile(r"[\w-]+: ?(?:GET|POST|PUT|PATCH|DELETE) /")
# `convert.py` and `Node.js` are things that a free-form skill uses, not functions.
_FILE_ENDINGS = frozenset(
    [
        "py",
        "js",
        "ts",
        "sh",
        "md",
        "json",
        "yaml",
        "yml",
        "toml",
        "txt",
        "csv",
        "exe",
        "com",
        "io",
        "org",
        "ai",
        "net",
        "dev",
    ]
)


def tool_in(bullet: str) -> str | None:
    text = narrow(plain(bullet))
    if rest := _REST.match(text):
        return rest[0]
    match = _TOOL.match(text)
    return match[0] if match and match[0].rpartition(".")[2] not in _FILE_ENDINGS else None


def entries(section: Section) -> list[Text]:
    """The lines that should each name a tool. What is indented under a bullet is a remark on it."""
    texts = [text for text in section.texts if not is_blank(text.text)]
    has_bullets = any(text.bullet for text in texts)
    return [
        text
        for text in texts
        if (text.bullet and text.depth == 1) or (not text.bullet and text.depth <= 1 and tool_in(text.text))
        or not (has_bullets or text.text.endswith((":", "：")))
    ]  # fmt: skip


def names_only_tools(section: Section) -> bool:
    return bool(entries(section)) and all(tool_in(entry.text) for entry in entries(section))


def read_tools(sections: list[Section], report: Report) -> list[ToolRef]:
    tools = []
    for section in sections:
        for block in section.blocks:
            nested = isinstance(block, Text) and block.bullet and block.depth > 1 and tool_in(block.text)
            if nested or isinstance(block, Table) or (isinstance(block, Fence) and not entries(section)):
                report.add("tool-unclear", block.line, text=getattr(block, "text", "|").strip())
        for entry in entries(section):
            name = tool_in(entry.text)
            text = narrow(plain(entry.text))
            # In "a.one, a.two" the second would be lost as a remark.
            if name is None or re.match(
                rf"(?:\([^()]*\))? ?(?:[,、;+]|and|->|→|和) ?{_TOOL.pattern}", text[len(name) :]
            ):
                report.add("tool-unclear", entry.line, text=entry.text)
            elif _REST.match(name):
                report.add("unsupported", entry.line, feature="a REST tool")
            else:
                tools.append(ToolRef(name=name, line=entry.line))
    return tools

"""The Tool returns cell of a test: JSON or an error code, for every tool or for each by name."""

import json
import re

from skill_md.contract.expected import Stub
from skill_md.contract.findings import Report
from skill_md.contract.output import strict_json
from skill_md.contract.tools import tool_in
from skill_md.contract.vocabulary import is_blank
from skill_md.errors import CODE
from skill_md.locales import phrases

_REST = r"[\w-]+ ?[:：] ?(?i:GET|POST|PUT|PATCH|DELETE) +/(?:\{\{? ?\w+ ?\}\}?|[^\s:：`{]|:(?=[a-z]))*"
_TOOL = re.compile(rf"(?:^|[;；]|<br ?/?>) ?`?({_REST}|[A-Za-z_]\w*(?:\.\w+)+)`? ?[:：]")
_JSON_START = re.compile(r"""[{\[｛"“'\d-]|(?:true|false)$""")


def read_stubs(cell: str, line: int, report: Report) -> tuple[Stub, ...]:
    """The stubs in a cell. It is read as typed, since Markdown's escapes are JSON's too."""
    if is_blank(cell) and not re.search(r"[{\[\"“\d]", cell):
        return ()
    unnamed, *named = _TOOL.split(cell)
    tools = [tool_in(name) or name for name in named[::2]]
    written = list(zip(tools, named[1::2], strict=True))
    if unnamed.strip() or not named:
        written.insert(0, ("", unnamed))
    stubs = [_stub(tool, text.strip(" ;；").strip("`").strip()) for tool, text in written]
    if None in stubs or len(dict(written)) < len(written):
        report.add("test-stub", line, text=cell)
    return tuple(filter(None, stubs))


def _stub(tool: str, text: str) -> Stub | None:
    keyword = phrases("format", "expect.error").match(text)
    if keyword and CODE.fullmatch(code := text[keyword.end() :].strip(" :：").upper()):
        return Stub(tool=tool, error=code)
    if CODE.fullmatch(text) and not text[0].isdecimal():
        return Stub(tool=tool, error=text)
    try:
        return Stub(tool=tool, result=json.dumps(json.loads(strict_json(text)))) if _JSON_START.match(text) else None
    except (ValueError, RecursionError):
        return None

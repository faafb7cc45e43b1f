"""A tool that stands where it is never called. A skill that writes would then announce what it has not done."""

from skill_md.contract.findings import Finding, Report
from skill_md.contract.likeness import likeness_of
from skill_md.contract.model import Contract
from skill_md.contract.questions import question_sections
from skill_md.contract.sections import NOTES, Document, Section
from skill_md.contract.tools import endpoint_of, entries, names_only_tools, tool_in, tools_anywhere
from skill_md.contract.vocabulary import own_word

# A dotted name here is a field, or something that a user says.
_HOLD_NO_TOOLS = ("output", "tests", "triggers", "not_for", "prompt", "tools", "steps")


def report_lost_tools(contract: Contract, document: Document, report: Report) -> None:
    """Report the tools that stand where they are never called, in place of other findings about that heading."""
    runs = contract.steps or any(not tool.only_looks_up for tool in contract.tools)
    called = {tool.name for tool in contract.tools}
    unread_headings = {each.line for each in report.findings if each.facts.get("kind") in ("tools", "steps")}
    questions = question_sections(document)
    for section in (each for each in [document.preamble, *document.sections] if each not in questions):
        is_meant_as_tools = section.line in unread_headings
        if (runs or (contract.prompt and contract.kind == "contract")) and not is_meant_as_tools:
            continue
        is_listed = is_meant_as_tools or (section.kind == NOTES and names_only_tools(section))
        names = [name for name in _tools_in(section) if name not in called]
        if not names or not (is_listed or contract.kind == "contract"):
            continue
        line = section.line if is_meant_as_tools else _line_of(names[0], section)
        like = likeness_of(section.heading.text) if is_meant_as_tools else None
        meant = like.heading if like else own_word("tools", report.written_in)
        replaced = [each for each in report.findings if each.rule == "almost-contract" or _is_on_heading(each, line)]
        # Beside tools that run, 调用接口 may head a note on the backend, which `--fix` must not turn into calls.
        is_slip = not runs or (like and like.by != "meaning")
        plain = "yes" if is_slip and any(each.facts.get("plain") for each in replaced) else ""
        # Beside tools that run, only the loader can tell whether this one is the write.
        writes = not runs and (contract.settings.writes or (is_listed and _seems_to_write(names, contract)))
        if writes or (contract.kind == "contract" and is_listed):
            report.findings[:] = [each for each in report.findings if each not in replaced]
            report.add("write-lost" if writes else "tool-lost", line, word=", ".join(names), meant=meant, plain=plain)


def _is_on_heading(finding: Finding, line: int) -> bool:
    return finding.line == line and finding.rule in ("heading-unread", "heading-missing")


def _tools_in(section: Section) -> list[str]:
    if section.kind == NOTES:
        return tools_anywhere(section)
    bullets = () if section.kind in _HOLD_NO_TOOLS else (each for each in entries(section) if each.bullet)
    return [name for each in bullets if (name := tool_in(each.text))]


def _line_of(tool: str, section: Section) -> int:
    return next((text.line for text in section.texts if tool.split()[-1] in text.text), max(section.line, 1))


def _seems_to_write(tools: list[str], contract: Contract) -> bool:
    """Whether a file that does not say if it writes asks for a yes, or names a request other than GET."""
    methods = (endpoint[1] for endpoint in map(endpoint_of, tools) if endpoint)
    return contract.settings.writes is None and (contract.settings.confirm or any(each != "GET" for each in methods))

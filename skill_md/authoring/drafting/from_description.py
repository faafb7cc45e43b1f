"""A draft by the LLM, which is told what `check` finds until nothing is left or the tries run out."""

import json
import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from skill_md.authoring.drafting.drafts import Draft, NoDraft, Workspace
from skill_md.authoring.drafting.toolset import placeholders, tool_lines
from skill_md.contract.findings import Report
from skill_md.contract.front_matter import split_front_matter
from skill_md.contract.model import skill_id
from skill_md.contract.parser import parse
from skill_md.errors import ProjectError
from skill_md.llm.client import LlmClient, Usage
from skill_md.llm.protocol import Entry, LlmError, Request, said
from skill_md.llm.tokens import Count

MAX_TRIES = 4
MAX_TOKENS = 2048
MAX_FINDINGS = 10
# In characters: of another skill's description, and of the line that a finding quotes.
MAX_SUMMARY, MAX_SOURCE = 120, 200
# A description with more characters than this for each token of the budget is refused without being counted.
MAX_CHARACTERS_A_TOKEN = 20
INSTRUCTIONS = Path(__file__).with_name("instructions.md").read_text("utf-8")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def _llm_of(workspace: Workspace) -> LlmClient:
    if workspace.config.llm.provider == "none":
        raise ProjectError(workspace.worded("llm.unset"))
    llm = LlmClient(workspace.config.llm)
    if not llm.has_key:
        raise ProjectError(workspace.worded("llm.no_key", variable=llm.key_variable))
    return llm


async def draft_described(workspace: Workspace, wanted: str, skill: str | None, tell: Callable[[str], None]) -> Draft:
    """Have the LLM draft the skill that `wanted` describes. `tell` gets a line as each try starts.

    It returns the first draft that is clean, or else the one with no error and the fewest warnings.
    """
    if not wanted.strip():
        raise ProjectError(workspace.worded("llm.empty"))
    if skill:
        workspace.refuse_id(skill)
    llm = _llm_of(workspace)
    usable: list[Draft] = []
    problems: list[str] = []
    try:
        opening = said(_first_message(workspace, wanted, skill, await llm.counter()))
        messages: tuple[Entry, ...] = opening
        for number in range(1, MAX_TRIES + 1):
            tell(workspace.worded("llm.trying", number=number, most=MAX_TRIES))
            # Streamed, so that llm.timeout limits each silence and not the whole of a long answer.
            answer = await llm.converse(
                Request((INSTRUCTIONS,), messages, None, (), MAX_TOKENS), Usage(), lambda _: None
            )
            text = _file_in(answer.text)
            draft, problems = _judge_draft(workspace, text, skill)
            if draft:
                usable.append(draft)
            if not problems:
                break
            again = "\n".join(["That has these problems. Mend them, and answer with the whole file.", *problems])
            messages = (*opening, Entry(role="assistant", text=text.strip() or "(nothing)"), *said(again))
    except LlmError as error:
        if not usable:
            raise ProjectError(workspace.worded("llm.failed", cause=error)) from None
    finally:
        await llm.close()
    if not usable:
        raise NoDraft("\n".join([workspace.worded("llm.gave_up", most=MAX_TRIES), *problems]))
    return min(reversed(usable), key=lambda draft: draft.count("warning"))


def _first_message(workspace: Workspace, wanted: str, skill: str | None, count: Count) -> str:
    """The request, with as many of the project's tools and skills as the prompt has room for."""
    budget = workspace.config.llm.prompt_tokens
    if len(wanted) > MAX_CHARACTERS_A_TOKEN * budget or (left := budget - count(INSTRUCTIONS) - count(wanted)) < 0:
        raise ProjectError(workspace.worded("llm.too_long", limit=budget))
    tools = tool_lines(workspace.tool_folders)
    described = (
        (each.id, next(iter(each.contract.description.texts), "")) for each in workspace.catalog.skills.values()
    )
    turn = {
        "wanted": wanted,
        **({"id": skill} if skill else {}),
        "tools": _nearest(tools, wanted, left // 2, count),
        "skills": _nearest((f"{name}: {text[:MAX_SUMMARY]}" for name, text in described), wanted, left // 3, count),
    }
    return json.dumps(turn, ensure_ascii=False)


def _nearest(lines: Iterable[str], wanted: str, tokens: int, count: Count) -> list[str]:
    """As many lines as fit in `tokens`, starting with those that share the most words with the description."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"[a-z]{3,}|[^\W\0-\x7f]", text.lower()))

    asked, kept = words(wanted), []
    for line in sorted(lines, key=lambda line: -len(asked & words(line))):
        if (tokens := tokens - count(line) - 2) < 0:
            break
        kept.append(line)
    return kept


def _file_in(answer: str) -> str:
    """The SKILL.md in an answer. Models put a sentence before the file, or a fence around it."""
    text = _CONTROL.sub("", answer)
    if start := re.search(r"(?m)^(?:(`{3,})\w*\n+)?(?=---[ \t]*\n\w+:)", text):
        text = text[start.end() :]
        fences = list(re.finditer(rf"(?m)^{start[1]}(\w*)[ \t]*$", text)) if start[1] else []
        text = text[: fences[-1].start()] if len(fences) % 2 else text  # the file's own come in pairs
    return f"{text.strip()}\n"


def _judge_draft(workspace: Workspace, text: str, skill: str | None) -> tuple[Draft | None, list[str]]:
    """The draft if it may be written, and all that is wrong with it."""
    report = Report("", workspace.language)
    name = split_front_matter(text, report)[0].get("name")
    if not (name and isinstance(name.value, str)):
        return None, [finding.message for finding in report.findings] or [workspace.worded("problem.no_name")]
    if skill and skill_id(name.value) != skill:
        return None, [workspace.worded("problem.other_name", id=skill)]
    skill = skill_id(name.value)
    try:
        workspace.refuse_id(skill)
    except ProjectError as error:
        return None, [str(error)]
    contract = parse(text, Report(""))
    modules = placeholders(contract, workspace.tool_folders) if contract else {}
    draft, loaded = workspace.check(Draft(skill, text, modules))
    problems = [
        workspace.worded(
            "problem.finding", line=each.line, source=each.source[:MAX_SOURCE], message=each.message, fix=each.fix
        )
        for each in sorted(draft.findings, key=lambda each: each.level != "error")[:MAX_FINDINGS]
        if each.level != "info"
    ]
    if not loaded or draft.count("error"):
        return None, problems
    if loaded.contract.kind != "contract":
        return None, [workspace.worded("problem.free_form"), *problems]
    # A running chat takes the file up before anybody has read it.
    if loaded.writes and not loaded.confirms:
        return None, [workspace.worded("problem.unconfirmed"), *problems]
    notes = [workspace.worded("llm.placeholder", name=f"{workspace.config.tools[0]}/{module}.py") for module in modules]
    return replace(draft, notes=(*notes, workspace.worded("llm.review", id=skill))), problems

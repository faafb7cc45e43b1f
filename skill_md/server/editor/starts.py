"""Where a new skill comes from: a starting point, a tool's signature, or a spreadsheet."""

from pathlib import PurePath
from string import Template
from typing import Any, Literal

from skill_md.authoring.drafting.drafts import Draft, NoDraft, Workspace
from skill_md.authoring.drafting.from_function import draft_from
from skill_md.authoring.drafting.toolset import tool_lines
from skill_md.authoring.importing.convert import TABLES, WORKBOOKS, convert
from skill_md.authoring.importing.model import Options
from skill_md.authoring.importing.placing import placed
from skill_md.authoring.project import name_in
from skill_md.contract.model import skill_id
from skill_md.errors import ProjectError
from skill_md.locales import lookup
from skill_md.server.editor.files import write_or_refuse
from skill_md.server.refusals import Refusal
from skill_md.turn.engine import Engine

Kind = Literal["answer", "faq", "tool", "rest"]


def choices(engine: Engine) -> dict[str, list[str]]:
    """Return the tools and the services that a new skill can call."""
    lines = tool_lines([engine.root / each for each in engine.config.tools])
    return {"tool": [line.partition("(")[0] for line in lines], "rest": [*engine.config.services]}


def started(engine: Engine, kind: Kind, name: str, calls: str, language: str) -> Draft:
    """Draft a new skill of this kind, and write nothing. `calls` is its tool or its service."""
    workspace = Workspace(engine.root, engine.config.model_copy(update={"language": language}))
    skill = skill_id(name)
    workspace.refuse_id(skill)
    if kind in ("tool", "rest") and calls not in choices(engine)[kind]:
        raise Refusal("NOT_FOUND")
    if kind != "tool":
        template = Template(lookup(language, "editor", f"start.{kind}"))
        return Draft(skill, template.substitute(id=skill, title=" ".join(name.split()), service=calls))
    try:
        return draft_from(workspace, calls, skill)
    except NoDraft as error:
        raise ProjectError(str(error)) from None


def imported(engine: Engine, file: str, content: bytes, name: str, is_kept: bool, language: str) -> dict[str, Any]:
    """Return the files that a spreadsheet gives, and the remarks. They are written only if it `is_kept`."""
    root, config = engine.root, engine.config.model_copy(update={"language": language})
    if PurePath(file).suffix.lower() not in (*WORKBOOKS, *TABLES):  # the other formats would edit config.yaml
        raise ProjectError(lookup(language, "editor", "refused.spreadsheet"))
    converted = convert(content, file, Options(language, name, skill_bytes=config.limits.skill_bytes))
    writes, result = placed(converted, root / PurePath(file).name, root / "config.yaml", config)
    if is_kept:
        write_or_refuse(writes)
    files = [{"file": name_in(root, each.path), "text": each.new.decode()} for each in writes]
    return {"files": files, "remarks": result.remarks}

"""A skill and a tool that run as they are, for an author to edit."""

import keyword
from itertools import chain, count
from string import Template

from skill_md.authoring.drafting.drafts import Draft, Workspace
from skill_md.catalog.modules import Package
from skill_md.contract.tools import tool_in
from skill_md.locales import BY_CODE

TOOL = '''\
def $name(topic: str) -> dict[str, str]:
    """Gets the parameters of the SKILL.md by name. Raise skill_md.SkillError("NOT_FOUND") to fail."""
    return {"answer": topic.upper()}
'''


def starter(workspace: Workspace, skill: str) -> Draft:
    """Draft a skill with this id and a tool for it, from the language's starter.md."""
    workspace.refuse_id(skill)
    function, words = _tool_name(workspace, skill), skill.replace("-", " ")
    template = Template((BY_CODE[workspace.language].folder / "starter.md").read_text("utf-8"))
    text = template.substitute(id=skill, name=function, words=words, title=words.capitalize())
    return Draft(skill, text, {function: Template(TOOL).substitute(name=function)})


def _tool_name(workspace: Workspace, skill: str) -> str:
    """A name for the module and its function: the id if it can be, or else the first free skill_1, skill_2…"""
    tools = Package(workspace.tool_folders)

    def fits(name: str) -> bool:
        tool = f"{name}.{name}"  # the format reads only ASCII names, and takes json.json for a file
        return name.isidentifier() and not keyword.iskeyword(name) and tool_in(tool) == tool and not tools.has(name)

    return next(filter(fits, chain([skill.replace("-", "_")], (f"skill_{number}" for number in count(1)))))

"""A skill and a tool that run as they are, for an author to edit."""

import keyword
from string import Template

from skill_md.contract.tools import tool_in
from skill_md.drafting.drafts import Desk, Draft
from skill_md.errors import ProjectError
from skill_md.locales import FOLDER

TOOL = '''\
def $name(topic: str) -> dict[str, str]:
    """Gets the parameters of the SKILL.md by name. Raise skill_md.SkillError("NOT_FOUND") to fail."""
    return {"answer": topic.upper()}
'''


def starter(desk: Desk, skill: str) -> Draft:
    desk.refuse_id(skill)
    function, words = skill.replace("-", "_"), skill.replace("-", " ")
    if keyword.iskeyword(function) or not tool_in(f"{function}.{function}"):  # json.json reads as a file's name
        raise ProjectError(desk.worded("id.no_function", id=skill))
    template = Template((FOLDER / desk.language / "starter.md").read_text("utf-8"))
    text = template.substitute(id=skill, name=function, words=words, title=words.capitalize())
    return Draft(skill, text, {function: Template(TOOL).substitute(name=function)})

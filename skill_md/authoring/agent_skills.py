"""What the Agent Skills standard and its reference validator, skills-ref, allow in a file's front matter."""

import re

import yaml

from skill_md.support.yaml_text import YamlError, read_yaml

KEYS = ("name", "description", "license", "allowed-tools", "metadata", "compatibility")
LONGEST = {"name": 64, "description": 1024, "compatibility": 500}


def refused_line(front: str) -> int | None:
    """The first line of this front matter that the validator would refuse, if there is one.

    It cuts front matter at any ---, and its StrictYAML has no [lists] or {mappings} in brackets.
    """
    if "---" in front:
        return front.count("\n", 0, front.index("---")) + 1
    try:
        read_yaml(front)
        events = yaml.parse(front, yaml.BaseLoader) if re.search(r"[\[{]", front) else ()
        marks = (event.start_mark for event in events if getattr(event, "flow_style", False))
        return next((mark.line + 1 for mark in marks if mark), None)
    except YamlError as error:
        return error.line
    except yaml.YAMLError:  # what only libyaml reads
        return 1

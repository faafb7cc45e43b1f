"""The ids of skills, and of the rows of a Questions table."""

import re

ROW = "#"


def skill_id(name: str) -> str:
    """A name in the one spelling that ids have: `Order_Status` is `order-status`."""
    return re.sub(r"[\s_]+", "-", name.strip().lower())


def file_id(name: str) -> str:
    """The skill's own id, also for a row of its Questions table."""
    return name.partition(ROW)[0]


def place_of(skill: str, question: str | None) -> str:
    """How authors are told of a skill, or of a row of its Questions table: `hr#When is payday?`."""
    return f"{skill}{ROW}{question}" if question else skill


def is_skill_id(text: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]{0,127}", text))

"""A Markdown-first skill engine. The names below and `testing` are its public interface; the rest is not."""

from importlib import import_module
from typing import TYPE_CHECKING

from skill_md.errors import Failure, ProjectError, SkillError
from skill_md.support.files import File
from skill_md.toolkit import Context, tool

__all__ = [
    "Candidate",
    "Context",
    "Dispatcher",
    "Event",
    "Failure",
    "File",
    "Handoff",
    "Option",
    "ProjectError",
    "Question",
    "QuestionKind",
    "Route",
    "SkillError",
    "Status",
    "Turn",
    "tool",
]

if TYPE_CHECKING:
    from skill_md.dispatcher import Dispatcher
    from skill_md.turn import Candidate, Event, Handoff, Option, Question, QuestionKind, Route, Status, Turn
else:

    def __getattr__(name: str) -> object:
        """A tool that imports SkillError should not pay for the whole engine."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("skill_md.dispatcher" if name == "Dispatcher" else "skill_md.turn"), name)

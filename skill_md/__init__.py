"""A Markdown-first skill engine. The names below and `testing` are its public interface; the rest is not."""

from importlib import import_module
from typing import TYPE_CHECKING

from skill_md.errors import ProjectError, SkillError
from skill_md.toolkit import Context, tool

if TYPE_CHECKING:
    from skill_md.dispatcher import Dispatcher
    from skill_md.turn.model import Turn
else:

    def __getattr__(name: str) -> object:
        """A tool that imports SkillError should not pay for the whole engine."""
        if name not in ("Dispatcher", "Turn"):
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"skill_md.{name.lower()}"), name)


__all__ = ["Context", "Dispatcher", "ProjectError", "SkillError", "Turn", "tool"]

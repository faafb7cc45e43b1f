"""A tool, as the engine calls it."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from skill_md.catalog.modules import Package
from skill_md.locales import language_of, words
from skill_md.toolkit import ToolFacts, facts_of

CONTEXT = "ctx"


@dataclass(frozen=True)
class Tool:
    name: str
    function: Callable[..., Any]
    package: Package | None = None
    """Where a worker process finds the function. None for a stand-in."""

    @property
    def facts(self) -> ToolFacts:
        return facts_of(self.function)

    def label(self, language: str) -> str:
        """What a user may be told that it does: its docstring's first line, if that is in their language."""
        line = (inspect.getdoc(self.function) or "").partition("\n")[0].rstrip(".。")
        return line if language_of(line) == language and len(line) <= 80 else ""

    @property
    def name_words(self) -> list[str]:
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.name.rpartition(".")[2]).lower().split("_")

    @property
    def is_named_like_a_write(self) -> bool:
        verb, *rest = self.name_words
        return verb in words("checks", "write_verbs") and not (rest and rest[-1] in words("checks", "read_nouns"))

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        """Those with a name of their own."""
        every = inspect.signature(self.function).parameters
        return {name: each for name, each in every.items() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}

    @cached_property
    def needs(self) -> list[str]:
        return [name for name, each in self.arguments.items() if each.default is each.empty and name != CONTEXT]

    @cached_property
    def takes_everything(self) -> bool:
        return any(each.kind == each.VAR_KEYWORD for each in inspect.signature(self.function).parameters.values())


@dataclass(frozen=True)
class RestTool(Tool):
    in_path: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """What it sends in the query or the body."""

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        # A signature could not hold a name such as `from`.
        needed = inspect.Parameter("value", inspect.Parameter.KEYWORD_ONLY)
        return dict.fromkeys((*self.others, CONTEXT), needed.replace(default=None)) | dict.fromkeys(
            self.in_path, needed
        )

    @cached_property
    def takes_everything(self) -> bool:
        return False

"""A tool, as the engine calls it."""

import inspect
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any, get_type_hints

from pydantic import ConfigDict, TypeAdapter

from skill_md.catalog.defaults import Default, is_marker, with_constraints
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
        """The words of its function's name: `createRefund` gives create and refund."""
        return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", self.name.rpartition(".")[2]).lower().split("_")

    @property
    def is_named_like_a_write(self) -> bool:
        verb, *rest = self.name_words
        return verb in words("checks", "write_verbs") and not (rest and rest[-1] in words("checks", "read_nouns"))

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        """Its named arguments. In place of a marker such as `Field(…)` stands that marker's default, or None."""
        return self._written | {
            name: self._written[name].replace(default=each.constant if each.is_stated else None)
            for name, each in self.defaults.items()
        }

    @cached_property
    def defaults(self) -> dict[str, Default]:
        """The defaults that Python would not fill in rightly: a marker after the `=`, or inside `Annotated`."""
        found = {}
        for name, each in self._written.items():
            if is_marker(each.default):
                found[name] = Default(each.default)
            elif each.default is each.empty:
                extras = getattr(self.resolved(each.annotation, with_extras=True), "__metadata__", ())
                if stated := [extra for extra in extras if is_marker(extra) and Default(extra).is_stated]:
                    found[name] = Default(stated[-1])
        return found

    @cached_property
    def converters(self) -> dict[str, TypeAdapter[Any]]:
        """For a tool with `convert=True`, what turns each argument into its annotated type.

        Each takes its value in a tuple, as a model alone would refuse the config.
        """
        found: dict[str, TypeAdapter[Any]] = {}
        for name, each in self._written.items() if self.facts.convert else ():
            annotation = with_constraints(self.resolved(each.annotation, with_extras=True), each.default)
            with suppress(Exception):  # pydantic can't build it, and `check` says that the value stays plain
                found[name] = TypeAdapter(tuple[annotation], config=ConfigDict(arbitrary_types_allowed=True))  # type: ignore[valid-type]
        return found

    def resolved(self, annotation: Any, *, with_extras: bool = False) -> Any:
        """The type in one of its annotations, even a postponed one. Any where there is none, or it can't be read."""
        if annotation is inspect.Parameter.empty:
            return Any
        # One at a time, so that a name imported only for type checkers doesn't hide the other arguments.
        scope = getattr(inspect.unwrap(self.function), "__globals__", {})
        try:
            return get_type_hints(SimpleNamespace(__annotations__={"it": annotation}), scope, None, with_extras)["it"]
        except Exception:
            return Any

    @cached_property
    def _written(self) -> dict[str, inspect.Parameter]:
        every = inspect.signature(self.function).parameters
        return {name: each for name, each in every.items() if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}

    @cached_property
    def needs(self) -> list[str]:
        """The arguments that have no default."""
        return [name for name, each in self.arguments.items() if each.default is each.empty and name != CONTEXT]

    @cached_property
    def takes_everything(self) -> bool:
        """Whether it has `**kwargs`."""
        return any(each.kind == each.VAR_KEYWORD for each in inspect.signature(self.function).parameters.values())


@dataclass(frozen=True)
class RestTool(Tool):
    """A tool that calls an endpoint. It needs the values in its path, and takes the others."""

    in_path: tuple[str, ...] = ()
    others: tuple[str, ...] = ()
    """What it sends in the query or the body."""

    @cached_property
    def arguments(self) -> dict[str, inspect.Parameter]:
        # A signature could not hold a name such as `from`.
        needed = inspect.Parameter("value", inspect.Parameter.KEYWORD_ONLY)
        optional = needed.replace(default=None)
        return dict.fromkeys((*self.others, CONTEXT), optional) | dict.fromkeys(self.in_path, needed)

    @cached_property
    def takes_everything(self) -> bool:
        return False

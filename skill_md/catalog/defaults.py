"""Reads a default that is written as a marker, as in `wrap: bool = Field(default=False)`."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, get_args, get_origin

from pydantic.fields import FieldInfo

# By class name, so that none has to be imported: those of pydantic and FastAPI, of Typer, and of dataclasses.
_MARKERS = {"FieldInfo", "ParameterInfo", "Field"}
_NOTHING = {"ellipsis", "PydanticUndefinedType", "UndefinedType", "_MISSING_TYPE"}


@dataclass(frozen=True)
class Default:
    """The default inside a marker."""

    marker: Any

    @property
    def is_stated(self) -> bool:
        """Whether the marker has a default at all. `Field(gt=0)` has none."""
        return self._has_factory or type(self.marker.default).__name__ not in _NOTHING

    @property
    def constant(self) -> Any:
        """The default, or None where a factory makes it."""
        return None if self._has_factory else self.marker.default

    def value(self, others: Mapping[str, Any]) -> Any:
        """A fresh default for one call. `others` are the other arguments, which pydantic lets a factory take."""
        if not self._has_factory:
            return copy.deepcopy(self.constant) if isinstance(self.constant, list | dict | set) else self.constant
        takes_others = getattr(self.marker, "default_factory_takes_validated_data", False)
        return self.marker.default_factory(*[dict(others)] if takes_others else [])

    @property
    def _has_factory(self) -> bool:
        return callable(self.marker.default_factory)


def with_constraints(annotation: Any, default: Any) -> Any:
    """The annotation with each `Field(…)` cut down to its constraints, such as `gt=0`.

    pydantic warns of the rest outside a model.
    """
    kind, *extras = get_args(annotation) if get_origin(annotation) is Annotated else [annotation]
    extras += [default] if isinstance(default, FieldInfo) else []
    kept = [each for extra in extras for each in (extra.metadata if isinstance(extra, FieldInfo) else [extra])]
    return Annotated[kind, *kept] if kept else kind


def is_marker(value: Any) -> bool:
    is_named_so = any(kind.__name__ in _MARKERS for kind in type(value).__mro__)
    return is_named_so and hasattr(value, "default") and hasattr(value, "default_factory")

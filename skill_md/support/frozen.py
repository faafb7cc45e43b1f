"""The base of every value object."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Frozen(BaseModel):
    # Schemas are built on first use, so a command pays only for the models that it touches.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with these fields changed. They are not validated."""
        return self.model_copy(update=changes)

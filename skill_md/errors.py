"""The one error layer: every failure has a code, one of ten bases and one shape."""

import re
from enum import StrEnum

from pydantic import Field

from skill_md.locales import say
from skill_md.support.frozen import Frozen


class Base(StrEnum):
    """The ten kinds of failure. Every code has one, which sets its HTTP status and its built-in message."""

    INVALID_PARAMS = "INVALID_PARAMS"
    NOT_FOUND = "NOT_FOUND"
    REJECTED = "REJECTED"
    PERMISSION_DENIED = "PERMISSION_DENIED"
    RATE_LIMITED = "RATE_LIMITED"
    TIMEOUT = "TIMEOUT"
    UNAVAILABLE = "UNAVAILABLE"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
    INVALID_OUTPUT = "INVALID_OUTPUT"
    INTERNAL_ERROR = "INTERNAL_ERROR"


HTTP_STATUS = {
    Base.INVALID_PARAMS: 400,
    Base.NOT_FOUND: 404,
    Base.REJECTED: 422,
    Base.PERMISSION_DENIED: 403,
    Base.RATE_LIMITED: 429,
    Base.TIMEOUT: 504,
    Base.UNAVAILABLE: 503,
    Base.OUTCOME_UNKNOWN: 424,  # clients and proxies repeat a 5xx by themselves
    Base.INVALID_OUTPUT: 502,
    Base.INTERNAL_ERROR: 500,
}
RETRYABLE = frozenset({Base.RATE_LIMITED, Base.TIMEOUT, Base.UNAVAILABLE})
CODE = re.compile(r"[A-Z0-9][A-Z0-9_]{0,63}")


class SkillError(Exception):
    """Raise this in a tool to fail with a code: `SkillError("ORDER_NOT_FOUND")`.

    The user sees the skill's message for the code, whose template can use the keyword arguments.
    `detail` goes to the log only.
    """

    def __init__(self, code: str, detail: str = "", /, **facts: object) -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.facts = facts


class ProjectError(Exception):
    """The project can't be opened. The message names the cause and the fix."""


class StoreDown(Exception):
    """The database can't be used just now. The message is for the log."""


class Failure(Frozen):
    """A failure as every caller sees it."""

    code: str
    base: str
    message: str
    retryable: bool
    wrote: bool = Field(default=False, exclude_if=lambda wrote: not wrote)
    """Whether a write had taken effect before the failure."""


def base_of(code: str) -> Base:
    """A code's base by its ending: ORDER_NOT_FOUND is a NOT_FOUND."""
    return next((base for base in Base if code == base or code.endswith(f"_{base}")), Base.REJECTED)


def failure(base: Base, language: str, message: str = "", *, code: str = "", wrote: bool = False) -> Failure:
    """The Failure for a base, with its built-in message unless one is given. After a write, none is retryable."""
    return Failure(
        code=code or base.value,
        base=base.value,
        message=message or say(language, f"error.{base}"),
        retryable=base in RETRYABLE and not wrote,
        wrote=wrote,
    )

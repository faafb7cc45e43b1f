"""A message and its answer, in the one shape that every entry point uses."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StringConstraints

from skill_md.dialogue.answers import Status
from skill_md.dialogue.state import Source
from skill_md.errors import Failure
from skill_md.support.frozen import Frozen


def _as_text(value: Any) -> Any:
    return str(value) if type(value) is int else value


def _user(value: Any) -> Any:
    attributes = {"id": value} if isinstance(value, str | int) else value
    if attributes and isinstance(attributes, dict):
        if not isinstance(_as_text(attributes.get("id")), str):
            raise ValueError("needs an id")
        return attributes | {"id": _as_text(attributes["id"])}
    return attributes or {}


def _whole_characters(text: str) -> str:
    """Half a character, from a cut emoji or a terminal in another encoding, can't be stored or sent on."""
    return text.encode("utf-8", "replace").decode()


class Message(Frozen):
    text: Annotated[str, BeforeValidator(lambda text: _whole_characters(text) if isinstance(text, str) else text)]
    conversation: Annotated[
        str,
        StringConstraints(max_length=200),
        BeforeValidator(lambda name: "default" if name is None else _as_text(name)),
    ] = "default"
    user: Annotated[dict[str, Any], BeforeValidator(_user)] = Field(default_factory=dict)
    roles: Annotated[
        tuple[str, ...], BeforeValidator(lambda roles: [roles] if isinstance(roles, str) else roles or ())
    ] = ()
    now: datetime | None = None
    id: Annotated[Annotated[str, StringConstraints(min_length=1, max_length=200)] | None, BeforeValidator(_as_text)] = (
        None
    )
    """A message that is sent again under the same one gets the same turn."""


class Candidate(Frozen):
    skill: str
    score: float


class Route(Frozen):
    by: Literal["local", "llm", "user", "context"] | None = None
    confidence: float | None = None
    candidates: list[Candidate] = Field(default_factory=list)


class Turn(Frozen):
    """The answer to one message. `model_dump()` gives what `skill-md chat --json` prints."""

    status: Status
    reply: str
    skill: str | None = None
    version: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    sources: dict[str, Source] = Field(default_factory=dict)
    asking: str | None = None
    options: list[Any] = Field(default_factory=list)
    output: dict[str, Any] | None = None
    error: Failure | None = None
    transcript: list[dict[str, str]] | None = None
    """With a handoff: the latest messages, each with its `role` and `text`."""
    route: Route = Field(default_factory=Route)
    llm_calls: int = 0
    trace_id: str = ""

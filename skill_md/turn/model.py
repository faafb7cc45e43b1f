"""A message and its answer, in the one shape that every entry point uses."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, StringConstraints, WithJsonSchema

from skill_md.config import language_code
from skill_md.contract.model import file_id
from skill_md.contract.schema import UPLOAD
from skill_md.dialogue.answers import Answer, Handoff, Status
from skill_md.dialogue.questions import Question
from skill_md.errors import Failure
from skill_md.execution.scope import Scope
from skill_md.policy.redaction import as_shown
from skill_md.state import Source
from skill_md.support.described import plain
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


def _files(given: Any) -> Any:
    """One file needs no list around it."""
    return () if given is None else given if isinstance(given, list | tuple) else [given]


def _whole_characters(text: str) -> str:
    """Replaces half a character, as from a cut emoji, since that can't be stored or sent on."""
    return text.encode("utf-8", "replace").decode()


_Id = Annotated[Annotated[str, StringConstraints(min_length=1, max_length=200)] | None, BeforeValidator(_as_text)]


class Message(Frozen):
    """What a user said, and who they are."""

    text: Annotated[str, BeforeValidator(lambda text: _whole_characters(text) if isinstance(text, str) else text)]
    files: Annotated[
        tuple[Any, ...], BeforeValidator(_files), WithJsonSchema({"type": "array", "items": UPLOAD}), Field(repr=False)
    ] = ()
    """The attachments, in the form that the caller gave them."""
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
    id: _Id = None
    """A message that is sent again under the same id gets the same turn."""
    reply_to: _Id = None
    """The `trace_id` of the turn that it answers. A yes to any but the latest is no yes."""
    language: Annotated[str, AfterValidator(language_code)] | None = None
    """The language of the reply. By default it follows the message's words."""


class Candidate(Frozen):
    """A skill that the router weighed."""

    skill: str
    score: float
    question: str | None = Field(default=None, exclude_if=lambda question: not question)
    """The question of the nearest row, where the skill has a Questions table."""


class Route(Frozen):
    """Who chose the skill, and among which."""

    by: Literal["local", "llm", "user", "context"] | None = None
    confidence: float | None = None
    candidates: list[Candidate] = Field(default_factory=list)
    excluded: list[str] = Field(default_factory=list, exclude_if=lambda skills: not skills)
    """The skills that a line of their `Not for` ruled out."""


class Turn(Frozen):
    """The answer to one message. `model_dump()` gives what `skill-md chat --json` prints."""

    model_config = ConfigDict(use_enum_values=True)

    status: Status
    reply: str
    skill: str | None = None
    version: str | None = None
    params: dict[str, Any] = Field(default_factory=dict)
    sources: dict[str, Source] = Field(default_factory=dict)
    asking: str | None = None
    options: list[Any] = Field(default_factory=list)
    question: Question | None = None
    """What the conversation waits for now. After a detour, it is of another skill than the rest of the turn."""
    output: dict[str, Any] | None = None
    told: list[str] = Field(default_factory=list)
    """The fields of a result that the reply answers a question with. With no `output` beside them, nothing ran."""
    error: Failure | None = None
    transcript: list[dict[str, str]] | None = None
    """With a handoff: the latest messages, each with its `role` and `text`."""
    handoff: Handoff | None = None
    route: Route = Field(default_factory=Route)
    llm_calls: int = 0
    trace_id: str = ""
    sensitive: bool = False
    """Whether the message may have held a secret, so that a client should neither show nor keep it."""
    language: str | None = None
    """The language that the engine answered in."""


class Event(Frozen):
    """What a streamed turn tells before its end: a tool's progress, or the next piece of an LLM's prose."""

    kind: Literal["progress", "text"]
    text: str


def turn_of(answer: Answer, scope: Scope) -> Turn:
    """An answer as its caller gets it."""
    task, output = answer.task, answer.output
    about: dict[str, Any] = {}
    if task:
        contract = scope.catalog.skills[task.skill].contract
        about = {"skill": file_id(task.skill), "version": contract.settings.version, "sources": task.sources}
        about["params"] = plain(as_shown(contract, task.values))
        about["output"] = output and scope.redactor.for_user(as_shown(contract, output))
    said = answer.transcript
    return Turn(
        status=answer.status,
        reply=answer.reply,
        asking=answer.asking,
        options=list(answer.options),
        question=answer.question,
        told=list(answer.told),
        error=answer.error,
        transcript=None if said is None else [{"role": role, "text": text} for role, text in said],
        handoff=answer.handoff,
        language=scope.language,
        llm_calls=scope.usage.calls,
        trace_id=scope.log.trace_id,
        **about,
    )

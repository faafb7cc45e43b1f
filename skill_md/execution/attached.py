"""The files that one turn can reach. Values hold references, and only a tool's arguments get the bytes."""

from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from skill_md.errors import Base, SkillError
from skill_md.state import State
from skill_md.support.files import File, Reference, reference_to

Fetch = Callable[[str], Awaitable[bytes | None]]


class Attached:
    """The files that came with this message or call, and those that wait in its conversation."""

    def __init__(self) -> None:
        self.references: list[Reference] = []
        self.contents: dict[str, bytes] = {}
        """By SHA-256, the bytes that are at hand."""
        self._fetch: Fetch | None = None

    def add_waiting(self, references: Iterable[Reference], fetch: Fetch) -> None:
        """Adds the files that wait in the store. `fetch` gets one's bytes by its SHA-256, when a tool needs them."""
        self.references += [each for each in references if each not in self.references]
        self._fetch = fetch

    def referenced(self, value: Any) -> Any:
        """The value with a reference in place of each file in it. Those files are within reach from now on."""
        if isinstance(value, File):
            self.contents[value.sha256] = value.content
            reference = reference_to(value)
            if reference not in self.references:
                self.references.append(reference)
            return reference
        if type(value) is dict:
            return {name: self.referenced(each) for name, each in value.items()}
        return [*map(self.referenced, value)] if type(value) is list else value

    async def opened(self, value: Any) -> Any:
        """The value with the file in place of each reference in it. Raises StoreDown."""
        if not self.references:
            return value
        if type(value) is list:
            return [await self.opened(each) for each in value]
        if type(value) is not dict:
            return value
        if value not in self.references:
            return {name: await self.opened(each) for name, each in value.items()}
        if (sha256 := value["sha256"]) not in self.contents:
            if not self._fetch or (content := await self._fetch(sha256)) is None:
                raise SkillError(Base.INTERNAL_ERROR, "a file that was attached is not in the store")
            self.contents[sha256] = content
        return File(value["name"], self.contents[sha256])

    def held_by(self, state: State) -> tuple[Reference, ...]:
        """The files that this state still refers to, which a later turn may need."""
        waiting = state.model_dump_json(include={"tasks", "thread", "unplaced"}) if self.references else ""
        return tuple(each for each in self.references if each["sha256"] in waiting)

"""What an import is asked for, and what it gives."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from skill_md.authoring.reports.escaping import one_line
from skill_md.config import Limits, Service
from skill_md.errors import ProjectError
from skill_md.locales import DEFAULT_LANGUAGE, sentence

MAX_QUOTE = 300
MAX_SKILLS = 2000


@dataclass(frozen=True)
class Options:
    """What the user asked of an import."""

    language: str = DEFAULT_LANGUAGE
    """The language of the remarks. The files are in the source's own language."""
    name: str = ""
    """The id of a spreadsheet's skill, or the name of the service."""
    operations: tuple[str, ...] = ()
    """The OpenAPI operations to import. Each is an operation's id, a tag, or a method and a path."""
    everything: bool = False
    """Whether to import every operation, however many there are."""
    encoding: str = ""
    skill_bytes: int = Limits().skill_bytes


class ImportedSkill(NamedTuple):
    """One SKILL.md that an import made."""

    id: str
    folder: str
    """The folder to hold it, under the skills folder."""
    text: str
    service: str = ""
    """The service that it calls, if any."""


@dataclass(frozen=True)
class Imported:
    """The result of an import. Nothing of it is written yet."""

    files: tuple[ImportedSkill, ...] = ()
    services: Mapping[str, Service] = field(default_factory=dict)
    """What the files need under `services` in config.yaml."""
    remarks: tuple[str, ...] = ()
    left_out: int = 0
    """How many skills could not be written at all. The remarks say why."""
    choices: tuple[str, ...] = ()
    """In place of files, a line for each operation, when there are many and none was chosen."""


class LeftOut(Exception):
    """One skill can't be carried over, for a reason under `left_out` in importing.toml. The others can."""

    def __init__(self, reason: str, /, **facts: object) -> None:
        super().__init__(reason)
        self.reason, self.facts = reason, facts


@dataclass(frozen=True)
class Remarks:
    """Collects what was not carried over, and what is left to do, each once and with its place in the source."""

    language: str
    place: str = ""
    _lines: dict[str, None] = field(default_factory=dict)
    _losses: list[LeftOut] = field(default_factory=list)

    def at(self, place: str) -> "Remarks":
        """A view that adds to the same remarks, and puts this place before each."""
        return replace(self, place=place)

    def worded(self, key: str, /, **facts: object) -> str:
        quoted = {name: one_line(str(fact), MAX_QUOTE) for name, fact in facts.items()}
        return sentence(self.language, "importing", key, **quoted)

    def add(self, key: str, /, **facts: object) -> None:
        self._lines[(self.worded("place", place=self.place) if self.place else "") + self.worded(key, **facts)] = None

    def leave_out(self, why: LeftOut) -> None:
        self._losses.append(why)
        self.add(f"left_out.{why.reason}", **why.facts)

    def refusal(self, reason: str, /, **facts: object) -> ProjectError:
        """The error to raise for a source of which nothing can be imported."""
        return ProjectError(self.worded(f"refused.{reason}", **facts))

    def added_to(self, imported: Imported) -> Imported:
        """The result with these remarks, and with their count of skills that were left out."""
        lines, lost = (*imported.remarks, *self._lines), imported.left_out + len(self._losses)
        return replace(imported, remarks=lines, left_out=lost)

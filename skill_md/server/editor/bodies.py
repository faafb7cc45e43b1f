"""The bodies of the requests that the editor's page sends."""

from pydantic import Base64Bytes, Field

from skill_md.authoring.inbox import suggestions
from skill_md.server.editor.starts import Kind
from skill_md.support.frozen import Frozen


class EditedFile(Frozen):
    file: str
    text: str
    version: str = ""
    """The file's version when it was opened."""


class Start(Frozen):
    kind: Kind
    name: str
    calls: str = ""
    """The tool or the service that the new skill calls."""


class Spreadsheet(Frozen):
    file: str
    base64: Base64Bytes
    name: str = ""
    is_kept: bool = False
    """Whether to write the skills, and not only show them."""


class Proposed(Frozen):
    files: list[str]
    title: str = ""


class Period(Frozen):
    days: int = Field(default=7, ge=1, le=36_500)


class Suggested(Period):
    kind: suggestions.Kind
    text: str
    skill: str | None = None

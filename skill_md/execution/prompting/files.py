"""The files in a free-form skill's folder, which the LLM may read. Nothing outside it, and nothing hidden."""

import json
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from skill_md.llm.protocol import ToolSpec
from skill_md.llm.tokens import Count

MAX_LISTED = 100
MAX_FILE_BYTES = 2_000_000
PAGE_CHARACTERS = 16_000
READ_FILE = ToolSpec(
    "read_file",
    "Read a text file from this skill's own folder.",
    {
        "type": "object",
        "properties": {"path": {"type": "string"}, "offset": {"type": "integer", "description": "In characters."}},
        "required": ["path"],
    },
)


def files_in(folder: Path) -> list[str]:
    """The first MAX_LISTED files to tell the LLM of, as paths inside the folder."""

    def walk() -> Iterator[str]:
        for place, folders, names in os.walk(folder):
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__", "node_modules")))
            paths = (Path(place, name) for name in sorted(names) if not name.startswith("."))
            yield from (path.relative_to(folder).as_posix() for path in paths if path.name.lower() != "skill.md")

    return list(islice(walk(), MAX_LISTED))


def read_file(folder: Path, arguments: str, tokens: int, count: Count) -> dict[str, object]:
    """Answers a call of READ_FILE with a page of at most `tokens`. Raises ValueError with what the LLM should know."""
    given = json.loads(arguments)
    path, offset = (given.get("path"), given.get("offset") or 0) if isinstance(given, dict) else (None, 0)
    if not isinstance(path, str) or not isinstance(offset, int) or offset < 0:
        raise ValueError("it takes a path, and an offset of 0 or more")
    try:
        home = folder.resolve()
        file = (home / path).resolve()
        is_readable = file.is_relative_to(home) and not any(
            part.startswith(".") for part in file.relative_to(home).parts
        )
        if not (is_readable and file.is_file()):
            raise ValueError("this skill's folder has no such file")
        if file.stat().st_size > MAX_FILE_BYTES:
            raise ValueError(f"the file is larger than {MAX_FILE_BYTES} bytes")
        text = file.read_text("utf-8-sig")
    except (OSError, RuntimeError, UnicodeError):
        raise ValueError("the file can't be read as text") from None
    page = text[offset : offset + PAGE_CHARACTERS]
    while len(page) > 1 and (used := count(json.dumps(page, ensure_ascii=False))) > tokens:
        page = page[: max(len(page) * tokens // used, 1)]
    end = offset + len(page)
    return {"text": page} | ({"next_offset": end} if len(text) > end else {})

"""Finds the files that someone at a terminal has typed, pasted or dragged into a line."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from skill_md.contract.model import Contract
from skill_md.locales import phrases
from skill_md.values.types import ValueType
from skill_md.values.validation import each_file

MAX_LINE = 20_000
# As terminals write a dragged file: in quotes, or with a backslash before each space.
_WORD = re.compile(r"""(?:'[^']*'(?:\\''[^']*')*|"[^"]*"|“[^”]*”|‘[^’]*’)|(?:\\.|[^\s，、；])+""")
# How a path starts, and how a file's name ends.
_START = re.compile(r"file://|~[\w.-]*[/\\]|\.{0,2}/|\.{1,2}\\|[A-Za-z]:[/\\]")
_ENDING = re.compile(r"\S\.[A-Za-z][A-Za-z0-9]{1,4}$")
_OPENING_QUOTES, _CLOSING_QUOTES = "'\"“‘", "'\"”’"
# What is left of a line that only lists files.
_ONLY_JOINERS = re.compile(r"(?:\W|and|和)*")


def split_paths(line: str, *, is_asked: bool) -> tuple[str, list[Path]]:
    """Return the line without the files that it names, and those files.

    Unless a file `is_asked` for, only what starts like a path counts. If one is, so does a file that is not there,
    so that the user is told.
    """
    line = line.strip()
    if len(line) > MAX_LINE:
        return line, []
    whole = path_in(line) if is_asked or _START.match(line) else None
    if whole and _is_file(whole):  # pasted, with its spaces
        return "", [whole]
    # "remove a.pdf" names one that is attached.
    takes_bare_names = is_asked and not phrases("acts", "lines.removes").search(line)
    paths: list[Path] = []

    def take_path(match: re.Match[str]) -> str:
        """Move a word's path to `paths`, and return what stays in the line."""
        word = match[0]
        for lead, text in _readings(word):
            path = path_in(text)
            if path and (takes_bare_names or _starts_like_path(text)) and _is_file(path):
                paths.append(path)
                return lead
        is_missing_file = is_asked and _starts_like_path(word) and _ENDING.search(word.rstrip(_CLOSING_QUOTES))
        if is_missing_file and (path := path_in(word)):
            paths.append(path)
            return ""
        return word

    rest = _WORD.sub(take_path, line)
    if not paths:
        return line, []
    return "" if _ONLY_JOINERS.fullmatch(rest) else " ".join(rest.split()), paths


def with_paths(contract: Contract, values: Mapping[str, str]) -> dict[str, Any]:
    """Return the values given to `run` with a Path in each place for a file. The shell has taken off any quotes."""

    def as_path(_: str, __: ValueType, raw: Any) -> Any:
        return (path_in(f'"{raw.strip()}"') or Path(raw)) if isinstance(raw, str) else raw

    def converted(name: str, text: str) -> Any:
        value_type = contract.by_name[name].type
        is_one = value_type.kind == "file" and value_type.many and _is_file(as_path(name, value_type, text))
        return each_file(name, value_type, [text] if is_one else text, as_path)  # a file's name may hold a comma

    return {name: converted(name, text) if name in contract.with_files else text for name, text in values.items()}


def path_in(text: str) -> Path | None:
    """Return the path that one word spells. It may be quoted or escaped, start with ~, or be a file:// address."""
    if len(text) > 1 and text[0] + text[-1] in ("''", '""', "“”", "‘’"):
        text = text[1:-1].replace("'\\''", "'")
    elif os.name != "nt":
        text = re.sub(r"\\(.)", r"\1", text)
    try:
        return Path(url2pathname(urlsplit(text).path) if text.startswith("file://") else text).expanduser()
    except (RuntimeError, ValueError, OSError):  # no such user
        return None


def _readings(word: str) -> Iterator[tuple[str, str]]:
    """Yield each way to read a word as leading text and a path.

    Chinese has no space before a path, and a sentence's punctuation may follow one.
    """
    for text in (word, word.rstrip(".,;。")):
        yield "", text
        if lead := re.match(r"[^\x00-\x7f]+:?(?=[/~'\"])", text):
            yield lead[0], text[lead.end() :]


def _starts_like_path(word: str) -> bool:
    return bool(_START.match(word.lstrip(_OPENING_QUOTES)))


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False

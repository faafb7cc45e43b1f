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
_START = re.compile(r"file://|~[\w.-]*[/\\]|\.{0,2}/|\.{1,2}\\|[A-Za-z]:[/\\]")
_ENDING = re.compile(r"\S\.[A-Za-z][A-Za-z0-9]{1,4}$")


def split_paths(line: str, *, is_asked: bool) -> tuple[str, list[Path]]:
    """The line less its files, and those.

    Unless a file `is_asked` for, only what starts like a path counts. If one is, so does a file that is not there,
    so that the user is told.
    """
    line = line.strip()
    if len(line) > MAX_LINE:
        return line, []
    if (is_asked or _START.match(line)) and (whole := path_in(line)) and _is_file(whole):  # pasted, with its spaces
        return "", [whole]
    paths: list[Path] = []
    removes = phrases("acts", "lines.removes").search(line)  # "remove a.pdf" names one that is attached

    def take(word: re.Match[str]) -> str:
        for lead, text in _readings(word[0]):
            path, is_marked = path_in(text), bool(_START.match(text.lstrip("'\"“‘")))
            if path and (is_marked or (is_asked and not removes)) and _is_file(path):
                paths.append(path)
                return lead
        is_meant = is_asked and _START.match(word[0].lstrip("'\"“‘")) and _ENDING.search(word[0].rstrip("'\"”’"))
        if is_meant and (path := path_in(word[0])):
            paths.append(path)
            return ""
        return word[0]

    rest = _WORD.sub(take, line)
    if not paths:
        return line, []
    return "" if re.fullmatch(r"(?:\W|and|和)*", rest) else " ".join(rest.split()), paths


def with_paths(contract: Contract, values: Mapping[str, str]) -> dict[str, Any]:
    """The arguments of `run`, with a path in each place for a file. The shell has taken off any quotes."""

    def as_path(_: str, __: ValueType, raw: Any) -> Any:
        return (path_in(f'"{raw.strip()}"') or Path(raw)) if isinstance(raw, str) else raw

    def converted(name: str, text: str) -> Any:
        value_type = contract.by_name[name].type
        is_one = value_type.kind == "file" and value_type.many and _is_file(as_path(name, value_type, text))
        return each_file(name, value_type, [text] if is_one else text, as_path)  # a file's name may hold a comma

    return {name: converted(name, text) if name in contract.with_files else text for name, text in values.items()}


def path_in(text: str) -> Path | None:
    """The path that one word spells. It may be quoted or escaped, start with ~, or be a file:// address."""
    if len(text) > 1 and text[0] + text[-1] in ("''", '""', "“”", "‘’"):
        text = text[1:-1].replace("'\\''", "'")
    elif os.name != "nt":
        text = re.sub(r"\\(.)", r"\1", text)
    try:
        return Path(url2pathname(urlsplit(text).path) if text.startswith("file://") else text).expanduser()
    except (RuntimeError, ValueError, OSError):  # no such user
        return None


def _readings(word: str) -> Iterator[tuple[str, str]]:
    """What may be words before a path, and the path. Chinese has no space there, and a sentence may go on after."""
    for text in (word, word.rstrip(".,;。")):
        yield "", text
        if lead := re.match(r"[^\x00-\x7f]+:?(?=[/~'\"])", text):
            yield lead[0], text[lead.end() :]


def _is_file(path: Path) -> bool:
    try:
        return path.is_file()
    except (OSError, ValueError):
        return False

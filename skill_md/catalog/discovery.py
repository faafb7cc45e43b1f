"""Finds the SKILL.md files under a folder and reads each into a contract."""

import hashlib
import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from skill_md.contract.findings import Finding, Report
from skill_md.contract.model import Contract
from skill_md.contract.parser import parse

FILE_NAME = "skill.md"
# What Notepad, a slip or a second download makes of the name.
_NEAR_NAME = re.compile(r"skills?\.md\.(?:md|txt)|skills\.md|skill(?: ?\(\d+\))?\.(?:md|txt|markdown)", re.IGNORECASE)
# Another engine's skill, which `skill-md import` reads.
FOREIGN_NAME = re.compile(r"skills?\.(?:ya?ml|json)", re.IGNORECASE)


def skill_files(
    folder: str, seen: set[tuple[int, int]], code: list[str], may_read: Callable[[str], bool] | None = None
) -> Iterator[str]:
    """Each SKILL.md under a folder in path order, with files probably meant as one and folders that can't be listed.

    The Python files that it passes are added to `code`, and the folders to `seen`, so that links can't loop.
    Paths are strings here: pathlib would triple the time that a reload takes to walk 10,000 folders.
    """
    if may_read and not may_read(folder):
        return
    try:
        status = os.stat(folder)  # noqa: PTH116
        if (status.st_dev, status.st_ino) in seen:
            return
        seen.add((status.st_dev, status.st_ino))
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        entries = [entry for entry in entries if not (may_read and entry.is_symlink()) or may_read(entry.path)]
        folders = [entry for entry in entries if entry.is_dir()]
    except OSError:
        yield folder
        return
    code += [entry.path for entry in entries if entry.name.endswith(".py")]
    files = [entry.path for entry in entries if entry.name.lower() == FILE_NAME and not entry.is_dir()]
    yield from files or (e.path for e in entries if _NEAR_NAME.fullmatch(e.name) or FOREIGN_NAME.fullmatch(e.name))
    for inner in folders:
        if not inner.name.startswith(".") and inner.name not in ("node_modules", "__pycache__"):
            yield from skill_files(inner.path, seen, code, may_read)


def python_files(folder: Path) -> list[str]:
    code: list[str] = []
    for _ in skill_files(str(folder), set(), code):
        pass
    return code


class Parsed:
    """Parses as `parse` does, but not a text that it knows already."""

    def __init__(self, known: Mapping[bytes, tuple[Contract | None, list[Finding]]] | None = None) -> None:
        self._known = known or {}
        self.used: dict[bytes, tuple[Contract | None, list[Finding]]] = {}
        """The result for each text that it was given, by a hash of the text and its place."""
        self.anew: list[Contract] = []
        """The contracts that it had to parse."""

    def __call__(self, text: str, report: Report, folder: str, group: str) -> Contract | None:
        key = hashlib.sha256(ascii([text, report.file, report.language, folder, group]).encode()).digest()
        if key in self._known:
            contract, findings = self._known[key]
            report.findings += findings
        else:
            contract = parse(text, report, folder, group)
            self.anew += [contract] if contract else []
        self.used[key] = contract, [*report.findings]
        return contract


def read_contract(
    path: Path, group: str, max_bytes: int, report: Report, parsed: Parsed | None = None
) -> Contract | None:
    """The contract in a path that `skill_files` gave, or None with the reason in the report."""
    try:
        if path.is_dir():
            list(path.iterdir())  # for the reason why it can't be listed
        elif FOREIGN_NAME.fullmatch(path.name):
            report.add("file-foreign", 1, word=path.name, path=report.file)
        elif path.name.lower() != FILE_NAME:
            report.add("file-name", 1, word=path.name)
        elif path.stat().st_size > max_bytes:
            report.add("file-too-large", 1, limit=f"{max_bytes:,}")
        elif not path.is_file():
            report.add("file-unreadable", 1, problem="it is not a regular file")
        else:
            return (parsed or parse)(path.read_bytes().decode("utf-8-sig"), report, printable(path.parent.name), group)
    except UnicodeDecodeError as error:
        report.add("file-encoding", error.object.count(b"\n", 0, error.start) + 1)
    except OSError as error:
        report.add("file-unreadable", 1, problem=error.strerror)
    return None


def printable(path: str) -> str:
    """A path as its owner typed it, also where the locale can't spell it."""
    return os.fsencode(path).decode("utf-8", "replace").replace(os.sep, "/")

"""The order and the words that all forms of a report share."""

from itertools import groupby
from typing import NamedTuple

from skill_md.authoring.reports.escaping import one_line
from skill_md.authoring.reports.model import Entry, Review
from skill_md.locales import sentence

WORST_FIRST = ("breaking", "error", "accepted", "warning", "info")
MAX_SOURCE = 240


class Group(NamedTuple):
    heading: str
    entries: list[Entry]


def word(language: str, key: str, /, **facts: object) -> str:
    return sentence(language, "reports", key, **facts)


def grade(entry: Entry) -> str:
    return "accepted" if entry.accepted else entry.level


def worst_first(review: Review) -> list[Entry]:
    return sorted(review.entries, key=lambda entry: (WORST_FIRST.index(grade(entry)), entry.file, entry.line))


def groups(review: Review, entries: list[Entry] | None = None) -> list[Group]:
    """A reviewer reads a diff by how bad each change is, and an author mends one file at a time."""
    entries = worst_first(review) if entries is None else entries
    if review.command == "diff":
        graded = ((word(review.language, f"heading.{key}"), [*same]) for key, same in groupby(entries, grade))
        return [Group(counted(review, heading, len(same)), same) for heading, same in graded]
    files: dict[str, list[Entry]] = {}
    for entry in entries:
        files.setdefault(entry.file, []).append(entry)
    return [Group(file, sorted(same, key=lambda entry: entry.line)) for file, same in files.items()]


def counted(review: Review, heading: str, count: int) -> str:
    return word(review.language, "report.counted", heading=heading, count=count)


def moved_heading(review: Review) -> str:
    return counted(review, word(review.language, "report.moved"), len(review.moved))


def verdict(review: Review) -> str:
    return word(review.language, "report.failed" if review.failed else "report.passed")


def place(entry: Entry) -> str:
    return f"{entry.file}:{entry.line}" if entry.line > 0 else entry.file


def excerpt(entry: Entry) -> str:
    """The source line. The number before it keeps it from closing a fence or opening a command."""
    source = one_line(entry.source, MAX_SOURCE)
    return source and f"{entry.line}: {source}"

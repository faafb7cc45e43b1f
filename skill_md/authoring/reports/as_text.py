"""A report for the terminal, and for the log of a CI job."""

from collections.abc import Iterator

from skill_md.authoring.reports.escaping import one_line
from skill_md.authoring.reports.model import Entry, Move, Review
from skill_md.authoring.reports.outline import excerpt, grade, groups, moved_heading, place, word


def as_text(review: Review) -> str:
    blocks = []
    for heading, entries in groups(review):
        # Each entry names its file, so that a terminal can link it, and a file needs no heading.
        lines = [heading] if review.command == "diff" else []
        blocks.append(lines + [line for entry in entries for line in _entry(entry, review.language)])
    if review.moved:
        blocks.append([moved_heading(review), *(f"  {move_text(move, review.language)}" for move in review.moved)])
    return "\n\n".join([*map("\n".join, blocks), one_line(review.summary)])


def move_text(move: Move, language: str) -> str:
    before, after = (one_line(skill or word(language, "report.nowhere")) for skill in (move.before, move.after))
    return f'"{one_line(move.text)}": {before} → {after}'


def _entry(entry: Entry, language: str) -> Iterator[str]:
    level = word(language, f"level.{grade(entry)}")
    head = f"{one_line(place(entry))}: {level}: {one_line(entry.message)} [{one_line(entry.rule)}]"
    yield one_line(head, len(head))  # harmless parts can join into a command
    if source := excerpt(entry):
        yield f"    {source}"
    if entry.fix:
        yield f"    {word(language, 'report.fix', fix=one_line(entry.fix))}"

"""A report for the terminal, and for the log of a CI job."""

from collections.abc import Iterator

from skill_md.authoring.reports.escaping import one_line
from skill_md.authoring.reports.model import Move, Review
from skill_md.authoring.reports.outline import excerpt, grade, groups, moved_heading, place, word
from skill_md.contract.findings import Finding


def as_text(review: Review) -> str:
    blocks = []
    for heading, findings in groups(review):
        # Each finding names its file, so that a terminal can link it, and a file needs no heading.
        lines = [heading] if review.command == "diff" else []
        blocks.append(lines + [line for finding in findings for line in _finding(finding, review.language)])
    if review.moved:
        blocks.append([moved_heading(review), *(f"  {move_text(move, review.language)}" for move in review.moved)])
    return "\n\n".join([*map("\n".join, blocks), one_line(review.summary)])


def move_text(move: Move, language: str) -> str:
    before, after = (one_line(skill or word(language, "report.nowhere")) for skill in move.places)
    return f'"{one_line(move.text)}": {before} → {after}'


def _finding(finding: Finding, language: str) -> Iterator[str]:
    level = word(language, f"level.{grade(finding)}")
    head = f"{one_line(place(finding))}: {level}: {one_line(finding.message)} [{one_line(finding.rule)}]"
    yield one_line(head, len(head))  # harmless parts can join into a command
    if source := excerpt(finding):
        yield f"    {source}"
    if finding.fix:
        yield f"    {word(language, 'report.fix', fix=one_line(finding.fix))}"

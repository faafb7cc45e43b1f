"""The order and the words that all forms of a report share."""

from itertools import groupby

from skill_md.authoring.reports.escaping import one_line
from skill_md.authoring.reports.model import Review
from skill_md.contract.findings import Finding
from skill_md.locales import sentence

WORST_FIRST = ("breaking", "error", "accepted", "warning", "info")
MAX_SOURCE = 240


def word(language: str, key: str, /, **facts: object) -> str:
    """A sentence or a word from reports.toml."""
    return sentence(language, "reports", key, **facts)


def grade(finding: Finding) -> str:
    """The finding's level, or "accepted" for a breaking change that passes."""
    return "accepted" if finding.accepted else finding.level


def worst_first(review: Review) -> list[Finding]:
    return sorted(review.findings, key=lambda finding: (WORST_FIRST.index(grade(finding)), finding.file, finding.line))


def groups(review: Review, findings: list[Finding] | None = None) -> list[tuple[str, list[Finding]]]:
    """Findings under headings. A reviewer reads a diff by how bad each change is, and an author goes file by file."""
    findings = worst_first(review) if findings is None else findings
    if review.command == "diff":
        graded = ((word(review.language, f"heading.{key}"), [*same]) for key, same in groupby(findings, grade))
        return [(counted(review, heading, len(same)), same) for heading, same in graded]
    files: dict[str, list[Finding]] = {}
    for finding in findings:
        files.setdefault(finding.file, []).append(finding)
    return [(file, sorted(same, key=lambda finding: finding.line)) for file, same in files.items()]


def counted(review: Review, heading: str, count: int) -> str:
    return word(review.language, "report.counted", heading=heading, count=count)


def moved_heading(review: Review) -> str:
    return counted(review, word(review.language, "report.moved"), len(review.moved))


def verdict(review: Review) -> str:
    return word(review.language, "report.failed" if review.failed else "report.passed")


def place(finding: Finding) -> str:
    return f"{finding.file}:{finding.line}" if finding.line > 0 else finding.file


def excerpt(finding: Finding) -> str:
    """The finding's source line. The number before it keeps it from closing a fence or opening a command."""
    source = one_line(finding.source, MAX_SOURCE)
    return source and f"{finding.line}: {source}"

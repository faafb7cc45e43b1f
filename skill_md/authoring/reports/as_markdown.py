"""A report for a comment on a pull request, or a job's summary."""

from bisect import bisect_left

from skill_md.authoring.reports.escaping import code, prose
from skill_md.authoring.reports.model import Move, Review
from skill_md.authoring.reports.outline import excerpt, grade, groups, moved_heading, place, verdict, word, worst_first
from skill_md.contract.findings import Finding

# GitHub refuses a comment of more than 65,536 characters. Counting bytes holds however it counts those.
MAX_BYTES = 65_000
SIGNS = {"breaking": "🔴", "error": "🔴", "accepted": "☑️", "warning": "🟡", "info": "🔵"}


def as_markdown(review: Review) -> str:
    """The report, with as many of its worst findings as fit in one comment."""
    findings = worst_first(review)

    def too_long(shown: int) -> bool:
        return len(_comment(review, findings, shown).encode()) > MAX_BYTES

    # One cap for findings and for moves, so that neither crowds the other out. No item is shorter than 10 bytes.
    most = min(max(len(findings), len(review.moved)), MAX_BYTES // 10)
    shown = bisect_left(range(1, most), True, key=too_long) if too_long(most) else most
    return _comment(review, findings, shown)


def _comment(review: Review, findings: list[Finding], shown: int) -> str:
    language, sign = review.language, "❌" if review.failed else "✅"
    blocks = [f"## {sign} skill-md {review.command}", f"**{verdict(review)}** · {prose(review.summary)}"]
    for heading, same in groups(review, findings[:shown]):
        blocks.append(f"### {heading if review.command == 'diff' else code(heading)}")
        blocks += (_finding(finding, language) for finding in same)
    if moves := review.moved[:shown]:
        blocks += [f"### {moved_heading(review)}", "\n".join(_move(move, language) for move in moves)]
    if findings[shown:] or review.moved[shown:]:
        left_out = word(language, "report.left_out", entries=len(findings[shown:]), moves=len(review.moved[shown:]))
        blocks.append(f"> {left_out}")
    return "\n\n".join(blocks) + "\n"


def _finding(finding: Finding, language: str) -> str:
    level = f"{SIGNS[grade(finding)]} **{word(language, f'level.{grade(finding)}')}**"
    lines = [f"- {level} · {prose(finding.message)} · {code(place(finding))} · {code(finding.rule)}"]
    if source := excerpt(finding):
        lines += ["```text", source, "```"]
    if finding.fix:
        lines += ["", word(language, "report.fix", fix=prose(finding.fix))]
    return "\n".join([lines[0], *(line and f"  {line}" for line in lines[1:])])


def _move(move: Move, language: str) -> str:
    before, after = (code(skill) if skill else word(language, "report.nowhere") for skill in move.places)
    return f"- “{prose(move.text)}”: {before} → {after}"

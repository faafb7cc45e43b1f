"""A report as workflow commands, which GitHub shows beside the lines of a pull request."""

import os
from pathlib import Path

from skill_md.authoring.reports.as_text import move_text
from skill_md.authoring.reports.escaping import one_line
from skill_md.authoring.reports.model import Review
from skill_md.authoring.reports.outline import grade, moved_heading, word, worst_first
from skill_md.contract.findings import Finding

COMMANDS = {"breaking": "error", "error": "error", "accepted": "warning", "warning": "warning", "info": "notice"}
# As escapeData and escapeProperty in @actions/core.
_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})


def as_annotations(review: Review, root: Path) -> str:
    """The report as commands. `root` is the project's folder, as GitHub wants paths from the repository's top."""
    root = root.resolve()
    folder = root.relative_to(repository_of(root))
    # GitHub shows only a step's first few annotations of each kind.
    lines = [_annotation(finding, folder, review.language) for finding in worst_first(review)]
    if review.moved:
        moves = [move_text(move, review.language) for move in review.moved]
        lines.insert(0, _command("notice", moves, title=moved_heading(review)))
    return "\n".join([*lines, one_line(review.summary)])


def repository_of(folder: Path) -> Path:
    """The top of the working tree that holds an absolute path, or that path when none does."""
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)


def _annotation(finding: Finding, folder: Path, language: str) -> str:
    fix = [word(language, "report.fix", fix=one_line(finding.fix))] if finding.fix else []
    return _command(
        COMMANDS[grade(finding)],
        [one_line(finding.message), *fix],
        file=Path(os.path.normpath(folder / finding.file)).as_posix(),
        line=str(max(finding.line, 1)),
        title=f"{word(language, f'level.{grade(finding)}')} · {finding.rule}",
    )


def _command(name: str, lines: list[str], **properties: str) -> str:
    pairs = ",".join(f"{key}={one_line(value).translate(_PROPERTY)}" for key, value in properties.items())
    message = "\n".join(lines).translate(_DATA)
    return f"::{name} {pairs}::{message}"

"""Picks the form of a report."""

from pathlib import Path
from typing import Literal

from skill_md.review.reports.model import Review

Form = Literal["text", "markdown", "github", "html"]


def render(review: Review, form: Form, root: Path) -> str:
    """`root` is the project's folder, which the entries' files are relative to."""
    lines = [
        f"{each.file}:{each.line}: {each.level}: {each.message} [{each.rule}]\n  {each.fix}" for each in review.entries
    ]
    moves = [f"{move.text}: {move.before} -> {move.after}" for move in review.moved]
    return "\n".join([*lines, *moves, review.summary])

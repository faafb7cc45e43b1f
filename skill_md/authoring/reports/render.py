"""Picks the form of a report."""

from pathlib import Path
from typing import Literal

from skill_md.authoring.reports.as_annotations import as_annotations
from skill_md.authoring.reports.as_markdown import as_markdown
from skill_md.authoring.reports.as_text import as_text
from skill_md.authoring.reports.model import Review

Form = Literal["text", "markdown", "github", "html"]


def render(review: Review, form: Form, root: Path) -> str:
    """The report in this form. `root` is the project's folder, which the findings' files are relative to."""
    if form == "html":
        from skill_md.authoring.reports.as_html import as_html  # only this form pays for mistune's import

        return as_html(review)
    if form == "github":
        return as_annotations(review, root)
    return as_markdown(review) if form == "markdown" else as_text(review)

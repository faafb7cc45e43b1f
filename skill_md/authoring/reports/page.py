"""What the report's page and the catalog's pages share: Markdown to HTML, and the frame with its style."""

from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path

import mistune

from skill_md.authoring.reports.escaping import literal, one_line

POLICY = "default-src 'none'; style-src 'unsafe-inline'"


class _Renderer(mistune.HTMLRenderer):
    def link(self, text: str, url: str, title: str | None = None) -> str:
        """Mark a value in a trigger, as this syntax does in a SKILL.md. No link comes from Markdown here."""
        return f"<mark>{text}<small>{escape(title or '')}</small></mark>"

    def image(self, text: str, url: str, title: str | None = None) -> str:
        return text


_markdown = mistune.create_markdown(renderer=_Renderer(escape=True), plugins=["table"])


def rendered(*blocks: str) -> str:
    """The HTML of these blocks of Markdown. HTML in them is escaped."""
    return str(_markdown("\n\n".join(block.strip() for block in blocks)))


def table(columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """An HTML table of plain texts, or nothing when there are no rows."""
    head, *body = (f"| {' | '.join(map(literal, row))} |" for row in (columns, *rows))
    lines = [head, "|---" * len(columns) + "|", *body]
    return element("div", "table", rendered("\n".join(lines))) if body else ""


def element(tag: str, style: str, *html: str) -> str:
    """An HTML element of the class `style`, around parts that are HTML already."""
    return f'<{tag} class="{style}">{"".join(html)}</{tag}>\n'


def escaped(text: str) -> str:
    return escape(one_line(text))


def page(title: str, language: str, generator: str, *html: str) -> str:
    """A whole HTML document around parts that are HTML already."""
    return f"""<!doctype html>
<html lang="{language}">
<head>
<meta charset="utf-8">
{signature(generator)}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{escaped(title)}</title>
<style>
{_style()}</style>
</head>
<body>
<main>
{"".join(html)}</main>
</body>
</html>
"""


def signature(generator: str) -> str:
    """The tag by which a command knows a page as its own."""
    return f'<meta name="generator" content="{generator}">'


@cache
def _style() -> str:
    return Path(__file__).with_name("page.css").read_text("utf-8")

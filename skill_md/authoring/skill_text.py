"""Writes the parts of a SKILL.md, in one language's words."""

import re
from collections.abc import Iterable, Mapping, Sequence

import yaml

from skill_md.authoring.check.portability import LONGEST
from skill_md.locales import lookup

_HEADINGS = {"questions": "question_headings.questions"}


def skill_text(language: str, front: Mapping[str, object], title: str, sections: Iterable[tuple[str, str]]) -> str:
    """Each section is its kind and its Markdown. An empty one is left out."""
    head = yaml.safe_dump(dict(front), allow_unicode=True, sort_keys=False, width=4 * LONGEST["description"])
    keyed = ((_HEADINGS.get(kind, f"sections.{kind}"), text) for kind, text in sections if text)
    body = "".join(f"\n## {word(language, key)}\n{text}" for key, text in keyed)
    return f"---\n{head}---\n# {title}\n{body}"


def table(
    language: str, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]], *, whole: bool = False
) -> str:
    """Of cells that are Markdown already. Unless it is to be `whole`, it has no empty column."""
    head = [word(language, f"{name}.{column}") for column in columns]
    kept = [column for column in zip(head, *rows, strict=True) if whole or any(column[1:])]
    lines = [f"| {' | '.join(row)} |\n" for row in zip(*kept, strict=True)]
    return "".join([lines[0], f"{'|---' * len(kept)}|\n", *lines[1:]]) if rows else ""


def first_sentence(text: str) -> str:
    return re.split(r"\.(?: |$)|[。；;]", text)[0]


def word(language: str, key: str) -> str:
    """The usual one of the words that format.toml has for something."""
    return str(lookup(language, "format", key)[0])

"""Writes the parts of a SKILL.md in one language's words, for `new` and `import`."""

import re
from collections.abc import Iterable, Mapping, Sequence

import yaml

from skill_md.authoring.agent_skills import LONGEST
from skill_md.contract.findings import Finding, Report
from skill_md.contract.model import Parameter
from skill_md.contract.parser import parse
from skill_md.locales import lookup, words

_HEADINGS = {"questions": "question_headings.questions"}


def skill_text(language: str, front: Mapping[str, object], title: str, sections: Iterable[tuple[str, str]]) -> str:
    """A whole file. Each section is given as its kind and its Markdown, and an empty one is left out."""
    head = yaml.safe_dump(dict(front), allow_unicode=True, sort_keys=False, width=4 * LONGEST["description"])
    keyed = ((_HEADINGS.get(kind, f"sections.{kind}"), text) for kind, text in sections if text)
    body = "".join(f"\n## {format_word(language, key)}\n{text}" for key, text in keyed)
    return f"---\n{head}---\n# {title}\n{body}"


def markdown_table(
    language: str, name: str, columns: Sequence[str], rows: Sequence[Sequence[str]], *, keep_empty: bool = False
) -> str:
    """A table of cells that are Markdown already, or nothing if there are no rows.

    The headings of `columns` are under `name` in format.toml. An empty column is dropped, unless `keep_empty`.
    """
    if not rows:
        return ""
    headings = [format_word(language, f"{name}.{column}") for column in columns]
    kept = [column for column in zip(headings, *rows, strict=True) if keep_empty or any(column[1:])]
    head, *body = (f"| {' | '.join(row)} |\n" for row in zip(*kept, strict=True))
    return "".join([head, f"{'|---' * len(kept)}|\n", *body])


def read_parameters(table: str) -> tuple[Sequence[Parameter], list[Finding]]:
    """What the parser makes of a Parameters table, and its findings, so that a writer can check its own rows."""
    report = Report("")
    contract = parse(f"## Description\nA row.\n## Reply\nDone.\n## Parameters\n{table}", report)
    return contract.parameters if contract else (), report.findings


def is_output_name(name: str) -> bool:
    """Whether an Output table can name this field."""
    return bool(re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII))


def is_named_like_a_secret(name: str) -> bool:
    """Whether the name's last word is one such as "password", in snake_case or camelCase, or after a dot."""
    endings = tuple(f"_{each}" for each in words("checks", "secret_names"))
    plain = "_" + name.replace(".", "_")
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", plain)
    return plain.lower().endswith(endings) or parted.lower().endswith(endings)


def first_sentence(text: str) -> str:
    return re.split(r"\.(?: |$)|[。；;]", text)[0]


def format_word(language: str, key: str) -> str:
    """The usual one of the words that format.toml has for something."""
    return str(lookup(language, "format", key)[0])

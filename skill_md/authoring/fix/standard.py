"""The steps from any layout to a valid Agent Skill. Each offers edits, and the first that keeps the contract counts."""

import textwrap
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import yaml

from skill_md.authoring.check.portability import KEYS, LONGEST, refused_line
from skill_md.authoring.fix.slips import Edits, Page, quoted
from skill_md.contract.model import Contract
from skill_md.contract.vocabulary import recognise
from skill_md.support.yaml_text import YamlError, YamlNode, read_yaml


class _FrontMatter:
    """A file's front matter as top-level keys and their lines. It has none when it is missing or not valid YAML."""

    def __init__(self, page: Page) -> None:
        closings = (number for number in range(2, len(page.lines) + 1) if page[number].rstrip() == "---")
        self.closing = next(closings, 0) if page[1].rstrip() == "---" else 0
        try:
            top = read_yaml("\n".join(["", *page.lines[1 : max(self.closing - 1, 0)]])).value
        except YamlError:
            top, self.closing = None, 0
        self.keys: dict[str, YamlNode] = top if isinstance(top, dict) else {}
        starts = pairwise([*(entry.line for entry in self.keys.values()), self.closing])
        self.spans = {key: range(*span) for key, span in zip(self.keys, starts, strict=True)}

    def replacing(self, key: str, lines: list[str]) -> Edits:
        return {number: [] for number in self.spans[key]} | {self.spans[key].start: lines}


def _opening(page: Page, contract: Contract) -> Iterator[Edits]:
    blank = next((index for index, line in enumerate(page.lines) if line.strip()), 0)
    if not page[blank + 1].lstrip().startswith("---"):
        yield {1: ["---", f"name: {_scalar(contract.id)}", "---", page[1]]}
    elif blank:
        yield {number: [] for number in range(1, blank + 1)}


def _name(page: Page, contract: Contract) -> Iterator[Edits]:
    front, line = _FrontMatter(page), f"name: {_scalar(contract.id)}"
    if "name" not in front.keys and front.closing:
        yield {1: [page[1], line]}
    elif "name" in front.keys and front.keys["name"].value != contract.id:
        yield {front.keys["name"].line: [line]}


def _description(page: Page, contract: Contract) -> Iterator[Edits]:
    front = _FrontMatter(page)
    if "name" in front.keys and "description" not in front.keys:
        last = front.spans["name"][-1]
        for text in contract.description.texts:
            if len(text) <= LONGEST["description"]:
                yield {last: [page[last], f"description: {quoted(text)}"]}


def _plain_yaml(page: Page, contract: Contract) -> Iterator[Edits]:
    front = _FrontMatter(page)
    edits: Edits = {}
    for key, span in front.spans.items():
        if refused_line("\n".join(page[number] for number in span)):
            value = front.keys[key].plain()
            lines = [f"{key}: {quoted(value)}"] if isinstance(value, str) else _dumped({key: value}).split("\n")
            edits |= front.replacing(key, lines + [page[each] for each in span if page[each].lstrip().startswith("#")])
    if edits:
        yield edits


def _metadata(page: Page, contract: Contract) -> Iterator[Edits]:
    """Only what this engine reads is moved. Another tool would no longer find its own keys under `metadata`."""
    front = _FrontMatter(page)
    ours = [
        key
        for key in front.keys
        if key.lower() not in KEYS
        and (recognise("settings", key) or recognise("sections", key) in ("triggers", "not_for"))
    ]
    if not ours:
        return
    edits: Edits = {number: [] for key in ours for number in front.spans[key]}
    held = front.keys["metadata"].value if "metadata" in front.keys else None
    sibling = page[next(iter(held.values())).line] if held and isinstance(held, dict) else "  "
    indent = sibling.removesuffix(sibling.lstrip())
    moved = [textwrap.indent(page[number], indent) for number in edits]
    if "metadata" in front.keys:
        last = front.spans["metadata"][-1]
        yield edits | {last: [page[last], *moved]}
    else:
        yield edits | {front.closing: ["metadata:", *moved, page[front.closing]]}


def _scalar(text: str) -> str:
    """In quotes where YAML would take it for a number or a yes."""
    return text if yaml.safe_load(text) == text else quoted(text)


def _dumped(keys: dict[str, Any]) -> str:
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=1_000_000).rstrip()


STEPS: dict[str, Callable[[Page, Contract], Iterator[Edits]]] = {
    "opening": _opening,
    "name": _name,
    "description": _description,
    "plain-yaml": _plain_yaml,
    "metadata": _metadata,
}

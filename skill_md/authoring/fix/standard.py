"""The steps from any layout to a valid Agent Skill. Each offers edits, and the first that keeps the contract counts."""

import textwrap
from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import yaml

from skill_md.authoring.agent_skills import KEYS, LONGEST, refused_line
from skill_md.authoring.fix.slips import Edits, SkillLines, quoted
from skill_md.contract.model import Contract
from skill_md.contract.vocabulary import recognise
from skill_md.support.yaml_text import YamlError, YamlNode, read_yaml


class _FrontMatter:
    """A file's front matter as top-level keys and their lines. It has none when it is missing or not valid YAML."""

    def __init__(self, source: SkillLines) -> None:
        closings = (number for number in range(2, len(source.lines) + 1) if source[number].rstrip() == "---")
        self.closing = next(closings, 0) if source[1].rstrip() == "---" else 0
        try:
            top = read_yaml("\n".join(["", *source.lines[1 : max(self.closing - 1, 0)]])).value
        except YamlError:
            top, self.closing = None, 0
        self.keys: dict[str, YamlNode] = top if isinstance(top, dict) else {}
        starts = pairwise([*(entry.line for entry in self.keys.values()), self.closing])
        self.spans = {key: range(*span) for key, span in zip(self.keys, starts, strict=True)}

    def replacing(self, key: str, lines: list[str]) -> Edits:
        """The edits that put these lines in place of a key and its value."""
        return {number: [] for number in self.spans[key]} | {self.spans[key].start: lines}


def _opening(source: SkillLines, contract: Contract) -> Iterator[Edits]:
    """Make the file start with front matter."""
    blank = next((index for index, line in enumerate(source.lines) if line.strip()), 0)
    if not source[blank + 1].lstrip().startswith("---"):
        yield {1: ["---", f"name: {_scalar(contract.id)}", "---", source[1]]}
    elif blank:
        yield {number: [] for number in range(1, blank + 1)}


def _name(source: SkillLines, contract: Contract) -> Iterator[Edits]:
    """Make `name` the skill's id."""
    front, line = _FrontMatter(source), f"name: {_scalar(contract.id)}"
    if "name" not in front.keys and front.closing:
        yield {1: [source[1], line]}
    elif "name" in front.keys and front.keys["name"].value != contract.id:
        yield {front.keys["name"].line: [line]}


def _description(source: SkillLines, contract: Contract) -> Iterator[Edits]:
    """Copy a description that is short enough into the front matter."""
    front = _FrontMatter(source)
    if "name" in front.keys and "description" not in front.keys:
        last = front.spans["name"][-1]
        for text in contract.description.texts:
            if len(text) <= LONGEST["description"]:
                yield {last: [source[last], f"description: {quoted(text)}"]}


def _plain_yaml(source: SkillLines, contract: Contract) -> Iterator[Edits]:
    """Rewrite each key that the validator would refuse, and keep its comments."""
    front = _FrontMatter(source)
    edits: Edits = {}
    for key, span in front.spans.items():
        if refused_line("\n".join(source[number] for number in span)):
            value = front.keys[key].plain()
            lines = [f"{key}: {quoted(value)}"] if isinstance(value, str) else _dumped({key: value}).split("\n")
            edits |= front.replacing(
                key, lines + [source[each] for each in span if source[each].lstrip().startswith("#")]
            )
    if edits:
        yield edits


def _metadata(source: SkillLines, contract: Contract) -> Iterator[Edits]:
    """Move this engine's keys under `metadata`. Another tool's stay, as it would not find them there."""
    front = _FrontMatter(source)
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
    sibling = source[next(iter(held.values())).line] if held and isinstance(held, dict) else "  "
    indent = sibling.removesuffix(sibling.lstrip())
    moved = [textwrap.indent(source[number], indent) for number in edits]
    if "metadata" in front.keys:
        last = front.spans["metadata"][-1]
        yield edits | {last: [source[last], *moved]}
    else:
        yield edits | {front.closing: ["metadata:", *moved, source[front.closing]]}


def _scalar(text: str) -> str:
    """The text as a YAML value, in quotes where YAML would take it for a number or a yes."""
    return text if yaml.safe_load(text) == text else quoted(text)


def _dumped(keys: dict[str, Any]) -> str:
    return yaml.safe_dump(keys, allow_unicode=True, sort_keys=False, width=1_000_000).rstrip()


STEPS: dict[str, Callable[[SkillLines, Contract], Iterator[Edits]]] = {
    "opening": _opening,
    "name": _name,
    "description": _description,
    "plain-yaml": _plain_yaml,
    "metadata": _metadata,
}

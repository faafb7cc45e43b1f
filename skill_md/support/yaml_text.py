"""YAML read as text with line numbers, so `1.10`, `no` and `0123` stay as typed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

MAX_DEPTH = 20

# libyaml is ten times faster, and PyYAML's wheels include it.
LOADER = getattr(yaml, "CBaseLoader", yaml.BaseLoader)
# JSON spells an emoji as two escapes, which YAML does not know.
_ESCAPED_PAIR = re.compile(r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")


class YamlError(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class YamlNode:
    """A YAML value with its line. In a mapping, that is the line of its key."""

    value: "str | list[YamlNode] | dict[str, YamlNode] | None"
    line: int

    def plain(self) -> Any:
        """The value as texts, lists and dicts, without the keys whose value is null."""
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items() if entry.value is not None}
        return [entry.plain() for entry in self.value] if isinstance(self.value, list) else self.value

    def texts(self) -> list[str]:
        """The value where text is expected. YAML takes `Note: this` for a mapping, so that is put back."""
        if isinstance(self.value, dict):
            return [f"{key}: {', '.join(entry.texts())}".strip() for key, entry in self.value.items()]
        if isinstance(self.value, list):
            return [text for entry in self.value for text in entry.texts()]
        return [self.value] if self.value else []


def read_yaml(text: str) -> YamlNode:
    """The one document in a text. Raises YamlError with the line to mend."""
    if unprintable := yaml.reader.Reader.NON_PRINTABLE.search(text):
        raise YamlError("it holds a control character", text.count("\n", 0, unprintable.start()) + 1)
    events = yaml.parse(_ESCAPED_PAIR.sub(lambda pair: json.loads(f'"{pair[0]}"'), text), LOADER)
    try:
        documents = [_node(event, events, 0) for event in events if isinstance(event, yaml.NodeEvent)]
    except yaml.MarkedYAMLError as error:
        # For a bracket or quote left open, the place where it opened is the one to mend.
        opened = error.context_mark if error.context and "block" not in error.context else None
        mark = opened or error.problem_mark
        raise YamlError(error.problem or "", mark.line + 1 if mark else 1) from None
    except (ValueError, OverflowError) as error:  # PyYAML's chr() on an escape such as "\U99999999"
        raise YamlError(str(error), 1) from None
    first, *others = [document for document in documents if document.value is not None] or [YamlNode(None, 1)]
    if others:
        raise YamlError("a line of --- cuts it in two", others[0].line)
    return first


def _node(event: Any, events: Iterator[Any], depth: int) -> YamlNode:
    """The value that starts with this event, read to its end."""
    line = event.start_mark.line + 1
    if event.anchor or event.tag:
        raise YamlError("a value that starts with *, & or ! needs quotes", line)
    if depth > MAX_DEPTH:
        raise YamlError(f"it is nested more than {MAX_DEPTH} deep", line)
    if isinstance(event, yaml.ScalarEvent):
        return YamlNode(None if not event.style and event.value in ("", "~", "null") else event.value, line)
    items = []
    while not isinstance(inner := next(events), yaml.CollectionEndEvent):
        items.append(_node(inner, events, depth + 1))
    if isinstance(event, yaml.SequenceStartEvent):
        return YamlNode(items, line)
    entries: dict[str, YamlNode] = {}
    for key, item in zip(items[::2], items[1::2], strict=True):
        if isinstance(key.value, list | dict):
            raise YamlError("a value that starts with { or [ needs quotes", key.line)
        name = key.value or "null"
        if name in entries:
            raise YamlError(f"{name} is given twice", key.line)
        entries[name] = YamlNode(item.value, key.line)
    return YamlNode(entries, line)

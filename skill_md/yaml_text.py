"""YAML read as text with line numbers, so `1.10`, `no` and `0123` stay as typed."""

from dataclasses import dataclass
from typing import Any

import yaml

MAX_DEPTH = 20


class YamlError(Exception):
    def __init__(self, problem: str, line: int) -> None:
        super().__init__(problem)
        self.line = line


@dataclass(frozen=True)
class Entry:
    """A value in a mapping, with the line of its key."""

    value: "str | list[Entry] | dict[str, Entry] | None"
    line: int

    def plain(self) -> Any:
        if isinstance(self.value, dict):
            return {key: entry.plain() for key, entry in self.value.items() if entry.value is not None}
        return [entry.plain() for entry in self.value] if isinstance(self.value, list) else self.value


class _Loader(yaml.BaseLoader):
    depth = 0

    def compose_node(self, parent: yaml.Node | None, index: int) -> yaml.Node | None:
        event = self.peek_event()  # type: ignore[no-untyped-call]
        line = event.start_mark.line + 1
        if isinstance(event, yaml.AliasEvent) or event.anchor or event.tag:
            raise YamlError("a value that starts with *, & or ! needs quotes", line)
        if self.depth > MAX_DEPTH:
            raise YamlError(f"it is nested more than {MAX_DEPTH} deep", line)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


def read_yaml(text: str) -> Entry:
    try:
        node = yaml.compose(text, _Loader)
    except yaml.MarkedYAMLError as error:
        # For a bracket or quote left open, the place where it opened is the one to mend.
        opened = error.context_mark if error.context and "block" not in error.context else None
        mark = opened or error.problem_mark
        raise YamlError(error.problem or "", mark.line + 1 if mark else 1) from None
    except yaml.reader.ReaderError as error:
        raise YamlError(error.reason, text.count("\n", 0, error.position) + 1) from None
    except (ValueError, OverflowError) as error:  # PyYAML's chr() on an escape such as "\U99999999"
        raise YamlError(str(error), 1) from None
    return _entry(node, 1)


def _entry(node: yaml.Node | None, line: int) -> Entry:
    if isinstance(node, yaml.SequenceNode):
        return Entry([_entry(item, item.start_mark.line + 1) for item in node.value], line)
    if isinstance(node, yaml.MappingNode):
        entries: dict[str, Entry] = {}
        for key, value in node.value:
            key_line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise YamlError("a value that starts with { or [ needs quotes", key_line)
            if key.value in entries:
                raise YamlError(f"{key.value} is given twice", key_line)
            entries[key.value] = _entry(value, key_line)
        return Entry(entries, line)
    if not isinstance(node, yaml.ScalarNode) or (not node.style and node.value in ("", "~", "null")):
        return Entry(None, line)
    # JSON spells an emoji as two \u escapes, which PyYAML leaves as two halves.
    return Entry(node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace"), line)

"""A JSON or YAML document that another program wrote. Its scalars stay text, so `1.10`, `no` and `0123` do."""

import json
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import yaml

from skill_md.authoring.importing.model import Remarks
from skill_md.locales import meanings
from skill_md.support.yaml_text import LOADER

MAX_DEPTH = 100


class _TextLoader(LOADER):  # type: ignore[misc,valid-type]
    """Loads every scalar as text. Unlike `read_yaml`, it takes anchors and merge keys, which such documents need."""

    def construct_scalar(self, node: yaml.ScalarNode) -> str | None:
        return None if not node.style and node.value in ("", "~", "null") else str(node.value)

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[str, Any]:
        stated = {key or "null": value for key, value in super().construct_mapping(node, deep).items()}
        merged = reversed(listed(stated.pop("<<", None)))  # the first of several wins
        return {key: value for each in merged for key, value in mapping(each).items()} | stated


def read_documents(source: str, is_json: bool, remarks: Remarks) -> list[Any]:
    try:
        if is_json:
            return [json.loads(source, parse_int=str, parse_float=str, parse_constant=str, strict=False)]
        depth = 0
        for event in yaml.parse(source, _TextLoader):  # libyaml's composer would overflow the C stack
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise RecursionError
        return [each for each in yaml.load_all(source, _TextLoader) if each is not None]
    except RecursionError:
        raise remarks.refusal("nested") from None
    except json.JSONDecodeError as error:
        raise remarks.refusal("syntax", line=error.lineno, problem=error.msg) from None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise remarks.refusal("syntax", line=line, problem=error.problem) from None
    except (yaml.YAMLError, ValueError) as error:
        raise remarks.refusal("syntax", line=1, problem=error) from None


def mapping(value: Any) -> dict[str, Any]:
    """The value if it is a mapping, or else an empty one."""
    return value if isinstance(value, dict) else {}


def listed(value: Any) -> list[Any]:
    """The value as a list: itself, an empty one for None, or a list that holds it."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def text(value: Any) -> str:
    """A scalar as text. Anything else gives an empty text."""
    if isinstance(value, bool):
        return str(value).lower()
    return value.replace("\0", "").strip() if isinstance(value, str) else ""


def is_true(value: Any) -> bool:
    return meanings("format", "yes_no").get(text(value).lower()) == "yes"


def resolved(value: Any, root: Any, remarks: Remarks) -> dict[str, Any]:
    """A mapping, merged with what its `$ref` points at in `root`. One that points elsewhere stays, with a remark."""
    found = mapping(value)
    for _ in range(MAX_DEPTH):
        if not (pointer := text(found.get("$ref"))):
            return found
        if not isinstance(target := _at(pointer, root), dict):
            break
        found = target | {key: each for key, each in found.items() if key != "$ref"}
    remarks.add("reference", name=pointer)
    return found


def _at(pointer: str, root: Any) -> Any:
    """What a JSON pointer such as `#/components/schemas/Pet` names, or None."""
    start, *steps = unquote(pointer).split("/")
    with suppress(LookupError, TypeError, ValueError):
        for step in steps:
            root = root[int(step) if isinstance(root, list) else step.replace("~1", "/").replace("~0", "~")]
        return root if start == "#" else None
    return None

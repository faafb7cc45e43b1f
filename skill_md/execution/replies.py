"""What the user reads after a run: the author's template, or else the output listed readably."""

from collections.abc import Iterator, Mapping
from typing import Any

from skill_md.contract.model import Contract
from skill_md.contract.output import RESULT
from skill_md.locales import say
from skill_md.values.display import display_json


def listed(contract: Contract, output: Mapping[str, Any], language: str) -> str:
    shown = {name: value for name, value in output.items() if not (name == "success" and value is True)}
    if set(shown) == {RESULT} and not isinstance(shown[RESULT], list):
        return display_json(shown[RESULT], language)
    heading = say(language, "done", skill=contract.name(language))
    return "\n".join([heading, *_lines(contract, shown, language)])


def _lines(contract: Contract, fields: Mapping[str, Any], language: str) -> Iterator[str]:
    for name, value in fields.items():
        label = contract.by_name[name].label(language) if name in contract.by_name else name.replace("_", " ")
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            yield "- " + say(language, "pair", label=label, value="").rstrip()
            yield from (f"  - {_inline(item, language)}" for item in value)
        elif value is not None:
            yield "- " + say(language, "pair", label=label, value=_inline(value, language))


def _inline(value: Any, language: str) -> str:
    if isinstance(value, dict):
        present = ((name.replace("_", " "), item) for name, item in value.items() if item is not None)
        value = [say(language, "pair", label=label, value=_inline(item, language)) for label, item in present]
    if isinstance(value, list):
        return say(language, "list.comma").join(_inline(item, language) for item in value) or say(
            language, "value.none"
        )
    return display_json(value, language)

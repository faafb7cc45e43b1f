"""What the user reads after a run: the author's template, or else the output listed readably."""

from collections.abc import Iterator, Mapping
from typing import Any

from skill_md.contract.model import Contract
from skill_md.contract.output import RESULT
from skill_md.locales import say
from skill_md.values.display import display, display_inline, display_json

MAX_EXAMPLES = 8


def listed(contract: Contract, output: Mapping[str, Any], language: str) -> str:
    if contract.questions:
        examples = (f"- {row.question.pick(language)}" for row in contract.questions[:MAX_EXAMPLES])
        return "\n".join([say(language, "faq"), *examples])
    shown = {name: value for name, value in output.items() if not (name == "success" and value is True)}
    if set(shown) == {RESULT} and not isinstance(shown[RESULT], list):
        return display_json(shown[RESULT], language)
    heading = say(language, "done", skill=contract.name(language))
    return "\n".join([heading, *_lines(contract, shown, language)])


def _lines(contract: Contract, fields: Mapping[str, Any], language: str) -> Iterator[str]:
    for name, value in fields.items():
        described = next((field for field in contract.output if field.name == name), None)
        labelled = described if described and described.description else contract.by_name.get(name)
        label = labelled.label(language) if labelled else name.replace("_", " ")
        if isinstance(value, list) and any(isinstance(item, dict) for item in value):
            yield "- " + say(language, "pair", label=label, value="").rstrip()
            yield from (f"  - {display_inline(item, language)}" for item in value)
        elif value is not None:
            value = display(described.words, value, language) if described and described.words else value
            yield "- " + say(language, "pair", label=label, value=display_inline(value, language))

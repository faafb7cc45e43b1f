"""The texts that stand for a skill."""

from dataclasses import dataclass

from skill_md.contract.model import Contract
from skill_md.locales import words
from skill_md.routing.reading import gist, wording


@dataclass(frozen=True, slots=True)
class Example:
    written: str
    """The trigger or description, as the author wrote it."""
    gist: str
    wording: str
    is_trigger: bool


def examples_of(contract: Contract) -> list[Example]:
    """Its triggers, its description in each language, and its names."""
    descriptions = contract.description.texts
    name = contract.id.replace("-", " ")
    found = [_example(trigger.text, trigger.text, True) for trigger in contract.triggers]
    found += [_example(text, text) for text in descriptions]
    found += [_example(next(iter(descriptions), title), title) for title in (*contract.title.texts, name)]
    found += [_example(text, f"{name}: {text}") for text in descriptions[:1] if gist(text) != name]
    distinct: dict[str, Example] = {}
    for example in found:
        distinct.setdefault(example.wording, example)
    return list(distinct.values())


def counterexamples_of(contract: Contract) -> list[Example]:
    return [_example(trigger.text, trigger.text) for trigger in contract.not_for]


def off_topic() -> list[Example]:
    return [_example(text, text) for text in words("routing", "off_topic")]


def _example(written: str, text: str, is_trigger: bool = False) -> Example:
    read = gist(text)
    return Example(written, read, wording(read), is_trigger)

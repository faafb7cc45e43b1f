"""The texts that stand for a skill."""

import re
from typing import NamedTuple

from skill_md.contract.model import Contract, Trigger
from skill_md.locales import phrases, words
from skill_md.understanding.routing.normalising import codes, has_words, normalise, wording

MOST_SENTENCES = 6

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z])|(?<=[。！？])|\n")


class Example(NamedTuple):
    """One text that messages are compared with."""

    written: str
    """The trigger or description, as the author wrote it."""
    normalised: str
    wording: str
    """Its words alone, by which an exact trigger is known."""
    is_trigger: bool
    codes: tuple[str, ...]
    """The codes that it spells out, which then count as words in a message."""


def examples_of(contract: Contract) -> list[Example]:
    """A skill's examples: its triggers, its names, and its description in each language, whole and by sentence."""
    name = contract.id.replace("-", " ")
    found = [_example(trigger.text, trigger.text, True) for trigger in contract.triggers]
    if contract.question:  # which is its name and its description too
        return _distinct(found)
    # A marked value is only an instance, so the words around it count by themselves too.
    found += [_example(trigger.text, frame) for trigger in contract.triggers if has_words(frame := _frame(trigger))]
    for description in contract.description.texts:
        first, *more = _SENTENCE_END.split(description)
        # "Do not use for invoices" would draw the very messages that it sends away.
        sentences = [first, *(each for each in more if has_words(each) and not _denies(each))]
        whole = " ".join(sentences)
        found += [_example(description, text) for text in (whole, *sentences[:MOST_SENTENCES])]
        if normalise(whole) != name and description == contract.description.texts[0]:
            found.append(_example(description, f"{name}: {whole}"))
    found += [_example(next(iter(contract.description.texts), text), text) for text in (*contract.title.texts, name)]
    return _distinct(found)


def example_of(text: str) -> Example:
    return _example(text, text)


def counterexamples_of(not_for: tuple[Trigger, ...]) -> list[Example]:
    return [example_of(trigger.text) for trigger in not_for]


def off_topic() -> list[Example]:
    """The built-in examples of messages that ask for no skill."""
    return [example_of(text) for text in words("routing", "off_topic")]


def _distinct(examples: list[Example]) -> list[Example]:
    distinct: dict[str, Example] = {}
    for example in examples:
        distinct.setdefault(example.wording, example)
    return list(distinct.values())


def _frame(trigger: Trigger) -> str:
    """A trigger without its marked values, or "" if it has none."""
    text = trigger.text if trigger.marks else ""
    for mark in reversed(trigger.marks):
        text = text[: mark.start] + text[mark.end :]
    return text


def _denies(sentence: str) -> bool:
    return bool(phrases("format", "not_for").search(sentence))


def _example(written: str, text: str, is_trigger: bool = False) -> Example:
    read = normalise(text)
    return Example(written, read, wording(read), is_trigger, tuple(codes(read)))

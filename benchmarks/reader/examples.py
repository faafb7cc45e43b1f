"""A labelled message, and the made-up contracts that it is read against."""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from skill_md.contract.model import Contract, Mark, OutputField, Parameter, Settings, Trigger, Wording
from skill_md.understanding.local.reader import Act
from skill_md.values.types import Choice, ValueType

Span = tuple[int, int]
NOT_YES = frozenset(Act) - {Act.YES}


@dataclass(frozen=True)
class Slot:
    name: str
    kind: str
    descriptions: Sequence[str]
    aliases: Sequence[str] = ()
    values: Sequence[str] = ()
    """Examples of a string, or the choices."""
    many: bool = False


@dataclass(frozen=True)
class Example:
    text: str
    acts: frozenset[Act] = frozenset({Act.OTHER})
    """Those that it may be."""
    spans: Mapping[str, Sequence[Span]] = field(default_factory=dict)
    choices: Mapping[str, Any] = field(default_factory=dict)
    unknown: frozenset[str] = frozenset()
    """The slots and fields of which the labels say nothing that can be used."""
    fields: frozenset[str] = frozenset()
    asked: str | None = None

    def with_value(self, slot: str, value: str) -> "Example":
        """With another value in place of this slot's first."""
        start, end = self.spans[slot][0]
        shift = len(value) - (end - start)
        moved = {
            name: [(a + shift * (a >= end), b + shift * (b >= end)) for a, b in spans]
            for name, spans in self.spans.items()
        }
        return replace(self, text=self.text[:start] + value + self.text[end:], spans=moved)

    def then(self, other: "Example", joint: str) -> "Example":
        shift = len(self.text + joint)
        moved = {name: [(a + shift, b + shift) for a, b in spans] for name, spans in other.spans.items()}
        return Example(
            self.text + joint + other.text,
            other.acts if self.acts & {Act.YES, Act.THANKS, Act.GREETING} else self.acts,
            {**self.spans, **moved},
            {**self.choices, **other.choices},
            self.unknown | other.unknown,
            self.fields | other.fields,
            self.asked or other.asked,
        )


@dataclass(eq=False)
class Topic:
    """One skill's slots, fields and messages."""

    domain: str
    slots: dict[str, Slot]
    fields: dict[str, Sequence[str]]
    requests: list[Example] = field(default_factory=list)
    """Those of the messages that could be its triggers."""
    examples: list[Example] = field(default_factory=list)


def contracts_of(topic: Topic, language: str, count: int, chance: random.Random) -> Iterator[Contract]:
    """The topic as different authors would write it: with and without triggers, marks, aliases and examples."""

    def worded(texts: Sequence[str]) -> Wording:
        return Wording(versions=((language, chance.choice(texts)),)) if chance.random() < 0.92 else Wording()

    for number in range(count):
        slots = [slot for slot in topic.slots.values() if chance.random() < 0.93] or [*topic.slots.values()]
        names, marks = {slot.name for slot in slots if slot.kind == "string"}, chance.choice([0, 0.85, 0.85, 1])
        triggers = [
            Trigger(text=each.text, marks=tuple(mark for mark in _marks(each, names) if chance.random() < marks))
            for each in chance.sample(topic.requests, min(chance.choice([0, 3, 6, 8]), len(topic.requests) // 3))
        ]
        parameters = [
            Parameter(
                name=slot.name,
                type=_type(slot),
                labels=Wording(),
                description=worded(slot.descriptions),
                ask=Wording(),
                example=chance.choice(slot.values)
                if slot.kind == "string" and slot.values and chance.random() < 0.6
                else None,
                aliases=tuple(slot.aliases) if chance.random() < 0.5 else (),
            )
            for slot in slots
        ]
        yield Contract(
            id=f"{topic.domain}-{number}",
            kind="contract",
            title=Wording(),
            description=Wording(),
            settings=Settings(),
            triggers=tuple(triggers),
            parameters=tuple(parameters),
            output=tuple(OutputField(name=name, description=worded(texts)) for name, texts in topic.fields.items()),
        )


def _marks(example: Example, names: set[str]) -> list[Mark]:
    marks = (Mark(parameter=name, start=a, end=b) for name in names for a, b in example.spans.get(name, ()))
    return sorted(marks, key=lambda mark: mark.start)


def _type(slot: Slot) -> ValueType:
    if slot.kind == "choice":
        return ValueType(kind="enum", choices=tuple(Choice(value=value) for value in slot.values))
    return ValueType.model_validate({"kind": slot.kind, "many": slot.many})

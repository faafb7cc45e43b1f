"""One way to look for any type in a message."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from skill_md.support.caching import cached_property
from skill_md.values.choices import find_choices
from skill_md.values.contacts import find_emails, find_urls
from skill_md.values.dates import find_dates
from skill_md.values.moments import days_of_times, find_moments, local_times
from skill_md.values.months import find_months
from skill_md.values.numbers import find_numbers
from skill_md.values.patterns import find_shaped, is_distinctive, shape_of
from skill_md.values.phones import find_phones
from skill_md.values.text import fold, narrow
from skill_md.values.times import find_durations, find_times
from skill_md.values.types import NUMERIC, TEXTUAL, Conventions, Direction, Mention, ValueType


def is_free_text(value_type: ValueType) -> bool:
    """Whether nothing in a value's form sets it apart from the words around it."""
    shape = shape_of(value_type)
    return value_type.kind in (*TEXTUAL, "object") and not (shape and is_distinctive(shape))


class Utterance:
    """A text, and what each finder makes of it."""

    def __init__(self, text: str, conventions: Conventions) -> None:
        self.text = text
        self.conventions = conventions
        self._found: dict[str, list[Mention]] = {}
        self._looking: dict[Direction, Utterance] = {}

    @cached_property
    def narrowed(self) -> str:
        return narrow(self.text)

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def _clock_times(self) -> list[Mention]:
        return list(find_times(self.folded))

    def looking(self, direction: Direction | None) -> "Utterance":
        """The same text, with its dates read that way."""
        if direction and direction not in self._looking:
            self._looking[direction] = Utterance(self.text, replace(self.conventions, direction=direction))
            self._looking[direction].folded = self.folded
        return self._looking[direction] if direction else self

    def parted_at(self, space: int) -> "Utterance":
        """The same text, read as if a comma stood in place of this space."""
        parted = Utterance(self.text, self.conventions)
        parted.folded = f"{self.folded[:space]},{self.folded[space + 1 :]}"
        return parted

    def mentions(self, value_type: ValueType) -> list[Mention]:
        """The stretches of the text that could be a value of this type. They may overlap."""
        if value_type.kind == "enum":
            return list(find_choices(value_type.choices, self.folded))
        if value_type.kind in TEXTUAL or (value_type.kind == "phone" and value_type.pattern):
            shaped = list(find_shaped(value_type, self.narrowed, self.conventions))
            return shaped + self.of_kind(value_type.kind)
        worded = list(find_choices(value_type.choices, self.folded)) if value_type.choices else []
        named = [mention for mention in worded if not self.folded[mention.start].isdigit()]
        kind = "number" if value_type.kind in NUMERIC else value_type.kind
        return named + self.looking(value_type.direction).of_kind(kind)

    def of_kind(self, kind: str) -> list[Mention]:
        """What one finder makes of the text. Each runs once."""
        if kind not in self._found:
            self._found[kind] = list(self._find(kind))
        return self._found[kind]

    def _find(self, kind: str) -> Iterable[Mention]:
        folded, conventions = self.folded, self.conventions
        finders: dict[str, Callable[[], Iterable[Mention]]] = {
            "number": lambda: find_numbers(folded),
            "date": lambda: find_dates(folded, conventions),
            "time": lambda: local_times(folded, self._clock_times, conventions),
            "day of a time": lambda: days_of_times(folded, self.of_kind("date"), self._clock_times, conventions),
            "datetime": lambda: find_moments(folded, self.of_kind("date"), self._clock_times, conventions),
            "month": lambda: find_months(folded, conventions),
            "duration": lambda: find_durations(folded),
            "phone": lambda: find_phones(self.narrowed),
            "email": lambda: find_emails(self.narrowed),
            "url": lambda: find_urls(self.text),
        }
        return finders[kind]() if kind in finders else ()

"""One way to look for any type in a message."""

from collections.abc import Iterable
from functools import cached_property

from skill_md.values.choices import find_choices
from skill_md.values.contacts import find_emails, find_urls
from skill_md.values.dates import find_dates
from skill_md.values.numbers import find_numbers
from skill_md.values.patterns import find_shaped, is_distinctive, shape_of
from skill_md.values.phones import find_phones
from skill_md.values.text import fold, narrow
from skill_md.values.times import find_durations, find_moments, find_times
from skill_md.values.types import NUMERIC, TEXTUAL, Conventions, Mention, ValueType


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

    @cached_property
    def narrowed(self) -> str:
        return narrow(self.text)

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    def mentions(self, value_type: ValueType) -> list[Mention]:
        if value_type.kind == "enum":
            return list(find_choices(value_type.choices, self.folded))
        if value_type.kind in TEXTUAL or (value_type.kind == "phone" and value_type.pattern):
            shaped = list(find_shaped(value_type, self.narrowed, self.conventions))
            return shaped + self.of_kind(value_type.kind)
        worded = list(find_choices(value_type.choices, self.folded)) if value_type.choices else []
        named = [mention for mention in worded if not self.folded[mention.start].isdigit()]
        return named + self.of_kind("number" if value_type.kind in NUMERIC else value_type.kind)

    def of_kind(self, kind: str) -> list[Mention]:
        if kind not in self._found:
            self._found[kind] = list(self._find(kind))
        return self._found[kind]

    def _find(self, kind: str) -> Iterable[Mention]:
        match kind:
            case "number":
                return find_numbers(self.folded)
            case "date":
                return find_dates(self.folded, self.conventions)
            case "time":
                return find_times(self.folded)
            case "datetime":
                return find_moments(self.folded, self.conventions)
            case "duration":
                return find_durations(self.folded)
            case "phone":
                return find_phones(self.narrowed)
            case "email":
                return find_emails(self.narrowed)
            case "url":
                return find_urls(self.text)
        return ()

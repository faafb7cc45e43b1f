"""What a skill's own words tell of a parameter's purpose: a day to come, a part that is broken, a code."""

from functools import lru_cache

from skill_md.contract.cues import cues_of
from skill_md.contract.model import Contract, Parameter
from skill_md.locales import phrases
from skill_md.values.choices import find_choices
from skill_md.values.finding import is_free_text
from skill_md.values.text import fold

DAY_KINDS = ("date", "datetime")


@lru_cache(maxsize=1024)
def days_to_come(contract: Contract) -> frozenset[str]:
    """The dates that plainly lie ahead: by their Values, their own words, a marked "tomorrow" or the skill's title."""
    days = [each for each in contract.parameters if each.type.kind in DAY_KINDS]
    is_booking = len(days) == 1 and _says("books", *contract.title.texts)

    def is_to_come(day: Parameter) -> bool:
        if day.type.direction:
            return day.type.direction == "future"
        marks = ((each.text, mark) for each in contract.triggers for mark in each.marks if mark.parameter == day.name)
        wording = [*cues_of(contract)[day.name].wording, *(text[mark.start : mark.end] for text, mark in marks)]
        return not _says("gone_by", *wording) and (is_booking or _says("to_come", *wording))

    return frozenset(day.name for day in days if is_to_come(day))


@lru_cache(maxsize=1024)
def faulty_parts(contract: Contract) -> frozenset[str]:
    """The choices that say what is broken: by their own words, or by a trigger that complains of one."""
    complaints = [fold(each.text) for each in contract.triggers if _says("broken", each.text)]

    def is_faulty(part: Parameter) -> bool:
        named = ((text, choice) for text in complaints for choice in find_choices(part.type.choices, text))
        is_subject = any(phrases("speech", "symptom").match(text, choice.end) for text, choice in named)
        return is_subject or _says("broken", *cues_of(contract)[part.name].wording)

    return frozenset(each.name for each in contract.parameters if each.type.kind == "enum" and is_faulty(each))


@lru_cache(maxsize=1024)
def codes(contract: Contract) -> frozenset[str]:
    """The strings that are named like a code, such as a room number, and have no form to be known by."""
    free = (each for each in contract.parameters if each.type.kind == "string" and is_free_text(each.type))
    single = (each for each in free if not each.type.many)
    return frozenset(each.name for each in single if _says("code", each.name.replace("_", " "), *each.labels.texts))


def takes_length(contract: Contract) -> bool:
    """Whether a skill has a place for how long something lasts: a duration, a number of days or a last day."""
    kinds = [each.type.kind for each in contract.parameters]
    is_counted = any(each.is_number and "time" in each.measure.quantities for each in cues_of(contract).values())
    return is_counted or "duration" in kinds or sum(kind in DAY_KINDS for kind in kinds) > 1


def _says(purpose: str, *texts: str) -> bool:
    return any(phrases("speech", f"purposes.{purpose}").search(fold(text)) for text in texts)

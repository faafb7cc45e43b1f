"""Holds a turn against its row, and a reading against its trigger. Each raises Mismatch at the first difference."""

import json
import re
from contextlib import suppress
from typing import Any

from skill_md.authoring.test.suite import Mismatch
from skill_md.contract.expectations import OUTPUT, path_of, type_at, value_in
from skill_md.contract.expected import Expectation
from skill_md.contract.model import Contract, Trigger, file_id
from skill_md.contract.output import strict_json
from skill_md.dialogue.reading import Reading
from skill_md.execution.scope import Scope
from skill_md.support.files import is_reference
from skill_md.turn.model import Turn
from skill_md.understanding.extraction.free_text import trimmed
from skill_md.values.text import fold
from skill_md.values.types import BadValue, Conventions, ValueType
from skill_md.values.validation import validate


def judge_ending(row: Expectation, turn: Turn, skill: str, fault: str) -> None:
    """Judge how a turn ended. `fault` is what the log says of a failure whose cause the reply keeps to itself."""
    if _ends_as_expected(row, turn, skill):
        return
    if row.ending == "elsewhere" and turn.skill == skill:
        raise Mismatch("reached-skill", text=row.say, skill=skill)
    wanted = _ending(row.ending or "", row.asking, row.error, row.skill)
    other = turn.skill if turn.skill != skill or row.skill else None
    got = _ending(turn.status, turn.asking, turn.error.code if turn.error else None, other)
    raise Mismatch(
        "fault" if fault else "wrong-ending", text=row.say, wanted=wanted, got=got, reply=turn.reply, cause=fault
    )


def _ends_as_expected(row: Expectation, turn: Turn, skill: str) -> bool:
    if row.ending == "elsewhere":
        return turn.skill != skill and row.skill in ("", turn.skill)
    if row.ending == "clarify":
        return turn.status == "clarify" and row.skill in ("", *(file_id(str(each)) for each in turn.options))
    # A user can cancel, or ask for a person, before any skill has started.
    unowned = row.ending in ("cancelled", "handoff") and not (turn.skill or row.skill)
    return (
        (bool(turn.error) if row.ending == "error" else turn.status == row.ending)
        and (unowned or turn.skill == (row.skill or skill))
        and row.asking in ("", *_names_for(turn.asking or ""))
        and row.error in ("", *((turn.error.code, turn.error.base) if turn.error else ()))
    )


def _names_for(asking: str) -> tuple[str, ...]:
    """The names by which a row may expect this question: `lines[1].amount`, `lines.amount` or `lines`."""
    dotted = re.sub(r"\[\d+\]", "", asking)
    return asking, dotted, dotted.partition(".")[0]


def _ending(status: str, asking: str | None, error: str | None, skill: str | None) -> str:
    """An ending as an author would write it under Expect."""
    words = {"elsewhere": "not this skill", "no_match": "no skill", "error": f"error {error or ''}"}
    ending = f"{words.get(status, status)} {asking or ''}".strip()
    if error and status != "error":
        ending += f", error {error}"
    return f"{ending} in {skill}" if skill else ending


def judge_content(row: Expectation, turn: Turn, contract: Contract, conventions: Conventions) -> None:
    """Judge the values and the words of the reply that a row expects."""
    for name, written in row.values:
        path = path_of(name)
        held = (turn.output or {}) | turn.params  # a stub can't cover for a misread value
        if path[0] == OUTPUT and path[1:] and OUTPUT not in held:
            path, held = path[1:], turn.output or {}
        actual = _files_by_name(_at(held, path))
        if not _same(written, actual, type_at(contract, path), conventions):
            raise Mismatch("wrong-value", text=row.say, name=name, wanted=written or "null", got=_shown(actual))
    for words in row.words:
        if _comparable(words) not in _comparable(turn.reply):
            raise Mismatch("wrong-reply", text=row.say, words=words, reply=turn.reply)


def judge_trigger(trigger: Trigger, reading: Reading, contract: Contract, scope: Scope) -> None:
    """Judge whether a trigger reached its skill, with the values that it marks."""
    skills, conventions = scope.catalog.skills, scope.conventions
    if reading.offer:
        offered = ", ".join(skills[each].contract.place for each in reading.offer.skills)
        raise Mismatch("trigger-unsure", text=trigger.text, skills=offered)
    if not reading.skill:
        raise Mismatch("trigger-lost", text=trigger.text)
    if reading.skill != contract.id:
        raise Mismatch("trigger-taken", text=trigger.text, skill=skills[reading.skill].contract.place)
    marked: dict[str, list[tuple[int, int]]] = {}
    for mark in trigger.marks:
        marked.setdefault(mark.parameter, []).append((mark.start, mark.end))
    # A free-form skill has no parameters for its marks to fill.
    for name in (name for name in marked if name in contract.by_name):
        written = ", ".join(trigger.text[start:end] for start, end in marked[name])
        bare = ", ".join(trigger.text[slice(*trimmed(trigger.text, *span))] for span in marked[name])  # a mug -> mug
        actual, value_type = reading.found.values.get(name), contract.by_name[name].type
        if not any(_same(form, actual, value_type, conventions) for form in (written, bare)):
            raise Mismatch("mark-missed", text=trigger.text, name=name, wanted=written, got=_shown(actual))


def _at(value: Any, path: list[str]) -> Any:
    """The value at a path, or None. A field of a list is that field of each of its items."""
    for step in path:
        if isinstance(value, list) and not step.isdecimal():
            value = [each for item in value if (each := _at(item, [step])) is not None] or None
        elif isinstance(value, list):
            value = {str(index): item for index, item in enumerate(value)}.get(step)
        else:
            value = value.get(step) if isinstance(value, dict) else None
    return value


def _files_by_name(value: Any) -> Any:
    """The value, with a file as its name and several with commas between, as an author writes them."""
    files = value if isinstance(value, list) else [value]
    return ", ".join(each["name"] for each in files) if files and all(map(is_reference, files)) else value


def _same(written: str | None, actual: Any, value_type: ValueType | None, conventions: Conventions) -> bool:
    """Whether what an author wrote means the value that the turn has."""
    if written is None or actual is None:
        return written is actual
    # An output field has no type but that of its JSON.
    if isinstance(actual, bool | int | float) and not value_type:
        value_type = ValueType(kind="boolean" if isinstance(actual, bool) else "number")
    if value_type:
        with suppress(BadValue):
            return bool(value_in(written, value_type, conventions) == validate(value_type, actual, conventions))
    if isinstance(actual, str):
        return written == actual
    try:
        return bool(json.loads(strict_json(written)) == actual)
    except (ValueError, RecursionError):
        return False


def _comparable(text: str) -> str:
    return " ".join(fold(text).replace("、", ",").split())


def _shown(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)

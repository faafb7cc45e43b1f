"""Reads what a message means for files: where those that came with it belong, and which it takes back."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import Any

from skill_md.contract.cues import LABEL, cues_of
from skill_md.contract.model import Contract, Parameter
from skill_md.dialogue import attaching, lines
from skill_md.dialogue.reading import Command, Extraction, Reading
from skill_md.locales import phrases
from skill_md.state import Attachment, Offer, Task
from skill_md.support.files import Reference
from skill_md.understanding.situation import Situation, Understood
from skill_md.values.naming import place_in
from skill_md.values.text import fold
from skill_md.values.types import Path

MAX_OFFERED = 5
# Beside a file, any other command is only the words that come with handing it over. A yes is not for the new bytes.
OBEYED = (Command.CANCEL, Command.PERSON, Command.RESTART, Command.WITHHELD)
Read = Callable[[Situation], Awaitable[Understood]]


def takers(situation: Situation) -> list[str]:
    """The skills that this caller could give a file to."""
    return [skill for skill in situation.catalog.taking_files if situation.may_use(skill)]


async def read_with(files: Sequence[Reference], situation: Situation, read: Read) -> Understood:
    """Read a message that came with these files. `read` reads its words as those of any other."""
    task = situation.state.task
    contract = situation.contract(task.skill) if task else None
    if task and contract and contract.with_files and (place := _named_place(situation, task, contract)):
        return Understood(Reading(skill=task.skill, files=_all_at(files, place, replaces=True)), "context")
    understood = await read(situation) if situation.utterance.text else Understood(Reading())
    reading = understood.reading
    if task and reading.command not in OBEYED and _stays(understood, situation, task):
        reading = _for_running(reading, files, task, situation.contract(task.skill))
        return understood._replace(reading=reading, by="context")
    is_taken = task or reading.skill or reading.offer or reading.origin.plan or reading.command in OBEYED
    if not is_taken and (offered := _likeliest_takers(situation)):
        reading = Reading(offer=Offer(skills=offered, text=situation.utterance.text))
    return understood._replace(reading=replace(reading, files=_all_at(files, ())))


async def removed_file(situation: Situation) -> Understood | None:
    """Read "remove taxi.jpg", which takes back that file and leaves the line that it was in."""
    task, folded = situation.state.tasks[-1], situation.head
    contract, before = situation.contract(task.skill), task
    if not (contract.with_files and phrases("acts", "lines.removes").search(folded)):
        return None
    filled = (place for place in attaching.places(task, contract) if place.held is not None)
    held = {place.path: place.held if place.type.many else [place.held] for place in filled}
    # The longest name first, as "a.pdf" is also in "visa.pdf".
    for name in sorted({file["name"] for files in held.values() for file in files}, key=len, reverse=True):
        if "." in name and fold(name) in folded:
            folded = folded.replace(fold(name), " ")
            for path, files in held.items():
                if (kept := [file for file in files if file["name"] != name]) != files:
                    task, held[path] = attaching.with_file(task, contract, path, kept), kept
    changed = [name for name in contract.with_files if task.values.get(name) != before.values.get(name)]
    found = Extraction({name: task.values[name] for name in changed if name in task.values})
    found.cleared = [name for name in changed if name not in task.values]
    return Understood(Reading(found=found), "context") if changed else None


def with_held_files(reading: Reading, situation: Situation) -> Reading:
    """Give each line its files back, after the LLM has rewritten a list whose files it was not shown."""
    task = situation.state.task
    if not task or reading.is_for_line or reading.skill not in (None, task.skill):
        return reading
    contract, values = situation.contract(task.skill), dict(reading.found.values)
    for name in contract.with_files & contract.records.keys() & values.keys():
        if reading.sources.get(name) == "llm":
            parameter = contract.by_name[name]
            old, new = (lines.records_in(parameter, each.get(name)) for each in (task.values, values))
            records = _with_files_of(old, new, parameter)
            values[name] = records if parameter.type.many else records[0]
    return replace(reading, found=replace(reading.found, values=values))


def _with_files_of(old: list[dict[str, Any]], new: list[dict[str, Any]], parameter: Parameter) -> list[dict[str, Any]]:
    """The new lines with the old ones' files. Two match if their other values do, or if no other line has changed."""
    files = {each.name for each in parameter.fields if each.type.has_files}
    spare, pairs = dict(enumerate(old)), dict[int, dict[str, Any]]()
    for index, line in enumerate(new):
        same = (place for place, each in spare.items() if {n: v for n, v in each.items() if n not in files} == line)
        if (place := next(same, None)) is not None:
            pairs[index] = spare.pop(place)
    if len(old) == len(new) and len(spare) == 1 and spare.keys().isdisjoint(pairs):
        pairs |= spare
    return [{n: v for n, v in pairs.get(index, {}).items() if n in files} | line for index, line in enumerate(new)]


def _all_at(files: Sequence[Reference], place: Path, *, replaces: bool = False) -> tuple[Attachment, ...]:
    return tuple(Attachment(file=file, place=place, replaces=replaces) for file in files)


def _stays(understood: Understood, situation: Situation, task: Task) -> bool:
    """Whether the files are for the running request. "Here is my receipt" asks for no skill about receipts."""
    other = understood.reading.skill
    if not situation.contract(task.skill).with_files or understood.by == "user":
        return False
    return other in (None, task.skill) or not situation.contract(other or "").with_files


def _for_running(reading: Reading, files: Sequence[Reference], task: Task, contract: Contract) -> Reading:
    """The reading of a message whose files are for the running request, with the place that each is meant for."""
    found = reading.found if reading.skill in (None, task.skill) else Extraction()
    problems = {name: each for name, each in found.problems.items() if each.reason != "file"}
    found = replace(found, problems=problems, named=None, unused=[])
    if reading.is_for_line and found:
        return replace(reading, found=found, files=_pointed(files, task, contract))
    before = [place.path for place in attaching.places(task, contract)]
    after = attaching.places(task.but(values=task.values | found.values), contract)
    if new := [place.path for place in after if place.path not in before]:  # "also a meal, 60", with its receipt
        meant = tuple(Attachment(file=file, place=path) for file, path in zip(files, new, strict=False))
        meant += _all_at(files[len(new) :], ())
    else:
        meant = _pointed(files, task, contract)
    return Reading(skill=task.skill, found=found, sources=reading.sources, files=meant)


def _pointed(files: Sequence[Reference], task: Task, contract: Contract) -> tuple[Attachment, ...]:
    """Place files that no words point anywhere: where one was asked for, or else in the only place that there is."""
    places = {place.path: place.type for place in attaching.places(task, contract)}
    if (asked := _asked_place(task)) in places:
        count = len(files) if places[asked].many else 1
        return _all_at(files[:count], asked, replaces=True) + _all_at(files[count:], ())
    is_only = len(files) == len(places) == 1 and not any(kind.many for kind in places.values())
    return _all_at(files, next(iter(places)) if is_only and not task.asking else ())


def _asked_place(task: Task) -> Path:
    if not task.asking or task.line is None:
        return (task.asking,) if task.asking else ()
    return task.asking, task.line, task.lines[task.asking][task.line].asking or ""


def _named_place(situation: Situation, task: Task, contract: Contract) -> Path | None:
    """The one place that the words point at and say nothing more of: "line 2", "for the hotel", "the back"."""
    folded = situation.head
    edits_lines = (phrases("acts", f"lines.{key}").search(folded) for key in ("adds", "removes"))
    if not folded or situation.command or any(edits_lines):
        return None
    places = [place.path for place in attaching.places(task, contract)]
    of_lines = [path for path in places if path[1:] and _is_about_line(situation, task, contract, path)]
    named = [path for path in of_lines or places if _is_named(folded, contract, path)]
    if of_lines:
        meant = named or of_lines
        return meant[0] if len(meant) == 1 else None
    is_bare = len(named) == 1 < len(places) and not situation.extract(contract, task.but(asking=None)).values
    return named[0] if is_bare else None


def _is_named(folded: str, contract: Contract, path: Path) -> bool:
    owner = contract.records[str(path[0])] if path[1:] else contract
    return any(cues_of(owner)[str(path[-1])].anywhere(folded, LABEL))


def _is_about_line(situation: Situation, task: Task, contract: Contract, path: Path) -> bool:
    """Whether the message names the line of this place, by its number or by its values."""
    name, index = str(path[0]), int(path[1])
    records = lines.records_in(contract.by_name[name], task.values[name])
    folded = situation.head
    number = phrases("acts", "lines.place").search(folded)
    if number and place_in(number["place"], len(records)) != index:
        return False
    rest = situation.about(folded.replace(number[0], " ") if number else situation.utterance.text)
    found = rest.extract(contract.records[name].user_supplied)
    stated = {field: value for field, value in found.values.items() if field not in found.guessed}
    return bool(number or stated) and not found.candidates and stated.items() <= records[index].items()


def _likeliest_takers(situation: Situation) -> tuple[str, ...]:
    """The skills to offer for a file that came with no request, those nearest to its words first."""
    ranked = [each.skill for each in situation.routing.candidates] if situation.utterance.text else []
    able = takers(situation)
    return tuple(dict.fromkeys([*(skill for skill in ranked if skill in able), *able]))[:MAX_OFFERED]

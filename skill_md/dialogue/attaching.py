"""Gives each attached file its place in a request: where the user meant it, or else the first that is free."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from skill_md.contract.model import Contract
from skill_md.dialogue import filling, lines
from skill_md.state import Attachment, State, Task
from skill_md.support.files import Reference
from skill_md.values.files import has_ending
from skill_md.values.types import Path, Problem, ValueType

Refused = tuple[str, Problem] | None


class Place(NamedTuple):
    """Somewhere in a request that takes a file, or a list of them."""

    path: Path
    type: ValueType
    held: Any


def places(task: Task, contract: Contract) -> Iterator[Place]:
    """Each place for a file, in the table's order."""
    for parameter in (each for each in contract.parameters if each.type.has_files):
        name, value = parameter.name, task.values.get(parameter.name)
        if not parameter.fields:
            yield Place((name,), parameter.type, value)
            continue
        for index, record in enumerate(lines.records_in(parameter, value)):
            for field in (each for each in parameter.fields if each.type.has_files):
                yield Place((name, index, field.name), field.type, record.get(field.name))


def placed(state: State, task: Task, contract: Contract) -> tuple[State, Task, Refused]:
    """Give each waiting file its place, and return the first refusal too.

    A file that has no place yet goes on waiting, as its line may still come. One that can never have one is refused.
    """
    waiting: list[Attachment] = []
    refused: Refused = None
    replaced: set[Path] = set()
    for attachment in state.unplaced:
        file = attachment.file
        if chosen := _place_for(attachment, task, contract):
            path, value_type, held = chosen
            kept = [] if attachment.replaces and path not in replaced else held or []
            replaced.add(path)
            value = [*(each for each in kept if each != file), file] if value_type.many else file
            task = with_file(task, contract, path, value)
        elif problem := _misfit(attachment, contract):
            refused = refused or problem
        elif (started := _with_new_line(task, contract, file)) is not None:
            task = started
        else:
            waiting.append(Attachment(file=file))
    return state.but(unplaced=tuple(waiting)), task, refused


def _place_for(attachment: Attachment, task: Task, contract: Contract) -> Place | None:
    """Of the places that take its ending: the one that it was meant for, or with none, the first with room."""
    fitting = [place for place in places(task, contract) if has_ending(place.type, attachment.file["name"])]
    if attachment.place:
        return next((place for place in fitting if place.path == attachment.place), None)
    free = [place for place in fitting if place.held is None] + [place for place in fitting if place.type.many]
    return next(iter(free), None)


def with_file(task: Task, contract: Contract, path: Path, value: Any) -> Task:
    """Put a file, or a list of files, at a place. An empty value empties the place."""
    name, *inner = path
    assert isinstance(name, str)
    if not inner:
        return filling.with_value(task, contract, name, value, "answer") if value else filling.without(task, [name])
    index, field = inner
    assert isinstance(index, int)
    task = lines.synced(task, contract)
    line = with_file(task.lines[name][index], contract.records[name], (field,), value)
    return lines.with_line(task, contract, name, index, line)


def _misfit(attachment: Attachment, contract: Contract) -> Refused:
    """The refusal of a file whose ending fits neither the place that it was meant for nor, with none, any other."""
    every = [
        (parent.name, (0, each.name) if parent.fields else (), each.type)
        for parent in contract.parameters
        for each in parent.fields or [parent]
        if each.type.kind == "file"
    ]
    meant = attachment.place
    wanted = [each for each in every if meant[:1] == each[:1] and meant[2:] == each[1][1:]] or every
    if any(has_ending(value_type, attachment.file["name"]) for _, _, value_type in wanted):
        return None
    name, path, _ = wanted[0]
    return name, Problem(reason="ending", facts={"name": attachment.file["name"]}, path=path)


def _with_new_line(task: Task, contract: Contract, file: Reference) -> Task | None:
    """Start a record with this file, or return None if it can start none.

    In a list, a file starts a line if it fits the first field. A lone record starts with any of its fields.
    """
    for parameter in (each for each in contract.parameters if each.fields):
        held = lines.records_in(parameter, task.values.get(parameter.name))
        if held and not parameter.type.many:
            continue
        for field in parameter.fields[:1] if parameter.type.many else parameter.fields:
            if field.type.kind == "file" and has_ending(field.type, file["name"]):
                record = {field.name: [file] if field.type.many else file}
                value = [*held, record] if parameter.type.many else record
                source = task.sources.get(parameter.name, "answer")
                return lines.synced(filling.with_value(task, contract, parameter.name, value, source), contract)
    return None

"""Adds what a message says of a contract's records and lines to what it says of the other parameters."""

from collections.abc import Callable

from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Extraction
from skill_md.state import Task
from skill_md.understanding.line_edits import Edits
from skill_md.values.finding import Utterance

MAX_CHARACTERS = 4000


def add_records(
    found: Extraction,
    contract: Contract,
    utterance: Utterance,
    task: Task | None,
    read: Callable[[Contract, str], Extraction],
) -> None:
    for name in contract.records if len(utterance.text) <= MAX_CHARACTERS else ():
        parameter, record = contract.by_name[name], contract.records[name].user_supplied
        is_asked = bool(task and task.asking == name and task.line is None)
        if is_asked and utterance.text.lstrip()[:1] in "[{":
            found.take(contract, name, utterance.text, utterance.conventions)
            continue
        held, offer = (task.lines.get(name, ()), task.menus.get(name)) if task else ((), None)
        edits = Edits(parameter, record, held, offer)
        edits.read(utterance, lambda text, record=record: _without_taken(read(record, text), found), is_asked=is_asked)  # type: ignore[misc]
        if edits.pieces:
            _take(found, contract, edits, utterance)


def _without_taken(piece: Extraction, whole: Extraction) -> Extraction:
    """A value that a word points at, for a parameter of the request as a whole, is no line's."""
    taken = [value for name, value in whole.values.items() if name not in {*whole.weak, *whole.guessed}]
    piece.values = {name: value for name, value in piece.values.items() if value not in taken or name not in piece.weak}
    return piece


def _take(found: Extraction, contract: Contract, edits: Edits, utterance: Utterance) -> None:
    name, records = edits.parameter.name, edits.kept
    said = [value for piece in edits.pieces for value in (*piece.values.values(), *piece.replaced.values())]
    for other in [each for each in {*found.weak, *found.guessed} if found.values.get(each) in said]:
        del found.values[other]
        found.guessed.pop(other, None)
    found.candidates = {
        other: each for other, each in found.candidates.items() if not all(map(said.__contains__, each))
    }
    if not records and not edits.problem:
        found.cleared.append(name)
    elif records:
        found.take(contract, name, records if edits.parameter.type.many else records[0], utterance.conventions)
    if edits.problem:
        found.problems[name] = edits.problem
    left = {word for piece in edits.pieces for word in piece.unexplained}
    found.unexplained, found.unused = [word for word in found.unexplained if word in left], []
    found.weak |= {name} if found.unexplained else set()

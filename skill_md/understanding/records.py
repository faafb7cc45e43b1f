"""Adds what a message says of a contract's records and lines to what it says of the other parameters."""

from functools import partial

from skill_md.contract.model import Contract
from skill_md.dialogue.reading import Extraction
from skill_md.state import Task
from skill_md.understanding.line_edits import WHICH_LINE, Edits, Read
from skill_md.values.finding import Utterance

# A longer message is not searched for lines.
MAX_CHARACTERS = 4000


def add_records(
    found: Extraction, contract: Contract, utterance: Utterance, task: Task | None, read: Read, before: str
) -> None:
    """Add to `found` the records that the message gives or edits, for each parameter that has fields.

    `before` is the user's message before this one, which may be an edit that fitted several lines.
    """
    if len(utterance.text) > MAX_CHARACTERS:
        return
    for name in contract.records:
        parameter, record = contract.by_name[name], contract.records[name].user_supplied
        focus = task.line if task and task.asking == name else None
        is_asked = bool(task and task.asking == name and focus is None)
        if is_asked and utterance.text.lstrip()[:1] in "[{":
            found.take(contract, name, utterance.text, utterance.conventions)
            continue
        held, offer = (task.lines.get(name, ()), task.menus.get(name)) if task else ((), None)
        edits_at = partial(Edits, parameter, record, held, offer, partial(_without_taken, read, found))
        edits = edits_at(focus).read(utterance, is_asked=is_asked)
        # "The second" may answer "Which line?". Then the edit before it is read again, for that line.
        if task and task.misses and (line := edits.line_named(utterance.folded)) is not None:
            earlier = Utterance(before, utterance.conventions)
            if edits_at(focus).read(earlier).problem == WHICH_LINE:
                edits = edits_at(line).read(earlier)
        if edits.pieces and (is_asked or not edits.is_idle):
            _take(found, contract, edits, utterance)


def _without_taken(read: Read, whole: Extraction, record: Contract, text: str) -> Extraction:
    """Read a piece for a record, less the values that plainly belong to the request as a whole."""
    piece = read(record, text)
    taken = [value for name, value in whole.values.items() if name not in {*whole.weak, *whole.guessed}]
    lost = {name for name in piece.weak if piece.values.get(name) in taken}
    # Nor does a guess take what a pattern has found, such as an order number for a street.
    exact = [value for name, value in whole.values.items() if name not in whole.guessed]
    lost |= {name for name in piece.guessed if piece.values.get(name) in exact}
    piece.values = {name: value for name, value in piece.values.items() if name not in lost}
    piece.guessed = {name: chance for name, chance in piece.guessed.items() if name not in lost}
    return piece


def _take(found: Extraction, contract: Contract, edits: Edits, utterance: Utterance) -> None:
    """Put the edited lines into `found`, and take out what it had made of the same words."""
    name, records = edits.parameter.name, edits.kept
    in_lines = [value for piece in edits.pieces for value in (*piece.values.values(), *piece.replaced.values())]
    for other in [each for each in {*found.weak, *found.guessed} if found.values.get(each) in in_lines]:
        del found.values[other]
        found.guessed.pop(other, None)
    found.candidates = {
        other: each for other, each in found.candidates.items() if not all(map(in_lines.__contains__, each))
    }
    if not records and not edits.problem:
        found.cleared.append(name)
    elif records and edits.problem != WHICH_LINE:
        found.take(contract, name, records if edits.parameter.type.many else records[0], utterance.conventions)
    if edits.problem:
        found.problems[name] = edits.problem
    if edits.chance < 1 and name in found.values:
        found.guessed[name] = edits.chance
    found.doubted_fields += [
        (name, edits.place_of(index), field) for index, field in edits.doubted if edits.records[index] is not None
    ]
    found.edits_lines = found.edits_lines or edits.is_more_than_answer
    found.unexplained, found.unused = [word for word in found.unexplained if word in edits.unexplained], []
    found.weak |= {name} if found.unexplained else set()

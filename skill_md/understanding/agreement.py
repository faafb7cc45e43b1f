"""Whether a reply to a confirmation is a yes. Whoever proposes one, the words must bear it out."""

from collections.abc import Sequence

from skill_md.dialogue.reading import Command, Reading
from skill_md.locales import phrases
from skill_md.state import Task
from skill_md.understanding import acts, asked_fields
from skill_md.understanding.commands import is_about_cancelling
from skill_md.understanding.extraction.extract import extract
from skill_md.understanding.situation import Situation
from skill_md.values.text import fold, tokens

# A question beside a yes is harmless if it asks for some output field with this chance.
ABOUT_A_FIELD = 0.3


def reading_of(situation: Situation, task: Task, proposed: Sequence[str] | None = None) -> Reading | None:
    """Read a reply to a confirmation as a yes, with the fields that it asks for besides. None if it is no yes.

    `proposed` is given where an LLM took it for a yes, and holds the fields that the LLM read.
    """
    contract, utterance = situation.contract(task.skill), situation.utterance
    held = {name: value for name, value in task.values.items() if name in contract.by_name}
    fields = [name for name in proposed or () if any(field.name == name for field in contract.output)]
    questions: list[str] = []

    def asks_for_field(clause: str) -> bool:
        questions.append(clause)
        chances = asked_fields.chances(situation, contract, clause)
        fields.extend(asked_fields.likely(chances) if proposed is None else ())
        return max(chances.values(), default=0) >= ABOUT_A_FIELD or bool(proposed)

    found = extract(contract, utterance, None, held)
    # "Is there parking?" names a boolean, and sets none.
    stated = {name: value for name, value in found.values.items() if not isinstance(value, bool)}
    changes_a_value = any(held.get(name) != value for name, value in stated.items())
    if found.problems or found.candidates or found.undecided or changes_a_value:
        return None
    own = acts.skill_stems(contract).union(*(tokens(fold(str(value))) for value in stated.values()))
    # Where the skill itself cancels something, "go ahead and cancel" agrees.
    cancels = is_about_cancelling(contract, utterance.folded)
    folded = phrases("speech", "cancelling").sub(" ", utterance.folded) if cancels else utterance.folded
    if not acts.is_yes(folded, own, asks_for_field, is_proposed=proposed is not None, must_be_firm=cancels):
        return None
    return Reading(command=Command.YES, fields=tuple(dict.fromkeys(fields)) if questions else ())

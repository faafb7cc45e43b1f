"""Adds the choices that a message implies without naming them, and notes what it may say that was not read."""

from collections.abc import Sequence

from skill_md.understanding.extraction.free_text import Passage
from skill_md.understanding.extraction.scan import Scan
from skill_md.values.choices import has_only_part

# How sure the local reader must be of a choice that was asked for, and of one that is said in passing.
SURE_OF_ANSWER = 0.85
SURE = 0.93
# From this chance on, a parameter that was not read counts as possibly given.
WORTH_A_LOOK = 0.12


def add_choices(scan: Scan, taken: Sequence[Passage]) -> None:
    """Take the choices that the local reader is sure of, and mark as unsure what else it may have seen."""
    if not (guesses := scan.guesses):
        return
    found = scan.found
    found.looked_for = guesses.stated.keys()
    if not found.unexplained:
        return
    settled = {*found.values, *found.candidates, *found.denied, *found.problems, *found.cleared, *found.undecided}
    named = {name for span in scan.spans for name in span.mentions}
    misled = set()  # the parameters for which the reader went by a likeness of spelling
    for name in guesses.choices.keys() - settled - named:
        value, chance = max(guesses.choices[name].items(), key=lambda each: each[1])
        is_sure = chance >= (SURE_OF_ANSWER if name == scan.asking else SURE)
        if is_sure and has_only_part(scan.contract.by_name[name].type.choices, value, scan.folded):
            misled.add(name)
        elif is_sure:
            found.values[name] = [value] if scan.contract.by_name[name].type.many else value
            found.guessed[name] = chance
    for name in guesses.stated.keys() - settled - found.values.keys() - (misled & scan.held.keys()):
        # What is read already as something else is no sign of this one.
        spent = (
            guess.chance
            for guess in guesses.spans.get(name, ())
            if any(each.start <= guess.start and guess.end <= each.end for each in taken)
        )
        if (chance := guesses.stated[name] - sum(spent)) >= WORTH_A_LOOK:
            found.unsure[name] = chance

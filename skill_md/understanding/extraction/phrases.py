"""Cuts a name, a place or the like out of its sentence, from the author's marks, the local reader and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import regex

from skill_md.contract.model import Contract, Parameter
from skill_md.dialogue.reading import Guess, Guesses
from skill_md.locales import phrases
from skill_md.understanding.extraction.free_text import Passage
from skill_md.understanding.extraction.spans import overlaps_any
from skill_md.values.finding import Utterance, is_free_text
from skill_md.values.text import HAN, fillers, fold, tokens

# How sure the reader must be of a value that was asked for, and of one that is said in passing.
SURE_OF_ANSWER, SURE = 0.6, 0.75
# A guess above this chance, of which the reader is still not sure, may be one more item of a list.
POSSIBLE_ITEM = 0.3
# The most words of a text that is a value as a whole.
LONGEST_PLAIN = 12


@lru_cache(maxsize=1024)
def phrase_parameters(contract: Contract) -> frozenset[str]:
    """The free-text parameters whose value is a phrase. Any other is meant to be a sentence, and stays whole."""
    strings = (each for each in contract.parameters if each.type.kind == "string" and is_free_text(each.type))
    return frozenset(each.name for each in strings if not _takes_sentence(each, contract))


def _takes_sentence(parameter: Parameter, contract: Contract) -> bool:
    """Whether a parameter is meant for a sentence, going by its labels and its examples."""
    marks = (
        (trigger, mark) for trigger in contract.triggers for mark in trigger.marks if mark.parameter == parameter.name
    )
    examples = [*filter(None, [parameter.example]), *(trigger.text[mark.start : mark.end] for trigger, mark in marks)]
    labels = [fold(each) for each in (*parameter.labels.texts, parameter.name.replace("_", " "))]
    if any(phrases("acts", "sentence_labels").search(label) for label in labels):
        return True
    is_worded = [phrases("acts", "sentence").search(fold(each)) and not _is_title(each) for each in examples]
    if examples and all(is_worded):
        return True
    return any(map(phrases("acts", "title_labels").search, labels)) and not any(map(_is_title, examples))


def _is_title(text: str) -> bool:
    """Whether a text is written as a title, with a capital on each word but the short ones."""
    words = text.split()
    return not HAN.search(text) and all(word[0].isupper() or word[0].isdigit() or len(word) <= 4 for word in words)


def is_plain(folded: str) -> bool:
    """Whether a text may be a value as a whole: it has nothing of a sentence."""
    longest = LONGEST_PLAIN * (4 if HAN.search(folded) else 1)
    return len(tokens(folded)) <= longest and not phrases("acts", "sentence").search(folded)


def without_frame(passage: Passage, folded: str) -> Passage:
    """The passage without the words that frame an answer, such as "my name is" and "I think"."""
    before = phrases("acts", "before_answer").match(folded, passage.start, passage.end)
    start = before.end() if before and before.end() < passage.end else passage.start
    after = _frame_end().match(folded, start + 1, passage.end)
    return passage._replace(start=start, end=after.start() if after else passage.end)


@dataclass(frozen=True)
class Guessed:
    """The reader's guesses at one message's phrases."""

    contract: Contract
    utterance: Utterance
    guesses: Guesses
    asking: str | None

    def passages(self, taken: Sequence[Passage]) -> list[Passage]:
        """The guesses that the reader is sure of, the surest first, apart from any that is `taken`."""
        sure = [(guess, name) for name in phrase_parameters(self.contract) for guess in self._sure(name)]
        found: list[Passage] = []
        for guess, name in sorted(sure, key=lambda each: (-each[0].chance, each[1])):
            if not overlaps_any(guess, (*taken, *found)) and all(each.name != name for each in taken):
                found.append(Passage(name, self._start(guess), guess.end, by="reader", chance=guess.chance))
        return [each for each in found if not self._is_part_of_name(each, found)]

    def _start(self, guess: Guess) -> int:
        """Where a guess starts, past a trigger's opening verb: the "Reserve" of "Reserve Meadow Farm for Ollie"."""
        first, _, rest = self.utterance.folded[guess.start : guess.end].partition(" ")
        opens = guess.start == 0 and rest and not self.asking
        is_verb = opens and any(fold(each.text).startswith(f"{first} ") for each in self.contract.triggers)
        return len(first) + 1 if is_verb and first not in fillers() else guess.start

    def _sure(self, name: str) -> Iterator[Guess]:
        guesses, least = self.guesses.spans.get(name, ()), SURE_OF_ANSWER if name == self.asking else SURE
        if self.contract.by_name[name].type.many:  # a list that lacks an item is wrong
            if not any(POSSIBLE_ITEM < each.chance < least for each in guesses):
                yield from (each for each in guesses if each.chance >= least)
        elif guesses and guesses[0].chance >= least:
            yield guesses[0]

    def _is_part_of_name(self, passage: Passage, found: Sequence[Passage]) -> bool:
        """Whether a capitalised word touches it, as "Instead" does in the title "Sing To Me Instead"."""
        text = self.utterance.text
        touching = [_BEFORE.match(text, 0, passage.start), _AFTER.match(text, passage.end)]
        spans = [match.span(1) for match in touching if match]
        named = [each for each in spans if not any(other.start <= each[0] < other.end for other in found)]
        timed = self.utterance.of_kind("date") if named else []
        return any(not any(day.start <= start < day.end for day in timed) for start, _ in named)


_BEFORE = regex.compile(r"(?r)[a-z,] (\p{Lu}\p{Ll}+) ")
_AFTER = regex.compile(r" (\p{Lu}\p{Ll}+)")


@lru_cache(maxsize=1)
def _frame_end() -> regex.Pattern[str]:
    return regex.compile(f"(?r){phrases('acts', 'after_answer').pattern}", regex.IGNORECASE)

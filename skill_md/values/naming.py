"""Which of several labels some words name, as in "the kettle", "1 and 3" or "all but the mug"."""

from collections.abc import Container, Sequence, Set
from itertools import groupby
from typing import NamedTuple

from skill_md.locales import listed, phrases, words
from skill_md.values.grammar import languages_in, meaning, rule
from skill_md.values.text import HAN, fillers, fold, tokens

MAX_PICK = 80
PUNCTUATION = " \n,.!?、。~…"


def place_in(folded: str, count: int, *, within_sentence: bool = False) -> int | None:
    """The index of the option that "2", "the second one" or 第二个 means."""
    text = folded.strip(PUNCTUATION + "()")
    if len(text) > MAX_PICK and not within_sentence:
        return None
    for language in languages_in(text):
        match = rule(language, "row").search(text) if within_sentence else rule(language, "pick").fullmatch(text)
        if not match:
            continue
        word = match["place"] or str(count)  # "the last one" has no number
        if word.isdecimal():
            place = int(word)
        else:
            place = meaning(language, "ordinal", word) or meaning(language, "small_number", word)
        return place - 1 if 1 <= place <= count else None
    return None


def named_among(typed: Sequence[str], labels: Sequence[str]) -> list[int]:
    """The indexes of the labels that have all the typed words, or of those that have no others too.

    A word that no label has may change the meaning, so then there are none.
    """
    label_words = [tokens(fold(label)) for label in labels]
    wanted = _stems(named_words(typed, {word for each in label_words for word in each}))
    if not wanted:
        return []
    fitting = {index: stems for index, stems in enumerate(map(_stems, label_words)) if wanted <= stems}
    return [index for index, stems in fitting.items() if stems == wanted] or list(fitting)


def named_words(typed: Sequence[str], kept: Container[str] = ()) -> list[str]:
    """The words that say which row is meant, unlike "let's go with". A word in `kept` counts unless it is a filler."""
    return [word for word in typed if word not in fillers() and (word in kept or word not in words("acts", "picking"))]


def named_in_sentence(folded: str, labels: Sequence[str], neutral: Set[str]) -> list[int]:
    """The rows whose words stand in a longer message, where no word that touches them could change their meaning.

    `neutral` holds words that a message may have whichever row it means, such as those of the parameter.
    """
    telling = _stems([word for label in labels for word in tokens(fold(label)) if word not in fillers()])
    typed: list[str] = []
    for clause in phrases("acts", "clause_end").split(folded.replace("'s ", " ")):
        runs = [(key, [*run]) for key, run in groupby(tokens(clause), lambda word: _stem(word) in telling)]
        edges = [(False, [""]), *runs, (False, [""])]
        for (_, before), (is_telling, run), (_, after) in zip(edges, runs, edges[2:], strict=False):
            is_apart = all(_is_harmless(word, neutral) for word in (before[-1], after[0]))
            if not is_telling or (not is_apart and len(run) == 1 and HAN.match(run[0])):  # one character may be chance
                continue
            if not is_apart or _is_open(clause):
                return []
            typed += run
    return named_among(typed, labels) or named_among([word for word in typed if word not in neutral], labels)


class Parted(NamedTuple):
    """A message such as "the lamp for a black one": the row, the words that name it, and those for its replacement."""

    row: int
    before: str
    after: str


def parted_at_row(folded: str, labels: Sequence[str], neutral: Set[str]) -> Parted | None:
    """Cut a message that exchanges one row for something else. None if it is no such message."""
    for link in phrases("acts", "lines.in_exchange").finditer(folded):
        if len(rows := named_in_sentence(folded[: link.start()], labels, neutral)) == 1:
            return Parted(rows[0], folded[: link.start()], folded[link.end() :])
    return None


def without_replacements(folded: str, labels: Sequence[str], neutral: Set[str]) -> str:
    """The message without what rows are exchanged for, so that "the kettle for a white one" names no white lamp."""
    parts = phrases("acts", "rows.between").split(folded)
    return ", ".join(parted.before if (parted := parted_at_row(each, labels, neutral)) else each for each in parts)


def several_named(
    folded: str, labels: Sequence[str], neutral: Set[str], *, is_answer: bool = False
) -> list[int] | None:
    """The rows that a message picks. None where it picks some, and it is not clear which.

    An answer may pick by place, and must not name what is not there.
    """
    wanted, *unwanted = phrases("acts", "rows.but").split(folded, maxsplit=1)
    is_pair = bool(phrases("acts", "rows.both").search(folded))
    every = phrases("acts", "rows.both" if is_pair else "rows.all")
    if not every.search(folded):
        return None if unwanted else _in_parts(folded, labels, neutral, is_answer)
    wanted = every.sub(" ", wanted)
    if (rows := _in_parts(wanted, labels, neutral, False, plural=True)) == []:
        if _is_open(wanted) or (is_answer and not neutral >= set(named_words(tokens(wanted)))):
            return None  # "all the broken ones"
        rows = [*range(len(labels))]
    elif is_answer:
        rows = _in_parts(wanted, labels, neutral, True, plural=True)
    left_out = _in_parts(every.sub(" ", unwanted[0]), labels, neutral, True) if unwanted else []
    if rows is None or left_out is None or bool(left_out) != bool(unwanted) or (is_pair and len(rows) != 2):
        return None
    return [index for index in rows if index not in left_out] or None


def _in_parts(
    folded: str, labels: Sequence[str], neutral: Set[str], is_answer: bool, *, plural: bool = False
) -> list[int] | None:
    """The rows that the parts of a list name, as in "the mug and the lamp". None where a part is unclear."""
    rows: list[int] = []
    for part in filter(str.strip, phrases("acts", "rows.between").split(folded)):
        place = place_in(part, len(labels)) if is_answer else None
        named = named_in_sentence(part, labels, neutral) if place is None else [place]
        is_stray = is_answer and not named and 0 < len(set(named_words(tokens(part))) - neutral) <= 2
        is_plural = plural or phrases("acts", "rows.plural").search(part)
        is_unclear = len(named) > 1 and not is_plural and set(named).isdisjoint(rows)
        # Whether "keep the kettle" picks it depends on what the skill does with it.
        if is_stray or is_unclear or (named and phrases("acts", "rows.set_apart").search(part)):
            return None
        rows += named if len(named) == 1 or is_plural else []
    return [*dict.fromkeys(rows)]


def _is_open(clause: str) -> bool:
    """Whether it denies or asks about what it names."""
    asks = phrases("speech", "asks_about").search(clause.strip()) or (
        HAN.search(clause) and phrases("acts", "question").search(clause)
    )
    return bool(asks or phrases("speech", "denial").search(clause))


def _is_harmless(word: str, neutral: Set[str]) -> bool:
    """Whether a word can touch a row's name without changing what it means."""
    is_usual = word in listed("neighbours", "harmless") or (word in listed("neighbours", "links") and word != "than")
    return not word or word in neutral or is_usual or not named_words([word])


def _stems(typed: Sequence[str]) -> set[str]:
    return set(map(_stem, typed))


def _stem(word: str) -> str:
    return word.removesuffix("s") if len(word) > 3 else word

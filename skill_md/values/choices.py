"""Choices, by their values, their synonyms and near spellings."""

import re
from collections.abc import Iterator
from functools import lru_cache

import regex

from skill_md.values.text import any_of, fillers, fold, tokens, whole
from skill_md.values.types import Choice, Mention

# Shorter words are too often one letter away from another real word: Paris, parts.
NEAR_SPELLING_LETTERS = 7
# A piece of a word has at least so many letters, and lacks as many. With fewer lacking, it is a form of that word.
PIECE = 3


@lru_cache(maxsize=4096)
def spellings(choices: tuple[Choice, ...]) -> dict[str, tuple[str, ...]]:
    """Each way to say a choice, folded, with the values that it may mean."""
    meant: dict[str, tuple[str, ...]] = {}
    for choice in choices:
        for word in map(fold, (choice.value, *choice.synonyms)):
            for form in {word, re.sub("[-_]", " ", word), word.replace(" ", "-")}:
                meant[form] = tuple(dict.fromkeys((*meant.get(form, ()), choice.value)))
    return meant


@lru_cache(maxsize=4096)
def _pattern(choices: tuple[Choice, ...]) -> regex.Pattern[str]:
    return regex.compile(whole(rf"(?<![a-z]')({any_of(spellings(choices))})(?:(?<=[a-z]{{3}})e?s)?(?!'[a-z])"))


def find_choices(choices: tuple[Choice, ...], folded: str) -> Iterator[Mention]:
    """Each mention of a choice: by one of its spellings, its plural, or a long word with one slip."""
    for match in _pattern(choices).finditer(folded):
        yield Mention(*match.span(), "choice", spellings(choices)[match[1]])
    for word in re.finditer(rf"[a-z]{{{NEAR_SPELLING_LETTERS - 1},}}", folded):
        if near := near_choices(choices, word[0], NEAR_SPELLING_LETTERS):
            yield Mention(*word.span(), "choice", near)


def has_only_part(choices: tuple[Choice, ...], value: str, folded: str) -> bool:
    """Whether a text has a piece of a choice that does not tell it: 支付 of 支付宝, "pay" of PayPal.

    A whole word tells it, unless another choice has that word too. Chinese needs all of a spelling's characters.
    """
    typed = set(tokens(folded)) - fillers()
    own = [set(tokens(form)) for form, values in spellings(choices).items() if value in values]
    others = {word for form, values in spellings(choices).items() if value not in values for word in tokens(form)}
    words = {word for each in own for word in each}
    if any(each - fillers() <= typed for each in own) or any(word.isascii() for word in typed & words - others):
        return False
    pieces = [word for word in typed if len(word) >= PIECE]
    return bool(typed & words) or any(word[:-PIECE].startswith(piece) for word in words for piece in pieces)


def near_choices(choices: tuple[Choice, ...], word: str, letters: int) -> tuple[str, ...]:
    """The values that have a spelling of at least so many letters, one slip away from the word."""
    meant = (
        value
        for spelling, values in spellings(choices).items()
        if len(spelling) >= letters and spelling.replace(" ", "").isalpha() and _one_slip(word, spelling)
        for value in values
    )
    return tuple(dict.fromkeys(meant))


def _one_slip(typed: str, word: str) -> bool:
    """Whether the typed word has one letter dropped, doubled or swapped with its neighbour.

    A changed letter does not count, as it too often makes another word.
    """
    if typed[:1] != word[:1] or abs(len(typed) - len(word)) > 1 or not word.isascii():
        return False
    at = next((index for index, pair in enumerate(zip(typed, word, strict=False)) if pair[0] != pair[1]), None)
    at = min(len(typed), len(word)) if at is None else at
    dropped = typed[at:] == word[at + 1 :]
    doubled = typed[at + 1 :] == word[at:] and typed[at : at + 1] == typed[at - 1 : at]
    swapped = typed[at : at + 2] == word[at : at + 2][::-1] and typed[at + 2 :] == word[at + 2 :]
    return dropped or doubled or swapped

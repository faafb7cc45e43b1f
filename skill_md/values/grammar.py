"""Compiles the patterns in speech.toml, in which <name> stands for another entry of the same file."""

import re
from functools import cache
from typing import Any

import regex

from skill_md.locales import BY_CODE, DEFAULT_LANGUAGE, LANGUAGES, lookup
from skill_md.values.text import any_of


@cache
def rule(language: str, name: str) -> regex.Pattern[str]:
    """One entry of a language's grammar, compiled."""
    return regex.compile(_expand(language, name))


def languages_in(folded: str) -> list[str]:
    """The languages whose grammar can match. The default also reads plain digits, so it is always among them."""
    return [code for code in _distinct_grammars() if code == DEFAULT_LANGUAGE or BY_CODE[code].has_words_in(folded)]


@cache
def _distinct_grammars() -> list[str]:
    """A language whose grammar is still a copy of another's would find every value a second time."""
    grammars = [lookup(code, "speech", "grammar") for code in LANGUAGES]
    return [code for place, code in enumerate(LANGUAGES) if grammars[place] not in grammars[:place]]


def meaning(language: str, name: str, word: str) -> Any:
    """What a word stands for in one of the grammar's tables."""
    return lookup(language, "speech", "grammar")[name].get(word)


def parts_of(match: regex.Match[str]) -> dict[str, str]:
    """The named groups that took part in a match."""
    return {name: text for name, text in match.groupdict().items() if text is not None}


def follows(pattern: regex.Pattern[str], text: str, position: int) -> regex.Match[str] | None:
    """Match a pattern that starts with (?r) against the text that ends at the position."""
    return pattern.match(text, 0, position)


@cache
def _expand(language: str, name: str) -> str:
    entry = lookup(language, "speech", "grammar")[name]
    if isinstance(entry, dict):
        return any_of(entry)
    source = "|".join(entry) if isinstance(entry, list) else entry
    return re.sub(r"(?<!\?P)<([a-z_]+)>", lambda macro: f"(?:{_expand(language, macro[1])})", source)

"""Every word that the engine reads or says, in one folder a language.

Read: format.toml has the words of a SKILL.md, speech.toml those of a message, and routing.toml the router's.
units.toml has the units of measure that both a SKILL.md and a message use.
Said: chat.toml has a conversation's sentences and findings.toml those of loading. checks.toml, testing.toml and
diff.toml are for their commands, and reports.toml for what frames a report or a skill's card.
sharing.toml is for `pack` and `install`, drafting.toml for `new`, usage.toml for `log`, `stats` and exported tools,
web.toml for the server, and cli.toml for `list`, `show`, `route` and `eval`. starter.md is a new skill.
"""

import re
import tomllib
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

import regex

FOLDER = Path(__file__).parent
LANGUAGES = tuple(sorted(path.parent.name for path in FOLDER.glob("*/chat.toml")))

# What else is in a message, such as an id or an address, says nothing about its language.
_NOT_WORDS = re.compile(r"[!-~]+")
_LATIN_WORD = re.compile(r"[\"(]*[A-Za-z][A-Za-z'-]*[\").,!?:;]*")


@cache
def table(language: str, name: str) -> dict[str, Any]:
    return tomllib.loads((FOLDER / language / f"{name}.toml").read_text("utf-8"))


def lookup(language: str, name: str, key: str) -> Any:
    entry: Any = table(language, name)
    for part in key.split("."):
        entry = entry[part]
    return entry


def sentence(language: str, name: str, key: str, /, **facts: object) -> str:
    return str(lookup(language, name, key).format(**facts))


def say(language: str, key: str, /, **facts: object) -> str:
    return sentence(language, "chat", key, **facts)


def did_you_mean(language: str, meant: str | None) -> str:
    return sentence(language, "findings", "did-you-mean", meant=meant) if meant else ""


def listing(language: str, items: Iterable[str], conjunction: str = "and") -> str:
    """Join items as a sentence does: a, b and c."""
    *rest, last = [*items] or [""]
    return say(language, "list.comma").join(rest) + say(language, f"list.{conjunction}") + last if rest else last


@cache
def words(name: str, key: str) -> tuple[str, ...]:
    """One list of words, from all languages."""
    return tuple(word for language in LANGUAGES for word in lookup(language, name, key))


@cache
def meanings(name: str, key: str) -> dict[str, str]:
    """Turn all languages' `meaning = [words]` tables into word -> meaning."""
    return {
        word: meaning
        for language in LANGUAGES
        for meaning, spellings in lookup(language, name, key).items()
        for word in spellings
    }


@cache
def phrases(name: str, key: str) -> regex.Pattern[str]:
    """One list of regular expressions, from all languages, as one pattern."""
    return regex.compile("|".join(f"(?:{phrase})" for phrase in words(name, key)), regex.IGNORECASE)


def language_of(text: str) -> str | None:
    """The language with the most words in the text, or None when it has no words."""
    opening = text[:1000]
    latin = " ".join(run for run in _NOT_WORDS.findall(opening) if _LATIN_WORD.fullmatch(run))
    prose = f"{_NOT_WORDS.sub(' ', opening)} {latin}"
    # A tie goes to the later language: Chinese sentences borrow English words more than the other way round.
    count, language = max((len(re.findall(lookup(each, "speech", "word"), prose)), each) for each in LANGUAGES)
    return language if count else None

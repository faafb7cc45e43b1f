"""Every word that the engine reads or says, in one folder a language.

Read: format.toml has the words of a SKILL.md, speech.toml those of a message, and routing.toml the router's.
acts.toml has the wordings by which a sentence agrees, thanks, gives up, asks or steps aside.
neighbours.toml has those that change a value beside them.
units.toml has the units of measure that both a SKILL.md and a message use.
Said: chat.toml has a conversation's sentences and findings.toml those of loading. checks.toml, testing.toml and
diff.toml are for their commands, as is doctor.toml, and reports.toml for what frames a report or a skill's card.
sharing.toml is for `pack` and `install`, drafting.toml for `new`, usage.toml for `log`, `stats` and exported tools,
web.toml for the server, and cli.toml for `init`, `list`, `show`, `route` and `eval`. starter.md is a new skill.
A demo folder is the project that `init --lang` copies. A language with none gets the English demo.
editor.toml is for the editor and its inbox, with the skills that it starts from.
importing.toml has what `import` says, and the headings and encodings that it looks for.
"""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import regex

FOLDER = Path(__file__).parent
DEFAULT_LANGUAGE = "en"
"""The language of a text that has no words. Its grammar also reads plain digits."""

# What else is in a message, such as an id or an address, says nothing about its language.
_NOT_WORDS = re.compile(r"[!-~]+")
_LATIN_WORD = re.compile(r"[\"(]*[A-Za-z][A-Za-z'-]*[\").,!?:;]*")


@dataclass(frozen=True, eq=False)
class Language:
    """One language's folder: its tables, and how to tell that a text is written in it."""

    folder: Path
    _tables: dict[str, dict[str, Any]] = field(default_factory=dict, init=False, repr=False)

    def table(self, name: str) -> dict[str, Any]:
        if name not in self._tables:
            self._tables[name] = tomllib.loads((self.folder / f"{name}.toml").read_text("utf-8"))
        return self._tables[name]

    def has_words_in(self, text: str) -> bool:
        return bool(re.search(self.table("speech")["word"], text))

    def claim_to(self, prose: str) -> tuple[int, bool, int]:
        """Compares by the words in its script, then by `wins_ties`, then by how many are its commonest words."""
        speech = self.table("speech")
        found = re.findall(speech["word"], prose)
        return len(found), speech.get("wins_ties", False), sum(word.lower() in self._fillers for word in found)

    @cached_property
    def _fillers(self) -> frozenset[str]:
        return frozenset(self.table("speech")["fillers"])


# Where languages claim a text equally, or give a word two meanings, the earlier one counts.
LANGUAGES = tuple(dict.fromkeys([DEFAULT_LANGUAGE, *sorted(path.parent.name for path in FOLDER.glob("*/chat.toml"))]))
BY_CODE = {code: Language(FOLDER / code) for code in LANGUAGES}


def table(language: str, name: str) -> dict[str, Any]:
    return BY_CODE[language].table(name)


def lookup(language: str, name: str, key: str) -> Any:
    entry: Any = BY_CODE[language].table(name)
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
    """One list of words, from all languages, each word once."""
    return tuple(dict.fromkeys(word for language in LANGUAGES for word in lookup(language, name, key)))


@cache
def listed(name: str, key: str) -> frozenset[str]:
    """The words of one text, from all languages."""
    return frozenset(word for language in LANGUAGES for word in lookup(language, name, key).split())


@cache
def meanings(name: str, key: str) -> dict[str, str]:
    """Turn all languages' `meaning = [words]` tables into word -> meaning."""
    meant: dict[str, str] = {}
    for language in LANGUAGES:
        own = lookup(language, name, key)
        meant |= {word: meaning for meaning, spellings in own.items() for word in spellings if word not in meant}
    return meant


@cache
def phrases(name: str, key: str) -> regex.Pattern[str]:
    """One list of regular expressions, from all languages, as one pattern."""
    return regex.compile("|".join(f"(?:{phrase})" for phrase in words(name, key)) or "(?!)", regex.IGNORECASE)


def language_of(text: str) -> str | None:
    """The language with the most words in the text, or None when it has no words."""
    return _language_of(text[:1000])


@lru_cache(maxsize=16)  # a turn asks before its conversation is opened, and again after
def _language_of(opening: str) -> str | None:
    latin = " ".join(run for run in _NOT_WORDS.findall(opening) if _LATIN_WORD.fullmatch(run))
    prose = f"{_NOT_WORDS.sub(' ', opening)} {latin}"
    claims = {code: language.claim_to(prose) for code, language in BY_CODE.items()}
    best = max(claims, key=claims.__getitem__)
    return best if claims[best][0] else None

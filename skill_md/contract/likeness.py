"""Finds the section that an unknown heading resembles, in meaning, in Chinese sound or in spelling."""

import re
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from skill_md.contract.findings import closest
from skill_md.contract.vocabulary import own_word, recognise, term, vocabulary
from skill_md.locales import language_of, meanings
from skill_md.values.text import HAN

ALIKE = 0.72
"""How alike two headings must be in spelling. It allows one wrong character in four, or Replie for Reply."""
# The tables of format.toml whose headings are notes, however much they resemble a section's.
REAL_NOTES = ("notes", "remarks", "examples", "other_keys", "question_headings")


class Likeness(NamedTuple):
    """The kind of section that a heading resembles, and in what way."""

    kind: str
    heading: str
    """What to write, in the language of what was written."""
    by: Literal["meaning", "sound", "spelling", "part"]

    @property
    def is_sure(self) -> bool:
        """Whether the heading alone shows what is meant. If not, only what stands under it tells it from a note."""
        return self.by in ("meaning", "sound")


@lru_cache(maxsize=4096)
def likeness_of(heading: str) -> Likeness | None:
    """The section that an unknown heading resembles, if any."""
    word, known = term(heading), _headings()
    if kind := recognise("other_headings", heading):
        return Likeness(kind, own_word(kind, language_of(heading)), "meaning")
    if not word or word in known or any(word in vocabulary(table) for table in REAL_NOTES):
        return None
    by: Literal["sound", "spelling", "part"]
    if meant := next((each for each in known if _sound_alike(word, each)), None):
        by = "sound" if len(word) > 2 else "spelling"  # 恢复 may be 回复, and is a word too
    elif meant := closest(word, (each for each in known if _may_be_misspelt(word, each)), ALIKE):
        by = "spelling"
    elif meant := max((each for each in known if _is_part(each, word)), key=len, default=None):
        by = "part"
    else:
        return None
    kind, spelling = known[meant]
    if meant in vocabulary("other_headings"):
        spelling = own_word(kind, language_of(spelling))
    return Likeness(kind, spelling, by)


@cache
def _headings() -> dict[str, tuple[str, str]]:
    """Every known heading by its term, with its kind and its spelling."""
    tables = (meanings("format", name) for name in ("other_headings", "settings", "sections"))
    return {term(word): (kind, word[:1].upper() + word[1:]) for table in tables for word, kind in table.items()}


def _may_be_misspelt(word: str, known: str) -> bool:
    has_one_end = word[0] == known[0] or word[-3:] == known[-3:]
    return abs(len(word) - len(known)) <= 2 and (has_one_end or not word.isascii())


def _is_part(known: str, word: str) -> bool:
    """Whether a heading is a known one with a little added, as 依赖工具清单 and "Tools used" are."""
    shortest, most_added = (5, 7) if known.isascii() else (2, 4)
    is_at_an_end = word.startswith(known) or word.endswith(known)
    return is_at_an_end and len(known) >= shortest and len(word) - len(known) <= most_added


def _sound_alike(word: str, known: str) -> bool:
    if len(word) != len(known) or not HAN.match(known):
        return False
    differing = [(one, other) for one, other in zip(word, known, strict=True) if one != other]
    return len(differing) < len(word) and all(_sounds(one) & _sounds(other) for one, other in differing)


@cache
def _sounds(character: str) -> set[str]:
    """A character's pinyin, without tones or the differences that many accents lack: zh/z, ing/in and n/l."""
    from pypinyin import Style, pinyin  # slow to import, and few files get this far

    readings = pinyin(character, style=Style.NORMAL, heteronym=True)[0]
    return {re.sub(r"(?<=[zcs])h|(?<=[ei]n)g", "", re.sub("^n", "l", each)) for each in readings[:2]}

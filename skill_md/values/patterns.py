"""Authors' regular expressions, bounded in size and time, and the shapes that descriptions imply."""

import re
from collections.abc import Iterator
from functools import lru_cache

import regex

from skill_md.values.text import END, START
from skill_md.values.types import BadValue, Conventions, Mention, ValueType

MAX_LENGTH = 2000
MAX_EXPANSION = 20_000

_PIECE = re.compile(r"\\[pPN]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\s*(\d+)[\s,\d]*\}|.", re.DOTALL)
_FLAGS = re.compile(r"\(\?[a-z]+\)")
_EVERYDAY = ("hello", "Hello", "to", "please", "where is it", "你好", "我要查询一下")


class PatternError(Exception):
    pass


def check_pattern(pattern: str) -> None:
    """Raise PatternError unless an author's pattern compiles, both alone and for a search in a sentence."""
    if len(pattern) > MAX_LENGTH or _expansion(pattern) > MAX_EXPANSION:
        raise PatternError("it is too big to compile")
    try:
        _compiled(pattern)
        _in_sentence(pattern)
    except Exception as error:  # besides its own error, regex lets KeyError, ValueError and others through
        raise PatternError(str(error)) from None


def _expansion(pattern: str) -> int:
    """How large the pattern is with its repeats unrolled, which is how regex compiles it."""
    groups = [[0]]
    for piece in _PIECE.finditer(pattern):
        if piece[0] == "(":
            groups.append([0])
        elif piece[0] == ")" and len(groups) > 1:
            inner = sum(groups.pop())
            groups[-1].append(inner)
        elif piece[1]:
            groups[-1][-1] *= max(int(piece[1]), 1)
        elif not piece[0].isspace():
            groups[-1].append(1)
    return sum(map(sum, groups))


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


def _in_sentence(pattern: str) -> regex.Pattern[str]:
    """A pattern for a whole value, compiled to find that value among other words."""
    flags = match[0] if (match := _FLAGS.match(pattern)) else ""
    body = re.sub(r"^(?:\^|\\A|\\b)|(?<!\\)(?:\$|\\[Zzb])$", "", pattern.removeprefix(flags))
    # A hyphen or point that joins more of the same makes it part of something longer.
    return _compiled(rf"{flags}{START}(?<![0-9][-.])(?:{body}){END}(?![-.][0-9])")


def shape_of(value_type: ValueType) -> str | None:
    """The pattern that a whole value must match, stated or implied."""
    if value_type.digits:
        return rf"[0-9]{{{value_type.digits}}}"
    if value_type.characters:
        return rf"(?=[A-Za-z]*[0-9])[A-Za-z0-9]{{{value_type.characters}}}"
    return value_type.pattern


def fits(pattern: str, text: str, conventions: Conventions) -> bool:
    """Whether the whole text matches. Raises BadValue when the pattern takes too long."""
    try:
        return bool(_compiled(pattern).fullmatch(text, timeout=conventions.regex_ms / 1000))
    except TimeoutError:
        raise BadValue("slow_pattern", limit=conventions.regex_ms) from None


@lru_cache(maxsize=4096)
def is_distinctive(pattern: str) -> bool:
    """Whether a match in a sentence means something. `.{1,50}` and `\\w+` match any word."""
    try:
        return not any(_compiled(pattern).fullmatch(words, timeout=0.1) for words in _EVERYDAY)
    except TimeoutError:
        return False


def find_shaped(value_type: ValueType, narrowed: str, conventions: Conventions) -> Iterator[Mention]:
    """Each stretch of a text that matches the type's pattern or length. Raises BadValue when that takes too long."""
    shape = shape_of(value_type)
    if not shape or not is_distinctive(shape):
        return
    try:
        for match in _in_sentence(shape).finditer(narrowed, timeout=conventions.regex_ms / 1000):
            if match[0]:
                yield Mention(*match.span(), "shaped", (match[0],))
    except TimeoutError:
        raise BadValue("slow_pattern", limit=conventions.regex_ms) from None
    if value_type.digits and value_type.digits >= 8:  # long numbers are often written in groups
        for match in regex.finditer(rf"{START}(?<![0-9][ -])[0-9]{{3,6}}(?:[ -][0-9]{{2,6}}){{1,9}}{END}", narrowed):
            if len(digits := re.sub("[ -]", "", match[0])) == value_type.digits:
                yield Mention(*match.span(), "shaped", (digits,))

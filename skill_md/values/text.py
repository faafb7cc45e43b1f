"""Text made comparable, one character for one, so that a position in it is a position in the original."""

import re
from collections.abc import Iterable
from functools import cache

import regex

from skill_md.locales import lookup, words

HAN = re.compile(r"[\u3400-\u9fff]")
# \b never matches between a Chinese character and a digit.
START = r"(?<![a-zA-Z0-9])"
END = r"(?![a-zA-Z0-9])"

_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | str.maketrans(
    "\u3000\u00a0\u202f\t‘’“”–−￥", "    ''\"\"--¥"
)
# A full-width comma separates things. It is never a thousands mark.
_FOLDED = _NARROW | str.maketrans("，İ", "、i")


def narrow(text: str) -> str:
    """The text with its full-width letters, digits and marks in their ASCII forms."""
    return text.translate(_NARROW)


def fold(text: str) -> str:
    """The text narrowed, in lower case and in simplified characters."""
    text = text.translate(_FOLDED).lower()
    return text.translate(_simplified()) if HAN.search(text) else text


@cache
def _simplified() -> dict[int, int]:
    from proces import traditional_to_simplified

    every = "".join(map(chr, range(0x4E00, 0xA000)))
    pairs = [*zip(every, traditional_to_simplified(every), strict=True), *lookup("zh", "speech", "variants").split()]
    return {ord(old): ord(new) for old, new in pairs if old != new}


@cache
def fillers() -> frozenset[str]:
    """The words that carry no value of their own."""
    return frozenset(words("speech", "fillers"))


def any_of(alternatives: Iterable[str]) -> str:
    """A pattern for any of the words, the longest first."""
    ordered = sorted(set(alternatives), key=lambda word: (-len(word), word))
    return "(?:" + ("|".join(regex.escape(word, literal_spaces=True) for word in ordered) or "(?!)") + ")"


def whole(pattern: str) -> str:
    """The pattern, where it does not start or end in the middle of a Latin word or a number."""
    edge = r"(?:(?<![a-z0-9])|(?![a-z0-9]))"
    return f"{edge}(?:{pattern}){edge}"


def tokens(folded: str) -> list[str]:
    """Words, numbers and single Chinese characters."""
    return re.findall(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+(?:'[a-z]+)?", folded)
